package sqltrace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
)

// Origin is a column of a table that a query reads.
type Origin struct{ Table, Column string }

// Value is a column of a query's result.
type Value struct {
	// Name is empty for an expression without an alias.
	Name string
	From []Origin
	// Steps are the expressions that make it, as they are written, the last one first. A copy has none.
	Steps []string
	// Doubts say why From may lack something.
	Doubts []string
}

func union[T comparable](a, b []T) []T {
	return slices.Concat(a, lists.Filter(b, func(item T) bool { return !slices.Contains(a, item) }))
}

// with adds what another value is made from.
func (v Value) with(other Value) Value {
	return Value{v.Name, union(v.From, other.From), union(v.Steps, other.Steps), union(v.Doubts, other.Doubts)}
}

func (v Value) named(name string) Value {
	v.Name = name
	return v
}

func doubt(format string, args ...any) Value {
	return Value{Doubts: []string{fmt.Sprintf(format, args...)}}
}

// Relation is the columns of a table or a query.
type Relation struct {
	Columns []Value
	// Others, if set, gives any further column, where not all of them are known.
	Others func(name string) Value
}

func (r Relation) index(name string) int {
	return slices.IndexFunc(r.Columns, func(v Value) bool { return strings.EqualFold(v.Name, name) })
}

// Find returns a column, in any letter case.
func (r Relation) Find(name string) (Value, bool) {
	if i := r.index(name); i >= 0 {
		return r.Columns[i], true
	}
	if r.Others != nil {
		return r.Others(name).named(name), true
	}
	return Value{}, false
}

// Stored describes a table. With no columns, they are not known.
func Stored(table string, columns []string) Relation {
	column := func(name string) Value { return Value{Name: name, From: []Origin{{table, name}}} }
	if len(columns) == 0 {
		return Relation{Others: column}
	}
	return Relation{Columns: lists.Map(columns, column)}
}

// Untraced describes rows of which nothing is known but the reason for that.
func Untraced(format string, args ...any) Relation { return each(doubt(format, args...)) }

// each describes rows whose columns are all made from the same.
func each(v Value) Relation { return Relation{Others: func(string) Value { return v }} }

// aliased gives the first columns other names.
func (r Relation) aliased(aliases []string) Relation {
	r.Columns = slices.Clone(r.Columns)
	for i, alias := range aliases {
		if i < len(r.Columns) {
			r.Columns[i].Name = alias
		} else if r.Others != nil {
			r.Columns = append(r.Columns, r.Others(alias).named(alias))
		}
	}
	return r
}

// beside puts two relations side by side.
func (r Relation) beside(other Relation) Relation {
	both := Relation{Columns: slices.Concat(r.Columns, other.Columns), Others: r.Others}
	if r.Others == nil {
		both.Others = other.Others
	} else if other.Others != nil {
		both.Others = func(name string) Value {
			return doubt("%s may come from several tables whose columns are not known", name)
		}
	}
	return both
}

// above puts the rows of another relation below those of this one.
func (r Relation) above(other Relation, byName bool) Relation {
	isUnsure := !byName && (r.Others != nil || other.Others != nil || len(r.Columns) != len(other.Columns))
	merged := func(own Value, below Value) Value {
		if isUnsure {
			below = below.with(doubt("the columns of a UNION were matched by name, since not all of them are known"))
		}
		return own.with(below)
	}
	var both Relation
	for i, own := range r.Columns {
		below, _ := other.Find(own.Name)
		if !byName && !isUnsure {
			below = other.Columns[i]
		}
		both.Columns = append(both.Columns, merged(own, below))
	}
	for _, below := range other.Columns {
		if byName && r.index(below.Name) < 0 {
			own, _ := r.Find(below.Name)
			both.Columns = append(both.Columns, own.with(below).named(below.Name))
		}
	}
	if r.Others != nil || byName && other.Others != nil {
		both.Others = func(name string) Value {
			own, _ := r.Find(name)
			below, _ := other.Find(name)
			return merged(own, below)
		}
	}
	return both
}

// whole is a value that is made from all known columns.
func (r Relation) whole() (v Value) {
	for _, column := range r.Columns {
		v = v.with(column)
	}
	return v
}
