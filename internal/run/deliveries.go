package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/unload"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/workspace"
)

// Delivery is a file of a landed source, or a span of a stage's load dates. Zero values are unknown, or do not apply.
type Delivery struct {
	ID, Source     string
	File, Stage    string
	LandedAt       time.Time
	First, Last    time.Time
	Rows, Rejected *int64
	State          string
	// Unread names the raw vault tables that have yet to read it.
	Unread []string
}

func stateOf(isUnloaded, isWaiting, hasLeft bool) string {
	switch {
	case isUnloaded:
		return "unloaded"
	case isWaiting:
		return "waiting"
	case hasLeft:
		return "left"
	}
	return "loaded"
}

func deliveryID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:6])
}

// Deliveries lists what the selected sources have delivered, and those that the selected nodes read. It leaves out the
// excluded sources and stages, and writes nothing. The warnings are about stages that cannot be read.
func Deliveries(
	ctx context.Context, w *workspace.Workspace, db *engine.DB, selected, excluded []*project.Node,
) (found []Delivery, warnings diag.List, err error) {
	warehouse, err := w.Inspect(ctx, db)
	if err != nil {
		return nil, nil, err
	}
	plan := emptyPlan(ctx, w, warehouse, Options{})
	r := newRunner(ctx, plan)
	lastBuilt, err := r.warehouse.Ledger.LastBuilt(ctx, db.Session)
	if err != nil {
		return nil, nil, err
	}
	unloaded, err := unload.LoadDates(w, r.warehouse.Ledger)
	if err != nil {
		return nil, nil, err
	}
	wanted := upstream(anyNode, lists.Filter(selected, func(n *project.Node) bool { return n.Kind != graph.Test })...)
	for _, s := range r.sources {
		if !slices.Contains(wanted, s.node) || slices.Contains(excluded, s.node) {
			continue
		}
		files, err := r.filesOf(ctx, s, lastBuilt)
		if err != nil {
			return nil, nil, err
		}
		found = append(found, files...)
	}
	for _, stage := range w.Nodes {
		readers := lists.Filter(w.Nodes, func(n *project.Node) bool { return isRaw(n) && slices.Contains(n.Parents, stage) })
		if len(readers) == 0 || workspace.IsEntity(stage) || w.Model.ComputedFrom(stage.Name) != nil {
			continue
		}
		origins := r.tableOrigins(stage)
		isAmong := func(nodes []*project.Node) bool {
			return slices.Contains(nodes, stage) ||
				slices.ContainsFunc(origins, func(n *project.Node) bool { return slices.Contains(nodes, n) })
		}
		if isAmong(excluded) || !slices.Contains(wanted, stage) && !isAmong(selected) {
			continue
		}
		spans := lists.Map(unloaded[strings.ToLower(stage.Name)], func(at journal.Moment) journal.Span {
			return journal.Span{First: at, Last: at, Start: at, Unloaded: true}
		})
		if len(origins) > 0 {
			others, err := r.spansOf(ctx, stage, readers, &warnings)
			if err != nil {
				return nil, nil, err
			}
			spans = append(spans, others...)
		}
		found = append(found, r.describeSpans(stage, spans)...)
	}
	return found, warnings, ctx.Err()
}

func (r *runner) filesOf(ctx context.Context, s *source, lastBuilt map[string]time.Time) ([]Delivery, error) {
	files, err := r.landing.List(ctx, r.db, s.table, lastBuilt)
	var found []Delivery
	times := map[string]int{} // a path may get the same content again, after another
	for _, f := range files {
		content := f.File + "\x00" + cmp.Or(f.Digest, f.LoadedAt.UTC().String())
		times[content]++
		d := Delivery{
			ID: deliveryID(s.node.Name, content, fmt.Sprint(times[content])), Source: s.node.Name, File: f.File, LandedAt: f.LoadedAt,
			State: stateOf(f.Unloaded, f.LoadedAt.IsZero() || len(f.Unread) > 0, f.HasLeft), Unread: f.Unread,
		}
		if !f.LoadedAt.IsZero() {
			d.Rows, d.Rejected = &f.Rows, &f.Rejected
		}
		found = append(found, d)
	}
	return found, err
}

// tableOrigins gives the tables from which a stage has its rows. It gives none if its deliveries are files.
func (r *runner) tableOrigins(stage *project.Node) []*project.Node {
	from := stage
	if spec := r.project.Model.Stage(stage.Name); spec != nil {
		from = cmp.Or(r.project.Find(project.Ref{Source: spec.SourceModel.Source, Name: spec.SourceModel.Name}), stage)
	}
	above := upstream(passesOn, from)
	if !slices.ContainsFunc(above, isLanded) {
		return above
	}
	return lists.Filter(above, func(n *project.Node) bool { return n.Kind == graph.Source && !isLanded(n) })
}

func (r *runner) spansOf(ctx context.Context, stage *project.Node, readers []*project.Node, warnings *diag.List) ([]journal.Span, error) {
	inputs := map[string]journal.Input{}
	for _, table := range readers {
		entry, _, err := journal.Read(r.warehouse.Ledger, table.Relation)
		if err != nil {
			return nil, err
		}
		entry.FollowRenames(r.project.Model, table.Name)
		if r.warehouse.Catalog.Find(table.Relation) == nil {
			entry.Inputs = nil
		}
		inputs[table.Name] = entry.Inputs[strings.ToLower(stage.Name)]
	}
	survey, err := r.survey(ctx, stage, slices.Collect(maps.Values(inputs)))
	if errors.As(err, new(engine.ConnectionError)) {
		return nil, err
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		warnings.Warnf(stage.Pos, "%s cannot be read, so only its loaded deliveries are listed, as left: %s", stage.Name, cause).
			WithHint("if it reads a model or a seed, build that first: dvkit build --select +" + stage.Name)
	}
	return journal.Spans(survey, inputs), nil
}

// describeSpans orders a stage's deliveries. One that takes the place of an unloaded one comes after it, and has an id of its own.
func (r *runner) describeSpans(stage *project.Node, spans []journal.Span) []Delivery {
	slices.SortStableFunc(spans, func(a, b journal.Span) int { return cmp.Compare(a.First, b.First) })
	source := stage.Name
	if spec := r.project.Model.Stage(stage.Name); spec != nil {
		source = spec.SourceModel.String()
	}
	earlier := map[journal.Moment]int{}
	return lists.Map(spans, func(s journal.Span) Delivery {
		start := fmt.Sprint(int64(s.Start)) + strings.Repeat("+", earlier[s.Start])
		earlier[s.Start]++
		return Delivery{
			ID: deliveryID(strings.ToLower(stage.Name), start), Source: source, Stage: stage.Name,
			First: s.First.Time(), Last: s.Last.Time(), Rows: s.Rows,
			State: stateOf(s.Unloaded, len(s.Unread) > 0, s.HasLeft), Unread: s.Unread,
		}
	})
}

func (r *runner) survey(ctx context.Context, n *project.Node, earlier []journal.Input) (journal.Survey, error) {
	stage, err := r.generator.Stage(n.Name)
	if err != nil {
		return journal.Survey{}, err
	}
	return journal.Take(ctx, r.db.Session, stage.Surveyed(), journal.LimitFor(stage), earlier...)
}
