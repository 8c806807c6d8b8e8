package load

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/sql/storedhash"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/vault"
)

// This file carries out history_from. A new satellite's first load puts the old one's rows through its loader,
// and the journal then counts the old one's deliveries as read.

func predecessorOf(t *sqlgen.Table) string { return vault.PredecessorOf(t.Model().Entity(t.Name)) }

func cannotInherit(t *sqlgen.Table, hint, reason string) error {
	problem := diag.Errorf(diag.Pos{}, "%s cannot take the history of %s: %s", t.Name, predecessorOf(t), reason)
	return RefusalError{Diagnostic: problem.WithHint(hint)}
}

// checkPredecessor refuses a history_from that would be passed over, or that would store wrong rows.
func (target Target) checkPredecessor(t *sqlgen.Table) error {
	relation, has := t.Generator().Predecessor(t.Name)
	if !has {
		return nil
	}
	name := predecessorOf(t)
	own, recorded, err := journal.Read(target.Ledger, t.Relation)
	switch isKept := !names.Has(target.Rebuild, t.Name); {
	case err != nil:
		return err
	case isKept && recorded && !strings.EqualFold(own.HistoryFrom, name):
		return cannotInherit(t, "remove history_from; or load it afresh with --rebuild-vault "+t.Name, "it has been loaded without that")
	case isKept && recorded:
		return nil
	case names.Has(target.Rebuild, name):
		return cannotInherit(t, "rebuild "+name+" in a later run", "this run would drop that first")
	}
	entry, isKnown, err := journal.ReadFor(target.Ledger, t.At(relation))
	if err != nil {
		return err
	}
	old, isInModel := target.Existing(relation), t.Model().Entity(name) != nil
	switch {
	case old == nil && isKnown:
		return cannotInherit(t, "restore it; or remove history_from, to load only what the sources hold", "that table has been dropped")
	case old == nil && isInModel:
		return nil
	case old == nil:
		return target.checkLookalikes(t)
	case !entry.IsSealedOn(target.DB.Dialect) && (!entry.FromFormat1 || !isInModel):
		return cannotInherit(t, "keep it among the project's satellites, and first run dvkit build --select +"+name,
			"the journal has no seal of that table")
	}
	return target.checkFit(t, old, entry)
}

// checkLookalikes tells a misspelt name from a warehouse that never had the old satellite.
func (target Target) checkLookalikes(t *sqlgen.Table) error {
	var fitting []string
	for _, other := range target.Catalog {
		isRaw, _ := IsRaw(target.Ledger, other.Relation) // that table's own load reports an error
		holdsAll := len(names.Without(sqltype.Names(t.With(sqlgen.Key, sqlgen.Payload)), sqltype.Names(other.Columns))) == 0
		if isRaw && holdsAll && other != target.Existing(t.Relation) {
			fitting = append(fitting, other.Schema+"."+other.Name)
		}
	}
	if fitting == nil {
		return nil
	}
	slices.Sort(fitting)
	return cannotInherit(t, "correct the name, or remove history_from; its columns are in "+names.List(fitting),
		"there is no such table in the schema "+t.Relation.Schema)
}

func (target Target) checkFit(t *sqlgen.Table, old *engine.Table, entry journal.Table) error {
	_, faults := inheritedRows(t, old)
	faults = append(faults, lists.Map(entry.Redefinitions(t), journal.Difference.String)...)

	var was Meaning
	if _, err := target.Ledger.Get(ledger.Meaning, old.Relation, &was); err != nil {
		return err
	}
	for i, h := range was.Hashes {
		if h.IsHashdiff { // it is computed anew
			was.Hashes[i].Column = ""
		}
	}
	faults = append(faults, was.differences(meaningOf(t, t.Model().Settings))...)
	if faults == nil {
		return nil
	}
	return cannotInherit(t, "take the history as it is stored, and make other changes in a later build", strings.Join(faults, "; "))
}

