package life_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// parcel is a piece as the warehouse received it. Each landing of a file is another parcel.
type parcel struct {
	name, path, text string
	rows             []record
	// arrival is the run that brought it.
	arrival  int
	loadedAt moment
	day      int
	// replaces is what was landed under the name before.
	replaces *parcel
	// isBack says that the file was landed before.
	hasFlaw, hasReject, isBack, isUnloaded bool
}

// landing is the model of what a source has brought to the warehouse.
type landing struct {
	// present are the parcels that the source held when it was last read.
	present []*parcel
	// known is the parcel that was last landed under each file name.
	known map[string]*parcel
	// landed is what the landed table really holds.
	landed []landedRow
	// asideTables are the tables of rows that were set aside.
	asideTables []string
}

type landedRow struct {
	record
	path     string
	loadedAt moment
}

func (l *life) readLanded(s *source) {
	s.landed = nil
	if s.form == inTable || l.columns[s.name] == nil {
		return
	}
	for _, line := range l.Rows("select _file, _loaded_at, sent_at, person, club, colour, size from $schema." + s.name +
		" where sent_at is not null") {
		c := strings.Split(line, "|")
		size, _ := strconv.Atoi(c[6])
		row := landedRow{record{s.name, l.parseMoment(c[2]), c[3], c[4], c[5], size}, c[0], l.parseMoment(c[1])}
		s.landed = append(s.landed, row)
	}
}

// landedAt finds the newest landing of a file's name, and reports whether that has exactly the file's rows.
func (s *source) landedAt(p *piece) (newest moment, isLanded bool) {
	var rows []record
	for _, row := range s.landed {
		switch {
		case !strings.HasSuffix(row.path, "/"+p.name) || row.loadedAt < newest:
		case row.loadedAt > newest:
			newest, rows = row.loadedAt, []record{row.record}
		default:
			rows = append(rows, row.record)
		}
	}
	lacking := where(without(p.rows, rows), func(r record) bool { return !slices.Contains(s.everErased, r.person) })
	return newest, len(lacking)+len(without(rows, p.rows)) == 0
}

func (s *source) isAllLanded() bool {
	return !slices.ContainsFunc(s.there(), func(p *piece) bool {
		_, isLanded := s.landedAt(p)
		return !isLanded
	})
}

// setAside lets go of the parcels that a run has set aside. It may do so only after a failure, and must warn.
func (l *life) setAside(s *source, r report) {
	for _, name := range slices.Sorted(maps.Keys(l.columns)) {
		if !strings.Contains(name, "aside") || !strings.Contains(name, s.name) || slices.Contains(s.asideTables, name) {
			continue
		}
		s.asideTables = append(s.asideTables, name)
		mayHaveFailed := func(t *table) bool { return t.hasFailed || t.said != "" || r.Nodes[t.name].Status == "error" }
		// A table that catches up may fail on held rows and pass over them in one run.
		wasFlawed := slices.ContainsFunc(l.tables, func(t *table) bool {
			return slices.ContainsFunc(t.owed[s], func(p *parcel) bool { return p.hasFlaw })
		})
		if !r.wasKilled && (!wasFlawed && !slices.ContainsFunc(l.tables, mayHaveFailed) || !strings.Contains(r.Log, name)) {
			l.fail("rows are set aside in %s without a failure, or without a warning", name)
		}
		l.totals.add("steps", "a file that failed is set aside")
		for _, text := range l.Rows("select distinct _loaded_at from $schema." + name) {
			for _, t := range l.tables {
				t.owed[s] = where(t.owed[s], func(p *parcel) bool { return p.loadedAt != l.parseMoment(text) })
			}
		}
	}
}

// held gives the parcels whose files have gone before the table could read them.
func (t *table) held(s *source) []*parcel {
	return where(t.owed[s], func(owed *parcel) bool {
		return !slices.ContainsFunc(slices.Concat(s.present, t.given[s]), func(p *parcel) bool { return p.loadedAt == owed.loadedAt })
	})
}

func (t *table) isHeld(s *source, f fact) bool { return len(ofDelivery(t.held(s), f.delivery)) > 0 }

// checkHeld requires a run that lands a source to name the tables for which it holds rows whose files have gone.
func (l *life) checkHeld(s *source, r report) {
	if s.form == inTable || !r.ran("src."+s.name) {
		return
	}
	for _, t := range l.tables {
		// A table may have caught up before it failed or was killed.
		if len(t.held(s)) == 0 || t.hasFailed || strings.Contains(t.said, anyWarning) {
			continue
		}
		if warnings := r.nodeOf(s).Warnings; !strings.Contains(warnings, "are held") || !strings.Contains(warnings, t.name) {
			l.fail("%s has yet to read rows that have left %s, and the run does not say so", t.name, s.name)
		}
		l.totals.add("tables", "rows are held for it, with a warning")
	}
}

// receive brings the model into line with a source that the warehouse has read.
func (l *life) receive(s *source) {
	var present []*parcel
	for _, p := range s.there() {
		i := slices.IndexFunc(s.present, func(old *parcel) bool {
			return old.path == s.pathOf(p) && old.text == p.csv() && (s.form == inTable || s.known[p.name] == old)
		})
		if i >= 0 {
			present = append(present, s.present[i])
			continue
		}
		arrived := &parcel{
			name: p.name, path: s.pathOf(p), text: p.csv(), rows: slices.Clone(p.rows), arrival: l.runs,
			day: p.day, hasFlaw: p.flaw.fails(), hasReject: p.flaw == oneReject,
		}
		if s.form != inTable {
			l.land(s, p, arrived)
		}
		present = append(present, arrived)
	}
	if s.keepsHistory {
		present = append(without(s.present, present), present...)
	}
	s.present = present
}

// land learns a file's _loaded_at, which must be its old one if the file has come back, and else a later one than any.
func (l *life) land(s *source, p *piece, arrived *parcel) {
	at, isLanded := s.landedAt(p)
	if !slices.ContainsFunc(p.rows, func(r record) bool { return !slices.Contains(s.everErased, r.person) }) {
		at, isLanded = l.lastLanding(s, p), true
	}
	if !isLanded {
		l.fail("the landed table does not hold the rows of %s once: %v", arrived.path, s.landed)
	}
	old := s.known[p.name]
	for old != nil && old.text != arrived.text && old.isUnloaded {
		old = old.replaces
	}
	arrived.replaces = old
	isBack := old != nil && old.text == arrived.text
	if isBack && at != old.loadedAt {
		l.fail("%s has come back, but its _loaded_at was %s and is now %s", arrived.path, old.loadedAt, at)
	}
	for other := range maps.Values(s.known) {
		if !isBack && other.arrival < l.runs && at <= other.loadedAt {
			l.fail("%s is new, but its _loaded_at is not after that of %s", arrived.path, other.path)
		}
	}
	arrived.loadedAt, arrived.isBack, s.known[p.name] = at, isBack, arrived
	if s.byLanding {
		for i := range arrived.rows {
			arrived.rows[i].at = at
		}
	}
	for _, t := range l.tables {
		if slices.Contains(t.sources, s) {
			t.owed[s] = append(t.owed[s], arrived)
		}
	}
}

func (row landedRow) String() string {
	return fmt.Sprintf("(%s at %s: %v)", row.path, row.loadedAt, row.record)
}
