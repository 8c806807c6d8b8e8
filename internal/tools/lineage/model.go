package lineage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/tools/sqltrace"
)

// traceModel follows the columns of a SQL model or a snapshot.
func (b *builder) traceModel(t *Table) {
	n := t.Node
	sql, err := b.project.SQL(n, b.forecast.Generator, project.Run{Context: b.ctx, Session: b.session, Named: (*project.Node).ReadFrom})
	var traced sqltrace.Relation
	if err != nil {
		traced = sqltrace.Untraced("the SQL of %s cannot be compiled: %s", n.Name, firstLine(err))
	} else {
		traced = b.trace(n, sql)
	}
	if t.others != nil {
		for _, v := range lists.Filter(traced.Columns, func(v sqltrace.Value) bool { return v.Name != "" }) {
			t.add(v.Name, "")
		}
		t.others = nil
		if traced.Others != nil {
			t.others = func(c *Column) { b.take(c, traced.Others(c.Name)) }
		}
	}
	isAligned := traced.Others == nil && len(traced.Columns) == len(t.Columns)
	for i, c := range t.Columns {
		v, found := traced.Find(c.Name)
		switch {
		case isAligned && (!found || strings.EqualFold(traced.Columns[i].Name, c.Name)):
			v = traced.Columns[i]
		case !found && n.Kind == graph.Snapshot:
			c.Role = "snapshot"
		case !found:
			v.Doubts = []string{"the SQL of " + n.Name + " has no column of this name now"}
		}
		b.take(c, v)
	}
}

func (b *builder) trace(n *project.Node, sql string) sqltrace.Relation {
	traced, err := sqltrace.Trace(b.ctx, b.parser, sql, func(schema, name string) sqltrace.Relation {
		read := b.relationNamed(n, schema, name)
		if read == nil {
			return sqltrace.Untraced("%s reads %s without ref or source", n.Name, strings.TrimPrefix(schema+"."+name, "."))
		}
		t := b.table(read)
		stored := sqltrace.Stored(fmt.Sprint(read.Index), t.Names())
		if t.others != nil {
			stored.Others = sqltrace.Stored(fmt.Sprint(read.Index), nil).Others
		}
		return stored
	})
	if err != nil {
		return sqltrace.Untraced("the SQL of %s cannot be parsed: %s", n.Name, firstLine(err))
	}
	return traced
}

// relationNamed finds the node that a query means. Without ref or source, only a source or a seed is sure not to be made from it.
func (b *builder) relationNamed(n *project.Node, schema, name string) *project.Node {
	candidates := lists.Filter(b.byRelation[strings.ToLower(name)], func(other *project.Node) bool {
		return strings.EqualFold(other.ReadFrom().Schema, cmp.Or(schema, b.project.Target.Schema))
	})
	for _, other := range candidates {
		if other == n || slices.Contains(n.Parents, other) {
			return other
		}
	}
	isRoot := func(other *project.Node) bool { return other.Kind == graph.Source || other.Kind == graph.Seed }
	if i := slices.IndexFunc(candidates, isRoot); i >= 0 {
		return candidates[i]
	}
	return nil
}

// take gives a column what was traced for it.
func (b *builder) take(c *Column, v sqltrace.Value) {
	c.Steps, c.Doubts = v.Steps, v.Doubts
	for _, origin := range v.From {
		c.comesFrom(b.tables[b.byID[origin.Table]].reach(origin.Column))
	}
}
