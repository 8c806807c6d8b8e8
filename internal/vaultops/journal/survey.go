package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// MaxDeliveries bounds the journal: past it, load dates are grouped by the hour, and then by the day.
const MaxDeliveries = 1000

// Survey is the rows of a stage or table as they are now, in order of load date.
type Survey struct {
	Basis  string
	Grain  Grain
	Slices []Slice
	// Undated counts the rows without a load date.
	Undated int64
}

// Slice is the rows of one load date, hour or day, or the part of them on one side of an earlier survey's end.
type Slice struct {
	First, Last Moment
	Tally
	// landings split the rows by when they landed. They are empty where the source has no _loaded_at.
	landings []landing
	// incomplete counts the rows of files with rejects, and corrections the rows that may replace those of such a file.
	incomplete, corrections RowsByFile
}

type landing struct {
	newest Moment
	Tally
}

// Take surveys rows in such a way that the result can be compared with each of the earlier inputs.
// It groups load dates more coarsely while there are more than limit.
func Take(ctx context.Context, s *engine.Session, rows sqlgen.Surveyed, limit int, earlier ...Input) (Survey, error) {
	survey := Survey{Basis: rows.Basis()}
	var cuts, landed []Moment
	for _, input := range earlier {
		survey.Grain = min(max(survey.Grain, input.Grain), Daily)
		cuts = append(cuts, input.cuts()...)
		if input.Landed != nil {
			landed = append(landed, *input.Landed)
		}
	}
	cuts = slices.Compact(slices.Sorted(slices.Values(cuts)))
	landed = slices.Compact(slices.Sorted(slices.Values(landed)))
	for ; ; survey.Grain++ {
		query := rows.Survey(survey.Grain.unit(), lists.Map(cuts, Moment.Time), lists.Map(landed, Moment.Time))
		if survey.Grain < Daily {
			query += fmt.Sprint("\nlimit ", limit+1)
		}
		result, err := s.Query(ctx, query)
		if err != nil {
			return survey, err
		}
		if survey.Grain == Daily || len(result.Rows) <= limit {
			survey.read(result, cuts)
			return survey, nil
		}
	}
}

// cuts are the load dates that no slice may reach across.
func (in Input) cuts() (cuts []Moment) {
	if len(in.Deliveries) > 0 {
		cuts = append(cuts, in.Deliveries.Last())
	}
	if in.Accepted != nil {
		cuts = append(cuts, in.Accepted.LDTS)
	}
	return cuts
}

func (s *Survey) read(result *engine.Result, cuts []Moment) {
	var parts []Slice
	for _, row := range result.Rows {
		first, dated := row[0].(time.Time)
		last, _ := row[1].(time.Time)
		part := Slice{First: MomentOf(first), Last: MomentOf(last), Tally: tallyOf(row[2], row[3])}
		if !dated {
			s.Undated += part.Rows
			continue
		}
		if newest, isLanded := row[4].(time.Time); isLanded {
			part.landings = []landing{{MomentOf(newest), part.Tally}}
		}
		parts = append(parts, part)
	}
	s.join(parts, cuts)
}

// join makes the slices from parts that may share a load date, hour or day.
func (s *Survey) join(parts []Slice, cuts []Moment) {
	slices.SortFunc(parts, func(a, b Slice) int { return cmp.Compare(a.First, b.First) })
	together := func(a, b Moment) bool {
		return s.Grain.start(a) == s.Grain.start(b) && !slices.ContainsFunc(cuts, func(cut Moment) bool { return a <= cut && cut < b })
	}
	for _, part := range parts {
		if n := len(s.Slices) - 1; n >= 0 && together(s.Slices[n].First, part.First) {
			s.Slices[n] = s.Slices[n].mergedWith(part)
		} else {
			s.Slices = append(s.Slices, part)
		}
	}
}

func (s Slice) mergedWith(later Slice) Slice {
	return Slice{
		s.First, max(s.Last, later.Last), s.Plus(later.Tally), slices.Concat(s.landings, later.landings),
		s.incomplete.plus(later.incomplete), s.corrections.plus(later.corrections),
	}
}

// landedAfter sums up the rows that landed after a moment, which must be one that the survey was cut at.
func (s Slice) landedAfter(moment *Moment) (sum Tally) {
	for _, l := range s.landings {
		if moment != nil && l.newest > *moment {
			sum = sum.Plus(l.Tally)
		}
	}
	return sum
}

// Rows counts the rows that have a load date.
func (s Survey) Rows() (rows int64) {
	for _, slice := range s.Slices {
		rows += slice.Rows
	}
	return rows
}

// maxSpans keeps a filter short. Past it, all between the first and the last marked slice is marked.
const maxSpans = 64

// Spans gives the load dates of the marked slices, each run of them up to its unmarked neighbours,
// so that a row whose load date has moved since the survey is still within.
func (s Survey) Spans(marked []bool) []sqlgen.Span {
	var spans []sqlgen.Span
	for i, mark := range marked {
		switch {
		case mark && i == 0:
			spans = append(spans, sqlgen.Span{})
		case mark && !marked[i-1]:
			spans = append(spans, sqlgen.Span{After: new(s.Slices[i-1].Last.Time())})
		case !mark && i > 0 && marked[i-1]:
			spans[len(spans)-1].Before = new(s.Slices[i].First.Time())
		}
	}
	if len(spans) > maxSpans {
		return []sqlgen.Span{{After: spans[0].After, Before: spans[len(spans)-1].Before}}
	}
	return spans
}

// Ranges gives exactly the load dates of the marked slices. Neighbours share a range.
func (s Survey) Ranges(marked []bool) []sqlgen.Range {
	var all Deliveries
	isMarked := map[Moment]bool{}
	for i, slice := range s.Slices {
		all = append(all, Delivery{First: slice.First, Last: slice.Last})
		isMarked[slice.First] = marked[i]
	}
	return all.Ranges(func(d Delivery) bool { return isMarked[d.First] })
}
