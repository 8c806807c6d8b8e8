package life_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// unloading is a delivery that was taken out.
type unloading struct {
	source  *source
	pieces  []*piece
	parcels []*parcel
	calls   [][]string
	// algorithm is that of the rows which were removed.
	algorithm string
}

// unloadCalls gives the commands that take a piece out. A table's rows leave stage by stage.
func (l *life) unloadCalls(s *source, p *piece) (calls [][]string) {
	if s.form != inTable {
		return [][]string{{"unload", "--file", s.pathOf(p), "--reason", "it's wrong"}}
	}
	for _, stage := range l.stagesOf(s) {
		calls = append(calls, []string{"unload", "--stage", stage.name, "--ldts", day(p.day).String(), "--reason", "it's wrong"})
	}
	return calls
}

// everything is all that the warehouse holds, but for the run log.
func (l *life) everything() map[string][]string {
	all := l.Contents()
	all["_dvkit_state"] = l.Rows("select * from $schema._dvkit_state")
	return all
}

func (l *life) isStill(before map[string][]string) {
	l.t.Helper()
	if diff := cmp.Diff(before, l.everything()); diff != "" {
		l.t.Fatalf("a refusal or a dry run has changed the warehouse:\n%s", diff)
	}
}

// isCalm reports whether every table is sound and has read all that came, so that the model can say what a removal leaves.
func (l *life) isCalm() bool {
	return !l.hasBadRows() && !slices.ContainsFunc(l.tables, func(t *table) bool {
		lags := slices.ContainsFunc(t.sources, func(s *source) bool { return len(t.unread(s)) > 0 })
		return !t.exists || len(t.touched) > 0 || t.hasFailed || lags
	})
}

// hasGaps reports whether a source no longer holds all that a table has read, which is a cause to refuse.
func (l *life) hasGaps() bool {
	return len(l.erased) > 0 || slices.ContainsFunc(l.tables, func(t *table) bool {
		return slices.ContainsFunc(t.sources, func(s *source) bool { return len(without(t.given[s], s.present)) > 0 })
	})
}

func (l *life) unload() bool {
	s := pick(l, l.sources)
	p := l.pickThere(s)
	if p == nil || !l.isCalm() {
		return false
	}
	u := &unloading{source: s, pieces: []*piece{p}, calls: l.unloadCalls(s, p), algorithm: l.algorithm}
	u.parcels = where(s.present, func(old *parcel) bool { return old.path == s.pathOf(p) && old.text == p.csv() })
	if s.form == inTable {
		u.pieces = where(s.pieces, func(other *piece) bool { return other.day == p.day })
		u.parcels = ofDelivery(s.present, day(p.day))
	}
	// The model does not follow a delivery that is known in several editions, or whose rest is still to come.
	hasEditions := slices.ContainsFunc(l.tables, func(t *table) bool {
		return slices.ContainsFunc(without(t.given[s], u.parcels), func(old *parcel) bool {
			return s.form != oneFile && old.name == p.name || old.day == p.day && !slices.Contains(s.present, old)
		})
	})
	if len(u.parcels) == 0 || hasEditions || slices.ContainsFunc(s.awaited, func(rest *piece) bool { return rest.day == p.day }) {
		return false
	}
	if !l.callAll(u.calls, l.hasGaps()) {
		return true
	}
	l.unloaded = append(l.unloaded, u)
	for _, gone := range u.pieces {
		gone.isUnloaded = true
	}
	for _, gone := range u.parcels {
		gone.isUnloaded = true
	}
	s.present = without(s.present, u.parcels)
	for _, t := range l.tables {
		t.given[s], t.lastRead[s] = without(t.given[s], u.parcels), without(t.lastRead[s], u.parcels)
	}
	l.checkRewrite(u)
	l.loadAll()
	return true
}

// nothingLeft is the refusal of a call whose work was done before the kill.
var nothingLeft = regexp.MustCompile("is unloaded already|nothing to undo|nothing to lift")

