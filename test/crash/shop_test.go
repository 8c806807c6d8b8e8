//go:build unix

package crash_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dvkit/dvkit/test/testproject"
)

const shopSource = `
sources:
  - name: shop
    tables:
      - {name: parts, path: data/*.csv}
`

// shopVault has a table for each of the three raw loaders, a view and a derived table.
const shopVault = `
stages:
  - name: stg_parts
    source_model: {shop: parts}
    ldts: loaded_at
    rsrc: '!shop'
    hashed_columns:
      hk_part: [sku]
      hk_maker: [maker]
      hk_make: [sku, maker]
      hd_part: {is_hashdiff: true, columns: [colour]}
hubs:
  - {name: part_h, hashkey: hk_part}
  - {name: maker_h, hashkey: hk_maker}
links:
  - {name: make_l, link_hashkey: hk_make, foreign_hashkeys: [hk_part, hk_maker]}
satellites:
  - {name: part_s, parent_hashkey: hk_part, src_hashdiff: hd_part, view: part_v}
eff_satellites:
  - {name: make_es, tracked_hashkey: hk_make}
snapshot_controls:
  - {name: days, start_date: '2024-01-01', end_date: '2024-01-04', daily_snapshot_time: '07:00:00'}
pits:
  - {name: part_pit, tracked_entity: part_h, sat_names: [part_s]}
`

func newShop(t *testing.T) *testproject.Project {
	t.Helper()
	p := testproject.New(t)
	if path := p.DSN(); filepath.IsAbs(path) {
		must(t, os.Remove(path)) // the first run makes the file, and may be broken at that too
	}
	p.Write("models/sources.yml", shopSource)
	p.Write("models/vault.yml", shopVault)
	return p
}

// deliver writes a day's export. From day to day, parts come, go and change colour.
func deliver(p *testproject.Project, day int) {
	var text strings.Builder
	text.WriteString("sku,maker,colour,loaded_at\n")
	for part := 10 * day; part < 10*day+100; part++ {
		fmt.Fprintf(&text, "P%d,M%d,c%d,2024-01-%02d 00:00:00\n", part, part%7, day*(part%3)%4, day)
	}
	p.Write(fmt.Sprintf("data/%d.csv", day), text.String())
}

// contents are the rows of every table and view, so that a leftover table shows too.
type contents map[string][]string

// serial finds the part of a side table's name that differs from run to run.
var serial = regexp.MustCompile(`^(_dvkit_aside_parts_).*|^(_dvkit_unloaded_)\d+`)

// contentsOf leaves out what holds the time of the run.
func contentsOf(p *testproject.Project) contents {
	all := contents{}
	for name, rows := range p.Contents("_loaded_at", "_dv_landed") {
		if name == "_dvkit_rejects" {
			rows = p.Rows("select source, file, line, text, reason from $schema._dvkit_rejects")
		}
		name = serial.ReplaceAllString(name, "$1$2")
		all[name] = slices.Sorted(slices.Values(append(all[name], rows...)))
	}
	return all
}

// nothingLeft is the refusal of a call whose work was done before the kill.
var nothingLeft = regexp.MustCompile("is unloaded already|nothing to undo|nothing to lift")

// loadedShop holds day 1, and has day 2 waiting.
func loadedShop(t *testing.T) *testproject.Project {
	t.Helper()
	p := newShop(t)
	deliver(p, 1)
	p.Run(0, "run")
	deliver(p, 2)
	return p
}

var afterTwoDays contents

// unbroken is what a build of loadedShop stores.
func unbroken(t *testing.T) contents {
	t.Helper()
	if afterTwoDays == nil {
		p := loadedShop(t)
		p.Build()
		afterTwoDays = contentsOf(p)
	}
	return afterTwoDays
}

// recovers checks that a call ends with the wanted tables, and that they verify.
func recovers(t *testing.T, p *testproject.Project, want contents, args ...string) {
	t.Helper()
	c := command(p, args...).start(t)
	if c.wait() != 0 && !nothingLeft.MatchString(c.said()) {
		t.Fatalf("the next %s failed:\n%s", args[0], c.said())
	}
	got := contentsOf(p)
	if c.ProcessState.ExitCode() != 0 && slices.Contains(args, "--stage") {
		got["stg_parts"] = want["stg_parts"] // the kill may have left the stage's view to the next build
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("after the next %s (-unbroken +got):\n%s", args[0], diff)
	}
	if args[0] == "unload" || slices.Contains(args, "--lift") {
		p.Verify(0, "--exclude", "part_pit") // the next build corrects it
		return
	}
	p.Verify(0)
}
