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
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run"
	"github.com/dvkit/dvkit/internal/run/artifacts"
	"github.com/dvkit/dvkit/internal/tools/diagram"
	"github.com/dvkit/dvkit/internal/tools/lineage"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/internal/workspace"
	"github.com/dvkit/dvkit/vault"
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
	// hide masks the secrets in a message.
	hide  func(string) string
	nodes map[*project.Node]*node
	html  map[string]string

	lineage  *lineage.Graph
	personal map[*lineage.Column]bool
	// runs are the newest of the run log, and logged has each node's last result in them.
	runs   []*ledger.LoggedRun
	logged map[string]*result
}

// describe gathers all that the page shows. What cannot be found out becomes a notice on the page.
func describe(ctx context.Context, in input) (*Site, error) {
	b := &builder{input: in, hide: in.Manifest.Masker(), nodes: map[*project.Node]*node{}, html: map[string]string{}}
	p := in.Project
	s := &Site{Project: p.Name, Target: p.Target.Name, Engine: p.Target.Dialect.Name, Generated: time.Now().UTC(), HTML: b.html}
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
	if err := b.traceColumns(ctx); err != nil {
		return nil, err
	}
	unread := b.addLoads(ctx, s)
	b.indexLog()
	if start := in.Last.Start; start.Status == string(run.Errored) && (len(b.runs) == 0 || start.At.After(b.runs[0].Started)) {
		s.Refused = &result{Status: start.Status, At: start.At, Message: b.hide(start.Message)}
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
	s.Notices = append(b.measure(ctx), unread...)
	for n, out := range b.nodes {
		out.Edited = b.edits(n, out)
	}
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
	out.Description, out.SourceDescription = b.prose(n, n.Description), b.prose(n, n.SourceDescription())
	out.Tags = n.Config.Tags
	out.Written = b.Manifest.AsWritten(n.RawSQL)
	out.File = placeOf(n)
	if bridge, is := b.Forecast.Model.Entity(n.Name).(*vault.Bridge); is && n.InVault {
		for _, link := range bridge.Links {
			if spanned := b.nodes[b.find("", link.Name)]; spanned != nil {
				out.Spans = append(out.Spans, spanned.ID)
			}
		}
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
		out.URL, out.Label = b.Manifest.AsRendered(n, e.URL), b.Manifest.AsRendered(n, e.Label)
		out.Owner = strings.TrimSpace(e.Owner.Name + " " + strings.Join(e.Owner.Email, " "))
	}
	b.addColumns(n, out)
	if n.Kind == graph.Model || n.Kind == graph.Snapshot || n.Kind == graph.Analysis {
		var err error
		out.SQL, err = b.sql(n)
		if err != nil {
			out.Notices = append(out.Notices, "The SQL could not be compiled: "+b.firstLine(err))
		}
	}
	out.LastRun = b.lastRun(n)
	out.Freshness = b.result(n, b.Last.Freshness)
}

// placeOf names the file of a node, and its line if it shares the file with others.
func placeOf(n *project.Node) string {
	if (n.RawSQL == "" || n.Generic != nil) && n.Kind != graph.Seed && n.Pos.Line > 0 {
		return fmt.Sprintf("%s:%d", n.Pos.File, n.Pos.Line)
	}
	return n.Pos.File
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
	out := &node{ID: "files:" + source.ID, Name: b.Manifest.AsRendered(n, n.Landing.Path), Kind: "files", Shape: "file", File: source.File}
	source.Parents = append(source.Parents, out.ID)
	if e := n.Landing.Extract; e != nil {
		out.Name, out.Kind = b.Manifest.AsRendered(n, e.From), "database table"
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
		out.Files = append(out.Files, b.Manifest.AsWritten(f.Name))
	}
	return out
}

func (b *builder) test(n *project.Node) test {
	out := test{Name: n.Name, Description: b.prose(n, n.Description), Unit: n.Kind == graph.UnitTest, Result: b.lastTest(n)}
	out.File, out.Command = placeOf(n), b.commandFor(n)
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
		out.SQL = cmp.Or(sql, b.Manifest.AsWritten(n.RawSQL))
	}
	return out
}

// commandFor writes the command that shows a test's failing rows.
func (b *builder) commandFor(n *project.Node) string {
	command := "dvkit show --select "
	if n.Kind == graph.UnitTest {
		command = "dvkit test --select "
	}
	return command + names.ForShell(n.Name) + " --target " + names.ForShell(b.Project.Target.Name)
}

func (b *builder) sql(n *project.Node) (string, error) {
	if b.Compile == nil {
		return "", nil
	}
	sql, err := b.Compile(n)
	return b.Manifest.AsRendered(n, strings.TrimSpace(sql)), err
}

func (b *builder) firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return b.hide(line)
}
