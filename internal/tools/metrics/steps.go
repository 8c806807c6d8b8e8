package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltext"
	"github.com/dvkit/dvkit/internal/models/semantic"
	"github.com/dvkit/dvkit/internal/sql/layout"
)

// This file collects a query's steps, and gives each a name of its own.

var render = layout.Set("metrics/*.tmpl").Render

type selectInput struct {
	Distinct                                bool
	Columns, Joins, Where, GroupBy, OrderBy []string
	From, Limit                             string
}

type step struct{ Name, Comment, SQL string }

type queryInput struct {
	Steps []step
	Last  string
}

// source is the step that reads a semantic model. It gains a column whenever one is asked for.
type source struct {
	model    *semantic.Model
	name     string
	elements []*semantic.Element
}

// longestName leaves room for a number within PostgreSQL's 63 bytes.
const longestName = 56

func (p *planner) freeName(wanted string) string {
	wanted = strings.ToValidUTF8(strings.ToLower(wanted[:min(len(wanted), longestName)]), "")
	name := wanted
	for n := 2; p.taken[name]; n++ {
		name = fmt.Sprint(wanted, "_", n)
	}
	p.taken[name] = true
	return p.d.Ident(name)
}

// add appends a step, unless one has the same SQL, and returns its name.
func (p *planner) add(name, comment string, in selectInput) string {
	sql := render("select", in)
	if i := slices.IndexFunc(p.steps, func(s step) bool { return s.SQL == sql }); i >= 0 {
		return p.steps[i].Name
	}
	p.steps = append(p.steps, step{p.freeName(name), comment, sql})
	return p.steps[len(p.steps)-1].Name
}

func (p *planner) sourceOf(m *semantic.Model) *source {
	if i := slices.IndexFunc(p.sources, func(s *source) bool { return s.model == m }); i >= 0 {
		return p.sources[i]
	}
	p.sources = append(p.sources, &source{model: m, name: p.freeName(m.Name)})
	return p.sources[len(p.sources)-1]
}

// column writes an element of a model under an alias.
func (p *planner) column(alias string, m *semantic.Model, e *semantic.Element) string {
	if s := p.sourceOf(m); !slices.Contains(s.elements, e) {
		s.elements = append(s.elements, e)
	}
	return alias + "." + p.name(e.Name)
}

func (p *planner) name(name string) string { return p.d.Ident(strings.ToLower(name)) }

// sourceSteps writes the steps that read the models, once all their columns are known.
func (p *planner) sourceSteps() []step {
	return lists.Map(p.sources, func(s *source) step {
		columns := lists.Map(s.elements, func(e *semantic.Element) string {
			sql := expression(cmp.Or(e.Expr, p.name(e.Name)))
			if d := s.model.Dimension(e.Name); d != nil && d.IsTime() {
				sql = p.truncated(sql, d.TypeParams.Grain)
			}
			return as(sql, p.name(e.Name))
		})
		query := render("select", selectInput{Columns: columns, From: p.from(s.model.Node)})
		return step{s.name, "The semantic model " + s.model.Name + ".", query}
	})
}

// expression readies a user's SQL for more to follow it.
func expression(sql string) string {
	if sql = strings.TrimSpace(sql); strings.Contains(sql, "--") {
		return sql + "\n"
	}
	return sql
}

func as(sql, name string) string {
	if alias, column, _ := strings.Cut(sql, "."); sql == name || column == name && sqltext.Word(alias) == alias {
		return sql
	}
	return sql + " as " + name
}

// positions numbers the first columns of a select list.
func positions(count int) (numbers []string) {
	for n := range count {
		numbers = append(numbers, fmt.Sprint(n+1))
	}
	return numbers
}
