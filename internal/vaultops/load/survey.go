package load

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
)

// This file finds a stage's deliveries, and reads only the new rows where something vouches for the old ones.

// Source is what vouches for the rows that a stage has read before. The zero value is nothing.
type Source struct {
	// AppendOnly says that rows are never changed or removed.
	AppendOnly bool
	// Landings is set for a table that this run has landed. It describes the deliveries up to a _loaded_at.
	Landings func(through time.Time) string
}

// survey fills in a batch's survey. earlier is what each of its readers has read.
func (r *Run) survey(ctx context.Context, b *batch, earlier []journal.Input) (err error) {
	if r.SourceOf != nil && b.stage.GoesRowByRow() {
		if b.source, err = r.SourceOf(b.stage); err != nil {
			return err
		}
	}
	if len(earlier) > 0 && !slices.ContainsFunc(earlier[1:], func(in journal.Input) bool { return !in.HasReadSameAs(earlier[0]) }) {
		if isDone, err := r.surveyRest(ctx, b, earlier[0]); isDone || err != nil {
			return err
		}
	}
	b.survey, err = journal.Take(ctx, r.DB.Session, b.stage.Surveyed(), journal.LimitFor(b.stage), earlier...)
	return err
}

// surveyRest surveys the rows that are new since a reading. It reports false if the old ones must be looked at too.
func (r *Run) surveyRest(ctx context.Context, b *batch, read journal.Input) (bool, error) {
	if len(read.Deliveries) == 0 || slices.ContainsFunc(r.readers[b.key()], func(name string) bool { return r.readsAfresh(ctx, name, b) }) {
		return false, nil
	}
	var newlyLanded *sqlgen.Stage
	if read.Landings != "" && read.Landings == b.landings(read) {
		newlyLanded = b.stage.LandedAfter(read.Landed.Time())
	}
	var rows sqlgen.Surveyed
	switch {
	case newlyLanded != nil:
		rows = newlyLanded.Surveyed()
	case b.source.AppendOnly:
		rows = b.stage.Surveyed().After(read.Deliveries.Last().Time())
	default:
		return false, nil
	}
	limit := journal.LimitFor(b.stage)
	rest, err := journal.Take(ctx, r.DB.Session, rows, limit, read)
	if err != nil {
		return false, err
	}
	whole, fits := read.Recall(rest, limit)
	// The landings account for every row, unless some are withheld or hidden.
	if fits && (newlyLanded == nil || read.Accepted != nil || b.stage.LeavesOut()) {
		count, err := r.DB.Count(ctx, b.stage.Surveyed().Count())
		if err != nil {
			return false, err
		}
		fits = count == whole.Rows()
	}
	if fits {
		b.survey = whole
	}
	if fits && newlyLanded != nil {
		b.landedBefore = read.Landed
	}
	return fits, nil
}

// landings gives Input.Landings for a reading of the stage as it is now.
func (b *batch) landings(read journal.Input) string {
	if b.source.Landings == nil || read.Landed == nil {
		return ""
	}
	return digest(b.source.Landings(read.Landed.Time()), fmt.Sprint(*read.Landed, read.Deliveries.Total()))
}

// holder returns the stage, or a part of it that has all the wanted rows.
func (b *batch) holder() *sqlgen.Stage {
	if b.landedBefore == nil {
		return b.stage
	}
	for i, slice := range b.survey.Slices {
		if b.wanted[i] && !slice.LandedWhollyAfter(*b.landedBefore) {
			return b.stage
		}
	}
	return b.stage.LandedAfter(b.landedBefore.Time())
}
