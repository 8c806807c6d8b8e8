// Package unload takes a delivery out of the raw vault, or puts it back. It works out each table's new rows beside the
// table, by running its loader over the keys that the delivery touches, and changes nothing until all are known.
package unload

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/workspace"
	"github.com/dvkit/dvkit/vault"
)

const command = "unload"

// Options name a delivery by File, or by Stage and LDTS.
type Options struct {
	File string
	// LandedAt chooses among the deliveries of a path.
	LandedAt    string
	Stage, LDTS string
	Reason      string
	Undo, Force bool
	// DryRun works out the result, and changes nothing.
	DryRun bool
}

// Result says what was done.
type Result struct {
	// Delivery names it for a message.
	Delivery string
	Undone   bool
	Tables   []Outcome
	Warnings diag.List
}

// Outcome is what has changed in one raw vault table.
type Outcome struct {
	Name    string `json:"name"`
	Removed int64  `json:"removed"`
	Added   int64  `json:"added"`
	// Kept is the table that has the changed rows, or "".
	Kept string `json:"kept,omitempty"`
}

// Builder builds nodes.
type Builder func(ctx context.Context, command string, nodes []*project.Node) error

type job struct {
	Options
	workspace.Warehouse
	project *workspace.Workspace
	d       *dialect.Dialect
	g       *sqlgen.Generator
	history history

	delivery *delivery
	rewrites []*rewrite
	// scratch are the tables to drop at the end.
	scratch  []dialect.Relation
	warnings diag.List
	// needsErased says that an erased key has lost rows, which its later deliveries may give again.
	needsErased bool
}

// Run changes all tables or, with a workspace.InvalidError, none. An unload that was stopped is finished first.
func Run(ctx context.Context, w *workspace.Workspace, db *engine.DB, build Builder, options Options) (Result, error) {
	if err := options.check(); err != nil {
		return Result{}, workspace.InvalidError{Err: err}
	}
	j := &job{Options: options, project: w, d: db.Dialect}
	done, err := j.locked(ctx, db)
	if err != nil {
		return Result{}, err
	}
	result := Result{Delivery: done.Name, Undone: done.Undo, Tables: done.outcomes(), Warnings: j.warnings}
	if !options.DryRun {
		result.Warnings = append(result.Warnings, j.tidy(ctx, done, build)...)
	}
	return result, nil
}

func (o Options) check() error {
	const usage = "write dvkit unload --file PATH --reason TEXT, or dvkit unload --stage NAME --ldts DATE --reason TEXT"
	var problem string
	switch {
	case o.File == "" && o.Stage == "":
		problem = "unload needs --file, or --stage with --ldts"
	case o.File != "" && o.Stage+o.LDTS != "":
		problem = "unload takes either --file, or --stage with --ldts"
	case o.Stage != "" && o.LDTS == "":
		problem = "--stage needs --ldts, the load date of the delivery"
	case o.Stage != "" && o.LandedAt != "":
		problem = "--landed-at goes with --file"
	case strings.TrimSpace(o.Reason) == "":
		problem = "unload needs a reason, which is written in the journal"
	default:
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%s", problem).WithHint(usage)
}

// parseMoment reads a date, with any time and offset. Without an offset it is in UTC.
func parseMoment(flag, text string) (time.Time, error) {
	spaced := strings.Replace(strings.TrimSpace(text), "T", " ", 1)
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", time.DateTime + "Z07:00", time.DateTime + "Z07"} {
		if moment, err := time.Parse(layout, spaced); err == nil {
			return moment.UTC(), nil
		}
	}
	return time.Time{}, diag.Errorf(diag.Pos{}, "%s: %q is no date", flag, text).WithHint("write 2024-03-02, or '2024-03-02 06:30:00'")
}

func (j *job) locked(ctx context.Context, db *engine.DB) (_ *unfinished, err error) {
	release, err := db.Lock(ctx, j.project.Target.Schema)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := j.look(ctx, db); err != nil {
		return nil, workspace.InvalidError{Err: err}
	}
	if stopped := j.history.Unfinished; stopped != nil && !j.DryRun {
		if err := j.finish(ctx); err != nil || stopped.Asked == j.asked() {
			return stopped, err
		}
		j.warnings.Warnf(diag.Pos{}, "an earlier unload of %s had been stopped, and is now finished", stopped.Name)
		if err := j.look(ctx, db); err != nil {
			return nil, err
		}
	}
	defer func() { err = errors.Join(err, j.dropScratch(context.WithoutCancel(ctx))) }()
	if err := j.plan(ctx); err != nil {
		return nil, workspace.InvalidError{Err: j.project.Placed(err)}
	}
	work := j.describe()
	if j.DryRun {
		return work, nil
	}
	if err := j.begin(ctx, work); err != nil {
		return nil, err
	}
	if err := j.look(ctx, db); err != nil {
		return nil, err
	}
	if err := j.finish(ctx); err != nil {
		return work, err
	}
	return work, j.landErasedAgain(ctx)
}

// look reads the warehouse and the journal.
func (j *job) look(ctx context.Context, db *engine.DB) (err error) {
	j.Warehouse, err = j.project.Inspect(ctx, db)
	if err != nil {
		return err
	}
	if j.history, err = readHistory(j.project, j.Ledger); err != nil {
		return err
	}
	leftOut, err := j.readLeftOut()
	j.g = j.project.LiveGenerator(ctx, db, j.Ledger)
	j.g.LeftOut = leftOut.InOrder()
	return err
}

// plan works out all changes in scratch tables.
func (j *job) plan(ctx context.Context) (err error) {
	if err := load.RefuseHalfRehashed(j.Ledger, j.project.Target.Home()); err != nil {
		return err
	}
	if j.File != "" {
		j.delivery, err = j.findFile(ctx)
	} else {
		j.delivery, err = j.findLoadDate(ctx)
	}
	if err != nil {
		return err
	}
	if err := j.findRewrites(ctx); err != nil {
		return err
	}
	steps := []func(*rewrite, context.Context) error{
		(*rewrite).check, (*rewrite).replay, (*rewrite).keepNamedKeys, (*rewrite).findNeeded, (*rewrite).sumUp,
		(*rewrite).warnOfErased,
	}
	// A link names the keys of its hubs, so they must know which of its rows stay.
	isHub := func(r *rewrite) bool { return r.table.Kind == vault.KindHub }
	hubsLast := slices.Concat(slices.DeleteFunc(slices.Clone(j.rewrites), isHub), lists.Filter(j.rewrites, isHub))
	for _, step := range steps {
		for _, r := range hubsLast {
			if err := step(r, ctx); err != nil {
				return err
			}
		}
	}
	return j.refuseIfNeeded(ctx)
}

// tidy makes the stages' views and the models before them show the change, and drops what an undo no longer needs.
func (j *job) tidy(ctx context.Context, done *unfinished, build Builder) (warnings diag.List) {
	stale := lists.Filter(j.project.Nodes, func(n *project.Node) bool {
		return slices.Contains(done.Remake, n.Name) && n.Landing == nil && j.Catalog.Find(n.Relation) != nil
	})
	var err error
	if len(stale) > 0 {
		err = build(ctx, command, stale)
	}
	for _, table := range done.Drop {
		if err == nil {
			err = j.DB.ExecAll(ctx, "drop table if exists "+j.d.Relation(table))
		}
	}
	if err != nil {
		warnings.Warnf(diag.Pos{}, "the raw vault is changed, but the models before it are not: %v", err).WithHint("run dvkit build")
	}
	return warnings
}
