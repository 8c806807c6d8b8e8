package load

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/vault"
)

// rawLoad is one load of a raw vault table.
type rawLoad struct {
	*Run
	table   *sqlgen.Table
	changes []Change
	state   *tableState
	// batches are those of the stages that the table reads in this run.
	batches []*batch
	waiting []string

	// next becomes the table's entry in the journal.
	next  journal.Table
	input sqlgen.Input
	// doubted are the days whose rows are sealed only if the sources prove them.
	doubted journal.Days
	// unsound are the days that do not meet the seal after the load.
	unsound journal.Days
	result  Result
}

func (r *Run) applyRaw(ctx context.Context, t *sqlgen.Table, changes []Change, state *tableState, waiting []string) (_ Result, err error) {
	l := &rawLoad{Run: r, changes: changes, state: state, waiting: waiting, next: state.nextEntry()}
	l.table, err = state.entry.Labelled(t)
	if err != nil {
		return Result{}, err
	}
	for _, stage := range t.Stages {
		if names.Has(waiting, stage.Name) {
			continue
		}
		b, batchErr := r.batch(ctx, stage)
		if batchErr != nil {
			return Result{}, batchErr
		}
		defer func() { err = errors.Join(err, r.release(ctx, b)) }()
		l.batches = append(l.batches, b)
	}
	if !names.Has(r.Tried, t.Name) {
		if err := r.TryDefinition(ctx, t, nil); err != nil {
			return Result{}, err
		}
	}
	for _, step := range []func(context.Context) error{
		l.findFirstNames, l.notePredecessor, l.noteReadings, l.checkRoom, l.keepOld, l.narrow, l.commit, l.sealIfProved, l.noteGrowth,
	} {
		if err := step(ctx); err != nil {
			return Result{}, err
		}
	}
	l.warnOfLostErasures()
	l.result.Read = new(l.rowsRead())
	return l.result, nil
}

// warnOfLostErasures covers a personal table that has lost both its journal entry and the list of erased keys.
func (l *rawLoad) warnOfLostErasures() {
	isAdopted := !l.state.recorded && l.state.rows > 0
	if isAdopted && l.result.Rows > 0 && vault.IsPersonal(l.model.Entity(l.table.Name)) && len(l.Ledger.Erased()) == 0 {
		l.result.Warnings.Warnf(diag.Pos{},
			"%s is personal and had no journal entry, so its new rows may be those of keys that were erased",
			l.table.Name).WithHint("if any were, run dvkit erase for them again")
	}
}

func (l *rawLoad) need(b *batch) *need { return b.needs[l.table.Name] }

// noteReadings works out the loader's input, and what the table will have read afterwards.
func (l *rawLoad) noteReadings(ctx context.Context) error {
	newest, err := l.newestIfNeeded(ctx)
	if err != nil {
		return err
	}
	adopting := !l.state.recorded && newest != nil
	if adopting {
		l.next.InheritedUntil, l.next.OutOfOrder = newest, true
	}
	l.next.WidenedUntil = cmp.Or(newest, l.next.WidenedUntil)
	if widened := l.next.WidenedUntil; widened != nil {
		l.input.WidenedUntil = new(widened.Time())
	}
	l.next.Fingerprint = journal.FingerprintOf(l.table)
	l.next.HasOldGhosts = l.next.HasOldGhosts || slices.ContainsFunc(l.changes, func(c Change) bool {
		column, _ := sqltype.Find(l.table.Columns, c.Column)
		return c.Action == ChangeType && column.Type.Kind == sqltype.Text
	})
	from := map[*sqlgen.Stage]sqlgen.Rows{}
	for _, b := range l.batches {
		n := l.need(b)
		if adopting {
			l.inherit(n, *newest)
		}
		n.Next.Fingerprint = journal.StageFingerprintOf(l.table, b.stage)
		l.next.Inputs[strings.ToLower(b.stage.Name)] = n.Next
		l.next.OutOfOrder = l.next.OutOfOrder || l.isLate(n)
		l.warnOfWithheld(b)
		from[b.stage] = l.from(b, n)
		l.input.News = append(l.input.News, n.Ranges(n.Marked(journal.Change.IsNews))...)
		if n.afresh && l.state.rows > 0 {
			from[b.stage] = l.table.WithoutSecondGhosts(b.stage, from[b.stage])
		}
		if l.table.Kind.Loader() != vault.ByFirstSighting && (l.state.rows > 0 || l.state.recorded || l.state.inherits) {
			describeLosses(&l.input, l.table, n.Reading)
			if adopting {
				l.input.Doubtful = l.input.Partial
			}
		} else {
			describeRejects(&l.input, l.table, n.Reading)
		}
	}
	l.input.From = func(stage *sqlgen.Stage) sqlgen.Rows { return from[stage] }
	return nil
}

func (l *rawLoad) gainsColumn() bool {
	return slices.ContainsFunc(l.changes, func(c Change) bool { return c.Action == AddColumn })
}

