package behaviour

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dvkit/dvkit/test/testproject"
)

const fleetVault = `
stages:
  - name: stg_boats
    source_model: {src: boats}
    ldts: loaded_at
    rsrc: '!port'
    hashed_columns:
      hk_boat: [boat]
      hk_pier: [pier]
      hk_berth: [boat, pier]
      hd_boat: {is_hashdiff: true, columns: [colour]}
hubs:
  - {name: boat_h, hashkey: hk_boat}
  - {name: pier_h, hashkey: hk_pier}
links:
  - {name: berth_l, link_hashkey: hk_berth, foreign_hashkeys: [hk_boat, hk_pier]}
satellites:
  - {name: boat_s, parent_hashkey: hk_boat, src_hashdiff: hd_boat}
eff_satellites:
  - {name: berth_es, tracked_hashkey: hk_berth, driving_key: hk_boat}
snapshot_controls:
  - {name: days, start_date: '2024-03-01', end_date: '2024-03-03', daily_snapshot_time: '06:00:00', view: days_v}
pits:
  - {name: boat_pit, tracked_entity: boat_h, snapshot_trigger_column: is_active}
bridges:
  - {name: berth_b, hub: boat_h, links: [{name: berth_l, eff_satellite: berth_es}]}
`

// fleet has loaded three snapshots of one boat, which changed its pier and colour on day 3.
func fleet(t *testing.T) *testproject.Project {
	t.Helper()
	t.Parallel()
	p := testproject.New(t)
	sources(p, "boats (boat varchar, pier varchar, colour varchar, loaded_at timestamp(6))")
	editFleet(p)
	insert(p, "boats", []any{"tern", "north", "red", day(1)}, []any{"tern", "south", "blue", day(3)})
	wantAdded(t, p.Build(), 9, 3) // the PIT has the two ghosts too
	return p
}

func editFleet(p *testproject.Project, pairs ...string) {
	p.Write("models/vault.yml", strings.NewReplacer(pairs...).Replace(fleetVault))
}

func switchSnapshot(p *testproject.Project, n int, active bool) {
	p.Exec(fmt.Sprintf("update $schema.days set force_active = %t where sdts = timestamp '%s'", active, line(day(n))))
}

func wantAdded(t *testing.T, o testproject.Outcome, pit, bridge int) {
	t.Helper()
	if p, b := o.Nodes["boat_pit"].RowsAdded, o.Nodes["berth_b"].RowsAdded; p != pit || b != bridge {
		t.Errorf("the PIT gained %d rows and the bridge %d, want %d and %d", p, b, pit, bridge)
	}
}

// wantBoat checks a boat's colour by the PIT and its pier by the bridge, as "colour|pier" for each day from the first.
// A day with "" has no row.
func wantBoat(p *testproject.Project, boat string, days ...string) {
	var want []string
	for i, state := range days {
		if state != "" {
			want = append(want, line(day(i+1), state))
		}
	}
	p.Want(`select coalesce(p.sdts, b.sdts), s.colour, h.pier
		from (select * from $schema.boat_pit where hk_boat = '`+hashKey(boat)+`') p
		full join (select * from $schema.berth_b where hk_boat = '`+hashKey(boat)+`') b on b.sdts = p.sdts
		left join $schema.boat_s s on s.hk_boat = p.hk_boat_s and s.ldts = p.ldts_boat_s
		left join $schema.pier_h h on h.hk_pier = b.hk_pier`, want...)
}

func TestNewSnapshotsLeaveOldOnesAlone(t *testing.T) {
	p := fleet(t)
	wantAdded(t, p.Build(), 0, 0)
	editFleet(p, "2024-03-03", "2024-03-05")
	insert(p, "boats", []any{"tern", "east", "green", day(5)})
	wantAdded(t, p.Build(), 6, 2)
	wantBoat(p, "tern", "red|north", "red|north", "blue|south", "blue|south", "green|east")
}

func TestLateRowCorrectsSnapshots(t *testing.T) {
	p := fleet(t)
	insert(p, "boats", []any{"tern", "east", "green", day(2)})
	p.Build()
	wantBoat(p, "tern", "red|north", "green|east", "blue|south")
	wantAdded(t, p.Build(), 0, 0)
}

