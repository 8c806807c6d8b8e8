package behaviour

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dvkit/dvkit/test/testproject"
)

// These tests have tables that are large enough for a build to read only a part of them.

const nightlyModel = `
sources: [{name: src, schema: $schema, tables: [{name: visits, append_only: true}]}]
stages:
  - name: stg
    source_model: {src: visits}
    ldts: sent_at
    rsrc: '!src'
    hashed_columns: {hk_guest: [guest], hk_room: [room], hk_stay: [guest, room], hd: {is_hashdiff: true, columns: [room]}}
hubs: [{name: guest_h, hashkey: hk_guest}, {name: room_h, hashkey: hk_room}]
links: [{name: stay_l, link_hashkey: hk_stay, foreign_hashkeys: [hk_guest, hk_room]}]
satellites: [{name: guest_s, parent_hashkey: hk_guest, src_hashdiff: hd}]
eff_satellites: [{name: stay_es, tracked_hashkey: hk_stay, driving_key: [hk_guest]}]
snapshot_controls: [{name: days, start_date: '2024-03-01', end_date: '2024-03-04', daily_snapshot_time: '23:00:00'}]
pits: [{name: guest_pit, tracked_entity: guest_h, snapshot_relation: days}]
`

// newHotel has loaded 10,000 guests in room 1, on 1 March.
func newHotel(t *testing.T) *testproject.Project {
	t.Parallel()
	p := testproject.New(t)
	if testing.Short() && !p.DB().Dialect.Transactions {
		t.Skip("too many statements for the short list")
	}
	const digits = "(values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
	p.Exec("create table $schema.visits (sent_at timestamp(6), guest integer, room integer)",
		"insert into $schema.visits select timestamp '2024-03-01 06:00:00', a + 10 * b + 100 * c + 1000 * d, 1 from "+
			digits+" as a (a), "+digits+" as b (b), "+digits+" as c (c), "+digits+" as d (d)")
	p.Write("models/vault.yml", nightlyModel)
	p.Build()
	return p
}

func visit(p *testproject.Project, day, guest, room int) {
	p.Exec(fmt.Sprintf("insert into $schema.visits values (timestamp '2024-03-%02d 06:00:00', %d, %d)", day, guest, room))
}

func wantAddedTo(t *testing.T, o testproject.Outcome, want map[string]int) {
	t.Helper()
	for table, rows := range want {
		if got := o.Nodes[table].RowsAdded; got != rows {
			t.Errorf("%s added %d rows, want %d", table, got, rows)
		}
	}
}

func TestAppendOnlyFindsNewAndLateRows(t *testing.T) {
	p := newHotel(t)
	visit(p, 4, 7, 1)
	visit(p, 4, 8, 2)
	visit(p, 4, 10000, 2)
	wantAddedTo(t, p.Build(), map[string]int{"guest_h": 1, "stay_l": 2, "guest_s": 2, "stay_es": 3, "guest_pit": 1 + 4})

	visit(p, 3, 7, 3) // guest 7 moves out and back, which touches the last two snapshots
	wantAddedTo(t, p.Build(), map[string]int{"guest_h": 0, "stay_l": 1, "guest_s": 2, "stay_es": 4, "guest_pit": 2})
	p.Verify(0)

	p.Exec("update $schema.visits set room = 9 where guest = 5")
	wantAddedTo(t, p.Build(), map[string]int{"stay_l": 0, "guest_s": 0})
	p.Verify(1)
}

func TestBuildKeepsFailingATestThatOldRowsFail(t *testing.T) {
	p := newHotel(t)
	p.Exec("insert into $schema.guest_h select * from $schema.guest_h where guest = 5")
	p.Accept("guest_h")
	for day := 2; day <= 3; day++ {
		visit(p, day, 10000+day, 1)
		if got := p.Run(1, "build").Nodes["no_repeats_guest_h"].Failures; got != 1 {
			t.Errorf("day %d: %d repeats, want 1", day, got)
		}
	}
}

func TestBuildProvesTheRowsOfARunWithoutTests(t *testing.T) {
	p := newHotel(t)
	visit(p, 2, 10001, 1)
	p.Run(0, "run", "--select", "+guest_s")
	p.Exec("delete from $schema.visits where guest = 10001")
	if got := p.Build().Nodes["has_parent_guest_s_hk_guest"].Failures; got != 1 {
		t.Errorf("%d orphans, want 1", got)
	}
}

func TestBuildFindsANewOrphan(t *testing.T) {
	p := newHotel(t)
	p.Write("models/vault.yml", strings.Replace(nightlyModel, "{name: guest_h, hashkey: hk_guest}",
		"{name: guest_h, hashkey: hk_guest, source_models: [stg_regulars]}", 1))
	p.Write("models/regulars.sql", "select * from {{ source('src', 'visits') }} where room = 1")
	p.Write("models/regulars.yml",
		"stages: [{name: stg_regulars, source_model: regulars, ldts: sent_at, rsrc: '!src', hashed_columns: {hk_guest: [guest]}}]")
	p.Write("models/vault.yml", strings.Replace(p.Read("models/vault.yml"), "src_hashdiff: hd}", "src_hashdiff: hd, source_model: stg}", 1))
	p.Build()
	for day, room := range []int{1, 2} {
		visit(p, 2+day, 10001+day, room)
		if got := p.Build().Nodes["has_parent_guest_s_hk_guest"].Failures; got != day {
			t.Errorf("room %d: %d orphans, want %d", room, got, day)
		}
	}
}

func TestOnlyTestReadsTheRowsThatWereProved(t *testing.T) {
	p := newHotel(t)
	p.Exec("update $schema.guest_s set hd = null where room = 1 and hk_guest = (select hk_guest from $schema.guest_h where guest = 5)")
	visit(p, 2, 10001, 1)
	p.Build()
	if got := p.Run(1, "test").Nodes["keys_not_null_guest_s"].Failures; got != 1 {
		t.Errorf("test finds %d rows, want 1", got)
	}
}

func TestAFileWithItsOldSizeAndTimeIsReadAgain(t *testing.T) {
	t.Parallel()
	p := testproject.New(t)
	p.Write("models/sources.yml", "sources: [{name: src, schema: $schema, tables: [{name: rooms, path: rooms.csv}]}]")
	for _, room := range []string{"1", "2"} {
		p.Write("rooms.csv", "room\n"+room+"\n")
		if err := os.Chtimes(filepath.Join(p.Dir, "rooms.csv"), testproject.Day(1), testproject.Day(1)); err != nil {
			t.Fatal(err)
		}
		p.Build()
		p.Want("select room from $schema.rooms", room)
	}
	p.Write("models/sources.yml", "sources: [{name: src, schema: $schema, tables: [{name: rooms, path: rooms.csv, append_only: true}]}]")
	p.Run(2, "build").Says("append_only, which is for a table that dvkit does not land")
}
