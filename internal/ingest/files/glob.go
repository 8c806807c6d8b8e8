package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"
)

// Glob finds the files that a path from root matches, in path order. ** stands for any folders.
// A name with a wildcard matches in any letter case, but not what IsHidden. A folder that cannot be
// read is an error, so that its files are not taken for removed.
func Glob(root, pattern string) ([]*File, error) {
	locate := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(root, name)
	}
	if info, err := os.Stat(locate(pattern)); err == nil && info.Mode().IsRegular() && strings.Contains(filepath.ToSlash(pattern), `\`) {
		return []*File{{Path: locate(pattern), Name: path.Clean(pattern)}}, nil // the backslash is part of its name
	}
	pattern = path.Clean(Slashed(pattern))
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fmt.Errorf("%q is not a valid glob: close each [ with a ]", pattern)
	}
	if info, err := os.Stat(locate(pattern)); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name the files in it, as in %s", pattern, path.Join(pattern, "*.csv"))
	}
	var found []*File
	var walk func(name string, parts []string) error
	walk = func(name string, parts []string) error {
		info, err := os.Stat(locate(name))
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			return nil
		case err != nil:
			return err
		case len(parts) == 0 && info.Mode().IsRegular():
			found = append(found, &File{Path: locate(name), Name: name})
		}
		if len(parts) == 0 || !info.IsDir() {
			return nil
		}
		if err := walk(path.Join(name, parts[0]), parts[1:]); err != nil || !strings.ContainsAny(parts[0], "*?[") {
			return err
		}
		entries, err := os.ReadDir(locate(name))
		if err == nil && parts[0] == "**" && len(parts) > 1 {
			err = walk(name, parts[1:])
		}
		for _, entry := range entries {
			if err != nil || !matches(parts[0], entry.Name()) || IsHidden(entry.Name()) {
				continue
			}
			if parts[0] == "**" && entry.IsDir() {
				err = walk(path.Join(name, entry.Name()), parts)
			} else {
				err = walk(path.Join(name, entry.Name()), parts[1:])
			}
		}
		return err
	}
	start, parts := ".", strings.Split(pattern, "/")
	if filepath.IsAbs(pattern) {
		start, parts = parts[0]+"/", parts[1:]
	}
	if err := walk(start, parts); err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b *File) int { return ComparePaths(a.Name, b.Name) })
	return slices.CompactFunc(found, func(a, b *File) bool { return a.Name == b.Name }), nil
}

// Matches reports whether Glob would find a file, which need not exist yet. Its path counts from the working directory.
func Matches(root, pattern, file string) bool {
	split := func(name string) []string {
		whole, _ := filepath.Abs(name) // without a working directory, nothing else works either
		return strings.Split(filepath.ToSlash(whole), "/")
	}
	if pattern = Slashed(pattern); !filepath.IsAbs(pattern) {
		pattern = filepath.Join(root, pattern)
	}
	var fit func(parts, names []string) bool
	fit = func(parts, names []string) bool {
		switch {
		case len(parts) == 0 || len(names) == 0:
			return len(parts) == len(names)
		case parts[0] == "**" && (fit(parts[1:], names) || fit(parts, names[1:])):
			return true
		}
		return (parts[0] == names[0] || matches(parts[0], names[0])) && fit(parts[1:], names[1:])
	}
	return fit(split(pattern), split(file))
}

// Slashed reads a path that may be written as on Windows, the same on every system.
func Slashed(path string) string { return strings.ReplaceAll(path, `\`, "/") }

// IsHidden reports whether a name is that of a hidden file, or of an office program's lock file.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") }

// matches takes ORDERS_2.CSV for orders_*.csv, so that no delivery is passed over. A letter in [ ] asks for the exact case.
func matches(pattern, name string) bool {
	exact := slices.ContainsFunc(strings.Split(pattern, "[")[1:], func(rest string) bool {
		class, _, _ := strings.Cut(rest, "]")
		return strings.ContainsFunc(class, unicode.IsLetter)
	})
	if !exact {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	matched, _ := path.Match(pattern, name) // Glob has checked it
	return matched
}

// ComparePaths orders paths folder by folder, with digits compared as numbers.
func ComparePaths(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		var p, q string
		p, x = cutPart(x)
		q, y = cutPart(y)
		order := strings.Compare(p, q)
		if isDigit(p[0]) && isDigit(q[0]) {
			p, q = strings.TrimLeft(p, "0"), strings.TrimLeft(q, "0")
			order = cmp.Or(len(p)-len(q), strings.Compare(p, q))
		}
		if order != 0 {
			return order
		}
		if x == "" || y == "" {
			return cmp.Or(len(x)-len(y), strings.Compare(a, b))
		}
	}
	return strings.Compare(a, b)
}

// cutPart takes a number or one byte off a path. A slash becomes the byte that sorts first.
func cutPart(name string) (part, rest string) {
	if name[0] == '/' {
		return "\x00", name[1:]
	}
	width := max(1, len(name)-len(strings.TrimLeft(name, "0123456789")))
	return name[:width], name[width:]
}
