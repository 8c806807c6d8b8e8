package sqlgen

import (
	"strings"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/vault"
)

// This file narrows queries to what one run has added to a table.

// Growth is what a load has added to a table that was as the load before had left it.
type Growth struct {
	// Ranges hold the load dates or snapshots of the new rows, and maybe those of some old ones.
	Ranges []Range
	// Known is the table that stood in Input.Known, or "".
	Known string
}

// HasKnown reports whether the stored rows of the delivered keys are at hand. It may be called on nil.
func (g *Growth) HasKnown() bool { return g != nil && g.Known != "" }

// Growth says what this run has added to another table, or gives nil if that is not known.
func (in Input) Growth(table string) *Growth {
	if in.Grown == nil {
		return nil
	}
	return in.Grown(table)
}

type joinInput struct {
	keyed
	Alias string
}

// KeysOf writes the keys of the rows that have an alias.
func (k keyed) KeysOf(alias string) []string { return qualified(alias, k.Keys) }

// With gives the input of join_staged, for the rows that have an alias.
func (k keyed) With(alias string) joinInput { return joinInput{k, alias} }

// lookingUp puts off writing Load.Known, which most loads do not need.
func lookingUp[T any](template string, input T) func() string {
	return func() string { return render(template, input) }
}

// addedRows writes a subquery that has all the new rows. With a row, it has all others of the same key and load date.
func (t *Table) addedRows(growth *Growth) string {
	where := t.InRanges(growth.Ranges)
	if t.PointedTo != nil && growth.HasKnown() {
		where += " or " + t.g.idents(t.With(Key))[0] + " in (select * from " + growth.Known + ")"
	}
	return "(select * from " + t.sql() + " where " + where + ")"
}

// recentKeys writes a subquery for the keys of the new rows, and of all old rows that have a delivered key.
func (t *Table) recentKeys(growth *Growth) string {
	keys, isNew := layout.List(t.identity.Keys), t.InRanges(growth.Ranges)
	return "(select " + keys + " from " + t.sql() + " where " + isNew +
		" union all select " + keys + " from " + growth.Known + " where not coalesce(" + isNew + ", false))"
}

// LoadDateKey lists, as SQL, the column by which a table's new rows are found, if it has one.
func (t *Table) LoadDateKey() []string { return t.g.idents(t.With(LDTS)) }

// IndexKeys lists, as SQL, the further columns by which loads look up a large table's rows.
func (t *Table) IndexKeys() (keys [][]string) {
	if t.Kind == vault.KindEffSatellite || len(t.Watches) > 0 {
		keys = append(keys, t.LoadDateKey())
	}
	if len(t.With(ForeignKey)) == 0 {
		return keys
	}
	for _, e := range t.g.model.Entities {
		sat, is := e.(*vault.EffSatellite)
		if !is || len(sat.DrivingKey) == 0 {
			continue
		}
		isOwn := strings.EqualFold(sat.Name, t.Name) && sat.HasDates()
		if isOwn || strings.EqualFold(sat.Link, t.Name) {
			if c, found := sqltype.Find(t.Columns, sat.DrivingKey[0]); found && c.Type == t.g.hashType() {
				keys = append(keys, []string{t.g.d.Ident(c.Name)})
			}
		}
	}
	return keys
}
