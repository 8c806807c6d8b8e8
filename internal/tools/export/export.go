// Package export writes the rows of models to files, for programs that do not reach the warehouse.
package export

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/workspace"
)

// The kinds of file.
const (
	Parquet = "parquet"
	CSV     = "csv"
)

// Options say where the files go, and in what form.
type Options struct {
	Dir, Kind string
	// Verbatim writes a CSV's text as it is, even if a spreadsheet would run it as a formula.
	Verbatim bool
}

// File is one node's rows.
type File struct {
	Node *project.Node
	Path string
}

// Files names the file of each node that has rows. It refuses one that would replace an input of the project, or another of the files.
func Files(w *workspace.Workspace, nodes []*project.Node, options Options) ([]File, error) {
	var found []File
	var problems diag.List
	for _, n := range lists.Filter(nodes, func(n *project.Node) bool { return n.Writes() || n.Kind == graph.Source }) {
		name := n.Name + "." + options.Kind
		f := File{n, filepath.Join(options.Dir, name)}
		switch reader := readerOf(w, f.Path); {
		case strings.ContainsAny(name, `/\`):
			problems.Errorf(n.Pos, "%s cannot be the name of a file", name).WithHint("rename it, or leave it out with --exclude")
		case slices.ContainsFunc(found, func(other File) bool { return strings.EqualFold(other.Path, f.Path) }):
			problems.Errorf(n.Pos, "two nodes would be written to %s", f.Path).WithHint("export them to different folders")
		case reader != nil:
			problems.Errorf(reader.Pos, "%s would be read as a file of %s", f.Path, reader.Name).WithHint("choose another folder with --to")
		}
		found = append(found, f)
	}
	if len(found) == 0 {
		problems.Errorf(diag.Pos{}, "no table or view is selected").WithHint("select models, as in --select tag:mart")
	}
	return found, problems.Err()
}

// readerOf finds the source or seed that a path belongs to, or returns nil.
func readerOf(w *workspace.Workspace, path string) *project.Node {
	for _, n := range w.Nodes {
		if n.Kind == graph.Seed && files.Matches(w.Root, filepath.Join(filepath.Dir(n.Pos.File), "*.csv"), path) ||
			n.Landing != nil && n.Landing.Extract == nil && files.Matches(w.Root, n.Landing.Path, path) {
			return n
		}
	}
	return nil
}

// Write exports one file, and returns the number of its rows. An earlier file stays until the new one is whole.
func Write(
	ctx context.Context, w *workspace.Workspace, db *engine.DB, f File, options Options,
) (rows int64, warnings diag.List, err error) {
	// Readers of a folder pass over a hidden one.
	work := filepath.Join(options.Dir, ".dvkit-export-"+rand.Text()[:8])
	if err := os.MkdirAll(work, 0o755); err != nil {
		return 0, nil, fmt.Errorf("%w\nchoose another folder with --to", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()

	j := &job{db: db, from: w.From(f.Node), work: work}
	if j.columns, err = db.Describe(ctx, "select * from "+j.from); err != nil {
		return 0, nil, fmt.Errorf("%w\nif it has not been built, run dvkit build --select +%s", err, f.Node.Name)
	}
	draft := filepath.Join(work, "draft")
	if options.Kind == Parquet {
		rows, err = j.writeParquet(ctx, draft)
	} else {
		rows, err = j.writeCSV(ctx, draft, options.Verbatim)
	}
	if err != nil {
		return 0, nil, err
	}
	for _, name := range j.asText {
		warnings.Warnf(f.Node.Pos, "%s.%s is written as text, since no decimal of 38 digits holds its values", f.Node.Name, name).
			WithHint("cast it in the model")
	}
	return rows, warnings, publish(draft, f.Path)
}

func publish(draft, path string) error {
	file, err := os.OpenFile(draft, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
