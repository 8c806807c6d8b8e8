package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/ingest/landing"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// This file lets the raw vault tables that lag load what they have missed, before they see any new file.
// The sources are landed, which holds the unread rows aside. Then each missed turn is shown again, in a phase of its own.

// earlyWork is what the phases before the last have done. Each node reports it with its one result.
type earlyWork struct {
	landed map[*project.Node]Result
	loaded map[*project.Node]Result
	// warnings are the migration's, and those of sources that have no result.
	warnings diag.List
}

// catchUp runs the early phases, if any selected table lags.
func (r *runner) catchUp(ctx context.Context) error {
	if !slices.ContainsFunc(r.Nodes, r.writes) {
		return nil
	}
	backlogs := r.openBacklogs()
	if err := r.rewind(ctx, backlogs, landing.Now); err != nil { // a run may have been killed in an early phase
		return err
	}
	if len(r.catchingUp(backlogs, func(b backlog, t *reader) bool { return b.Lags(t.Reader) })) == 0 {
		return nil
	}
	r.early.landed, r.early.loaded = map[*project.Node]Result{}, map[*project.Node]Result{}
	for _, result := range r.phase(ctx, lists.Filter(r.Nodes, isLanded)).schedule(ctx) {
		r.early.landed[result.Node] = result
	}
	backlogs = r.openBacklogs()
	err := r.replay(ctx, backlogs)
	if ctx.Err() != nil {
		err = nil // the last phase reports every node as cancelled
	}
	if err := errors.Join(err, r.rewind(context.WithoutCancel(ctx), backlogs, landing.Now)); err != nil {
		return err
	}
	for _, b := range backlogs {
		held, err := b.WarnOfHeld()
		if err != nil {
			return err
		}
		r.early.warn(b.node, held)
	}
	r.openLoads(ctx)
	return nil
}

// catchingUp lists the selected tables that this run can bring up to date with some source, and that are wanted for it.
func (r *runner) catchingUp(backlogs []backlog, wanted func(backlog, *reader) bool) (tables []*project.Node) {
	for _, b := range backlogs {
		for _, t := range b.readers {
			if r.stepOf[t.node] != nil && t.isCurrent && wanted(b, t) && !slices.Contains(tables, t.node) {
				tables = append(tables, t.node)
			}
		}
	}
	return tables
}

// replay loads the missed turns in order. A table that stays stuck at one is left out of the later ones.
func (r *runner) replay(ctx context.Context, backlogs []backlog) error {
	for done := landing.Turn(0); ctx.Err() == nil; {
		if err := r.settle(ctx, backlogs); err != nil {
			return err
		}
		turn, tables, err := r.nextMissed(backlogs, done)
		if err != nil {
			return err
		}
		if len(tables) == 0 {
			break
		}
		if err := r.loadAt(ctx, backlogs, tables, turn); err != nil {
			return err
		}
		done = turn
	}
	// The last phase skips the readers of a source that has failed to land, so they read here what it already held.
	stranded := r.catchingUp(backlogs, func(b backlog, t *reader) bool {
		return r.early.landed[b.node].Status == Errored && b.Lags(t.Reader)
	})
	if len(stranded) == 0 {
		return nil
	}
	return r.loadAt(ctx, backlogs, stranded, landing.Now)
}

// nextMissed returns the first turn after done that is the next for some tables, and those tables.
func (r *runner) nextMissed(backlogs []backlog, done landing.Turn) (next landing.Turn, tables []*project.Node, err error) {
	next = landing.Now
	first := map[*reader]landing.Turn{}
	r.catchingUp(backlogs, func(b backlog, t *reader) bool {
		missed, failure := b.Missed(t.Reader)
		err = errors.Join(err, failure)
		if len(missed) > 0 && slices.Min(missed) > done {
			first[t] = slices.Min(missed)
			next = min(next, first[t])
		}
		return false
	})
	return next, r.catchingUp(backlogs, func(_ backlog, t *reader) bool { return first[t] == next }), err
}

