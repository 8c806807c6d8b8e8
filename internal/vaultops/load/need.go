package load

import (
	"context"
	"slices"

	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/vault"
)

// need is what one table lacks of a stage.
type need struct {
	journal.Reading
	// changed marks the slices that are new to the table, and wanted those that it reads in full from the batch.
	changed, wanted []bool
	// afresh says that the table reads all rows, and its ghosts too, because it may lack any of them.
	afresh bool
	// laterKeys, if set, asks for the later rows of the keys in the changed slices too.
	laterKeys []string
	// unaccepted, if set, is a filter for the rows that may be read. The table then reads the stage itself, and not the batch.
	unaccepted string
}

func (n *need) any() bool { return n.afresh || slices.Contains(n.changed, true) }

// rows counts the staged rows that the table reads.
func (n *need) rows() (rows int64) {
	for i, slice := range n.Slices {
		if n.changed[i] || n.wanted[i] {
			rows += slice.Rows
		}
	}
	return rows
}

// readsAfresh reports whether a table, whose state has been read, may lack any of a stage's rows.
func (r *Run) readsAfresh(ctx context.Context, name string, b *batch) bool {
	state, _ := r.state(ctx, name)
	return state.entry.Inputs[b.key()].SQL != b.definitions[name] || !state.hasSealedSize(r.DB.Dialect)
}

func (r *Run) needOf(ctx context.Context, name string, state *tableState, b *batch) *need {
	read := state.entry.Inputs[b.key()]
	n := &need{Reading: read.Compare(b.survey)}
	n.Next.SQL = b.definitions[name]
	n.Next.Source = journal.SourceOf(r.model, b.stage.Name)
	n.afresh = r.readsAfresh(ctx, name, b)
	n.changed = n.Marked(func(c journal.Change) bool { return n.afresh || c != journal.Unchanged && c != journal.Withheld })
	n.wanted = slices.Clone(n.changed)
	first := slices.Index(n.changed, true)
	if first < 0 {
		return n
	}
	n.Next.Landings = b.landings(n.Next) // only now, so that a run with nothing to read adds nothing to the journal
	reach, keys := r.gen.ReachOf(name)
	if read.Accepted != nil && (reach == sqlgen.AllRows || n.Slices[first].First <= read.Accepted.LDTS) {
		n.unaccepted = n.Next.Unaccepted(b.stage) // only Next knows of a late delivery between two accepted ones
	}
	switch {
	case n.unaccepted != "":
		clear(n.wanted)
	case reach == sqlgen.AllRows:
		n.wanted = all(len(n.changed))
	case reach == sqlgen.LaterRows:
		copy(n.wanted[first:], all(len(n.changed)))
	case reach == sqlgen.LaterRowsOfKeys && slices.Contains(n.changed[first:], false):
		n.laterKeys = keys
	}
	return n
}

// from gives what a table reads in the stage's place.
func (r *Run) from(b *batch, n *need) sqlgen.Rows {
	scratch := r.DB.Dialect.Relation(b.scratch)
	switch {
	case !n.any():
		return sqlgen.Rows{}
	case n.unaccepted != "":
		return sqlgen.Rows{Query: b.stage.Narrowed(n.unaccepted, n.afresh)}
	case n.afresh && !b.stage.GhostsFit():
		ghosts := layout.Subquery(b.stage.Narrowed("1 = 0", true))
		return sqlgen.Rows{Query: "select * from " + scratch + "\nunion all\nselect * from " + ghosts + " as ghosts"}
	case n.afresh || n.laterKeys == nil && slices.Equal(n.wanted, b.wanted):
		return sqlgen.Rows{Table: scratch}
	}
	query, own := "select * from "+scratch, r.within(b, n.wanted)
	if own != "" {
		query += " where " + own
	}
	if n.laterKeys != nil {
		later := make([]bool, len(n.changed))
		for i := slices.Index(n.changed, true); i < len(later); i++ {
			later[i] = !n.changed[i]
		}
		filter := r.within(b, later) + "\nand " + b.stage.SharesKey(n.laterKeys, own)
		query += "\nunion all\nselect * from " + layout.Subquery(b.stage.Narrowed(filter, false)) + " as later_rows"
	}
	return sqlgen.Rows{Query: query}
}

// earliest returns the first load date that the table reads as a change, or nil if it must read all or nothing.
func (n *need) earliest() *journal.Moment {
	if first := slices.Index(n.changed, true); first >= 0 && !n.afresh {
		return &n.Slices[first].First
	}
	return nil
}

// describeLosses tells a loader which of the loaded deliveries are no longer as they were. Only the satellites
// with one stage depend on that.
func describeLosses(input *sqlgen.Input, t *sqlgen.Table, r journal.Reading) {
	isPartial, isGone := journal.Delivery.MayHaveShrunk, journal.Delivery.IsOutOfReach
	if t.Kind.Loader() == vault.ByEffectivity {
		if t.EndsByAbsence() {
			isPartial = func(d journal.Delivery) bool { return !d.IsComplete() }
		}
		isGone = func(d journal.Delivery) bool { return d.IsOutOfReach() || isPartial(d) }
	}
	deliveries := r.Next.Deliveries
	if !t.HasStageLDTS() && slices.ContainsFunc(deliveries, isPartial) {
		// Any of the table's own load dates may have had rows there.
		input.Partial = r.Ranges(r.Marked(func(c journal.Change) bool { return c != journal.New }))
	} else {
		input.Partial = deliveries.Ranges(func(d journal.Delivery) bool { return d.Rows > 0 && isPartial(d) })
	}
	if !t.EndsByAbsence() {
		gained := slices.Clone(r.HasOtherRows)
		for i, slice := range r.Slices {
			gained[i] = gained[i] && isPartial(deliveries.At(slice.First))
		}
		input.Doubtful = r.Ranges(gained)
	}
	if first := r.FirstChange; first != nil {
		input.Gone = deliveries.Ranges(func(d journal.Delivery) bool { return d.Last > *first && isGone(d) })
	}
	describeRejects(input, t, r)
}

// describeRejects tells a loader which deliveries lack rejected rows. A multi-active satellite treats them like those that have shrunk.
func describeRejects(input *sqlgen.Input, t *sqlgen.Table, r journal.Reading) {
	deliveries := r.Next.Deliveries
	input.Incomplete = deliveries.Ranges(journal.Delivery.HasRejects)
	if len(t.With(sqlgen.Member)) > 0 {
		isNew := func(d journal.Delivery) bool { return d.HasRejects() && r.ChangeOf(d).IsNews() }
		input.Partial = slices.Concat(input.Partial, input.Incomplete)
		input.Doubtful = slices.Concat(input.Doubtful, deliveries.Ranges(isNew))
	}
}
