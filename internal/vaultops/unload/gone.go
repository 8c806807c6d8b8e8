package unload

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/ingest/landing"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/vault"
)

// This file deals with the other deliveries that have left their sources, and so cannot be replayed.

// gone gives the load dates of those deliveries, each by itself.
func (r *rewrite) gone() (ranges []sqlgen.Range) {
	inputs := maps.Clone(r.next.Inputs) // those of stages that have left the model are all gone
	add := func(deliveries journal.Deliveries) {
		for _, d := range deliveries {
			ranges = append(ranges, sqlgen.Range{First: d.First.Time(), Last: d.Last.Time()})
		}
	}
	for _, s := range r.stages {
		delete(inputs, strings.ToLower(s.own.Name))
		if s.isChanged || !r.namesStages() {
			add(lists.Filter(s.reading.Next.Deliveries, func(d journal.Delivery) bool {
				return d.IsOutOfReach() || r.table.EndsByAbsence() && !d.IsComplete()
			}))
		}
	}
	if !r.namesStages() {
		for _, input := range inputs {
			add(input.Deliveries)
		}
	}
	if r.isTracking() {
		return lists.Filter(ranges, func(span sqlgen.Range) bool { return !r.table.HasStageLDTS() || overlaps(span, r.ranges(touched)) })
	}
	return ranges
}

// findNeeded finds the deliveries that have left, and that may have given the affected keys other rows.
func (r *rewrite) findNeeded(ctx context.Context) error {
	gone := r.gone()
	if r.Undo {
		gone = lists.Filter(gone, func(span sqlgen.Range) bool { return !overlaps(span, r.ranges(unseen)) })
	}
	if r.isEmpty || r.isReversed || len(gone) == 0 || r.Undo && r.loader() == vault.ByFirstSighting {
		return nil
	}
	asked := gone
	if !r.table.HasStageLDTS() { // a delivery may have had any of the table's own load dates
		if len(r.ranges(unseen)) > 0 && !r.Undo {
			return diag.Errorf(r.node.Pos,
				"cannot unload %s: it has left its source, and %s cannot tell its rows from those of others that have left",
				r.delivery.name, r.table.Name).WithHint("put it back, and run dvkit build first")
		}
		asked = []sqlgen.Range{sqlgen.AllTime}
	}
	r.sql.Gone = lists.Map(asked, func(span sqlgen.Range) string {
		return "(" + r.g.Moment(span.First) + ", " + r.g.Moment(span.Last) + ")"
	})
	return r.linearly(ctx, func(s *engine.Session) error {
		return s.Each(ctx, r.render("needed"), nil, func(row []any) error {
			first, _ := row[0].(time.Time)
			last, _ := row[1].(time.Time)
			r.needed = append(r.needed, lists.Filter(gone, func(span sqlgen.Range) bool {
				return overlaps(span, []sqlgen.Range{{First: first, Last: last}})
			})...)
			return nil
		})
	})
}

// refuseIfNeeded names the deliveries without which the tables may be wrong. With --force, it only warns.
func (j *job) refuseIfNeeded(ctx context.Context) error {
	const shown = 10
	var tables, missing []string
	for _, r := range lists.Filter(j.rewrites, func(r *rewrite) bool { return len(r.needed) > 0 }) {
		tables, missing = append(tables, r.table.Name), names.Unique(append(missing, r.nameNeeded(ctx)...))
	}
	if len(tables) == 0 {
		return nil
	}
	if len(missing) > shown {
		missing = append(missing[:shown], names.Count(len(missing)-shown, "other"))
	}
	if j.Force {
		j.warnings.Warnf(diag.Pos{}, "%s may lack rows of deliveries that have left: %s", names.List(tables), names.List(missing)).
			WithHint("put them back and run dvkit build, which adds those rows")
		return nil
	}
	return diag.Errorf(diag.Pos{}, "cannot unload %s: %s cannot be put right without deliveries that have left: %s",
		j.delivery.name, names.List(tables), names.List(missing)).
		WithHint("put them back and run dvkit build first; or go on without them with --force")
}

