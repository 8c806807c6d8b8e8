package sqlgen

import (
	"slices"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/staging"
)

// This file writes a stage or entity as one query, for a tool that stores a query's rows itself.

// Storage is what such a tool must do with the rows.
type Storage int

// The ways to store them.
const (
	AsView    Storage = iota
	Replacing         // they are all of the table's
	Appending         // they are those that the table lacks
)

// SingleQuery gives the rows of a stage or entity.
type SingleQuery struct {
	Title   string
	Storage Storage
	// Query is that of a view. A table has NewRows instead, which reads what is stored so far, as do its Stops.
	Query, NewRows string
	// Columns are a table's, as SQL, and NoRows is a query for them that gives no row.
	Columns []string
	NoRows  string
	Stops   []Stop
}

// Stop is a condition that raises an error if a query finds rows, and is otherwise true.
type Stop struct{ Message, Query, Raise string }

// SingleQuery writes a stage or entity. A table's query reads stored in the table's place.
func (g *Generator) SingleQuery(name string, stored dialect.Relation) (SingleQuery, error) {
	if g.model.Stage(name) != nil {
		s, err := g.Stage(name)
		if err != nil {
			return SingleQuery{}, err
		}
		return SingleQuery{Title: s.title(), Query: s.Query()}, nil
	}
	t, err := g.Table(name)
	if err != nil {
		return SingleQuery{}, err
	}
	if t.View != "" {
		return SingleQuery{Title: t.title(), Query: t.View}, nil
	}
	if t, err = t.In(stored); err != nil {
		return SingleQuery{}, err
	}
	load, columns := t.Load(Input{}), t.InStoredOrder(t.Columns)
	q := SingleQuery{Title: t.title(), Storage: Appending, NewRows: load.NewRows, Columns: g.idents(columns), NoRows: g.noRows(columns)}
	if len(load.Statements) > 1 { // it takes rows out too
		q.Storage = Replacing
	}
	var checks []Check
	for _, s := range t.Stages {
		checks = slices.Concat(checks, []Check{s.nullInView()}, s.Stops)
	}
	q.Stops = lists.Map(slices.Concat(checks, load.Stops, t.crowding(), load.Guards), func(c Check) Stop {
		return Stop{Message: c.Message, Query: c.Query, Raise: g.raise(c, "")}
	})
	return q, nil
}

// nullInView is NullLDTS for a stage whose view is there.
func (s *Stage) nullInView() Check {
	check := s.NullLDTS()
	check.Query = "select 1 from " + s.All().SQL() + " where " + s.LDTS() + " is null"
	return check
}

func (g *Generator) noRows(columns []sqltype.Column) string {
	values := lists.Map(columns, func(c sqltype.Column) string { return as(g.d.Cast("null", c.Type), g.d.Ident(c.Name)) })
	return "select\n    " + layout.Lines(4, values) + "\nlimit 0"
}

// Relocated returns a generator that writes other names for all relations.
func (g *Generator) Relocated(locate func(staging.Relation) dialect.Relation) *Generator {
	return g.like(g.model, locate)
}
