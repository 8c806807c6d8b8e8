package life_test

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/test/testproject"
)

// report is what a run said.
type report struct {
	testproject.Outcome
	wasKilled, isFull bool
}

func (r report) ran(name string) bool {
	return slices.Contains([]string{"ok", "warn"}, r.Nodes[name].Status)
}

// load runs dvkit on all of the project or, now and then, on a part, and checks what it has done.
func (l *life) load() {
	if !l.oneIn(4) {
		l.loadAll()
		return
	}
	l.totals.add("steps", "partial build")
	name := pick(l, l.tables).name
	selection := pick(l, [][]string{
		{"--select", "+" + name}, {"--select", "+" + name}, {"--exclude", name + "+"}, {"--select", "source:src"},
	})
	l.check(l.run(selection...))
}

func (l *life) loadAll() {
	r := l.run()
	for _, t := range l.tables {
		if r.Nodes[t.name].Name == "" {
			l.fail("a full run does not report on %s", t.name)
		}
	}
	l.check(r)
}

var runArguments = []string{"run", "--threads", "1", "--no-write-json"}

func (l *life) run(selection ...string) report {
	l.writeProject()
	r := report{Outcome: l.call(slices.Concat(runArguments, selection)...), isFull: len(selection) == 0}
	hasError := slices.ContainsFunc(r.Lines, func(n testproject.Node) bool { return n.Status == "error" })
	if want := map[bool]int{true: 1}[hasError]; r.Status != want {
		l.fail("the run exits with %d, want %d", r.Status, want)
	}
	return r
}

// check holds the warehouse against the model after a run.
func (l *life) check(r report) {
	l.runs++
	l.readCatalog()
	for _, s := range l.sources {
		l.setAside(s, r)
		l.checkSource(s, r)
	}
	for _, t := range l.tables {
		l.checkTable(t, r)
	}
	for _, s := range l.sources {
		l.checkHeld(s, r)
	}
	for _, m := range l.marts {
		l.checkMart(m, r)
	}
	if !r.wasKilled && r.isFull {
		l.checkCopies()
	}
}

// nodeOf finds a source table's line in a report.
func (r report) nodeOf(s *source) testproject.Node { return r.Nodes["src."+s.name] }

func (l *life) checkSource(s *source, r report) {
	l.readLanded(s)
	node := r.nodeOf(s)
	switch {
	case s.form == inTable:
	case r.wasKilled:
		if s.has(badCell) || !s.isAllLanded() {
			return
		}
	case node.Name == "":
		return
	case s.has(badCell) != (node.Status == "error"):
		l.fail("the source %s ends as %s", s.name, node.Status)
	case s.has(badCell):
		return
	}
	l.receive(s)
	l.checkRejects(s, r)
}

// isFailing reports whether no table can read a source in a run.
func (l *life) isFailing(s *source, r report) bool {
	return s.has(badCell) && (r.wasKilled || r.nodeOf(s).Name != "") ||
		slices.ContainsFunc(s.present, func(p *parcel) bool { return p.hasFlaw })
}

// checkTable is the first promise: the table is right, or the run said what is wrong.
func (l *life) checkTable(t *table, r report) {
	node := r.Nodes[t.name]
	said := t.said + r.warningsOf(t.name)
	if r.wasKilled {
		said += anyWarning
	}
	if !t.isDamaged() && !t.isMurky && ofDamage.MatchString(r.warningsOf(t.name)) {
		l.fail("the run warns of damage to %s, which is sound", t.name)
	}
	lags := slices.ContainsFunc(t.sources, func(s *source) bool {
		return slices.ContainsFunc(t.unread(s), func(p *parcel) bool { return p.arrival < l.runs })
	})
	healthy := where(t.sources, func(s *source) bool { return !l.isFailing(s, r) })
	before := t.rows
	added := l.readNewRows(t)
	if len(added) > 0 && !r.wasKilled && (node.Name == "" || !r.ran(t.name) && !lags) {
		l.fail("%s was not loaded, but has the new rows %v", t.name, added)
	}
	l.checkNewRows(t, addition{before, added, t.statements(), healthy, lags})

	switch {
	case r.wasKilled:
		t.said = said
	case node.Name == "":
	case r.ran(t.name):
		for _, s := range without(t.sources, healthy) {
			if !strings.Contains(node.Note+node.Warnings, s.stage()) {
				l.fail("%s does not say that %s waits", t.name, s.stage())
			}
		}
		for _, s := range healthy {
			t.given[s], t.owed[s] = t.offered(s), nil
		}
		l.checkLosses(t, before, healthy, said)
		l.checkFacts(t, healthy, said)
		for _, s := range healthy {
			t.lastRead[s] = s.present
		}
		t.hasFailed, t.said = len(healthy) < len(t.sources), ""
	default:
		l.checkFailure(t, node, healthy)
		t.hasFailed, t.said = true, said
	}
}