// callAll runs commands that remove or restore rows, now and then after a dry run or a kill. It reports false for a refusal.
func (l *life) callAll(calls [][]string, mayRefuse bool) bool {
	before := l.everything()
	if l.oneIn(4) {
		l.call(append(slices.Clone(calls[0]), "--dry-run")...)
		l.isStill(before)
	}
	isKilled := !mayRefuse && l.canKill() && l.oneIn(4)
	if isKilled {
		l.totals.add("steps", calls[0][0]+" is killed")
		l.kill(0, calls[0]...)
	}
	for i, call := range calls {
		outcome := l.call(call...)
		switch status := outcome.Status; {
		case status == 2 && isKilled && i == 0 && nothingLeft.MatchString(outcome.Log):
		case status == 2 && mayRefuse && i == 0:
			l.isStill(before)
			l.totals.add("steps", call[0]+" is refused")
			return false
		case status != 0:
			l.fail("%s fails", call[0])
		}
	}
	l.readCatalog()
	return true
}

func (l *life) undoUnload() bool {
	if len(l.unloaded) == 0 || !l.isCalm() {
		return false
	}
	u := pick(l, l.unloaded)
	s := u.source
	isChanged := slices.ContainsFunc(u.pieces, func(p *piece) bool { return p.isAway }) ||
		slices.ContainsFunc(without(s.pieces, u.pieces), func(p *piece) bool { return p.day == u.pieces[0].day })
	if isChanged {
		return false
	}
	calls := l.unloadCalls(s, u.pieces[0])
	for i := range calls {
		calls[i] = append(calls[i], "--undo")
	}
	if !l.callAll(calls, l.hasGaps() || u.algorithm != l.algorithm) {
		return true
	}
	l.unloaded = without(l.unloaded, []*unloading{u})
	for _, p := range u.pieces {
		p.isUnloaded = false
	}
	for _, p := range u.parcels {
		p.arrival, p.isUnloaded = l.runs, false
	}
	s.present = slices.Concat(s.present, u.parcels)
	for _, t := range l.tables {
		if slices.Contains(t.sources, s) {
			t.given[s] = slices.Concat(t.given[s], u.parcels)
		}
	}
	l.checkRewrite(u)
	// Rows that were erased from the copy come back only when the next run reads the file.
	if len(s.everErased) > 0 {
		for _, t := range l.tables {
			t.given[s] = without(t.given[s], u.parcels)
		}
	}
	l.loadAll()
	return true
}

// checkRewrite holds the tables against the model after an unload or an undo. The run that follows finds any fact that is lacking.
func (l *life) checkRewrite(u *unloading) {
	at := u.parcels[0].rows[0].at
	for _, t := range l.tables {
		old, statements := versionsOf(t.rows), t.statements()
		t.rows = l.readRows(t)
		t.sealed = slices.Clone(t.rows)
		stored := versionsOf(t.rows)
		for _, v := range stored {
			isNew := !slices.Contains(old, v)
			isOfIt := at <= v.at && v.at < at+moment(len(clubs)) && (len(t.sources) == 1 || strings.HasPrefix(v.values, u.source.name))
			isStated := slices.ContainsFunc(statements, func(f fact) bool { return f.version == v })
			switch {
			case (isNew || isOfIt) && !isStated && slices.Contains(t.sources, u.source):
				l.fail("%s has %v, which no delivery states; it holds %v", t.name, v, stored)
			case t.rule == eachChange && changesNothing(stored, v) && !changesNothing(old, v) && t.isInOrder():
				l.fail("%s has %v, which changes nothing; it holds %v", t.name, v, stored)
			case t.rule == firstOfKey && len(where(t.rows, func(r row) bool { return r.key == v.key })) > 1:
				l.fail("%s holds %s twice", t.name, v.key)
			}
		}
	}
	u.source.asideTables = slices.Collect(maps.Keys(l.columns))
}

// isInOrder reports whether no delivery came late, which may leave a version that changes nothing.
func (t *table) isInOrder() bool {
	return slices.IsSortedFunc(t.given[t.sources[0]], func(a, b *parcel) int { return int(a.rows[0].at - b.rows[0].at) })
}

// correct sends the right file under the name of one that was unloaded.
func (l *life) correct(s *source) bool {
	i := slices.IndexFunc(l.unloaded, func(u *unloading) bool { return u.source == s && !u.pieces[0].isAway })
	if i < 0 || s.form == inTable {
		return false
	}
	p := l.unloaded[i].pieces[0]
	right := l.drawPiece(s, p.day)
	if slices.Equal(right.rows, p.rows) || len(where(s.pieces, func(other *piece) bool { return other.day == p.day })) > 1 {
		return false
	}
	l.unloaded = slices.Delete(l.unloaded, i, i+1)
	p.rows, p.lost, p.isUnloaded = right.rows, nil, false
	return l.put(s, p, "is corrected")
}
