package unload

import (
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/internal/workspace"
)

// This file gives the stages that were renamed since an unload their present names.

// readHistory returns the journal's entry, with the stages' present names.
func readHistory(w *workspace.Workspace, book *ledger.Ledger) (history, error) {
	h := history{Unloads: map[int]*record{}}
	if _, err := book.Get(load.UnloadKind, w.Target.Home(), &h); err != nil {
		return h, err
	}
	for _, r := range h.Unloads {
		for _, n := range w.Nodes {
			if n.Config.Materialized != workspace.Raw {
				continue
			}
			if err := r.followRenames(w, book, n); err != nil {
				return h, err
			}
		}
	}
	return h, nil
}

// followRenames renames the stages of one table, as its own entry has them.
func (r *record) followRenames(w *workspace.Workspace, book *ledger.Ledger, table *project.Node) error {
	were := r.Tables[keyOf(table.Relation)].Were
	oldNames := names.Without(slices.Sorted(maps.Keys(were)), w.Model.Entity(table.Name).Reads())
	if len(oldNames) == 0 {
		return nil
	}
	entry, _, err := journal.Read(book, table.Relation)
	if err != nil {
		return err
	}
	entry.FollowRenames(w.Model, table.Name)
	for _, old := range oldNames {
		for present, input := range entry.Inputs {
			if !input.WasNamed(old) {
				continue
			}
			were[present] = were[old]
			delete(were, old)
			if strings.EqualFold(r.Stage, old) && w.Model.Stage(old) == nil {
				r.Stage = present
			}
			break
		}
	}
	return nil
}

// readLeftOut returns the rows that stages hide, with the stages' present names.
func (j *job) readLeftOut() (workspace.LeftOut, error) {
	all, err := j.project.ReadLeftOut(j.Ledger)
	for number, rows := range all {
		if r := j.history.Unloads[number]; r != nil {
			rows.Stage = r.Stage
			all[number] = rows
		}
	}
	return all, err
}
