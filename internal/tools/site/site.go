// Package site makes a project's documentation: one page that holds its data, styles and scripts.
package site

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run/artifacts"
	"github.com/dvkit/dvkit/internal/tools/diagram"
	"github.com/dvkit/dvkit/internal/workspace"
)

// input is what a site is made from. The warehouse is only read.
type input struct {
	Options
	Project *workspace.Workspace
	// Warehouse is an empty one if Unread says why the target was not read.
	Warehouse workspace.Warehouse
	Unread    string
	Forecast  *workspace.Forecast
	// Compile gives the SQL of a model or test. If it is nil, the page has SQL only as it was written.
	Compile func(*project.Node) (string, error)
}

type builder struct {
	input
	mask  func(string) string
	nodes map[*project.Node]*node
}

// describe gathers all that the page shows. What cannot be found out becomes a notice on the page.
func describe(ctx context.Context, in input) (*Site, error) {
	b := &builder{input: in, mask: in.Manifest.Masker(), nodes: map[*project.Node]*node{}}
	p := in.Project
	s := &Site{Project: p.Name, Target: p.Target.Name, Engine: p.Target.Dialect.Name, Generated: time.Now().UTC()}
	taken := map[string]bool{}
	for _, n := range p.Nodes {
		if isTest(n) {
			continue
		}
		id := n.Name
		if taken[id] {
			id = in.Manifest.ID(n)
		}
		b.nodes[n], taken[id] = &node{ID: id, Name: n.Name}, true
	}
	for _, n := range p.Nodes {
		if isTest(n) {
			s.Tests = append(s.Tests, b.test(n))
			continue
		}
		b.describe(n)
		if n.Landing != nil {
			s.Nodes = append(s.Nodes, b.filesOf(n))
		}
		s.Nodes = append(s.Nodes, b.nodes[n])
	}
	s.Nodes = append(s.Nodes, b.semanticNodes()...)
	drawn, err := diagram.Of(in.Forecast.Model)
	if err != nil {
		return nil, err
	}
	for _, e := range drawn {
		for _, parent := range e.Parents {
			child := b.nodes[b.find("", e.Name)]
			child.HangsFrom = append(child.HangsFrom, reference{b.nodes[b.find("", parent.Name)].ID, strings.Join(parent.Columns, ", ")})
		}
	}
	s.Notices = b.measure(ctx)
	return s, ctx.Err()
}

func isTest(n *project.Node) bool { return n.Kind == graph.Test || n.Kind == graph.UnitTest }

// find returns a source's table or a model. The vault's names match in any letter case.
func (b *builder) find(source, name string) *project.Node {
	if s := b.Forecast.Model.Stage(name); s != nil && source == "" {
		name = s.Name
	} else if e := b.Forecast.Model.Entity(name); e != nil && source == "" {
		name = e.EntityName()
	}
	return b.Project.Find(project.Ref{Source: source, Name: name})
}

func (b *builder) describe(n *project.Node) {
	out := b.nodes[n]
	out.Kind, out.Shape = b.kindOf(n)
	out.Description = b.mask(n.Description)
	out.Tags = n.Config.Tags
	out.Written = b.mask(n.RawSQL)
	out.File = n.Pos.File
	if n.RawSQL == "" && n.Kind != graph.Seed && n.Pos.Line > 0 {
		out.File = fmt.Sprintf("%s:%d", n.Pos.File, n.Pos.Line)
	}
	for _, parent := range n.Parents {
		if known := b.nodes[parent]; known != nil {
			out.Parents = append(out.Parents, known.ID)
		}
	}
	if artifacts.HasRelation(n) {
		out.Relation = secrets.Marked().Replace(b.Project.Target.Dialect.Relation(n.Relation))
	}
	if n.Kind == graph.Model && !n.InVault {
		out.Materialized = string(n.Config.Materialized)
	}
	if e := n.Exposure; e != nil {
		out.URL = b.mask(e.URL)
		out.Owner = strings.TrimSpace(e.Owner.Name + " " + strings.Join(e.Owner.Email, " "))
	} else if n.Kind != graph.Analysis {
		b.addColumns(n, out)
	}
	if n.Kind == graph.Model || n.Kind == graph.Snapshot || n.Kind == graph.Analysis {
		var err error
		out.SQL, err = b.sql(n)
		if err != nil {
			out.Notices = append(out.Notices, "The SQL could not be compiled: "+b.firstLine(err))
		}
	}
	out.LastRun = b.result(n, b.Last.Runs)
	out.Freshness = b.result(n, b.Last.Freshness)
}

func (b *builder) kindOf(n *project.Node) (kind, shape string) {
	switch {
	case n.Config.Materialized == workspace.Stage:
		return "stage", "stage"
	case n.InVault:
		kind := b.Forecast.Model.Entity(n.Name).Describe().Kind
		return kind.String(), cmp.Or(string(diagram.ShapeOf(kind)), "view")
	case n.Kind == graph.Source || n.Kind == graph.Seed:
		return string(n.Kind), "source"
	case n.Exposure != nil:
		return "exposure: " + n.Exposure.Type, "exposure"
	}
	return string(n.Kind), "model"
}

// filesOf makes the node before a landed source.
func (b *builder) filesOf(n *project.Node) *node {
	source := b.nodes[n]
	out := &node{ID: "files:" + source.ID, Name: b.mask(n.Landing.Path), Kind: "files", Shape: "file", File: source.File}
	source.Parents = append(source.Parents, out.ID)
	if e := n.Landing.Extract; e != nil {
		out.Name, out.Kind = b.mask(e.From), "database table"
		return out
	}
	found, err := files.Glob(b.Project.Root, n.Landing.Path)
	if err != nil {
		out.Notices = append(out.Notices, "The files could not be listed: "+b.firstLine(err))
	} else if len(found) == 0 {
		out.Notices = append(out.Notices, "No file matches this path.")
	}
	const listed = 200
	out.FileCount = len(found)
	for _, f := range found[max(0, len(found)-listed):] {
		out.Files = append(out.Files, b.mask(f.Name))
	}
	return out
}

func (b *builder) test(n *project.Node) test {
	out := test{Name: n.Name, Description: b.mask(n.Description), Unit: n.Kind == graph.UnitTest, Result: b.result(n, b.Last.Runs)}
	tested := n.Parents
	if n.Generic != nil && n.Generic.Owner != nil {
		tested = []*project.Node{n.Generic.Owner}
		out.Column = n.Generic.Column
	} else if i := slices.IndexFunc(tested, func(parent *project.Node) bool { return parent.Pos == n.Pos }); i >= 0 {
		tested = tested[i : i+1] // an entity's own test stands where the entity does
	}
	for _, parent := range tested {
		if known := b.nodes[parent]; known != nil {
			out.Nodes = append(out.Nodes, known.ID)
		}
	}
	if !out.Unit {
		sql, _ := b.sql(n) // the pages of the tested nodes say what is in the way
		out.SQL = cmp.Or(sql, b.mask(n.RawSQL))
	}
	return out
}

func (b *builder) sql(n *project.Node) (string, error) {
	if b.Compile == nil {
		return "", nil
	}
	sql, err := b.Compile(n)
	return b.mask(strings.TrimSpace(sql)), err
}

func (b *builder) result(n *project.Node, results map[string]artifacts.LastResult) *result {
	r, found := results[b.Manifest.ID(n)]
	if !found {
		return nil
	}
	return &result{Status: r.Status, At: r.At, Message: b.mask(r.Message), Newest: r.Newest, Outdated: b.Manifest.ChangedSince(n, r)}
}

func (b *builder) firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return b.mask(line)
}
