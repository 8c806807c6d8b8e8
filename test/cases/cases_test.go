package cases

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// shortList is what -short runs, for an engine whose statements are slow.
var shortList = []string{
	"automatedv/rehash_wrapped_stage",
	"change/md5-to-sha256",
	"core/hash-types",
	"core/hub-multi-source",
	"core/multi-active",
	"core/satellite-aba",
	"entities/effectivity",
	"entities/pit",
	"entities/reference-table",
	"files/text-stays-text",
	"hash-rules/portable",
	"journal/held-rows-pass-through-a-view",
	"marts/a-computed-satellite-changes-its-rule",
	"marts/export-keeps-types",
	"marts/metrics-over-time",
	"operations/change-feed-of-a-hub",
	"verify/finds-a-lost-change",
}

func TestCases(t *testing.T) {
	dsn := os.Getenv("DVKIT_TEST_DSN")
	engine := engineOf(dsn)
	for _, name := range caseNames(t) {
		// The file is read before any case runs, since a step may change the working directory.
		archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
		must(t, err)
		t.Run(name, func(t *testing.T) {
			if !slices.Contains(enginesOf(t, archive), engine) {
				t.Skip("the case is not for " + engine)
			}
			t.Parallel()
			newRun(t, archive, dsn).play()
		})
	}
}

// caseNames lists the cases to run, each as folder/name.
func caseNames(t *testing.T) (names []string) {
	if testing.Short() {
		return shortList
	}
	paths, err := filepath.Glob("testdata/*/*.txtar")
	must(t, err)
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), "testdata/"), ".txtar"))
	}
	for _, name := range shortList {
		if !slices.Contains(names, name) {
			t.Errorf("the short list names %s, which is not in testdata", name)
		}
	}
	return names
}

func engineOf(dsn string) string {
	switch {
	case dsn == "":
		return "duckdb"
	case strings.HasPrefix(dsn, "postgres"):
		return "postgres"
	}
	return "trino"
}

func enginesOf(t *testing.T, archive *txtar.Archive) []string {
	for line := range strings.Lines(string(archive.Comment)) {
		list, found := strings.CutPrefix(line, "# engines:")
		if !found {
			continue
		}
		engines := strings.Fields(list)
		for _, engine := range engines {
			if !slices.Contains([]string{"duckdb", "postgres", "trino"}, engine) {
				t.Fatalf("the case names the engine %s; use duckdb, postgres or trino", engine)
			}
		}
		return engines
	}
	return []string{"duckdb"}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
