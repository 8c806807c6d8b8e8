package unload

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
)

// This file undoes an unload row for row, where a table has not changed since.
// A replay takes deliveries by their load dates, so it would not give back the rows of one that came late.

// digestOf sums up what a table has read and holds.
func digestOf(entry journal.Table) string {
	read := maps.Clone(entry.Inputs)
	for stage, input := range read {
		input.Landings = "" // it only saves a scan
		read[stage] = input
	}
	inputs, _ := json.Marshal(read) // the journal stores both as JSON
	seal, _ := json.Marshal(entry.Seal)
	return fmt.Sprintf("%.8x", sha256.Sum256(slices.Concat(inputs, seal)))
}

func (r *rewrite) canReverse() bool {
	if !r.Undo || r.noted.Left != digestOf(r.entry) || !r.hasSameHashes || r.table.HoldsErased() != "" {
		return false
	}
	if r.noted.Kept == "" {
		return true
	}
	kept := r.Catalog.Find(beside(r.table.Relation, r.noted.Kept))
	return kept != nil && slices.Equal(sqltype.Names(kept.Columns), append(sqltype.Names(r.stored), addedColumn))
}

// reverse fills old with the rows that the unload added, and new with those that it removed.
func (r *rewrite) reverse(ctx context.Context) error {
	r.isEmpty = r.noted.Kept == ""
	if r.isEmpty {
		return nil
	}
	kept := "select " + strings.Join(r.idents(r.stored), ", ") + " from " + r.d.Relation(beside(r.table.Relation, r.noted.Kept))
	if err := r.fill(ctx, r.old, kept+" where "+addedColumn); err != nil {
		return err
	}
	return r.fill(ctx, r.new, kept+" where not "+addedColumn)
}
