package life_test

import (
	"maps"
	"slices"
	"strings"
)

// rebuild loads a table anew from what its sources hold. If that loses a row, the old table must be kept, with a warning.
func (l *life) rebuild() bool {
	t := pick(l, l.tables)
	lags := slices.ContainsFunc(t.sources, func(s *source) bool { return len(t.unread(s)) > 0 })
	// The model does not follow the erased rows of overwritten or archived files, which cannot land again.
	lacksErased := slices.ContainsFunc(t.sources, func(s *source) bool { return s.keepsHistory && len(s.everErased) > 0 })
	if !t.exists || lags || lacksErased || l.hasBadRows() {
		return false
	}
	old, names := t.rows, slices.Collect(maps.Keys(l.columns))
	l.touchReaders(t, old)
	before := *t
	*t = *newTable(t.entity, t.isStrict)
	t.sources, t.isPersonal, t.erased = before.sources, before.isPersonal, before.erased
	r := l.run("--rebuild-vault", t.name)
	l.check(r)

	// A row may rightly give way to an earlier one, or to what a whole delivery says.
	atStake := where(versionsOf(without(old, without(old, before.sealed))), func(v version) bool {
		now, has := inForce(versionsOf(t.rows), v.key, v.at)
		isShown := has && (t.rule == firstOfKey || now == v || t.rule == eachChange && now.values == v.values)
		return !isShown && before.hasLostRowsAt(v.at)
	})
	if len(atStake) == 0 {
		return true
	}
	l.totals.add("steps", "rebuild keeps the old table")
	for _, name := range without(slices.Collect(maps.Keys(l.columns)), names) {
		kept := *t
		kept.name = name
		if strings.Contains(r.warningsOf(t.name), name) && slices.Equal(l.readRows(&kept), old) {
			return true
		}
	}
	l.fail("%s has lost %v, and no warning names a table that keeps them", t.name, atStake)
	return true
}

// hasLostRowsAt reports whether the delivery behind a stored load date no longer has all the rows that the table read.
func (t *table) hasLostRowsAt(stored moment) bool {
	rowsOf := func(parcels []*parcel) (rows []record) {
		for _, p := range parcels {
			rows = append(rows, where(p.rows, func(r record) bool { return r.at <= stored && stored < r.at+moment(len(clubs)) })...)
		}
		return rows
	}
	return slices.ContainsFunc(t.sources, func(s *source) bool {
		return slices.ContainsFunc(rowsOf(t.given[s]), func(r record) bool { return !slices.Contains(rowsOf(s.present), r) })
	})
}
