package load

import (
	"context"

	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

var loadEvent = ledger.Event{Name: "load"}

// Table loads a table whose changes no plan has worked out.
func (r *Run) Table(ctx context.Context, t *sqlgen.Table, waiting ...string) (Result, error) {
	changes, err := r.Changes(t, r.model.Settings)
	if err != nil {
		return Result{}, err
	}
	return r.Apply(ctx, t, changes, waiting...)
}

// Apply changes a table's structure and loads it. Its rows and its entry in the journal commit together, or not at all.
// The stages named in waiting are left for a later run.
func (r *Run) Apply(ctx context.Context, t *sqlgen.Table, changes []Change, waiting ...string) (result Result, err error) {
	state, err := r.state(ctx, t.Name)
	if err != nil {
		return result, err
	}
	if t.Kind.IsRaw() {
		result, err = r.applyRaw(ctx, t, changes, state, waiting)
	} else {
		result, err = r.applyDerived(ctx, t, changes, state)
	}
	if err != nil {
		return Result{}, err
	}
	for _, change := range changes {
		if change.Note != "" {
			result.Notes = append(result.Notes, change.Note)
		}
	}
	return result, nil
}

func restructure(ctx context.Context, s *engine.Session, t *sqlgen.Table, changes []Change) error {
	for _, change := range changes {
		if err := s.Restructure(ctx, t.Relation, change.Statements...); err != nil {
			return err
		}
	}
	return nil
}

// finish is the last step of a load's transaction.
func (r *Run) finish(ctx context.Context, s *engine.Session, c *ledger.Changes, t *sqlgen.Table, next *journal.Table, added int64) error {
	c.Put(ledger.Meaning, t.Relation, meaningOf(t, r.model.Settings))
	c.Put(ledger.History, t.Relation, next)
	if added == 0 {
		return nil
	}
	keys, rows := [][]string{t.LookupKey()}, next.Rows
	if next.Seal != nil {
		rows = next.Seal.Days.Rows()
	}
	if rows >= engine.LargeTable {
		keys = append(keys, t.IndexKeys()...)
	}
	return s.Tune(ctx, t.Relation, keys...)
}
