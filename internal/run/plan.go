package run

import (
	"context"
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/workspace"
)

// Plan is what a run will do, worked out before anything is written. dvkit plan prints it, and Run carries it out.
type Plan struct {
	Options
	// Steps has one step for each of Options.Nodes.
	Steps []*Step
	// Faults lie in the project or in the command line, and Refusals in what the warehouse holds. Either stops a run.
	Faults   diag.List
	Refusals []Refusal

	project   *workspace.Workspace
	warehouse workspace.Warehouse
	forecast  *workspace.Forecast
	stepOf    map[*project.Node]*Step
	// tried names the tables whose definitions have passed tryDefinitions.
	tried []string
}

// Step is what a run will do for one node.
type Step struct {
	Node *project.Node
	// Table is a vault table as it is foreseen, and Changes bring Stored, which may be nil, to it.
	// Table is nil for any other node, and for a table whose columns cannot be known before the run.
	Table   *sqlgen.Table
	Stored  *engine.Table
	Changes []load.Change
	// TakesOver says that the node writes where a raw vault table was loaded, or a source has kept its history.
	TakesOver bool

	// overruled are the journals whose claim on the relation the node overrules, by schema, with the claims' versions.
	overruled map[string]int
	// lasting are the modelling rules' warnings about a raw vault table and its stages.
	lasting diag.List
	// foreseen takes the place of Table once the run has begun.
	foreseen *load.Structure
	// keeping is set by ForeseeKeepings.
	keeping *load.Keeping
}

// Refusal says why a node cannot be built on what is stored.
type Refusal struct {
	Node    *project.Node
	Problem *diag.Diagnostic
	// RehashFor are the reasons, if dvkit rehash would fix it.
	RehashFor []string
}

// checks make a plan, in this order. Each fills in steps, or adds faults or refusals. An error says that it could not check.
var checks = []func(*Plan, context.Context) error{
	(*Plan).checkJournal,
	(*Plan).findTakeovers,
	(*Plan).checkRebuildNames,
	(*Plan).checkHashing,
	(*Plan).planTables,
	(*Plan).findLastingWarnings,
	(*Plan).checkAdoption,
	(*Plan).tryDefinitions,
}

// NewPlan compares the project with the target. It writes nothing.
func NewPlan(ctx context.Context, w *workspace.Workspace, db *engine.DB, options Options) (*Plan, error) {
	warehouse, err := options.inspect(ctx, w, db)
	if err != nil {
		return nil, err
	}
	return planFor(ctx, w, warehouse, options)
}

func (o Options) inspect(ctx context.Context, w *workspace.Workspace, db *engine.DB) (workspace.Warehouse, error) {
	w.Moving = slices.Concat(w.Moving, o.RebuildVault)
	return w.Inspect(ctx, db)
}

func planFor(ctx context.Context, w *workspace.Workspace, warehouse workspace.Warehouse, options Options) (*Plan, error) {
	p := emptyPlan(ctx, w, warehouse, options)
	for _, check := range checks {
		if err := check(p, ctx); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// emptyPlan has checked nothing yet.
func emptyPlan(ctx context.Context, w *workspace.Workspace, warehouse workspace.Warehouse, options Options) *Plan {
	p := &Plan{Options: options, project: w, warehouse: warehouse, stepOf: map[*project.Node]*Step{}}
	for _, n := range options.Nodes {
		p.stepOf[n] = &Step{Node: n}
		p.Steps = append(p.Steps, p.stepOf[n])
	}
	p.forecast = w.Forecast(ctx, warehouse, workspace.Assumptions{
		Stays:      func(n *project.Node) bool { return p.stepOf[n] == nil },
		KeepsTypes: func(n *project.Node) bool { return !names.Has(p.RebuildVault, n.Name) },
	})
	return p
}

// releaseTables frees the foreseen tables, which the run works out again as it gets to them.
func (p *Plan) releaseTables() {
	for _, step := range p.Steps {
		if step.Table != nil {
			step.foreseen, step.Table = load.StructureOf(step.Table, p.project.Model.Settings), nil
		}
	}
	p.forecast.Generator.Forget()
}

// Err gives the faults and refusals as one error, or nil if the plan can be run.
func (p *Plan) Err() error {
	problems := slices.Clone(p.Faults)
	for _, refusal := range p.Refusals {
		problems = append(problems, refusal.Problem)
	}
	return problems.Err()
}

// refuse adds a refusal, with its problem at the node's place.
func (p *Plan) refuse(n *project.Node, problem *diag.Diagnostic, rehashFor []string) {
	problem.Pos = n.Pos
	p.Refusals = append(p.Refusals, Refusal{Node: n, Problem: problem, RehashFor: rehashFor})
}

// selected names the plan's nodes that are wanted, and can be run.
func (p *Plan) selected(wanted func(*project.Node) bool) (found []string) {
	for _, n := range p.Nodes {
		if wanted(n) && n.Faults == nil {
			found = append(found, n.Name)
		}
	}
	return found
}

// loadTarget is the warehouse as the loaders see it.
func (p *Plan) loadTarget() load.Target {
	target := load.Target{
		DB: p.warehouse.DB, Schema: p.project.Target.Schema, Ledger: p.warehouse.Ledger,
		Catalog: p.warehouse.Catalog, Existing: p.warehouse.Catalog.Find, Rebuild: p.RebuildVault, Tried: p.tried,
	}
	if p.FullRefresh {
		target.Rebuild = slices.Concat(target.Rebuild, p.project.Recomputable(p.selected(workspace.IsEntity)))
	}
	return target
}
