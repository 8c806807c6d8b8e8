package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dvkit/dvkit/internal/base/lists"
)

const root = "../.."

var (
	fenced  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	link    = regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)\s]+))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	unsaid  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"dvkit": main, "dbt": main}) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// pagesThatRun are the pages in docs whose commands are tested.
var pagesThatRun = []string{
	"tutorial.md",
	"guides/erasure.md",
	"guides/second-source.md",
	"guides/same-as-link.md",
	"guides/business-vault.md",
	"guides/split.md",
	"guides/star.md",
	"guides/metrics.md",
	"guides/change-feed.md",
	"guides/archiving.md",
	"guides/database.md",
	"guides/backup.md",
	"guides/nightly.md",
	"guides/orchestrators.md",
	"guides/wrong-delivery.md",
}

func TestTutorial(t *testing.T) {
	for _, page := range pagesThatRun {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			runPage(t, read(t, filepath.Join(root, "docs", page)))
		})
	}
}

// runPage runs the page's sh blocks in one shell, in an empty folder. A text block is part of what the block before it prints.
func runPage(t *testing.T, page string) {
	const end = "end of the block\n"
	var script strings.Builder
	var want []string
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		switch block[1] {
		case "sh":
			script.WriteString(block[2] + "echo " + end)
			want = append(want, "")
		case "text":
			if len(want) == 0 {
				t.Fatal("a text block comes before the first sh block")
			}
			want[len(want)-1] = strings.TrimSpace(block[2])
		}
	}
	if strings.Join(want, "") == "" {
		t.Fatal("the page shows no output")
	}
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script.String())
	shell.Dir = t.TempDir()
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	printed := strings.Split(string(out), end)
	for i, text := range want {
		if !strings.Contains(printed[i], text) {
			t.Errorf("block %d prints\n%s\nand not\n%s", i+1, printed[i], text)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(root + "/samples/*/README.md")
	err := filepath.WalkDir(root+"/docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, root+"/README.md") {
		for _, found := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil || found[2] != "" && !slices.Contains(anchors(read(t, target)), found[2]) {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
	}
}

func TestIndexesListEveryPage(t *testing.T) {
	for dir, patterns := range map[string][]string{
		"docs":                    {"*.md", "guides/*.md", "reference/*.md"},
		"docs/reference/entities": {"*.md"},
	} {
		index := read(t, filepath.Join(root, dir, "README.md"))
		for _, pattern := range patterns {
			pages, _ := fs.Glob(os.DirFS(filepath.Join(root, dir)), pattern)
			if len(pages) == 0 {
				t.Errorf("%s has no %s", dir, pattern)
			}
			for _, page := range pages {
				if page != "README.md" && !strings.Contains(index, "]("+page+")") {
					t.Errorf("%s/README.md does not link to %s", dir, page)
				}
			}
		}
	}
}

func anchors(page string) (found []string) {
	for _, title := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		found = append(found, strings.ReplaceAll(unsaid.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return found
}

func TestArchitectureNamesEveryPackage(t *testing.T) {
	page := read(t, root+"/docs/architecture.md")
	for _, pattern := range []string{"/internal/*/*.go", "/internal/*/*/*.go"} {
		files, err := filepath.Glob(root + pattern)
		if err != nil || len(files) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		for _, folder := range slices.Compact(lists.Map(files, filepath.Dir)) {
			if !strings.Contains(page, "`"+filepath.Base(folder)+"`") {
				t.Errorf("docs/architecture.md does not name %s", folder)
			}
		}
	}
}
