package run

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// stage checks a stage's rows, hashes the new ones for the selected tables, and replaces its view.
func (r *runner) stage(ctx context.Context, n *project.Node) (Result, error) {
	stage, err := r.generator.Stage(n.Name)
	if err != nil {
		return Result{}, r.project.Placed(err)
	}
	r.noteSQL(n, stage.Query())
	if err := r.replaceView(ctx, n, stage.Query()); err != nil {
		return Result{}, err
	}
	hashed, err := r.loads.Stage(ctx, stage)
	result := Result{RowsRead: &hashed}
	if hashed > 0 {
		result.Note = names.Count(hashed, "row") + " hashed"
	}
	if err == nil {
		result.Warnings, err = r.warnOfShrunkUnloads(ctx, n, stage)
	}
	return result, err
}

// warnOfShrunkUnloads speaks where rows that left might be a correction, and not a purge.
func (r *runner) warnOfShrunkUnloads(ctx context.Context, n *project.Node, stage *sqlgen.Stage) (warnings diag.List, err error) {
	for _, shrunk := range stage.ShrunkLeftOut() {
		found, err := r.db.Count(ctx, shrunk.Query)
		if err != nil {
			return nil, err
		}
		if found > 0 {
			warnings.Warnf(n.Pos, "some of the rows that were unloaded from %s at %s have left its source; the others stay unloaded",
				n.Name, engine.Format(shrunk.LDTS)).WithHint("remove the others too; if they are right, deliver them with another ldts")
		}
	}
	return warnings, nil
}

// entity loads a vault table, or replaces a vault view.
func (r *runner) entity(ctx context.Context, n *project.Node) (Result, error) {
	table, err := r.tableOf(n)
	if err != nil {
		return Result{}, r.project.Placed(err)
	}
	if table.View != "" {
		table, err = r.reading.Table(n.Name)
		if err != nil {
			return Result{}, r.project.Placed(err)
		}
		return Result{}, r.replaceView(ctx, n, table.View)
	}
	step := r.stepOf[n]
	if step.foreseen == nil {
		mismatches, err := r.loads.CheckAdoption(ctx, r.generator, []*sqlgen.Table{table})
		if err != nil {
			return Result{}, err
		}
		if len(mismatches) > 0 {
			return Result{}, mismatches[0].Diagnostic
		}
	}
	unproved, err := r.loads.Unproved(r.generator, table)
	if err != nil {
		return Result{}, err
	}
	waiting, whoWaits := r.waitingFor(n)
	loaded, err := r.loadTable(ctx, step, table, waiting)
	if waiting != nil {
		loaded.Notes = append(loaded.Notes, whoWaits)
	}
	if err == nil && unproved != nil {
		loaded.Warnings.Warnf(n.Pos,
			"%s was adopted without proof of %s: the vault does not hold all the inputs", n.Name, names.List(unproved)).
			WithHint("make sure that the hash settings and inputs are those that loaded it")
	}
	for _, warning := range loaded.Warnings {
		warning.Pos = n.Pos
	}
	if r.FullRefresh && !names.Has(r.loads.Rebuild, n.Name) && r.warehouse.Catalog.Find(n.Relation) != nil {
		loaded.Notes = append(loaded.Notes, "--full-refresh leaves it alone; only --rebuild-vault drops it")
	}
	return Result{RowsAdded: &loaded.Rows, RowsRead: loaded.Read, Note: strings.Join(loaded.Notes, ", "), Warnings: loaded.Warnings}, err
}

// loadTable makes the planned changes. It works them out anew only if the table's columns are not as foreseen,
// or if an on-run-start hook has changed the stored table.
func (r *runner) loadTable(ctx context.Context, step *Step, table *sqlgen.Table, waiting []string) (load.Result, error) {
	asForeseen := reflect.DeepEqual(step.foreseen, load.StructureOf(table, r.project.Model.Settings))
	if asForeseen && reflect.DeepEqual(step.Stored, r.warehouse.Catalog.Find(step.Node.Relation)) {
		return r.loads.Apply(ctx, table, step.Changes, waiting...)
	}
	return r.loads.Table(ctx, table, waiting...)
}

// placed points the diagnostics that have no place to the node's. Several nodes may share one, so it copies.
func placed(err error, n *project.Node) error {
	var list diag.List
	if one := new(diag.Diagnostic); !errors.As(err, &list) && errors.As(err, &one) {
		list = diag.List{one}
	}
	if len(list) == 0 {
		return err
	}
	list = slices.Clone(list)
	for i, d := range list {
		if at := *d; at.File == "" {
			at.Pos, list[i] = n.Pos, &at
		}
	}
	return list
}

// migrate brings the journal to the present format, in a run that writes. Its warnings go with the first result.
func (r *runner) migrate(ctx context.Context) error {
	if !r.project.HasVault() || r.project.IsEmpty() || !slices.ContainsFunc(r.Nodes, r.writes) {
		return nil
	}
	warnings, err := r.loads.Migrate(ctx, r.forecast.Generator)
	r.early.warnings = warnings
	return err
}
