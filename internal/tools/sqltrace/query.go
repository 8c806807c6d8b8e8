// Package sqltrace follows the columns of a SELECT back to the tables that it reads. DuckDB parses the SQL.
//
// A column comes from all that its expression names. What only filters, joins or groups the rows does not count.
package sqltrace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// Tables describes a table that a query names. The schema may be empty.
type Tables func(schema, name string) Relation

// Trace fails if DuckDB cannot parse the query.
func Trace(ctx context.Context, duckDB *engine.Session, sql string, tables Tables) (Relation, error) {
	tree, err := parse(ctx, duckDB, sql)
	if err != nil {
		return Relation{}, err
	}
	top := &scope{tracer: &tracer{tables: tables, text: newText(sql)}}
	return top.query(tree), nil
}

type tracer struct {
	tables Tables
	text   text
}

// scope is the names that one part of a query can use.
type scope struct {
	*tracer
	outer *scope
	// ctes and sources are by name, in lower case. rows has the columns of all sources, as * gives them.
	ctes    map[string]Relation
	sources map[string]Relation
	rows    Relation
	// selected are the columns so far, which later ones may use.
	selected Relation
}

func (s *scope) inner() *scope {
	return &scope{tracer: s.tracer, outer: s, ctes: map[string]Relation{}, sources: map[string]Relation{}}
}

func (s *scope) query(q *query) Relation {
	relation, _ := s.enter(q)
	return relation
}

// enter gives a query's columns, and the scope of its clauses.
func (s *scope) enter(q *query) (Relation, *scope) {
	s = s.inner()
	for _, cte := range q.CTEMap.Map {
		s.ctes[strings.ToLower(cte.Key)] = s.query(cte.Value.Query.Node).aliased(cte.Value.Aliases)
	}
	switch {
	case q.Type == "SELECT_NODE":
		s.rows = s.table(q.From)
		for _, item := range q.SelectList {
			s.selected = s.selected.beside(s.item(item))
		}
		return s.selected, s
	case q.Type == "RECURSIVE_CTE_NODE":
		return s.recursive(q), s
	case q.SetOp == "EXCEPT":
		return s.query(q.Left), s
	case q.Left != nil && q.Right != nil:
		return s.query(q.Left).above(s.query(q.Right), q.SetOp == "UNION_BY_NAME"), s
	}
	return Untraced("a part of the query (%s) is not followed", q.Type), s
}

// recursive repeats the second branch until no column gains an origin.
func (s *scope) recursive(q *query) Relation {
	rows := s.query(q.Left).aliased(q.Aliases)
	for {
		s.ctes[strings.ToLower(q.CTEName)] = rows
		next := rows.above(s.query(q.Right), false)
		if slices.EqualFunc(rows.Columns, next.Columns, func(a, b Value) bool { return len(a.From) == len(b.From) }) {
			return next
		}
		rows = next
	}
}

// table adds what a FROM clause names to the scope, and returns its columns.
func (s *scope) table(t *tableRef) (rows Relation) {
	name := t.Alias
	switch t.Type {
	case "EMPTY":
		return rows
	case "JOIN":
		rows = s.join(t)
	case "BASE_TABLE":
		rows, name = s.named(t), cmp.Or(name, t.Name)
	case "SUBQUERY":
		rows = s.query(t.Subquery.Node)
	case "TABLE_FUNCTION":
		made := Value{Steps: []string{t.Function.Function + "(…)"}}.with(s.inputs(t.Function))
		rows, name = each(made), cmp.Or(name, t.Function.Function)
	case "EXPRESSION_LIST":
		rows = s.values(t.Values)
	case "PIVOT":
		rows = s.pivot(t)
	default:
		rows = Untraced("a part of the query (%s) is not followed", t.Type)
	}
	rows = rows.aliased(t.ColumnAliases)
	s.sources[strings.ToLower(name)] = rows
	return rows
}

func (s *scope) named(t *tableRef) Relation {
	for at := s; at != nil && t.Schema == ""; at = at.outer {
		if cte, found := at.ctes[strings.ToLower(t.Name)]; found {
			return cte
		}
	}
	return s.tables(t.Schema, t.Name)
}

func (s *scope) values(rows [][]*expression) (listed Relation) {
	for i := range rows[0] {
		column := Value{Name: fmt.Sprint("col", i), Steps: []string{"values (…)"}}
		for _, row := range rows {
			column = column.with(s.inputs(row[min(i, len(row)-1)]))
		}
		listed.Columns = append(listed.Columns, column)
	}
	return listed
}

func (s *scope) join(t *tableRef) Relation {
	before := s.rows
	left := s.table(t.Left)
	s.rows = before.beside(left) // the right side may be lateral
	right := s.table(t.Right)
	s.rows = before
	if t.JoinType == "SEMI" || t.JoinType == "ANTI" {
		return left
	}
	shared := t.Using
	for _, column := range left.Columns {
		if t.RefType == "NATURAL" && right.index(column.Name) >= 0 {
			shared = append(shared, column.Name)
		}
	}
	left.Columns, right.Columns = slices.Clone(left.Columns), slices.Clone(right.Columns)
	for _, name := range shared {
		kept, _ := left.Find(name)
		switch other, _ := right.Find(name); t.JoinType {
		case "RIGHT":
			kept = other
		case "FULL", "OUTER":
			kept = kept.with(other)
		}
		if i := left.index(name); i >= 0 {
			left.Columns[i] = kept
		} else {
			left.Columns = append(left.Columns, kept.named(name))
		}
		right.Columns = slices.DeleteFunc(right.Columns, func(v Value) bool { return strings.EqualFold(v.Name, name) })
	}
	return left.beside(right)
}

// pivot passes the source's columns on. Any other column comes from all that is pivoted or unpivoted.
func (s *scope) pivot(t *tableRef) Relation {
	within := s.inner()
	within.rows = within.table(t.Source)
	turned := slices.Clone(t.Aggregates)
	for _, p := range t.Pivots {
		turned = append(turned, p.Expressions...)
		for _, entry := range p.Entries {
			if entry.Star != nil {
				turned = append(turned, entry.Star)
			}
			for i := 0; i < len(entry.Values) && len(t.Aggregates) == 0; i++ {
				turned = append(turned, &expression{Class: "COLUMN_REF", Names: []string{entry.Values[i].text()}})
			}
		}
	}
	made := Value{Steps: []string{"pivot (…)"}}
	if len(t.Aggregates) == 0 {
		made.Steps = []string{"unpivot (…)"}
	}
	for _, e := range turned {
		made = made.with(within.inputs(e))
	}
	isKept := func(v Value) bool {
		isTurned := len(v.From) > 0 && len(union(made.From, v.From)) == len(made.From)
		return names.Has(t.Groups, v.Name) || len(t.Groups) == 0 && !isTurned
	}
	return Relation{Columns: lists.Filter(within.rows.Columns, isKept), Others: each(made).Others}
}
