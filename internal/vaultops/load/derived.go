package load

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// derivedLoad is one load of a table that is made from other tables.
type derivedLoad struct {
	*Run
	table *sqlgen.Table
	state *tableState
	next  journal.Table
	input sqlgen.Input
	// growth is nil unless it is known where the new rows are.
	growth *sqlgen.Growth
}

// applyDerived fills such a table from the first moment at which one of those has changed.
func (r *Run) applyDerived(ctx context.Context, t *sqlgen.Table, changes []Change, state *tableState) (result Result, err error) {
	l := &derivedLoad{Run: r, table: t, state: state, next: journal.Table{Inputs: map[string]journal.Input{}}}
	if err := l.findStale(ctx); err != nil {
		return result, err
	}
	if l.input.Stale != nil && changes == nil {
		if l.input.Known, err = r.lookUp(ctx, t, state, l.input); err != nil {
			return result, err
		}
	}
	err = r.Ledger.Record(ctx, r.DB, loadEvent, func(s *engine.Session, c *ledger.Changes) (err error) {
		if err := restructure(ctx, s, t, changes); err != nil {
			return err
		}
		if result.Rows, err = l.write(ctx, s); err != nil {
			return err
		}
		l.next.Rows, err = s.Count(ctx, "select count(*) from "+s.Dialect.Relation(t.Relation))
		if err != nil {
			return err
		}
		return r.finish(ctx, s, c, t, &l.next, result.Rows)
	})
	if err != nil {
		return result, err
	}
	if state.entry.FromFormat1 { // its checksums cannot be compared, so every snapshot was made again
		result.Rows = max(0, l.next.Rows-state.rows)
		result.Notes = append(result.Notes, "made again for the new stored format")
	}
	return result, r.noteOutcome(t, state, l.next.Rows, l.growth)
}

// findStale compares the watched tables with what the last load saw of them.
func (l *derivedLoad) findStale(ctx context.Context) error {
	state := l.state
	stale := &sqlgen.Stale{Gained: map[*sqlgen.Table][]sqlgen.Range{}}
	trusted := state.recorded && state.rows == state.entry.Rows
	l.input = sqlgen.Input{From: func(*sqlgen.Stage) sqlgen.Rows { return sqlgen.Rows{} }, Earlier: map[string]sqlgen.Range{}}
	for _, watched := range l.table.Watches {
		key := strings.ToLower(watched.Name)
		earlier := state.entry.Inputs[key]
		survey, err := journal.Take(ctx, l.DB.Session, watched.Surveyed(), journal.MaxDeliveries, earlier)
		if err != nil {
			return err
		}
		reading := earlier.Compare(survey)
		if first := reading.FirstChange; first != nil {
			stale.From(watched, first.Time())
		}
		outcome, _ := l.Outcome(watched.Name)
		if ranges, isSure := gains(earlier, reading, outcome); isSure {
			stale.Gained[watched] = ranges
		}
		if outcome.After != outcome.Before { // a run with nothing to do adds nothing to the journal
			reading.Next.State = outcome.After
		}
		entry, _, err := journal.Read(l.Ledger, watched.Relation)
		if err != nil {
			return err
		}
		if len(entry.Earlier) > 0 {
			l.input.Earlier[key] = entry.Earlier.Range()
		}
		if len(entry.Earlier) > earlier.Backdatings {
			stale.From(watched, entry.Earlier[earlier.Backdatings:].Range().First)
			stale.Backdated = append(stale.Backdated, watched)
		}
		reading.Next.Backdatings = len(entry.Earlier)
		trusted = trusted && len(entry.Earlier) >= earlier.Backdatings
		trusted = trusted && earlier.SQL == state.definition && earlier.Basis == survey.Basis
		reading.Next.SQL = state.definition
		l.next.Inputs[key] = reading.Next
	}
	if trusted {
		l.input.Stale = stale
	}
	return nil
}

// gains gives the load dates at which a watched table has changed, and reports whether it has only gained rows.
// That is certain if the load dates are new, or if this run has made all the changes.
func gains(earlier journal.Input, reading journal.Reading, outcome Outcome) (ranges []sqlgen.Range, isSure bool) {
	isOwn := outcome.Growth != nil && outcome.Before == earlier.State
	var unchanged int64
	for i, slice := range reading.Slices {
		holds := func(r sqlgen.Range) bool {
			return !slice.First.Time().Before(r.First) && !slice.Last.Time().After(r.Last)
		}
		if reading.Changes[i] == journal.Unchanged {
			unchanged += slice.Rows
		} else {
			isOwn = isOwn && slices.ContainsFunc(outcome.Growth.Ranges, holds)
		}
	}
	ranges = reading.Ranges(reading.Marked(func(c journal.Change) bool { return c != journal.Unchanged }))
	return fewRanges(ranges), isOwn && ranges != nil || unchanged == earlier.Deliveries.Total().Rows
}

// write runs the loader, and returns the number of rows that it adds. It leaves out an insert that has nothing to fill.
func (l *derivedLoad) write(ctx context.Context, s *engine.Session) (int64, error) {
	load := l.table.Load(l.input)
	if load.Statements == nil {
		return 0, nil
	}
	last := len(load.Statements) - 1
	if err := s.ExecAll(ctx, load.Statements[:last]...); err != nil {
		return 0, err
	}
	if load.Gaps != "" {
		gaps, err := s.Query(ctx, load.Gaps)
		if err != nil {
			return 0, err
		}
		first, _ := gaps.Rows[0][0].(time.Time)
		isOpen, hasNewKeys := gaps.Rows[0][0] != nil, gaps.Rows[0][1] == true
		l.noteGaps(first, isOpen, hasNewKeys)
		if !isOpen && !hasNewKeys {
			return 0, nil
		}
	}
	return s.Exec(ctx, load.Statements[last])
}

func (l *derivedLoad) noteGaps(first time.Time, isOpen, hasNewKeys bool) {
	switch {
	case hasNewKeys && l.input.Known == "":
	case !isOpen:
		l.growth = &sqlgen.Growth{Known: l.input.Known}
	case !first.IsZero(): // a snapshot may be text
		l.growth = &sqlgen.Growth{Ranges: []sqlgen.Range{{First: first, Last: sqlgen.AllTime.Last}}, Known: l.input.Known}
	}
}
