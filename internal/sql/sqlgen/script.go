package sqlgen

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/vault"
)

// Script writes the statements that build one stage or entity, without dvkit and its journal.
func (g *Generator) Script(name string) (string, error) {
	script, err := g.script(name)
	return g.d.Adapted(script), err
}

func (g *Generator) script(name string) (string, error) {
	if g.model.Stage(name) != nil {
		s, err := g.Stage(name)
		if err != nil {
			return "", err
		}
		statements := g.guards(append([]Check{s.NullLDTS()}, s.Stops...))
		return File(s.title(), append(statements, ViewOf(g.d, s.Relation, s.Query()))...), nil
	}
	t, err := g.Table(name)
	if err != nil {
		return "", err
	}
	if t.View != "" {
		return File(t.title(), ViewOf(g.d, t.Relation, t.View)), nil
	}
	load := t.Load(Input{})
	if t.Kind == vault.KindComputedSatellite { // its stage has no script
		load.Stops = slices.Concat(t.Stages[0].Stops, load.Stops)
	}
	guards := g.guards(slices.Concat(load.Stops, t.crowding(), load.Guards))
	return File(t.title(), slices.Concat([]string{t.Create()}, guards, load.Statements)...), nil
}

func (s *Stage) title() string {
	return "Stage " + s.Name + ", over " + s.spec.SourceModel.String() + "."
}

func (t *Table) title() string {
	kind := t.Kind.String()
	title := strings.ToUpper(kind[:1]) + kind[1:] + " " + t.Name
	if reads := t.g.model.Entity(t.Name).Reads(); len(reads) > 0 {
		title += ", from " + names.List(reads)
	}
	return title + "."
}

func (g *Generator) guards(checks []Check) []string {
	return lists.Map(checks, func(c Check) string { return "-- Stop if " + layout.Comment(c.Message) + ".\n" + g.Guard(c) })
}

// ViewOf writes the statement that makes or replaces a view.
func ViewOf(d *dialect.Dialect, view dialect.Relation, query string) string {
	return d.SQL("replace_view", d.Relation(view), query)
}

// File lays statements out under a title.
func File(title string, statements ...string) string {
	var out strings.Builder
	out.WriteString("-- " + layout.Comment(title) + "\n")
	for _, statement := range statements {
		if last := statement[strings.LastIndexByte(statement, '\n')+1:]; strings.Contains(last, "--") {
			statement += "\n" // or the semicolon could be part of a comment
		}
		out.WriteString("\n" + statement + ";\n")
	}
	return out.String()
}

// Whole joins files into one script that first makes the schemas. Where the engine has
// transactions it is one, so that a client that goes on after an error writes nothing.
func Whole(d *dialect.Dialect, schemas, files []string) string {
	var start []string
	if d.Transactions {
		start = append(start, "begin")
	}
	for _, schema := range schemas {
		start = append(start, d.SQL("create_schema", d.Ident(schema)))
	}
	script := File("Builds everything in order, once the sources are there.", start...) + "\n" + strings.Join(files, "\n")
	if d.Transactions {
		script += "\ncommit;\n"
	}
	return script
}
