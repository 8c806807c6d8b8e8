package journal

import (
	"reflect"
	"slices"
)

// This file surveys a stage whose old rows are known not to have changed. Their tallies come from the journal.

// Recall completes a survey of the rows that the input has not read. It reports false if those need a coarser grain.
func (in Input) Recall(rest Survey, limit int) (Survey, bool) {
	parts := slices.Clone(rest.Slices)
	for _, d := range in.Deliveries {
		if d.Rows == 0 {
			continue
		}
		old := Slice{First: d.First, Last: d.Last, Tally: d.Tally}
		if in.Landed != nil {
			old.landings = []landing{{*in.Landed, d.Tally}}
		}
		parts = append(parts, old)
	}
	whole := Survey{Basis: rest.Basis, Grain: rest.Grain, Undated: rest.Undated}
	whole.join(parts, in.cuts())
	return whole, rest.Basis == in.Basis && rest.Grain == in.Grain && (len(whole.Slices) <= limit || in.Grain == Daily)
}

// HasReadSameAs reports whether two tables last saw a stage in the same state.
func (in Input) HasReadSameAs(other Input) bool {
	sameRows := func(a, b Delivery) bool { return a.First == b.First && a.Last == b.Last && a.Tally == b.Tally }
	return in.Basis == other.Basis && in.Grain == other.Grain && in.Landings == other.Landings &&
		reflect.DeepEqual(in.Landed, other.Landed) && slices.Equal(in.cuts(), other.cuts()) &&
		slices.EqualFunc(in.Deliveries, other.Deliveries, sameRows)
}

// Total sums up the rows as they were last read.
func (ds Deliveries) Total() (total Tally) {
	for _, d := range ds {
		total = total.Plus(d.Tally)
	}
	return total
}

// LandedWhollyAfter reports whether the slice has no row that landed by a moment, which must be one that the survey was cut at.
func (s Slice) LandedWhollyAfter(moment Moment) bool { return s.landedAfter(&moment) == s.Tally }
