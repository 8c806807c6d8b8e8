// Package run executes selected nodes on a target, in graph order and in parallel.
package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dvkit/dvkit/internal/base/activity"
	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/ingest/landing"
	"github.com/dvkit/dvkit/internal/models/dbt"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run/blame"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/workspace"
)

// Options say what to run, and how.
type Options struct {
	// Command is what the run log calls this run.
	Command string
	// Nodes are in graph order. Each of them writes a relation or is a test.
	Nodes        []*project.Node
	FullRefresh  bool
	RebuildVault []string
	// FailFast starts no node after one has failed. WarningsFail fails a test that would warn.
	FailFast, WarningsFail bool
	// EventTimeStart and EventTimeEnd, unless zero, are the time that microbatch models build.
	EventTimeStart, EventTimeEnd time.Time
	// RetriedBatches are the only batches to build, for the models that it has.
	RetriedBatches map[*project.Node][]Span
	// Freshness checks the nodes, which are sources, and does not land them.
	Freshness bool
	// Report receives each result as its node ends, one at a time.
	Report func(Result)
	// Start, if set, receives each node as it starts, one at a time and never during Report.
	Start func(*project.Node)
	// KeepSQL puts each node's SQL into its result.
	KeepSQL bool
	// Warn, if set, receives the warnings that belong to no node.
	Warn func(diag.List)
	// Implied are those of the nodes that ImpliedSources has added. The run waits for another that lands them.
	Implied []*project.Node
	// Wait is how long to try again when another run has the target, or a table that this one writes.
	Wait time.Duration
	// Waiting, if set, is told what the run waits for.
	Waiting func(what string)
	// Hide masks the secrets in the run log. It may be nil.
	Hide func(string) string

	// unbuilt is project.Run.Unbuilt.
	unbuilt map[*project.Node]string
}

func (o Options) writes(n *project.Node) bool {
	return !o.Freshness && (n.Writes() || storesFailures(n))
}

// ReadOnly reports whether the run needs no right to write.
func (o Options) ReadOnly(w *workspace.Workspace) bool {
	return len(o.Nodes) == 0 || len(w.OnRunStart)+len(w.OnRunEnd) == 0 && !slices.ContainsFunc(o.Nodes, o.writes)
}

// runner is the state of one run.
type runner struct {
	*Plan
	db *engine.DB
	// claim is what the run has locked.
	claim claim
	// generator writes the vault's SQL for the columns that the target has by then.
	generator *sqlgen.Generator
	// reading is the generator of tests and views, which may read deferred tables of the vault.
	reading *sqlgen.Generator
	landing *landing.Run
	loads   *load.Run
	blame   *blame.Finder

	sources  []*source
	sourceOf map[*project.Node]*source
	// waiting is by a node's index. The scheduler fills it in before the node starts.
	waiting []waitingStages
	// isEarlyPhase marks a runner that only lets tables catch up, and early is what such runners have done.
	isEarlyPhase bool
	early        earlyWork

	started       time.Time
	grantsWarning sync.Once

	mu        sync.Mutex
	leftovers []dialect.Relation
	// shown are the modelling rules' warnings that this run has reported.
	shown diag.List
	// compiled is the SQL that nodes have rendered, under KeepSQL.
	compiled map[*project.Node]string
	// verdicts are those of the built-in tests on large tables.
	verdicts map[*sqlgen.Table]passes
}

// Run makes a plan and carries it out. It returns a result for each in the order of options.Nodes.
// A node's failure is in its result; the error is for the run as a whole.
func Run(ctx context.Context, w *workspace.Workspace, db *engine.DB, options Options) ([]Result, error) {
	if w.IsEmpty() {
		return runEmpty(ctx, w, db, options)
	}
	return runNodes(ctx, w, db, options)
}

func runNodes(ctx context.Context, w *workspace.Workspace, db *engine.DB, options Options) ([]Result, error) {
	defer activity.Expect(ctx, len(options.Nodes))()
	claimed := options.claim(w)
	warehouse, release, err := claimed.lockAndInspect(ctx, w, db, options)
	if err != nil {
		return nil, err
	}
	defer release()
	var written []dialect.Relation
	for _, n := range options.Nodes {
		if options.writes(n) {
			written = append(written, n.Relation)
		}
	}
	db.WillReplace(written)
	plan, err := planFor(ctx, w, warehouse, options)
	if err == nil {
		err = plan.Err()
	}
	if err != nil {
		return nil, workspace.InvalidError{Err: err}
	}
	r := newRunner(ctx, plan)
	defer r.landing.Close()
	r.claim = claimed
	if err := r.createSchemas(ctx); err != nil {
		return nil, err
	}
	if len(written) == 0 {
		return r.work(ctx)
	}
	return r.logged(ctx)
}

// Connect opens the target for a run. Unit tests of the vault need no target, so a run of only those goes on with a warning.
func Connect(ctx context.Context, w *workspace.Workspace, options Options, warnings *diag.List) (*engine.DB, error) {
	readOnly := options.ReadOnly(w)
	var db *engine.DB
	err := options.patiently(ctx, func() (err error) {
		db, err = w.Connect(ctx, readOnly)
		return err
	})
	needsTarget := slices.ContainsFunc(options.Nodes, func(n *project.Node) bool { return !n.InMemory() })
	if err != nil && readOnly && len(options.Nodes) > 0 && !needsTarget {
		return workspace.WithoutTarget(ctx, err, warnings)
	}
	return db, err
}