// nameNeeded names the needed deliveries by their files, or else by their load dates.
func (r *rewrite) nameNeeded(ctx context.Context) (found []string) {
	var named []sqlgen.Range
	for _, n := range lists.Filter(r.project.Nodes, func(n *project.Node) bool { return n.Landing != nil }) {
		stages := lists.Filter(r.project.StagesOf(n), func(stage *project.Node) bool { return slices.Contains(r.node.Parents, stage) })
		if len(stages) == 0 {
			continue
		}
		shelf, err := landing.OpenShelf(ctx, r.DB.Session, r.project.Root, *n.Landing, r.Ledger)
		if err != nil {
			continue
		}
		for _, p := range shelf.Gone() {
			for _, stage := range stages {
				spans, _ := r.slicesOf(ctx, n, shelf, p, strings.ToLower(stage.Name))
				dates := lists.Map(spans, rangeOf)
				isNeeded := slices.ContainsFunc(dates, func(span sqlgen.Range) bool { return overlaps(span, r.needed) })
				if isNeeded && p.Key() != r.delivery.record.File {
					found, named = append(found, nameOf(p)), append(named, dates...)
				}
			}
		}
	}
	for _, span := range r.needed {
		if !overlaps(span, named) {
			found = append(found, "that of "+journal.MomentOf(span.First).String())
		}
	}
	return found
}

type namedSQL struct {
	Old, New, Key    string
	Values, Mentions []string
}

// keepNamedKeys keeps the keys of a hub or link that other tables still name, as the first row that does so has them.
// A delivery that has left has then brought them too.
func (r *rewrite) keepNamedKeys(ctx context.Context) error {
	unread := slices.Concat(r.gone(), r.cleaned())
	if r.isEmpty || r.Undo || !r.isOwner() || len(unread) == 0 {
		return nil
	}
	in := namedSQL{Old: r.sql.Old, New: r.sql.New, Key: r.sql.Keys[0]}
	for _, other := range r.rewrites {
		for _, c := range other.table.With(sqlgen.Key, sqlgen.ForeignKey) {
			if other != r && strings.EqualFold(c.Name, r.table.Columns[0].Name) {
				in.Mentions = append(in.Mentions, other.mentions(r.d.Ident(c.Name), unread)...)
			}
		}
	}
	if len(in.Mentions) == 0 {
		return nil
	}
	in.Values = lists.Map(r.stored, func(c sqltype.Column) string {
		_, isSource := sqltype.Find(r.table.With(sqlgen.RSRC), c.Name)
		switch name := r.d.Ident(c.Name); {
		case name == r.sql.LDTS:
			return r.d.Cast("named._dv_at", c.Type)
		case isSource:
			return "coalesce(" + r.d.Cast("named._dv_source", c.Type) + ", stored." + name + ")"
		default:
			return "stored." + name
		}
	})
	return r.exec(ctx, render("still_named", in))
}

// mentions writes queries for a column's values, with their load dates and record sources,
// in the rows that the table will have from some deliveries.
func (r *rewrite) mentions(column string, deliveries []sqlgen.Range) []string {
	source := "null"
	if sources := r.table.With(sqlgen.RSRC); len(sources) > 0 {
		source = r.d.Ident(sources[0].Name)
	}
	rows := "select " + column + " as _dv_key, " + r.sql.LDTS + " as _dv_at, " + r.d.Cast(source, sqltype.Varchar) + " as _dv_source from "
	where := " as stored where " + r.table.InRanges(r.reaches(deliveries))
	if r.loader() == vault.ByEffectivity {
		where += " and " + r.table.IsActive("")
	}
	if r.isEmpty {
		return []string{rows + r.sql.Table + where}
	}
	return []string{rows + r.sql.New + where, rows + r.sql.Table + where + " and not " + r.render("is_affected")}
}