// inheritedRows writes the old satellite's rows with the table's hashdiff, or says why that cannot be done.
func inheritedRows(t *sqlgen.Table, old *engine.Table) (rows sqlgen.Rows, faults []string) {
	query, faults := t.Inherit(old.Relation, old.Columns)
	if len(t.With(sqlgen.Hashdiff)) == 0 {
		return sqlgen.Rows{Query: query}, faults
	}
	g, hashdiff := t.Generator(), t.With(sqlgen.Hashdiff)[0]
	move := storedhash.Move{StandIn: func(*sqlgen.Table) string { return layout.Subquery(query) }, OldKey: t.Columns[0].Type}
	recipes := storedhash.Over(g, t, hashdiff, &move)
	if len(recipes) == 0 {
		return rows, append(faults, hashdiff.Name+" cannot be computed from the payload alone")
	}
	selected := lists.Map(t.Columns, func(c sqltype.Column) string { return g.Dialect().Ident(c.Name) })
	at := slices.Index(t.Columns, hashdiff)
	selected[at] = storedhash.Fresh + " as " + selected[at]
	return sqlgen.Rows{Query: "select " + layout.List(selected) + " from " + layout.Subquery(recipes[0].Query(g)) + " as rehashed"}, faults
}

// inheritReadings lets a satellite that has no rows yet start from what its predecessor has read.
func (r *Run) inheritReadings(name string, s *tableState) error {
	relation, has := r.gen.Predecessor(name)
	if !has || s.recorded || s.rows > 0 || r.Existing(relation) == nil {
		return nil
	}
	old, _, err := journal.Read(r.Ledger, relation)
	old.FollowRenames(r.model, name)
	s.inherits = true
	s.entry = journal.Table{
		Inputs: old.Inputs, InheritedUntil: old.InheritedUntil, WidenedUntil: old.WidenedUntil, AcceptedDays: old.AcceptedDays,
		OutOfOrder: old.OutOfOrder,
	}
	return err
}

// notePredecessor records history_from, and warns where a table starts without that history.
func (l *rawLoad) notePredecessor(context.Context) error {
	name := predecessorOf(l.table)
	if name == "" || l.state.recorded {
		return nil
	}
	l.next.HistoryFrom = name
	switch {
	case l.state.inherits:
		l.result.Notes = append(l.result.Notes, "took the history of "+name)
	case l.state.rows > 0:
		l.result.Warnings.Warnf(diag.Pos{}, "%s has rows already, so it does not take the history of %s", l.table.Name, name).
			WithHint("if it lacks that history, load it afresh with --rebuild-vault " + l.table.Name)
	case l.model.Entity(name) == nil:
		l.result.Warnings.Warnf(diag.Pos{}, "this warehouse has never had %s, so %s starts with what the sources hold", name, l.table.Name)
	}
	return nil
}

// takeHistory stores the predecessor's versions, if it meets its seal.
func (s *sealer) takeHistory(ctx context.Context, seal *journal.Seal) error {
	relation, _ := s.gen.Predecessor(s.table.Name)
	entry, _, err := journal.Read(s.Ledger, relation)
	if err != nil {
		return err
	}
	old, err := journal.Describe(ctx, s.session, s.table.At(relation))
	if err != nil {
		return err
	}
	damage, err := entry.Damage(ctx, s.session, old)
	if err != nil {
		return err
	}
	if damage != "" {
		return cannotInherit(s.table, "restore its rows; or, with it in the project, run dvkit accept "+relation.Name, damage)
	}
	rows, faults := inheritedRows(s.table, &engine.Table{Relation: relation, Columns: old.Columns})
	if faults != nil {
		return cannotInherit(s.table, "run again", strings.Join(faults, "; "))
	}
	if err := s.session.PlanLinear(ctx); err != nil {
		return err
	}
	added, err := s.insert(ctx, s.table.LoadVersions(rows))
	seal.Days = seal.Days.Plus(added)
	if entry.Seal != nil {
		seal.Unproved = maps.Clone(entry.Seal.Unproved)
	}
	return err
}
