// Package compile renders the SQL of nodes without running it, and writes it to files as dbt compile does.
package compile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/workspace"
)

// File is a node's SQL. For a stage or an entity, that is the script that dvkit generate writes.
type File struct {
	Node *project.Node
	SQL  string
	// Path is set by Write.
	Path string

	err error
}

// Options say how to compile.
type Options struct {
	FullRefresh bool
	// Mask hides the secrets in the SQL.
	Mask func(*project.Node, string) string
	// Checked is called once the vault's faults are in the workspace's Problems. An error from it ends the work.
	Checked func() error
}

var kindsWithSQL = []graph.Kind{graph.Model, graph.Snapshot, graph.Test, graph.Analysis}

// Nodes compiles those of the nodes that have SQL. A node that fails is among the problems, and has no file.
func Nodes(ctx context.Context, w *workspace.Workspace, nodes []*project.Node, options Options) ([]File, diag.List, error) {
	var all []File
	for _, n := range nodes {
		if slices.Contains(kindsWithSQL, n.Kind) {
			all = append(all, File{Node: n})
		}
	}
	if err := generate(ctx, w, nodes, all, options); err != nil {
		return nil, nil, err
	}
	if err := render(ctx, w, all, options); err != nil {
		return nil, nil, err
	}
	var files []File
	var problems diag.List
	for _, f := range all {
		if f.err != nil {
			problems = append(problems, diag.From(fmt.Errorf("%s: %w", f.Node.Name, f.err), f.Node.Pos)...)
			continue
		}
		f.SQL = options.Mask(f.Node, strings.TrimSpace(f.SQL))
		files = append(files, f)
	}
	return files, problems, nil
}

// generate fills in the files whose SQL the vault's generator writes.
func generate(ctx context.Context, w *workspace.Workspace, nodes []*project.Node, files []File, options Options) error {
	forecast, err := w.OpenForecast(ctx, nodes, diag.Error)
	if err != nil || forecast == nil {
		return err
	}
	defer forecast.Close()
	if err := options.Checked(); err != nil {
		return err
	}
	for i := range files {
		if f := &files[i]; isForeseen(w, f.Node) {
			f.SQL, f.err = w.SQL(f.Node, forecast.Generator, project.Run{})
		}
	}
	return nil
}

// isForeseen reports whether a node's SQL is written from the forecast, so that what it reads need not be built.
func isForeseen(w *workspace.Workspace, n *project.Node) bool {
	return w.IsGenerated(n) || w.EmbedsStage(n) && n.Config.Materialized != project.Incremental
}

// render fills in the other files. It reads the target, for is_incremental() and for templates that query it.
func render(ctx context.Context, w *workspace.Workspace, files []File, options Options) error {
	db, err := w.Connect(ctx, true)
	if err != nil {
		return err
	}
	defer db.Close()
	catalog, err := w.ReadCatalog(ctx, db)
	if err != nil {
		return err
	}
	for i, f := range files {
		n := f.Node
		if isForeseen(w, n) {
			continue
		}
		old := catalog.Find(n.Relation)
		afresh := *cmp.Or(n.Config.FullRefresh, &options.FullRefresh)
		incremental := n.Config.Materialized == project.Incremental && old != nil && !old.IsView && !afresh
		files[i].SQL, files[i].err = w.CompileIn(n, project.Run{Context: ctx, Session: db.Session, Incremental: incremental})
	}
	return ctx.Err()
}
