package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// This file keeps the work for a large table in proportion to what a run adds to it.

// Outcome is what a run has done to a table.
type Outcome struct {
	// Before and After name the table's states, by its version in the journal and its size.
	Before, After string
	// Growth is nil if the table may have changed in any way.
	Growth *sqlgen.Growth
	Rows   int64
}

// Outcome reports false for a table that this run has not loaded, or has left damaged.
func (r *Run) Outcome(table string) (Outcome, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcome, found := r.outcomes[strings.ToLower(table)]
	return outcome, found
}

func (r *Run) growthOf(table string) *sqlgen.Growth {
	outcome, _ := r.Outcome(table)
	return outcome.Growth
}

func (r *Run) noteOutcome(t *sqlgen.Table, state *tableState, rows int64, growth *sqlgen.Growth) error {
	version, err := r.Ledger.Version(t.Relation)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes[strings.ToLower(t.Name)] = Outcome{
		Before: fmt.Sprint(state.version, state.rows), After: fmt.Sprint(version, rows), Growth: growth, Rows: rows,
	}
	return err
}

// lookUp searches a large table once, for all the statements of a load and its tests. It returns a value for Input.Known.
// An engine without transactions takes longer for the further statements than they save.
func (r *Run) lookUp(ctx context.Context, t *sqlgen.Table, state *tableState, input sqlgen.Input) (string, error) {
	if state.rows < engine.LargeTable || !r.DB.Dialect.Transactions {
		return "", nil
	}
	load := t.Load(input)
	if load.Known == nil {
		return "", nil
	}
	scratch := r.DB.Scratch(r.Schema, "_dvkit_stage_"+digest(t.Name, "known")[:16])
	r.mu.Lock()
	r.lookups = append(r.lookups, scratch)
	r.mu.Unlock()
	known := r.DB.Dialect.Relation(scratch)
	if err := r.DB.ExecAll(ctx, "drop table if exists "+known, r.DB.Dialect.SQL("create_looked_up", known)+"\n"+load.Known()); err != nil {
		return "", err
	}
	return known, r.DB.Tune(ctx, scratch)
}

// isRoutine reports whether the table is as the last load left it, and keeps its definition.
func (l *rawLoad) isRoutine() bool {
	restructures := slices.ContainsFunc(l.changes, func(c Change) bool { return c.Statements != nil })
	return !restructures && !l.state.inherits && l.state.hasSealedSize(l.DB.Dialect) &&
		!slices.ContainsFunc(l.batches, func(b *batch) bool { return l.need(b).afresh })
}

// narrow gives the loader the stored rows of the delivered keys, unless they may be most of the table.
func (l *rawLoad) narrow(ctx context.Context) (err error) {
	l.input.Grown = l.growthOf
	if l.readsAny() && l.isRoutine() && l.table.LookupKey() != nil && 2*l.rowsRead() <= l.state.rows {
		l.input.Known, err = l.lookUp(ctx, l.table, l.state, l.input)
	}
	return err
}

// fewRanges keeps a filter short, by joining many ranges into one.
func fewRanges(ranges []sqlgen.Range) []sqlgen.Range {
	const most = 16
	if len(ranges) <= most {
		return ranges
	}
	return []sqlgen.Range{{First: ranges[0].First, Last: ranges[len(ranges)-1].Last}}
}

func (l *rawLoad) noteGrowth(context.Context) error {
	if len(l.unsound) > 0 {
		return nil
	}
	var growth *sqlgen.Growth
	if l.isRoutine() && l.table.IsDated() {
		added := l.next.Seal.Days.Minus(l.state.entry.Seal.Days)
		if added[journal.Undated].Rows == 0 {
			growth = &sqlgen.Growth{Ranges: fewRanges(journal.RangesOf(added)), Known: l.input.Known}
		}
	}
	return l.noteOutcome(l.table, l.state, l.next.Seal.Days.Rows(), growth)
}