func TestLateRowLeavesOtherKeysAlone(t *testing.T) {
	// At a loaded load date, the two rows of the berth that came then are made again too.
	for late, bridgeRows := range map[int]int{2: 2, 1: 5} {
		t.Run(fmt.Sprint("day ", late), func(t *testing.T) {
			p := fleet(t)
			insert(p, "boats", []any{"skua", "east", "green", day(late)})
			wantAdded(t, p.Build(), 3, bridgeRows)
			wantBoat(p, "tern", "red|north", "red|north", "blue|south")
			wantBoat(p, "skua", []string{"green|east", line("(unknown)", nil)}[late-1], "green|east", "green|east")
			p.Verify(0)
		})
	}
}

func TestLateRowLoadedByAnotherRunCorrectsSnapshots(t *testing.T) {
	p := fleet(t)
	insert(p, "boats", []any{"tern", "east", "green", day(2)})
	p.Build("--exclude", "boat_pit", "--exclude", "berth_b")
	p.Build("--select", "boat_pit", "--select", "berth_b")
	wantBoat(p, "tern", "red|north", "green|east", "blue|south")
}

// Past 1,000 load dates, the journal sums several up in one entry.
func TestLateRowAmongManyLoadDatesCorrectsSnapshots(t *testing.T) {
	p := fleet(t)
	var rows [][]any
	for i := range 1200 {
		rows = append(rows, []any{"skua", fmt.Sprint(i % 2), fmt.Sprint(i), day(1).Add(time.Duration(2*i+1) * time.Minute)})
	}
	insert(p, "boats", rows...)
	p.Build()
	insert(p, "boats", []any{"tern", "east", "green", day(2)})
	p.Build()
	wantBoat(p, "tern", "red|north", "green|east", "blue|south")
	wantAdded(t, p.Build(), 0, 0)
}

func TestNewKeyJoinsEverySnapshotOfAPIT(t *testing.T) {
	p := fleet(t)
	insert(p, "boats", []any{"skua", "north", "white", day(4)})
	wantAdded(t, p.Build(), 3, 0)
	unseen := line("(unknown)", nil)
	wantBoat(p, "skua", unseen, unseen, unseen)
}

func TestSwitchedSnapshotLeavesAndReturns(t *testing.T) {
	p := fleet(t)
	switchSnapshot(p, 2, false)
	wantAdded(t, p.Build(), 0, 0)
	wantBoat(p, "tern", "red|north", "", "blue|south")
	switchSnapshot(p, 2, true)
	wantAdded(t, p.Build(), 3, 1)
	wantBoat(p, "tern", "red|north", "red|north", "blue|south")
}

func TestSnapshotsFollowRebuiltSatellites(t *testing.T) {
	p := fleet(t)
	// As many rows as before and the same newest one, so that only their load dates tell.
	p.Exec("delete from $schema.boats where colour = 'red'")
	insert(p, "boats", []any{"tern", "north", "red", day(2)})
	p.Build("--rebuild-vault", "boat_s", "--rebuild-vault", "berth_es")
	wantBoat(p, "tern", line("(unknown)", nil), "red|north", "blue|south")
}

func TestDamagedSnapshotTablesAreFilledAgain(t *testing.T) {
	p := fleet(t)
	for _, damage := range []string{"delete from $schema.%s", "drop table $schema.%s"} {
		p.Exec(fmt.Sprintf(damage, "boat_pit"), fmt.Sprintf(damage, "berth_b"))
		wantAdded(t, p.Build(), 9, 3)
		wantBoat(p, "tern", "red|north", "red|north", "blue|south")
	}
}

func TestSnapshotTablesFollowTheirDefinitions(t *testing.T) {
	p := fleet(t)
	editFleet(p, ", eff_satellite: berth_es", "", "tracked_entity: boat_h", "tracked_entity: boat_h, pit_type: '!Daily'")
	p.Build()
	p.Want("select type, count(*) from $schema.boat_pit group by type", "Daily|9")
	p.Want("select sdts, count(*) from $schema.berth_b group by sdts", line(day(1), 1), line(day(2), 1), line(day(3), 2))
}

func TestSnapshotTablesLoseColumnsThatLeaveTheModel(t *testing.T) {
	p := fleet(t)
	editFleet(p, "tracked_entity: boat_h", "tracked_entity: berth_l", "hub: boat_h", "hub: pier_h")
	p.Build()
	berth := hashKey("tern", "north")
	first := " where sdts = timestamp '" + line(day(1)) + "' and hk_berth = '" + berth + "'"
	p.Want("select * from $schema.boat_pit"+first, line(hashKey(berth, day(1)), berth, day(1), berth, day(1)))
	p.Want("select * from $schema.berth_b"+first, line(day(1), hashKey("north"), berth, hashKey("tern")))
}

