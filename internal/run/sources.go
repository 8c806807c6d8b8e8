package run

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/ingest/landing"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/vaultops/unload"
	"github.com/dvkit/dvkit/internal/workspace"
)

// source is a landed table, with the ways by which its rows reach the raw vault.
type source struct {
	node    *project.Node
	table   landing.Table
	readers []*reader
	// hasNoTable says that the source's first files have yet to settle.
	hasNoTable bool
	// isFresh says that this run has brought the table in line with its journal.
	isFresh atomic.Bool

	// checked is done once the table is known to hold only this target's rows, or foreign says why not.
	checked sync.Once
	foreign error
}

// reader is a raw vault table that is loaded from a source.
type reader struct {
	landing.Reader
	node *project.Node
	// stages are those of its parents that read the source.
	stages []*project.Node
	// isCurrent says that the run builds every table model on the way, so that a load sees the source as it is.
	isCurrent bool
}

// passesOn reports whether a node shows only what its parents hold when it is built.
func passesOn(n *project.Node) bool {
	return slices.Contains([]project.Materialization{
		project.View, project.Table, project.Ephemeral, workspace.Stage,
	}, n.Config.Materialized)
}

func isOutsideVault(n *project.Node) bool { return !workspace.IsEntity(n) }

func anyNode(*project.Node) bool { return true }

// upstream lists the nodes and all that they read, going on only through those that are accepted.
func upstream(through func(*project.Node) bool, nodes ...*project.Node) (found []*project.Node) {
	seen := map[*project.Node]bool{}
	for open := slices.Clone(nodes); len(open) > 0; open = open[1:] {
		if n := open[0]; !seen[n] {
			seen[n], found = true, append(found, n)
			if through(n) {
				open = append(open, n.Parents...)
			}
		}
	}
	return found
}

// reads reports whether a node is the other, or is made from it.
func reads(n, other *project.Node) bool { return slices.Contains(upstream(anyNode, n), other) }

func isLanded(n *project.Node) bool { return n.Landing != nil }

// findSources works out the project's landed tables, whether they are selected or not.
func (r *runner) findSources() {
	r.sourceOf = map[*project.Node]*source{}
	for _, n := range lists.Filter(r.project.Nodes, isLanded) {
		s := &source{node: n, table: *n.Landing}
		s.table.IgnoresMark = r.FullRefresh && !slices.Contains(r.Implied, n)
		s.table.PathEffect = func(ctx context.Context, move landing.Move) landing.Effect { return r.pathEffect(ctx, n, move) }
		s.table.LoadDatesOf = func(ctx context.Context, rows string) landing.LoadDates {
			return unload.LoadDatesOf(ctx, r.project, r.warehouse, n, rows)
		}
		s.table.MayBeShared = func() bool { return r.mayBeShared(s) }
		r.sources, r.sourceOf[n] = append(r.sources, s), s
	}
	for _, table := range lists.Filter(r.project.Nodes, isRaw) {
		for _, stage := range table.Parents {
			r.addReader(table, stage)
		}
	}
	for _, s := range r.sources {
		s.table.Readers = lists.Map(s.readers, func(t *reader) landing.Reader { return t.Reader })
	}
}

// addReader makes a table a reader of the sources behind one of its stages.
func (r *runner) addReader(table, stage *project.Node) {
	above := upstream(passesOn, stage)
	landed := lists.Filter(above, isLanded)
	for _, n := range landed {
		s := r.sourceOf[n]
		if len(s.readers) == 0 || s.readers[len(s.readers)-1].node != table {
			known := landing.Reader{Name: table.Name, Relation: table.Relation, Stored: r.warehouse.Catalog.Find(table.Relation) != nil}
			s.readers = append(s.readers, &reader{Reader: known, node: table, isCurrent: true})
		}
		t := s.readers[len(s.readers)-1]
		t.stages = append(t.stages, stage)
		s.table.IsReadAfresh = s.table.IsReadAfresh || r.stepOf[table] != nil && (!t.Stored || names.Has(r.RebuildVault, table.Name))
		t.isCurrent = t.isCurrent && !slices.ContainsFunc(above, func(model *project.Node) bool {
			return model.Config.Materialized == project.Table && r.stepOf[model] == nil && reads(model, n)
		})
		for _, other := range landed {
			if other != n && !slices.Contains(t.Beside, other.Relation) {
				t.Beside = append(t.Beside, other.Relation)
			}
		}
	}
}

// mayBeShared tells a source that is new to this target from one whose journal entry was lost.
func (r *runner) mayBeShared(s *source) bool {
	schema, own := strings.ToLower(s.node.Relation.Schema), strings.ToLower(r.project.Target.Schema)
	if len(s.readers) == 0 || strings.HasPrefix(schema+"_", own+"_") {
		return false
	}
	return !slices.ContainsFunc(s.readers, func(t *reader) bool {
		entry, recorded, _ := journal.Read(r.warehouse.Ledger, t.Relation) // the table's own step reports an error
		_, hasRead := entry.Inputs[strings.ToLower(t.stages[0].Name)]
		return t.Stored && (hasRead || !recorded)
	})
}

// sourceOfStage says what vouches for the rows that a stage has read from a source table before.
func (r *runner) sourceOfStage(stage *sqlgen.Stage) (known load.Source, err error) {
	from := stage.Spec().SourceModel
	n := r.project.NodeOf(from)
	if from.Source == "" || n == nil {
		return known, nil
	}
	known.AppendOnly = n.AppendOnly
	if s := r.sourceOf[n]; s != nil && s.isFresh.Load() {
		known.Landings, err = landing.Landings(r.warehouse.Ledger, s.table)
	}
	return known, err
}

// foreignError says that a source holds another target's rows.
type foreignError struct{ error }

func (e foreignError) Unwrap() error { return e.error }

// checkSources keeps another target's rows out of the vault, where this run has not landed the source itself.
func (r *runner) checkSources(ctx context.Context, n *project.Node) error {
	if len(r.sources) == 0 {
		return nil
	}
	loaded := lists.Filter(n.Parents, func(parent *project.Node) bool { return r.waiting[n.Index][parent] == nil })
	for _, landed := range lists.Filter(upstream(isOutsideVault, loaded...), isLanded) {
		s := r.sourceOf[landed]
		s.checked.Do(func() { s.foreign = r.landing.CheckOwn(ctx, r.db.Session, s.table) })
		if s.foreign != nil {
			return foreignError{s.foreign}
		}
	}
	return nil
}
