package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// This file writes a raw vault table's rows, and keeps its seal true.

// sealer inserts rows in a load's transaction, and sums up what it inserts.
type sealer struct {
	*rawLoad
	session *engine.Session
	stored  journal.Stored
	// actual is all that the table holds, or nil if that has not been measured.
	actual journal.Days
}

// write changes the table's structure, inserts the rows, and gives next its seal.
func (l *rawLoad) write(ctx context.Context, session *engine.Session, load sqlgen.Load) error {
	s := &sealer{rawLoad: l, session: session}
	seal, err := s.restructure(ctx)
	if err != nil {
		return err
	}
	l.next.Seal = &seal
	if load.Statements == nil {
		return nil
	}
	if l.state.inherits {
		if err := s.takeHistory(ctx, &seal); err != nil {
			return err
		}
	}
	if s.actual != nil && len(s.actual.Minus(seal.Days)) > 0 {
		return s.writeToDamaged(ctx, &seal, load)
	}
	added, err := s.checkAndInsert(ctx, load)
	seal.Days = seal.Days.Plus(added)
	return err
}

// restructure makes the planned changes, and returns the seal of the table as it is then.
func (s *sealer) restructure(ctx context.Context) (seal journal.Seal, err error) {
	isSealed := s.state.entry.IsSealedOn(s.session.Dialect)
	// A value's digest may depend on its type.
	retypes := isSealed && slices.ContainsFunc(s.changes, func(c Change) bool { return c.Action == ChangeType })
	var before journal.Days
	if retypes {
		if err := s.measure(ctx, true); err != nil {
			return seal, err
		}
		before = s.actual
	}
	if err := restructure(ctx, s.session, s.table, s.changes); err != nil {
		return seal, err
	}
	if retypes || !isSealed || s.readsAny() {
		afresh := slices.ContainsFunc(s.batches, func(b *batch) bool { return s.need(b).afresh })
		err = s.measure(ctx, retypes || !isSealed || afresh)
	}
	switch {
	case err != nil:
		return seal, err
	case retypes:
		return s.state.entry.Seal.Carried(before, s.actual), nil
	case isSealed:
		return *s.state.entry.Seal, nil
	}
	return s.sealAsFound(), nil
}

// measure looks up the table's columns and, if asked to, sums up its rows.
func (s *sealer) measure(ctx context.Context, rows bool) (err error) {
	s.stored, err = journal.Describe(ctx, s.session, s.table)
	switch {
	case err != nil || !rows:
	case s.state.rows == 0:
		s.actual = journal.Days{}
	default:
		s.actual, err = s.stored.Measure(ctx, s.session, "")
	}
	return err
}

// sealAsFound seals a table that has no seal, and warns of the rows that nothing can prove.
func (s *sealer) sealAsFound() journal.Seal {
	seal := journal.Seal{Method: s.session.Dialect.RowDigest, Days: s.actual}
	if old := s.state.entry.Seal; old != nil {
		seal.Unproved = old.Unproved
		s.result.Warnings.Warnf(diag.Pos{},
			"%s was sealed by another digest (%s), so it is sealed again as it stands", s.table.Name, old.Method)
	}
	if s.state.recorded {
		return seal
	}
	seal.Unproved = map[journal.Day]int64{}
	for day, tally := range s.actual {
		if span, isDate := day.Range(); !isDate || !s.gen.IsReservedLDTS(span.First) && !s.sourcesReach(span) {
			seal.Unproved[day] = tally.Rows
		}
	}
	if len(seal.Unproved) > 0 {
		unproved := journal.Days{}
		for day := range seal.Unproved {
			unproved[day] = s.actual[day]
		}
		s.result.Warnings.Warnf(diag.Pos{}, "%s is sealed as it stands, but %s cannot be proved: no source holds their load dates (%s)",
			s.table.Name, names.Count(unproved.Rows(), "row"), unproved.Summary())
	}
	return seal
}

// sourcesReach reports whether some stage has rows within a span of load dates.
func (s *sealer) sourcesReach(span sqlgen.Range) bool {
	return slices.ContainsFunc(s.batches, func(b *batch) bool {
		last := s.need(b).Next.Deliveries.At(journal.MomentOf(span.Last))
		return !s.table.HasStageLDTS() || last.Rows > 0 && last.Last >= journal.MomentOf(span.First)
	})
}

func (s *sealer) checkAndInsert(ctx context.Context, load sqlgen.Load) (journal.Days, error) {
	if err := stopAt(ctx, s.session, load.Guards); err != nil {
		return nil, err
	}
	warnings, err := warningsOf(ctx, s.session, load.Warnings)
	if err != nil {
		return nil, err
	}
	added, err := s.insert(ctx, load)
	if err != nil {
		return nil, err
	}
	dropped, err := droppedRivals(ctx, s.session, load.Rivals, added.Rows())
	if err != nil {
		return nil, err
	}
	later, err := aftermathOf(ctx, s.session, load.Aftermaths, added.Rows())
	s.result.Warnings = slices.Concat(s.result.Warnings, warnings, dropped, later)
	return added, err
}

// insert runs a loader's statement, and sums up the rows that it adds as they are stored.
func (s *sealer) insert(ctx context.Context, load sqlgen.Load) (added journal.Days, err error) {
	insert := s.insertAndCompare
	// A table that was empty is read faster afterwards, since that query can run in parallel.
	if s.session.Dialect.ReadsInserted && s.state.rows > 0 {
		insert = s.insertAndRead
	}
	added, err = insert(ctx, load.Statements[0])
	if err != nil {
		return nil, err
	}
	s.result.Rows += added.Rows()
	if s.actual != nil {
		s.actual = s.actual.Plus(added)
	}
	return added, nil
}

func (s *sealer) insertAndRead(ctx context.Context, statement string) (journal.Days, error) {
	added, err := journal.DaysOf(ctx, s.session, s.table.InsertAndSeal(statement, s.stored.Columns))
	if err != nil {
		return nil, insertError{err}
	}
	return added, nil
}

// insertAndCompare measures, before and after an insert, the load dates at which it can add rows.
func (s *sealer) insertAndCompare(ctx context.Context, statement string) (added journal.Days, err error) {
	before, where := s.actual, ""
	if before == nil {
		where = s.touched()
		before, err = s.stored.Measure(ctx, s.session, where)
		if err != nil {
			return nil, err
		}
	}
	inserted, err := s.session.Exec(ctx, statement)
	if err != nil {
		return nil, insertError{err}
	}
	if inserted == 0 {
		return nil, nil
	}
	after, err := s.stored.Measure(ctx, s.session, where)
	if err == nil && where != "" && after.Rows()-before.Rows() != inserted {
		return nil, fmt.Errorf("a source of %s changed while it was read; run again", s.table.Name)
	}
	return after.Minus(before), err
}

// touched writes a condition that every row of this load meets, or "" if any row may be added.
func (s *sealer) touched() string {
	if !s.table.HasStageLDTS() {
		return ""
	}
	since := sqlgen.AllTime.Last
	for _, b := range s.batches {
		n := s.need(b)
		if n.unaccepted != "" {
			return ""
		}
		if earliest := n.earliest(); earliest != nil && earliest.Time().Before(since) {
			since = earliest.Time()
		}
	}
	return s.table.InRanges([]sqlgen.Range{{First: since, Last: sqlgen.AllTime.Last}})
}