func (l *life) checkFailure(t *table, node testproject.Node, healthy []*source) {
	switch {
	case len(healthy) == 0:
		l.totals.add("tables", "not loaded, because the source failed")
	case t.isStrict && node.Status == "error" && (t.hasConflict() || len(t.touched) > 0):
		l.totals.add("tables", "not loaded, with an error for a conflict")
	default:
		l.fail("%s ends as %s, but nothing stands in its way", t.name, node.Status)
	}
}

// readNewRows returns the rows that a command has added to a table, from which none may have gone.
func (l *life) readNewRows(t *table) []row {
	now := l.readRows(t)
	if gone := without(t.rows, now); len(gone) > 0 {
		l.fail("rows of %s have changed or gone: %v", t.name, gone)
	}
	added := without(now, t.rows)
	t.sealed = append(t.sealed, without(added, without(t.sealed, t.rows))...)
	t.rows, t.exists = now, l.columns[t.name] != nil
	if *story && len(added) > 0 {
		l.tell("    %s gains %v", t.name, added)
	}
	return added
}

// addition is the rows that a run has added to a table, and the circumstances.
type addition struct {
	before, added []row
	statements    []fact
	healthy       []*source
	// lags says that the table may have caught up first, and so loaded twice.
	lags bool
}

// checkNewRows requires that a delivery states each new version, and that the table needs it.
func (l *life) checkNewRows(t *table, a addition) {
	stored, old := versionsOf(t.rows), versionsOf(a.before)
	for _, v := range without(stored, old) {
		isStated := slices.ContainsFunc(a.statements, func(f fact) bool { return f.version == v })
		previous, _ := inForce(stored, v.key, v.at-1)
		switch {
		case t.touched[v.key]:
			t.isMurky = t.isMurky || !slices.Contains(versionsOf(t.lost), v)
		case !isStated:
			l.fail("%s has the new version %v, which no delivery states; it holds %v", t.name, v, stored)
		case t.rule == firstOfKey:
			l.checkFirst(t, v, a)
		case t.rule == eachChange && changesNothing(stored, v) && (!a.lags || slices.Contains(old, previous)):
			l.fail("%s has the new version %v, which changes nothing; it holds %v", t.name, v, stored)
		default:
			l.checkAbsence(t, v)
		}
	}
}

// checkFirst requires that a new key is stored once, from its oldest row, and of equals from the stage that is listed first.
func (l *life) checkFirst(t *table, v version, a addition) {
	if len(where(t.rows, func(r row) bool { return r.key == v.key })) > 1 {
		l.fail("%s holds %s twice", t.name, v.key)
	}
	var firsts []fact
	for _, s := range t.sources {
		if !a.lags && !slices.Contains(a.healthy, s) {
			continue
		}
		for _, last := range t.unread(s) {
			soFar := where(t.unread(s), func(p *parcel) bool { return p.arrival <= last.arrival })
			if facts := where(t.factsOf(soFar), func(f fact) bool { return f.key == v.key }); len(facts) > 0 {
				firsts = append(firsts, facts[0])
			}
		}
	}
	if len(firsts) == 0 {
		firsts = t.readAgain(v.key)
	}
	if len(firsts) > 0 && !a.lags {
		firsts = []fact{slices.MinFunc(firsts, func(a, b fact) int { return int(a.at - b.at) })}
	}
	if !slices.ContainsFunc(firsts, func(f fact) bool { return f.version == v }) {
		l.fail("%s has the new key %v, want one of %v", t.name, v, firsts)
	}
}

// checkFacts requires each fact that the table was given to be in force, unless something stands in the way and a run has said so.
func (l *life) checkFacts(t *table, healthy []*source, said string) {
	verdict, told := "exact", map[fact]bool{}
	for _, s := range t.sources {
		for _, f := range t.unmet(t.given[s]) {
			obstacle := t.obstacle(s, f)
			switch {
			case t.followsDamage(s, f) || t.isForgotten(s, f):
				verdict = min(verdict, "differs after damage or a lost journal")
			case t.wasErased(s, f):
				verdict = min(verdict, "differs after an erasure that is lifted")
			case hasRejects(t.given[s], f.delivery) && t.restsOnAbsence(f.version):
				verdict = min(verdict, "differs, as rows were rejected")
			case !slices.Contains(healthy, s):
			case obstacle == "":
				l.fail("%s does not show %v; it holds %v", t.name, f, versionsOf(t.rows))
			case t.told[f]:
				verdict = min(verdict, "differs, as an earlier run has warned")
			case !says(said, warningOf[obstacle]) && t.looksPurged(s, f):
				verdict = min(verdict, "differs in silence, as an edit looks like a purge")
			case !says(said, warningOf[obstacle]):
				l.fail("%s does not show %v because of %s, and the run does not say so; it holds %v",
					t.name, f, obstacle, versionsOf(t.rows))
			default:
				verdict = min(verdict, "differs with a warning, for "+string(obstacle))
			}
			told[f] = true
		}
	}
	t.told = told
	if verdict == "exact" && said != "" {
		verdict = "exact, with a warning"
	}
	l.totals.add("tables", verdict)
}
