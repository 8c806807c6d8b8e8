package verify

import (
	"context"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/sql/origins"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
)

// past is what the journal says of how a raw vault table came by its rows, and of what its sources still hold.
type past struct {
	journal.Table
	// known says that the journal has an entry for the table, and sealed that it has a seal which this engine can check.
	known, sealed bool
	// readings has one for each of the table's stages.
	readings []journal.Reading
	// byClock says that the table's load dates come from the clock, so that no staged row has that of a stored one.
	byClock bool
	// unprovable are the load dates at which a stored row may rightly be unlike every staged row.
	unprovable []sqlgen.Range
	// damaged are the days that do not meet the seal, each with its actual tally less its sealed one.
	damaged journal.Days
	// unsealed are the load dates of the rows that something else has loaded. The sources must prove each of those rows.
	unsealed []sqlgen.Range
}

// pastOf compares a table's stages with what it has read.
func (v Vault) pastOf(ctx context.Context, t *sqlgen.Table, entry journal.Table) (past, error) {
	p := past{Table: entry, known: entry.Inputs != nil, sealed: entry.IsSealedOn(v.DB.Dialect), byClock: hasVolatileLDTS(t)}
	for _, stage := range t.Stages {
		input := entry.Inputs[strings.ToLower(stage.Name)]
		found, err := v.survey(ctx, stage, input)
		if err != nil {
			return p, err
		}
		p.readings = append(p.readings, input.Compare(found.Survey))
		p.byClock = p.byClock || found.moves && t.HasStageLDTS()
	}
	p.unprovable = entry.Unprovable(t, p.readings, journal.Delivery.MayDiffer)
	if p.byClock {
		p.unprovable = []sqlgen.Range{sqlgen.AllTime}
	}
	return p, nil
}

// hasVolatileLDTS reports whether a stage computes the table's load date anew in each query.
func hasVolatileLDTS(t *sqlgen.Table) bool {
	at := slices.IndexFunc(t.Columns, t.IsLoadDate)
	return at >= 0 && slices.ContainsFunc(t.Feeds(), func(feed sqlgen.Feed) bool {
		value := feed.Stage.Spec().LDTS
		if !t.HasStageLDTS() {
			value = origins.Derivation(feed.Stage.Spec(), feed.Columns[at])
		}
		// A model that calls a stage macro may render the time of the command into it.
		isRendered := feed.Stage.ReadsClock() && value != "" && len(origins.Columns(value)) == 0
		return origins.Volatile(value) != "" || isRendered
	})
}

// isInOrder reports whether the table has read every delivery after the earlier ones, and all are as they were.
func (p past) isInOrder() bool {
	isUnread := func(r journal.Reading) bool { return r.FirstChange != nil }
	return p.known && !p.OutOfOrder && p.unprovable == nil && !slices.ContainsFunc(p.readings, isUnread)
}

// onDays writes the condition that a load date lies on one of some days. It is never NULL.
func onDays[T any](g *sqlgen.Generator, at string, days map[journal.Day]T) string {
	ifUndated := "false"
	if _, has := days[journal.Undated]; has {
		ifUndated = "true"
	}
	return "(case when " + at + " is null then " + ifUndated + " else " + g.InRanges(at, journal.RangesOf(days)) + " end)"
}

// isIntact writes the condition that the sources must account for the stored rows of a load date.
func (p *proof) isIntact(at string) string {
	switch {
	case !p.past.known:
		return "false"
	case p.past.unprovable == nil:
		return "true"
	}
	holdsAll := "not " + p.g.InRanges(at, p.past.unprovable) + " and " + p.g.IsDelivered(at)
	return "(" + holdsAll + " or " + p.g.InRanges(at, p.past.unsealed) + ")"
}

// isSealed writes the condition that the seal shows the rows of a load date to be as they were loaded.
func (p *proof) isSealed(at string) string {
	switch {
	case !p.past.sealed:
		return "false"
	case len(p.past.damaged)+len(p.past.unsealed) == 0:
		return "true"
	}
	return "(not " + onDays(p.g, at, p.past.damaged) + " and not " + p.g.InRanges(at, p.past.unsealed) + ")"
}

// isAccepted writes the condition that dvkit accept has taken the rows of a load date as they stood.
func (p *proof) isAccepted(at string) string {
	if len(p.past.AcceptedDays) == 0 {
		return "false"
	}
	return "(" + onDays(p.g, at, p.past.AcceptedDays) + " and not coalesce(" + p.g.InRanges(at, p.past.unsealed) + ", false))"
}

// isIn writes the condition that a load date is that of one of the wanted deliveries.
func (p *proof) isIn(at string, wanted func(journal.Reading, journal.Delivery) bool) string {
	var ranges []sqlgen.Range
	for _, r := range p.past.readings {
		ranges = append(ranges, r.Next.Deliveries.Reaches(func(d journal.Delivery) bool { return wanted(r, d) })...)
	}
	if ranges != nil && !p.t.HasStageLDTS() {
		return "true" // deliveries go by the stage's load date, which says nothing of the table's
	}
	return p.g.InRanges(at, ranges)
}

// isUnloaded writes the condition that a load date is that of a delivery which the table has read, and reads again
// in its first load after dvkit accept. It is "false" unless the table meets its seal.
func (p *proof) isUnloaded(at string) string {
	awaitsLoad := func(stage *sqlgen.Stage) bool { return p.past.Inputs[strings.ToLower(stage.Name)].AwaitsLoad() }
	switch {
	case !p.past.sealed || len(p.past.damaged) > 0 || !slices.ContainsFunc(p.t.Stages, awaitsLoad):
		return "false"
	case p.past.byClock:
		return "true"
	}
	wasRead := func(r journal.Reading, d journal.Delivery) bool { return !r.ChangeOf(d).IsNews() }
	return "(" + p.isIn(at, wasRead) + " or not " + p.g.IsDelivered(at) + ")"
}

// stagedRows gives the rows of a stage that the table must account for.
func (p *proof) stagedRows(t *sqlgen.Table, stage *sqlgen.Stage) sqlgen.Rows {
	if p.isStandalone() {
		return stage.All()
	}
	var filters []string
	if i := slices.Index(t.Stages, stage); t == p.t && p.past.known {
		if unaccepted := p.past.readings[i].Next.Unaccepted(stage); unaccepted != "" {
			filters = append(filters, unaccepted)
		}
		// What is left of a group, or of an ordered run of versions, was never delivered as such.
		hasGroups := len(t.With(sqlgen.Member)) > 0
		shrunk := p.partial(func(d journal.Delivery) bool { return d.MayHaveShrunk() || hasGroups && d.HasRejects() })
		if shrunk != nil && len(t.With(sqlgen.Member))+len(t.OrderedBy()) > 0 {
			filters = append(filters, "not "+stage.InRanges(shrunk))
		}
	}
	return sqlgen.Rows{Query: stage.Narrowed(strings.Join(filters, " and "), true)}
}

// partial gives the load dates of the deliveries that are present, but may lack rows. It is for a table with one stage.
func (p *proof) partial(doubtful func(journal.Delivery) bool) []sqlgen.Range {
	if !p.past.known {
		return nil
	}
	return p.past.readings[0].Next.Deliveries.Ranges(func(d journal.Delivery) bool { return d.Rows > 0 && doubtful(d) })
}
