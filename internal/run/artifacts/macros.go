package artifacts

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/dbt"
	"github.com/dvkit/dvkit/internal/models/project"
)

// macro is an entry of the manifest's macros.
type macro struct {
	UniqueID     string `json:"unique_id"`
	ResourceType string `json:"resource_type"`
	Name         string `json:"name"`
	Package      string `json:"package_name"`
	Path         string `json:"path"`
	File         string `json:"original_file_path"`
	SQL          string `json:"macro_sql"`
	DependsOn    struct {
		Macros []string `json:"macros"`
	} `json:"depends_on"`

	checksum string
}

// macroIndex finds macros by the words of a template. Unlike a render it sees the branches that
// are not taken, so it may name a macro too many but misses none that is spelled out.
type macroIndex struct {
	byID   map[string]*macro
	byWord map[string][]string
	// digests remembers the result of digestBelow for each macro.
	digests map[string]string
}

func (m *Manifest) indexMacros(macros []dbt.Macro) macroIndex {
	index := macroIndex{byID: map[string]*macro{}, byWord: map[string][]string{}, digests: map[string]string{}}
	ids := make([]string, len(macros))
	for i, found := range macros {
		pkg := cmp.Or(found.Package, m.project.Name)
		ids[i] = "macro." + pkg + "." + found.Name
		index.byID[ids[i]] = &macro{
			UniqueID: ids[i], ResourceType: "macro", Name: found.Name, Package: pkg, Path: found.Pos.File, File: found.Pos.File,
			SQL: m.AsWritten(found.Source), checksum: digestOf([]byte(strings.ReplaceAll(found.Source, "\r\n", "\n"))),
		}
		// A call of x reaches default__x through dispatch, and the generic test x is test_x.
		_, dispatched, _ := strings.Cut(found.Name, "__")
		for _, word := range []string{
			found.Name, dispatched, strings.TrimPrefix(found.Name, "test_"), strings.TrimPrefix(dispatched, "test_"),
		} {
			index.byWord[word] = append(index.byWord[word], ids[i])
		}
	}
	for i, id := range ids {
		index.byID[id].DependsOn.Macros = slices.DeleteFunc(index.calledBy(macros[i].Source),
			func(other string) bool { return other == id })
	}
	return index
}

func (x macroIndex) calledBy(templates ...string) []string {
	ids := []string{}
	if len(x.byID) == 0 {
		return ids
	}
	for _, template := range templates {
		for word := range strings.FieldsFuncSeq(template, func(r rune) bool {
			return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}) {
			ids = append(ids, x.byWord[word]...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// digestBelow changes whenever the macro does, or one that it calls.
func (x macroIndex) digestBelow(id string) string {
	if x.digests[id] == "" {
		reached := map[string]string{}
		for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
			if m := x.byID[queue[0]]; reached[m.UniqueID] == "" {
				reached[m.UniqueID] = m.checksum
				queue = append(queue, m.DependsOn.Macros...)
			}
		}
		x.digests[id] = digest(slices.Sorted(maps.Values(reached)))
	}
	return x.digests[id]
}

// templatesOf returns the texts from which a node may call a macro or read a variable.
func templatesOf(n *project.Node) []string {
	texts := []string{n.RawSQL}
	for _, hook := range slices.Concat(n.Config.PreHooks, n.Config.PostHooks) {
		texts = append(texts, hook.SQL)
	}
	for _, used := range n.Macros {
		texts = append(texts, used.Name) // its name may have been computed
	}
	if n.Generic != nil {
		texts = appendScalars(append(texts, n.Generic.Name), n.Generic.Arguments)
	}
	return texts
}

func appendScalars(texts []string, n *yamlfile.Node) []string {
	if n == nil {
		return texts
	}
	for _, item := range n.Items {
		texts = appendScalars(texts, item)
	}
	for _, pair := range n.Pairs {
		texts = appendScalars(texts, pair.Value)
	}
	return append(texts, n.Text)
}