// newestIfNeeded returns the newest stored load date of a table that is adopted or gains a column, and else nil.
func (l *rawLoad) newestIfNeeded(ctx context.Context) (*journal.Moment, error) {
	if l.state.rows == 0 || l.state.recorded && !l.gainsColumn() {
		return nil, nil
	}
	found, err := l.DB.Query(ctx, l.table.Newest())
	if err != nil {
		return nil, err
	}
	if newest, has := found.Rows[0][0].(time.Time); has {
		return new(journal.MomentOf(newest)), nil
	}
	return nil, nil
}

// inherit marks the deliveries that something else may have loaded, when they may have had more rows than now.
func (l *rawLoad) inherit(n *need, newest journal.Moment) {
	for i, d := range n.Next.Deliveries {
		if d.First <= newest {
			n.Next.Deliveries[i].Standing = journal.Inherited
		}
	}
	// order_by moves load dates by less than a second.
	if len(l.table.Stages) == 1 && journal.MomentOf(newest.Time().Add(-time.Second)) > n.Next.Deliveries.Last() {
		n.Next.NoteGone(newest)
	}
}

// isLate reports whether rows are read after later ones.
func (l *rawLoad) isLate(n *need) bool {
	first := slices.IndexFunc(n.Changes, func(c journal.Change) bool { return c != journal.Unchanged })
	for _, input := range l.state.entry.Inputs {
		if first >= 0 && (n.Slices[first].First <= input.Deliveries.Last() || !l.table.HasStageLDTS()) {
			return true
		}
	}
	return false
}

func (l *rawLoad) warnOfWithheld(b *batch) {
	if first := slices.Index(l.need(b).Changes, journal.Withheld); first >= 0 {
		l.result.Warnings.Warnf(diag.Pos{}, "%s does not load the new rows that %s has at the load date %s, because it cannot tell them "+
			"from those that it loaded before dvkit accept", l.table.Name, b.stage.Name, b.survey.Slices[first].First).
			WithHint("deliver them with a later ldts")
	}
}

func (l *rawLoad) readsAny() bool {
	return slices.ContainsFunc(l.batches, func(b *batch) bool { return l.need(b).any() })
}

func (l *rawLoad) rowsRead() (rows int64) {
	for _, b := range l.batches {
		rows += l.need(b).rows()
	}
	return rows
}

// commit writes the rows, their seal and what was read in one transaction.
func (l *rawLoad) commit(ctx context.Context) error {
	var load sqlgen.Load
	if l.readsAny() {
		load = l.table.Load(l.input)
	}
	if err := stopAt(ctx, l.DB.Session, load.Stops); err != nil {
		return err
	}
	err := l.Ledger.Record(ctx, l.DB, loadEvent, func(s *engine.Session, c *ledger.Changes) error {
		if err := s.PlanLinear(ctx); err != nil {
			return err
		}
		if err := l.write(ctx, s, load); err != nil {
			return err
		}
		if err := l.noteEarlier(ctx, s); err != nil {
			return err
		}
		if err := l.finish(ctx, s, c, l.table, &l.next, l.result.Rows); err != nil {
			return err
		}
		return l.keepWaitingHashes(c)
	})
	if cause, failed := errors.AsType[insertError](err); failed {
		return l.explainRefusal(ctx, load, cause.error)
	}
	return err
}

// keepWaitingHashes keeps on record how the waiting stages were hashed, where the table was worked out without them.
func (l *rawLoad) keepWaitingHashes(c *ledger.Changes) error {
	absent := names.Without(l.waiting, lists.Map(l.table.Stages, func(s *sqlgen.Stage) string { return s.Name }))
	if len(absent) == 0 || names.Has(l.Rebuild, l.table.Name) {
		return nil
	}
	var was Meaning
	_, err := l.Ledger.Get(ledger.Meaning, l.table.Relation, &was)
	now := meaningOf(l.table, l.model.Settings)
	now.Hashes = append(now.Hashes, lists.Filter(was.Hashes, func(h HashMeaning) bool { return names.Has(absent, h.Stage) })...)
	c.Put(ledger.Meaning, l.table.Relation, now)
	return err
}

// insertError is the failure of a loader's statement, which may have refused its rows.
type insertError struct{ error }

func (e insertError) Unwrap() error { return e.error }

// explainRefusal finds the rows that a loader has refused, if that is why it failed.
func (l *rawLoad) explainRefusal(ctx context.Context, load sqlgen.Load, cause error) error {
	if load.Refusal == nil {
		return cause
	}
	// The table that the check reads may have gone with the rollback. Returning an error undoes it again.
	return l.DB.Tx(ctx, func(s *engine.Session) error {
		if s.Dialect.Transactions && errors.Join(s.PlanLinear(ctx), restructure(ctx, s, l.table, l.changes)) != nil {
			return cause
		}
		return explain(ctx, s, *load.Refusal, cause)
	})
}
