package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/vault"
)

// This file keeps law 10: a new definition must not give the loaded deliveries another meaning.

// TryDefinition tries a raw vault table's definition on the deliveries that it has loaded, if its fingerprint has changed.
// It returns a RefusalError unless they give the same keys, load dates and ends. It writes nothing.
// sources may give a query to read in the place of a stage's source, or "".
func (target Target) TryDefinition(ctx context.Context, t *sqlgen.Table, sources func(*sqlgen.Stage) string) error {
	if stored := target.kept(t.Name, t.Relation); stored == nil || stored.IsView || !t.Kind.IsRaw() {
		return nil
	}
	entry, _, err := journal.ReadFor(target.Ledger, t)
	if err != nil {
		return err
	}
	retypings, err := target.Retypings(t)
	if err != nil {
		return err
	}
	differences := append(entry.Redefinitions(t), retypings...)
	if len(differences) == 0 {
		return nil
	}
	t, err = entry.Labelled(t)
	if err != nil {
		return err
	}
	trial := trial{Target: target, table: t, entry: entry, differences: differences, stages: t.Stages}
	if sources != nil {
		trial.stages = lists.Map(t.Stages, func(s *sqlgen.Stage) *sqlgen.Stage { return s.Over(sources(s)) })
	}
	effect, err := trial.run(ctx)
	if effect == "" || err != nil {
		return err
	}
	lines := lists.Map(differences, journal.Difference.String)
	ways := "undo the change; or keep the stored rows as they are, and use the new definition for new deliveries only, " +
		"with dvkit accept " + t.Name + " --reason TEXT; dvkit rehash can move stored rows only to other hash settings and inputs"
	problem := diag.Errorf(diag.Pos{}, "%s was loaded under another definition, and %s", t.Name, effect)
	return RefusalError{Diagnostic: problem.WithHint(strings.Join(append(lines, ways), "\n"))}
}

type trial struct {
	Target
	table       *sqlgen.Table
	entry       journal.Table
	differences []journal.Difference
	// stages stand in for the table's, in the same order.
	stages []*sqlgen.Stage
}

func (t trial) changes(item string) bool {
	return slices.ContainsFunc(t.differences, func(d journal.Difference) bool { return d.Item == item })
}

// run says what the new definition would do to the loaded deliveries, or returns "" for nothing.
func (t trial) run(ctx context.Context) (effect string, err error) {
	switch {
	case t.changes(journal.KindItem):
		return "is now another kind of table", nil
	case t.changes(journal.DrivingKeyItem):
		return "its driving_key decides which keys a delivery ends", nil
	case t.table.Kind == vault.KindEffSatellite && slices.ContainsFunc(t.differences, journal.Difference.TogglesFeed):
		return "change_feed decides which keys a delivery ends", nil
	}
	readings, err := t.entry.Readings(ctx, t.DB.Session, t.stages)
	if err != nil {
		return "", err
	}
	for i, stage := range t.stages {
		if effect := t.compareLoadDates(stage, readings[i]); effect != "" {
			return effect, nil
		}
	}
	load := t.table.Load(t.loaded(readings))
	checks := []sqlgen.Check{
		{Query: load.NewRows, Message: "the new one would store loaded rows again"},
		{Query: t.table.Unstaged(t.allRows, t.provable(readings)), Message: "the new one does not give the rows that are stored"},
	}
	if load.Refusal != nil {
		checks = slices.Insert(checks, 0, sqlgen.Check{
			Query: load.Refusal.Query, Message: "the new one gives other versions of loaded rows",
		})
	}
	for _, guard := range load.Guards {
		checks = append(checks, sqlgen.Check{Query: guard.Query, Message: "the new one gives loaded rows other states"})
	}
	for _, check := range checks {
		example, err := t.example(ctx, check.Query)
		if example != "" || err != nil {
			return check.Message + ", such as " + example, err
		}
	}
	return "", nil
}

func (t trial) example(ctx context.Context, query string) (example string, err error) {
	err = t.DB.Tx(ctx, func(s *engine.Session) error {
		if err := s.PlanLinear(ctx); err != nil {
			return err
		}
		found, err := s.Query(ctx, "select * from "+layout.Subquery(query)+" as found limit 1")
		if err == nil {
			example = strings.Join(found.Lines(), "")
		}
		return err
	})
	return example, err
}

// compareLoadDates finds the loaded deliveries of a redefined stage that cannot be found again.
func (t trial) compareLoadDates(stage *sqlgen.Stage, r journal.Reading) string {
	var own []journal.Difference
	for _, d := range t.differences {
		if d.Stage == stage.Name {
			own = append(own, d)
		}
	}
	movesDates := slices.ContainsFunc(own, func(d journal.Difference) bool { return d.Item == journal.LDTSItem })
	var loaded, present bool
	for _, was := range t.entry.Inputs[strings.ToLower(stage.Name)].Deliveries {
		now := r.Next.Deliveries.At(was.First)
		if was.Standing == journal.Accepted {
			continue
		}
		if movesDates && now.Rows < was.Rows {
			return fmt.Sprintf("the new one does not give the rows of %s the load date %s", stage.Name, was.First)
		}
		if t.changes(journal.IgnoreItem) && len(own) > 0 && now.Rows != was.Rows {
			return fmt.Sprintf("the new one ignores other rows of %s at the load date %s", stage.Name, was.First)
		}
		loaded, present = true, present || now.Rows > 0
	}
	if len(own) > 0 && loaded && !present {
		return "none of the deliveries that it loaded from " + stage.Name + " is left to try the new one on"
	}
	return ""
}

// loaded is the input of a load that reads only the deliveries which have no news.
func (t trial) loaded(readings []journal.Reading) sqlgen.Input {
	input := sqlgen.Input{OnlyDelivered: true}
	if t.table.Kind.Loader() != vault.ByFirstSighting {
		describeLosses(&input, t.table, readings[0])
	}
	input.From = func(own *sqlgen.Stage) sqlgen.Rows {
		i := slices.Index(t.table.Stages, own)
		stage, r := t.stages[i], readings[i]
		filter := stage.InRanges(r.Ranges(r.Marked(func(c journal.Change) bool { return !c.IsNews() })))
		if unaccepted := r.Next.Unaccepted(stage); unaccepted != "" {
			filter += " and " + unaccepted
		}
		return sqlgen.Rows{Query: stage.Narrowed(filter, false)}
	}
	return input
}

func (t trial) allRows(own *sqlgen.Stage) sqlgen.Rows {
	return sqlgen.Rows{Query: t.stages[slices.Index(t.table.Stages, own)].Narrowed("", false)}
}

// provable writes the condition that the sources still hold a stored row's delivery.
func (t trial) provable(readings []journal.Reading) string {
	return "not " + t.table.InRanges(t.entry.Unprovable(t.table, readings, journal.Delivery.MayHaveShrunk))
}
