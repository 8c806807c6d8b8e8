package sqlgen

import (
	"fmt"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/vault"
)

// This file reads the table that a satellite names in history_from.

// Predecessor locates the table whose history an entity starts with. One that has left the model is looked for beside the entity.
func (g *Generator) Predecessor(entity string) (old dialect.Relation, has bool) {
	name := vault.PredecessorOf(g.model.Entity(entity))
	if name == "" {
		return old, false
	}
	if g.model.Entity(name) != nil {
		return g.Locate(name), true
	}
	old = g.Locate(entity)
	old.Name = g.d.Fold(name)
	return old, true
}

// Generator returns the generator that has worked the table out.
func (t *Table) Generator() *Generator { return t.g }

// At returns the table under another name, for a caller that only reads it. Its loads still write to its own.
func (t *Table) At(relation dialect.Relation) *Table {
	other := *t
	other.Relation = relation
	return &other
}

// Inherit writes the delivered rows of another satellite in the table's columns, with a stand-in for the hashdiff.
// It lists the columns that the other lacks, or that it holds in a type whose values might change.
func (t *Table) Inherit(old dialect.Relation, stored []sqltype.Column) (query string, faults []string) {
	g := t.g
	var selected []string
	for i, c := range t.Columns {
		was, found := sqltype.Find(stored, c.Name)
		value := g.Convert(g.ref(was), c.Type)
		switch {
		case t.roles[i] == Hashdiff:
			value = g.ghostKey(g.unknown, c.Type)
		case !found:
			faults = append(faults, "it has no column "+c.Name)
		case !convertsExactly(was.Type, c.Type):
			faults = append(faults, fmt.Sprintf("it stores %s as %s, which is now %s", c.Name, was.Type, c.Type))
		}
		selected = append(selected, as(value, g.d.Ident(c.Name)))
	}
	key, _ := sqltype.Find(stored, t.Columns[0].Name)
	isKept := g.IsDelivered(t.ldts()) + " and not " + t.IsErasedKey(g.ref(key))
	return "select " + layout.List(selected) + " from " + g.d.Relation(old) + " where " + isKept, faults
}

// convertsExactly reports whether a cast keeps each value, or fails.
func convertsExactly(from, to sqltype.Type) bool {
	return to.Holds(from) || from.Kind == sqltype.Integer && (to.Kind == sqltype.Integer || to == sqltype.Varchar)
}