func (r *runner) settle(ctx context.Context, backlogs []backlog) error {
	for _, b := range backlogs {
		warnings, err := b.Settle(ctx, r.db)
		r.early.warn(b.node, warnings)
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) rewind(ctx context.Context, backlogs []backlog, to landing.Turn) error {
	for _, b := range backlogs {
		if err := b.Rewind(ctx, r.db, to); err != nil {
			return err
		}
	}
	return nil
}

// loadAt runs one early phase: it loads some tables from their sources as they stood at a turn.
func (r *runner) loadAt(ctx context.Context, backlogs []backlog, tables []*project.Node, turn landing.Turn) error {
	backlogs = lists.Filter(backlogs, func(b backlog) bool {
		return slices.ContainsFunc(b.readers, func(t *reader) bool { return slices.Contains(tables, t.node) })
	})
	if err := r.rewind(ctx, backlogs, turn); err != nil {
		return err
	}
	phase := r.phase(ctx, r.neededBy(tables))
	results := phase.schedule(ctx)
	for _, result := range results {
		if isRaw(result.Node) && result.Status.Good() {
			r.early.loaded[result.Node] = result.after(r.early.loaded[result.Node])
			// What the plan foresaw for the table is done, and must not be done twice.
			r.stepOf[result.Node].foreseen = nil
			r.RebuildVault = names.Without(r.RebuildVault, []string{result.Node.Name})
		}
	}
	return errors.Join(phase.cleanUp(context.WithoutCancel(ctx)), phase.noteProgress(ctx, backlogs, results, turn), r.lookAgain(ctx))
}

// neededBy lists the selected nodes that bring the sources' rows to some tables, and the tests that may stop them.
// An incremental model or a snapshot has a history of its own, so it is read as it stands.
func (r *runner) neededBy(tables []*project.Node) []*project.Node {
	above := map[*project.Node]bool{}
	for _, table := range tables {
		for _, n := range upstream(passesOn, table.Parents...) {
			above[n] = true
		}
	}
	return lists.Filter(r.Nodes, func(n *project.Node) bool {
		switch {
		case n.UnitTest != nil:
			return above[n.UnitTest.Model]
		case n.Kind == graph.Test:
			return !n.NonBlocking && len(n.Parents) > 0 && !slices.ContainsFunc(n.Parents, func(p *project.Node) bool { return !above[p] })
		}
		return slices.Contains(tables, n) || above[n] && (passesOn(n) || n.Kind == graph.Seed)
	})
}

// phase gives a runner for some of the nodes, which reports nothing.
func (r *runner) phase(ctx context.Context, nodes []*project.Node) *runner {
	plan := *r.Plan
	plan.Nodes = nodes
	phase := &runner{Plan: &plan, db: r.db, landing: r.landing, sources: r.sources, sourceOf: r.sourceOf, isEarlyPhase: true}
	phase.started = r.started
	phase.openLoads(ctx)
	return phase
}

// lookAgain takes note of the tables that have been made, changed or dropped.
func (r *runner) lookAgain(ctx context.Context) error {
	catalog, err := r.project.ReadCatalog(ctx, r.db)
	clear(r.warehouse.Catalog) // the loads hold this map
	maps.Copy(r.warehouse.Catalog, catalog)
	return err
}

func (e *earlyWork) warn(source *project.Node, warnings diag.List) {
	if result, isSelected := e.landed[source]; isSelected {
		result.Warnings = append(result.Warnings, warnings...)
		e.landed[source] = result
	} else {
		e.warnings = append(e.warnings, warnings...)
	}
}

// addTo completes a node's result in the last phase.
func (e *earlyWork) addTo(result Result) Result {
	if loaded, has := e.loaded[result.Node]; has {
		result = result.after(loaded)
		result.addNote("caught up on earlier deliveries")
	}
	result.Warnings, e.warnings = slices.Concat(e.warnings, result.Warnings), nil
	return result
}

// after adds what the same node did in an earlier phase.
func (r Result) after(earlier Result) Result {
	if earlier.RowsAdded == nil {
		return r
	}
	r.RowsRead = ledger.Sum(r.RowsRead, earlier.RowsRead)
	r.RowsAdded, r.Started, r.Duration = ledger.Sum(r.RowsAdded, earlier.RowsAdded), earlier.Started, earlier.Duration+r.Duration
	r.Warnings = append(lists.Filter(earlier.Warnings, func(old *diag.Diagnostic) bool {
		return !slices.ContainsFunc(r.Warnings, func(own *diag.Diagnostic) bool { return own.Message == old.Message })
	}), r.Warnings...)
	if !strings.Contains(r.Note, earlier.Note) {
		r.addNote(earlier.Note)
	}
	return r
}