// Builder returns a function that runs nodes without a report, and fails if any of them does.
func Builder(w *workspace.Workspace, db *engine.DB) func(ctx context.Context, command string, nodes []*project.Node) error {
	return func(ctx context.Context, command string, nodes []*project.Node) error {
		results, err := Run(ctx, w, db, Options{Command: command, Nodes: nodes, Report: func(Result) {}})
		for _, r := range results {
			if r.Err != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", r.Node.Name, r.Err))
			}
		}
		return errors.Join(err, ctx.Err())
	}
}

// work runs the hooks and the nodes.
func (r *runner) work(ctx context.Context) ([]Result, error) {
	if err := r.migrate(ctx); err != nil {
		return nil, err
	}
	r.releaseTables()
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	if err := r.catchUp(ctx); err != nil {
		return nil, err
	}
	results := r.schedule(ctx)
	return results, errors.Join(r.cleanUp(context.WithoutCancel(ctx)), r.closeBacklogs(ctx, results),
		r.recordVerdicts(ctx), r.sweep(ctx, results), r.end(ctx, results))
}

func newRunner(ctx context.Context, plan *Plan) *runner {
	r := &runner{Plan: plan, db: plan.warehouse.DB, started: time.Now()}
	r.findSources()
	tables := lists.Map(lists.Filter(plan.Nodes, isLanded), func(n *project.Node) landing.Table { return r.sourceOf[n].table })
	r.landing = landing.NewRun(plan.project.Root, tables, plan.warehouse.Ledger)
	r.openLoads(ctx)
	return r
}

// openLoads starts a phase, which knows nothing yet of the stages and tables.
func (r *runner) openLoads(ctx context.Context) {
	r.project.StopClock()
	r.generator = r.project.LiveGenerator(ctx, r.db, r.warehouse.Ledger)
	r.reading = r.generator
	if slices.ContainsFunc(r.project.Nodes, func(n *project.Node) bool { return n.InVault && n.Deferred != nil }) {
		r.reading = r.project.ReadingGenerator(ctx, r.db, r.warehouse.Ledger)
	}
	r.loads = load.NewRun(r.loadTarget(), r.project.Model, r.generator, r.selected(workspace.IsEntity))
	r.loads.IncompleteFiles, r.loads.SourceOf = r.incompleteFiles, r.sourceOfStage
	r.blame = blame.New(r.project, r.db, r.generator)
	r.waiting = make([]waitingStages, len(r.project.Nodes))
}

// execute runs one node. The scheduler fills in the rest of the result.
func (r *runner) execute(ctx context.Context, n *project.Node) (Result, error) {
	if r.Freshness {
		return r.freshness(ctx, n)
	}
	if isRaw(n) || n.Config.Materialized == workspace.Stage {
		if err := r.checkSources(ctx, n); err != nil {
			return Result{}, err
		}
	}
	switch n.Config.Materialized {
	case project.Landed:
		return r.land(ctx, n)
	case project.View, project.Table, project.Incremental, project.Seed, project.Snapshot:
		return r.materialize(ctx, n)
	case workspace.Stage:
		return r.aroundLoad(ctx, n, r.stage)
	case workspace.Raw, workspace.Derived:
		return r.aroundLoad(ctx, n, r.entity)
	case project.DataTest:
		return r.test(ctx, n)
	case project.Unit:
		return r.unitTest(ctx, n)
	}
	return Result{}, fmt.Errorf("the materialization %s is not supported", n.Config.Materialized)
}

func (r *runner) timed(ctx context.Context, n *project.Node) Result {
	ctx, end := activity.Start(ctx, n.Name)
	defer end()
	start := time.Now()
	ctx, trace := dbt.Traced(ctx)
	var result Result
	var lacking, kept diag.List
	err := n.Fault()
	if err == nil {
		lacking, err = r.checkSettings(n)
	}
	if err == nil {
		kept, err = r.keepTakenOver(ctx, n)
	}
	if err == nil {
		result, err = r.execute(ctx, n)
		result.Warnings = slices.Concat(lacking, kept, result.Warnings)
	}
	if err == nil {
		err = r.noteTakeover(ctx, n)
	}
	if err == nil {
		var due diag.List
		due, err = r.newWarnings(ctx, n)
		result.Warnings = append(result.Warnings, due...)
	}
	for _, warning := range result.Warnings {
		if warning.File == "" {
			warning.Pos = n.Pos
		}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		result = Result{Status: Cancelled, Warnings: result.Warnings, Batches: result.Batches}
	case err != nil:
		result = Result{Status: Errored, Warnings: result.Warnings, Batches: result.Batches}
		result.Err = placed(r.blame.Explain(ctx, n, trace, err), n)
		result.isOwnFault = isOwnFault(n, err)
	case result.Status == "":
		result.Status = OK
	}
	result.Node, result.Started, result.Duration = n, start, time.Since(start)
	result.SQL = r.sqlOf(n)
	return result
}

// dropAtEnd notes a table that must not outlive the run.
func (r *runner) dropAtEnd(table dialect.Relation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.leftovers = append(r.leftovers, table)
}

// cleanUp runs after the last node, also when the run failed or was interrupted.
func (r *runner) cleanUp(ctx context.Context) error {
	var failures []error
	if r.project.HasVault() {
		failures = append(failures, r.loads.Close(ctx))
	}
	for _, table := range r.leftovers {
		_, err := r.db.Exec(ctx, "drop table if exists "+r.db.Dialect.Relation(table))
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
