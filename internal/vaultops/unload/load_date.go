package unload

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/kept"
	"github.com/dvkit/dvkit/internal/workspace"
)

// This file finds the delivery that --stage and --ldts name.

func (j *job) findLoadDate(ctx context.Context) (*delivery, error) {
	at, err := parseMoment("--ldts", j.LDTS)
	if err != nil {
		return nil, err
	}
	stages := lists.Filter(j.project.Nodes, func(n *project.Node) bool {
		return n.Config.Materialized == workspace.Stage || n.Landing == nil && len(readersOf(j.project, n.Name)) > 0
	})
	i := slices.IndexFunc(stages, func(n *project.Node) bool { return strings.EqualFold(n.Name, j.Stage) })
	if i < 0 {
		return nil, diag.Errorf(diag.Pos{}, "there is no stage %s", j.Stage).
			WithHint(diag.DidYouMean(j.Stage, lists.Map(stages, func(n *project.Node) string { return n.Name })))
	}
	stage, err := j.g.Stage(stages[i].Name)
	if err != nil {
		return nil, err
	}
	moment := journal.MomentOf(at)
	d := &delivery{node: stages[i], name: "the delivery of " + stage.Name + " at " + moment.String()}
	if j.Undo {
		return d, j.findUnloadedDate(ctx, d, stage, moment)
	}
	d.number, d.record = j.history.next(), &record{Stage: stage.Name, LDTS: &moment}
	return d, j.takeLoadDate(ctx, d, stage, moment)
}

func (j *job) takeLoadDate(ctx context.Context, d *delivery, stage *sqlgen.Stage, at journal.Moment) error {
	d.digests = j.newScratch()
	leftOut, digests := stage.ToLeaveOut(at.Time(), d.digests)
	if err := j.DB.CreateSchema(ctx, j.project.Target.Schema); err != nil {
		return err
	}
	if err := j.fill(ctx, d.digests, digests); err != nil {
		return err
	}
	if err := j.changeStage(ctx, d, stage, stage.LeavingOut(leftOut)); err != nil {
		return err
	}
	own := d.changes[strings.ToLower(stage.Name)]
	loaded, isCorrected, err := j.loadedAt(ctx, own, at)
	switch {
	case err != nil:
		return err
	case isCorrected:
		j.warnings.Warnf(diag.Pos{}, "the rows of %s at %s have changed since they were loaded, and are taken for a correction",
			stage.Name, at).
			WithHint("if they are wrong too, run the same command again")
		err = j.changeStage(ctx, d, stage, stage)
	case len(own.differing()) > 0:
		leftOut.Digests = kept.Digests(j.Catalog, j.d, j.project.Target.Home())
		d.leftOut = &leftOut
	case loaded == nil:
		return j.noSuchLoadDate(own, at)
	}
	d.changes[strings.ToLower(stage.Name)].left = loaded
	return err
}

// changeStage finds what changes in a stage, and in the stages that read it.
func (j *job) changeStage(ctx context.Context, d *delivery, before, after *sqlgen.Stage) (err error) {
	if d.changes, err = j.compareStages(ctx, d.node, before.Query(), after.Query()); err != nil {
		return err
	}
	d.changes[strings.ToLower(before.Name)], err = j.compare(ctx, before, after)
	return err
}

// loadedAt gives a load date as left, unless the tables have loaded only rows that the stage still has there.
// isCorrected says that the source has other rows in their place, which a table has yet to load.
func (j *job) loadedAt(ctx context.Context, c *stageChange, at journal.Moment) (left []journal.Slice, isCorrected bool, _ error) {
	only := sqlgen.Range{First: at.Time(), Last: at.Time()}
	for _, n := range readersOf(j.project, c.before.Name) {
		t, entry, err := j.open(n)
		if err != nil {
			return nil, false, err
		}
		if t == nil {
			continue
		}
		input := entry.Inputs[strings.ToLower(c.before.Name)]
		reading := input.Compare(c.was)
		now := reading.Next.Deliveries.At(at)
		if now.First != at || now.Last != at || !input.HasRead(journal.Slice{First: at}) {
			continue
		}
		isUnread := reading.ChangeOf(now) != journal.Unchanged
		if isUnread || now.HasLeft() || now.WasEdited || now.WasCorrected {
			left = []journal.Slice{sliceOf(only.First, only.Last, journal.AllRows)}
		}
		if isUnread && now.Rows > 0 && len(t.Stages) == 1 && t.HasStageLDTS() && !isCorrected {
			staged := func(*sqlgen.Stage) sqlgen.Rows {
				return sqlgen.Rows{Query: c.before.Narrowed(c.before.InRanges([]sqlgen.Range{only}), false)}
			}
			unstaged := t.Unstaged(staged, t.InRanges([]sqlgen.Range{only}))
			lost, err := j.DB.Count(ctx, "select count(*) from "+layout.Subquery(unstaged)+" as lost")
			if err != nil {
				return nil, false, err
			}
			isCorrected = lost > 0
		}
	}
	return left, isCorrected, nil
}

func (j *job) noSuchLoadDate(c *stageChange, at journal.Moment) error {
	if _, earlier := j.history.last(func(r *record) bool { return r.isAt(c.before.Name, at) }); earlier != nil {
		return diag.Errorf(diag.Pos{}, "the delivery of %s at %s is unloaded already", c.before.Name, at).
			WithHint("put it back with --undo")
	}
	const shown = 2
	next, _ := slices.BinarySearchFunc(c.was.Slices, at, func(s journal.Slice, at journal.Moment) int { return cmp.Compare(s.First, at) })
	near := c.was.Slices[max(0, next-shown):min(len(c.was.Slices), next+shown)]
	problem := diag.Errorf(diag.Pos{}, "%s has no delivery with the load date %s", c.before.Name, at)
	if len(near) == 0 {
		return problem
	}
	return problem.WithHint("the nearest are " + names.List(lists.Map(near, func(s journal.Slice) string { return s.First.String() })))
}

func (j *job) findUnloadedDate(ctx context.Context, d *delivery, stage *sqlgen.Stage, at journal.Moment) error {
	d.number, d.record = j.history.last(func(r *record) bool { return r.isAt(stage.Name, at) })
	if d.record == nil {
		problem := diag.Errorf(diag.Pos{}, "%s is not unloaded, so there is nothing to undo", d.name)
		if _, other := j.history.last(func(r *record) bool { return r.isAt(r.Stage, at) }); other != nil {
			return problem.WithHint("that load date was unloaded from " + other.Stage +
				"; if you have renamed that stage, give it its name back")
		}
		return problem
	}
	all, err := j.readLeftOut()
	if err != nil {
		return err
	}
	after := stage
	if leftOut, isHidden := all[d.number]; isHidden {
		d.leftOut, after = &leftOut, stage.TakingBack(leftOut)
	}
	if err := j.changeStage(ctx, d, stage, after); err != nil {
		return err
	}
	d.lacksErased = len(j.g.Erasures()) > 0
	d.recallLeft(len(d.changes[strings.ToLower(stage.Name)].differing()) == 0)
	return nil
}