func TestSnapshotTableNeverTakesTheRowsOfAnother(t *testing.T) {
	p := fleet(t)
	editFleet(p, "name: boat_s", "name: colour_s", "name: boat_pit", "name: boat_s")
	p.Run(2, "build").Says("boat_s", "--rebuild-vault")
	p.Want("select colour from $schema.boat_s"+noGhosts, "red", "blue")
	p.Build("--rebuild-vault", "boat_s")
	p.Want("select count(ldts_colour_s) from $schema.boat_s", "9")
}

func TestLogLogic(t *testing.T) {
	t.Parallel()
	p := testproject.New(t)
	p.Write("models/days.yml", `
snapshot_controls:
  - name: past
    start_date: '2023-12-30'
    end_date: '2024-02-02'
    view:
      name: past_v
      log_logic:
        - is_weekly: {weekly: {forever: true}, daily: {duration: 1, unit: month}}
        - is_monthly: {monthly: {forever: true}}
        - is_yearly: {yearly: {forever: true}}
  - name: recent
    start_date: '`+time.Now().UTC().AddDate(0, 0, -40).Format(time.DateOnly)+`'
    view:
      name: recent_v
      log_logic:
        - is_days: {daily: {duration: 3, unit: day}}
        - is_weeks: {daily: {duration: 2, unit: WEEKS}}
`)
	p.Build()
	p.Exec("update $schema.past set force_active = false where sdts = timestamp '2024-01-15 00:00:00'")
	for flag, days := range map[string][]string{
		"is_weekly":  {"2024-01-01", "2024-01-08", "2024-01-22", "2024-01-29"},
		"is_monthly": {"2024-01-01", "2024-02-01"},
		"is_yearly":  {"2024-01-01"},
		"is_latest":  {"2024-02-02"},
	} {
		p.Want("select cast(sdts as date) from $schema.past_v where "+flag, days...)
	}
	// Today counts too.
	p.Want("select count(*) filter (where is_days), count(*) filter (where is_weeks) from $schema.recent_v", "4|15")
}

func TestReferenceTables(t *testing.T) {
	t.Parallel()
	p := testproject.New(t)
	sources(p, "coins (code varchar, title varchar, loaded_at timestamp(6))")
	p.Write("models/vault.yml", `
stages:
  - {name: stg_coins, source_model: {src: coins}, ldts: loaded_at, rsrc: '!mint'}
ref_hubs:
  - {name: coin_rh, ref_keys: code}
ref_satellites:
  - {name: coin_rs, parent_ref_keys: code, src_payload: [title], source_model: stg_coins}
snapshot_controls:
  - {name: days, start_date: '2024-03-01', end_date: '2024-03-03', daily_snapshot_time: '06:00:00', view: days_v}
ref_tables:
  - {name: latest_rt, ref_hub: coin_rh}
  - {name: full_rt, ref_hub: coin_rh, historized: full}
  - {name: daily_rt, ref_hub: coin_rh, historized: snapshot}
`)
	insert(p, "coins", []any{"A", "Acorn", day(1)}, []any{"a", "Amber", day(2)}, []any{nil, "Nothing", day(2)}, []any{"A", nil, day(4)})
	p.Build()
	switchSnapshot(p, 2, false)
	p.Want("select code, ldts, title from $schema.latest_rt",
		line("(unknown)", day(4), "(unknown)"), line("A", day(4), nil), line("a", day(4), "Amber"))
	p.Want("select code, ldts, title from $schema.full_rt where code <> '(unknown)'",
		line("A", day(1), "Acorn"), line("A", day(2), "Acorn"), line("A", day(4), nil),
		line("a", day(2), "Amber"), line("a", day(4), "Amber"))
	p.Want("select code, sdts, title from $schema.daily_rt where code <> '(unknown)'",
		line("A", day(1), "Acorn"), line("A", day(3), "Acorn"), line("a", day(3), "Amber"))
}

func TestRestOfADeliveryLeavesEffectivityAsStored(t *testing.T) {
	p := fleet(t)
	insert(p, "boats", []any{"tern", "north", "blue", day(3)})
	if o := p.Build(); o.Nodes["berth_es"].Warnings == "" {
		t.Errorf("no warning:\n%s", o.Log)
	}
	p.Want("select ldts, is_active from $schema.berth_es where hk_berth = '"+hashKey("tern", "north")+"'",
		line(day(1), true), line(day(3), false))
}
