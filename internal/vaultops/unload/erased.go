package unload

import (
	"context"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/sql/erased"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/vault"
)

// This file deals with erased keys. The loaders keep them out of the personal tables. But their landed rows are gone
// for the other tables too, so a delivery that lacks only those rows is complete for every key but theirs.

// isErased writes the condition that the row "stored" is about an erased key, or "false".
func (r *rewrite) isErased() string {
	model, key := r.project.Model, r.table.Columns[0]
	owner := model.Entity(r.table.Name)
	if parents := model.Parents(owner); !r.isOwner() && len(parents) > 0 && parents[0].Entity != nil {
		owner = parents[0].Entity
	}
	stored := "stored." + r.d.Ident(key.Name)
	var conditions []string
	for _, all := range r.g.Erasures() {
		e := all.Where(func(k erased.Key) bool { return !k.Lifted })
		if hub, is := owner.(*vault.Hub); is && strings.EqualFold(hub.Hashkey, e.Hub.Hashkey) {
			conditions = append(conditions, e.IsHashkey(sqlgen.Value{SQL: stored, Type: key.Type}))
		}
		link := r.g.Locate(owner.EntityName())
		for _, column := range model.ColumnsNaming(e.Hub, owner) {
			namesErased := e.IsHashkey(sqlgen.Value{SQL: r.d.Ident(r.d.Fold(column)), Type: key.Type})
			if r.Catalog.Find(link) != nil && namesErased != "false" {
				conditions = append(conditions,
					stored+" in (select "+r.d.Ident(r.d.Fold(owner.Describe().Hashkey))+
						" from "+r.d.Relation(link)+" where "+namesErased+")")
			}
		}
	}
	return sqlgen.AnyOf(conditions)
}

// cleaned gives the load dates of the deliveries that lack the rows of erased keys.
func (r *rewrite) cleaned() (ranges []sqlgen.Range) {
	for _, s := range r.stages {
		ranges = append(ranges, s.withErased.Next.Deliveries.Ranges(func(d journal.Delivery) bool { return d.Erased.Rows > 0 })...)
	}
	return ranges
}

// sparingErased narrows a condition on a hub or link. It leaves out an erased key's row whose record source shows that
// another stage brought it, since that stage cannot give it again.
func (r *rewrite) sparingErased() string {
	sources := r.table.With(sqlgen.RSRC)
	if r.Undo || r.loader() != vault.ByFirstSighting || r.isTracking() || len(sources) == 0 || len(r.cleaned()) == 0 {
		return ""
	}
	var changed, others []string
	for _, feed := range r.table.Feeds() {
		constant, isConstant := strings.CutPrefix(feed.Stage.Spec().RSRC, "!")
		isConstant = isConstant && strings.EqualFold(feed.Columns[slices.Index(r.table.Columns, sources[0])], feed.Stage.RSRCColumn())
		switch isChanged := r.isChanged(feed.Stage); {
		case isChanged && !isConstant:
			return ""
		case isChanged:
			changed = append(changed, constant)
		case isConstant:
			others = append(others, constant)
		}
	}
	if others = names.Without(others, changed); len(others) == 0 {
		return ""
	}
	isOthers := "stored." + r.d.Ident(sources[0].Name) + " in (" + layout.List(lists.Map(others, r.d.Text)) + ")"
	return " and not coalesce(" + isOthers + " and " + r.table.InRanges(r.cleaned()) + " and " + r.isErased() + ", false)"
}

// withErasedRows counts a file's erased rows, of which the load dates are not known, at each of its own.
func withErasedRows(own []journal.Slice, erasedRows int64) []journal.Slice {
	return lists.Map(own, func(s journal.Slice) journal.Slice {
		s.Rows += erasedRows
		return s
	})
}

// warnOfErased says where an erased key loses rows that a later delivery might have given it again.
func (r *rewrite) warnOfErased(ctx context.Context) error {
	changed := r.ranges(touched)
	isLater := func(span sqlgen.Range) bool {
		return slices.ContainsFunc(changed, func(own sqlgen.Range) bool { return !span.Last.Before(own.First) })
	}
	if r.Undo || r.outcome.Removed == 0 || r.isTracking() || !slices.ContainsFunc(r.cleaned(), isLater) {
		return nil
	}
	rows, err := r.DB.Count(ctx, "select count(*) from "+r.d.Relation(r.changes)+" as stored where not "+addedColumn+" and "+r.isErased())
	if rows > 0 {
		r.needsErased = true
		r.warnings.Warnf(diag.Pos{}, "%s loses %s of erased keys, whose later deliveries are no longer landed",
			r.table.Name, names.Count(rows, "row")).
			WithHint("the next build reads them again from the files that are still there")
	}
	return err
}

// landErasedAgain lets the next build give the tables that are not personal what they lack of erased keys.
func (j *job) landErasedAgain(ctx context.Context) error {
	if !j.needsErased {
		return nil
	}
	return j.Ledger.Record(ctx, j.DB, ledger.Event{Name: command}, func(_ *engine.Session, c *ledger.Changes) error {
		return j.project.ForgetCleaning(j.Ledger, c)
	})
}
