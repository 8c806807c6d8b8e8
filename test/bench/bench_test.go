package main

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/dvkit/dvkit/internal/cli"
)

// TestMain lets the test binary stand in for dvkit.
func TestMain(m *testing.M) {
	if os.Getenv("BENCH_AS_DVKIT") != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Setenv("BENCH_AS_DVKIT", "1")
	os.Exit(m.Run())
}

func TestEveryMeasureRuns(t *testing.T) {
	var out strings.Builder
	for _, choice := range []string{"-tenfold=false", "-only spill,generate"} {
		args := strings.Fields(choice + " -rows 1000 -postgres-rows 1000 -entities 10 -deliveries 2 -days 2 -repeat 1 -dvkit")
		if err := run(append(args, os.Args[0]), &out, io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	for _, row := range []string{"First load", "Floor of a second delivery", "Its key lookups alone", "One late row", "`verify`", "Seals",
		"First load within 4GB, tenfold", "Delivery 3, an `ldts` for each row",
		"`build` of a daily file after 2 days", "4 columns, 100 rows a day", "`build` with `append_only`",
		"`unload` of a delivery", "`erase` of 125 keys",
		"Landing, types inferred", "`query` as table", "`generate`, tenfold", "`build` of the wide vault", "The demo's `build`"} {
		if !strings.Contains(out.String(), "\n| "+row+" | ") {
			t.Errorf("no row %s in:\n%s", row, &out)
		}
	}
}

func TestWrongRowsFail(t *testing.T) {
	b := bench{binary: os.Args[0], dir: t.TempDir()}
	p := b.newVault()
	p.exec(untimed, firstDay(1000, false)+"delete from raw.items where order_no = 7 and line_no = 1")
	p.load(untimed, firstCounts(1000))
	if p.err == nil || !strings.Contains(p.err.Error(), "gave 27,252,35,252,1001,27,252,1001,") {
		t.Errorf("a missing row gave: %v", p.err)
	}
}

func TestReport(t *testing.T) {
	var r results
	load := work{name: "load", yardstick: "floor", goal: 1.3}
	for _, seconds := range []time.Duration{9, 1, 2} {
		r.add(work{name: "floor"}, false, sample{took: seconds * time.Second})
	}
	r.add(load, false, sample{4 * time.Second, 700, 9})
	r.add(load, false, sample{2 * time.Second, 800, 8})
	r.add(load, true, sample{30 * time.Second, 900, 150})
	var out strings.Builder
	r.print(&out)
	want := `| floor | 2.000 | 1.000-9.000 |  |  |  | - | - |
| load | 3.000 | 2.000-4.000 | floor | 1.5 | 1.3 **missed** | 800 | 9 |
| load, tenfold | 30.000 |  | load | 10 | 11 | 900 | 150 **missed** |
`
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got:\n%s", &out)
	}
}
