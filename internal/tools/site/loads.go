package site

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/run"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// This file gathers what the journal and the run log say of the loads. None of it is a row of data.

const (
	// listedSteps limits the runs of a large project, between the two numbers of runs.
	listedSteps, fewestRuns, mostRuns = 15_000, 3, 60
	listedDeliveries                  = 500
)

// addLoads returns notices of what could not be read.
func (b *builder) addLoads(ctx context.Context, s *Site) (notices []string) {
	if b.Unread != "" {
		return nil
	}
	book, session := b.Warehouse.Ledger, b.Warehouse.DB.Session
	runs, runsErr := book.Runs(ctx, session, min(mostRuns, max(fewestRuns, listedSteps/max(1, len(b.nodes)))))
	b.runs = runs
	s.Loads.Runs = lists.Map(runs, func(r *ledger.LoggedRun) loggedRun {
		return loggedRun{r.Command, b.step(r.Step), lists.Map(r.Steps, b.step)}
	})
	decisions, decisionsErr := book.Decisions(ctx, session)
	s.Loads.Events = lists.Map(decisions, func(d ledger.Decision) event {
		return event{d.Name, d.At, b.Manifest.AsWritten(d.Reason), lists.Map(d.Relations, b.hide)}
	})
	for _, err := range []error{runsErr, decisionsErr, b.addDeliveries(ctx, &s.Loads)} {
		if err != nil {
			notices = append(notices, "The Loads view is not complete: "+b.firstLine(err))
		}
	}
	return notices
}

func (b *builder) step(logged ledger.Step) step {
	out := step{Node: logged.Node, Status: logged.Outcome, At: logged.Started, Rows: logged.RowsAdded}
	if !logged.Finished.IsZero() {
		out.Seconds = logged.Finished.Sub(logged.Started).Round(time.Millisecond).Seconds()
	}
	out.Message = b.hide(strings.TrimSpace(logged.Error + "\n" + logged.Warnings))
	return out
}

// addDeliveries lists the newest deliveries, and before them any that need attention.
func (b *builder) addDeliveries(ctx context.Context, out *loads) error {
	if len(b.runs) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeForAllCounts)
	defer cancel()
	found, _, err := run.Deliveries(ctx, b.Project, b.Warehouse.DB, b.Project.Nodes, nil) // a stage that cannot be read says so itself
	isPlain := func(d run.Delivery) bool {
		return (d.State == "loaded" || d.State == "left") && (d.Rejected == nil || *d.Rejected == 0)
	}
	slices.SortStableFunc(found, func(x, y run.Delivery) int { return cmp.Or(y.LandedAt, y.Last).Compare(cmp.Or(x.LandedAt, x.Last)) })
	found = slices.Concat(slices.DeleteFunc(slices.Clone(found), isPlain), lists.Filter(found, isPlain))
	out.DeliveryCount = len(found)
	for _, d := range found[:min(len(found), listedDeliveries)] {
		name := b.Manifest.AsWritten(d.File)
		if d.Stage != "" {
			name = d.Stage + " at " + strings.Join(slices.Compact([]string{engine.Format(d.First), engine.Format(d.Last)}), " to ")
		}
		out.Deliveries = append(out.Deliveries, delivery{d.Source, name, d.LandedAt, d.Rows, d.Rejected, d.State, d.Unread})
	}
	return err
}
