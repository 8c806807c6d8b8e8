package run

import (
	"context"
	"strings"

	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/ingest/landing"
	"github.com/dvkit/dvkit/internal/models/project"
)

func (r *runner) land(ctx context.Context, n *project.Node) (Result, error) {
	s := r.sourceOf[n]
	landed, err := r.landing.Land(ctx, r.db, s.table)
	notes := []string{"no new files"}
	if landed.Files > 0 {
		notes[0] = names.Count(landed.Files, "file") + " read"
	}
	if s.table.Extract != nil {
		notes[0] = names.Count(landed.Extracted, "row") + " extracted"
		if landed.Files == 0 {
			notes = append(notes, "nothing new")
		}
	}
	if landed.Repeated > 0 && s.table.Extract == nil {
		notes = append(notes, names.Count(landed.Repeated, "file")+" delivered before")
	}
	if landed.Removed > 0 {
		notes = append(notes, names.Count(landed.Removed, "row")+" removed")
	}
	if landed.Rejected > 0 {
		notes = append(notes, names.Count(landed.Rejected, "row")+" rejected")
	}
	if waiting := landed.Waiting; len(waiting) == 1 {
		notes = append(notes, waiting[0]+" waits to settle")
	} else if len(waiting) > 1 {
		notes = append(notes, waiting[0]+" and "+names.Count(len(waiting)-1, "other file")+" wait to settle")
	}
	if landed.HasNoTable {
		s.hasNoTable = true
		return Result{Status: Skipped, Note: notes[len(notes)-1]}, nil
	}
	result := Result{RowsAdded: &landed.Rows, Note: strings.Join(notes, ", "), Warnings: landed.Warnings}
	result.RowsRead = new(landed.Rows + landed.Rejected)
	if err != nil {
		return result, err
	}
	s.isFresh.Store(true)
	s.checked.Do(func() {}) // the landing has looked for another target's rows
	if r.isEarlyPhase {
		return result, nil // the tables may yet catch up
	}
	backlog, err := landing.OpenBacklog(r.warehouse.Ledger, s.table)
	if err != nil {
		return result, err
	}
	held, err := backlog.WarnOfHeld()
	result.Warnings = append(result.Warnings, held...)
	return result, err
}

// trouble says why a node holds up those below it, as the end of a sentence about it.
func (r *runner) trouble(blocker *project.Node) string {
	if s := r.sourceOf[blocker]; s != nil && s.hasNoTable {
		return " has no settled file yet"
	}
	return " failed"
}
