// Package workspace opens a project together with its vault, and forecasts the columns that its nodes will have.
package workspace

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/frontend"
	"github.com/dvkit/dvkit/internal/frontend/vaultyaml"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/models/semantic"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/staging"
	"github.com/dvkit/dvkit/vault"
)

// Workspace is a project, with its stages and entities among its nodes.
type Workspace struct {
	*project.Project
	// Model is the vault. It is empty before Load, and in a project that has none.
	Model *vault.Model
	// Semantic is nil until the project is linked.
	Semantic *semantic.Layer
	// Called are the stages and entities that were written as macro calls, in path order.
	Called []Called

	// Moving names the tables that the command builds again. What they store now does not hold it to an earlier reading.
	Moving []string

	loaded bool
	// now is zero unless a run has stopped the clock.
	now time.Time
	// usesPackage says that the project calls a macro package, lists it, or sets one of its vars.
	usesPackage bool
	earlier     earlierReading
	reader      *vaultyaml.Reader
	command     string
	// used is the macro package of the project.
	used frontend.Frontend
	// unsettled are the errors in the vault's settings.
	unsettled diag.List
	// embedded are the stages that stand within the SQL of models.
	embedded map[*project.Node][]*embeddedStage
	// holdsFaults says that a fault of a macro call fails only its model.
	holdsFaults bool
	// callers and nodes are by the name of their stage or entity, in lower case.
	callers, nodes map[string]*project.Node
	tests          map[*project.Node]sqlgen.Test
}

// InvalidError says that a command was refused before it wrote anything.
type InvalidError struct{ Err error }

func (e InvalidError) Error() string { return e.Err.Error() }
func (e InvalidError) Unwrap() error { return e.Err }

// Open reads only the settings and the target. If Problems then has errors, the target is not usable.
func Open(options project.Options) *Workspace {
	for _, f := range frontends {
		options.VaultPackages = append(options.VaultPackages, f.Package())
	}
	return &Workspace{
		Project: project.Open(options), Model: &vault.Model{}, command: options.Command,
		callers: map[string]*project.Node{}, nodes: map[string]*project.Node{}, tests: map[*project.Node]sqlgen.Test{},
	}
}

// Load reads the rest of the project, once, and goes on after a problem. Unless Problems then has errors, the graph is complete.
func (w *Workspace) Load() {
	if w.loaded {
		return
	}
	w.loaded = true
	raw, ok := w.Read(vaultyaml.Keys())
	if !ok {
		return
	}
	w.readSoundVault(raw)
	w.warnOfOverrides()
	w.embedStages()
	w.addNodes()
	w.Link(w.isOff)
	w.inferPersonal()
	w.Semantic = semantic.Read(w.Project)
	w.Problems = append(w.Problems, lists.Filter(w.Semantic.Problems(), isError)...)
	w.Problems = append(w.Problems, w.reader.Diagnostics(w.cursorFindings(false))...)
	if !w.HasVault() {
		w.Model = &vault.Model{} // disabled stages and entities do not count
	}
	w.SetHasher(w.helperHash)
}

// readVault makes the model from the macro calls and the YAML.
func (w *Workspace) readVault(raw project.VaultYAML) {
	w.reader = vaultyaml.NewReader(&w.Problems)
	w.Model = w.reader.Model
	binding := w.bindCalls()
	known := len(w.Problems)
	w.settle(binding, raw)
	w.unsettled = lists.Filter(w.Problems[known:], isError)
	w.readCalls()
	for _, section := range raw.Sections {
		w.reader.ReadSection(section)
	}
	if w.isDbtProject() && w.usesPackage {
		binding.ApplyDefaults(w.Model)
	}
	for _, n := range w.Nodes {
		if n.Kind != graph.Source && n.Kind != graph.Test && w.callers[strings.ToLower(n.Name)] != n {
			w.Model.Others = append(w.Model.Others, n.Name)
		}
	}
	w.reader.ReadDisabledRules(raw.DisabledRules)
	w.Problems = append(w.Problems, w.reader.Diagnostics(w.Model.Resolve())...)
	w.readEmbedded(binding)
	for _, c := range w.Called {
		c.bound.Verify(w.Model)
	}
	w.noteEarlierReading(binding, raw)
}

// HasVault reports whether the project has an enabled stage or entity.
func (w *Workspace) HasVault() bool {
	return slices.ContainsFunc(w.Nodes, func(n *project.Node) bool { return n.InVault })
}

// IsEntity reports whether a node is a table or view of the vault, other than a stage.
func IsEntity(n *project.Node) bool { return n.InVault && n.Config.Materialized != Stage }

// IsGenerated reports whether the vault's generator writes a node's SQL: it is a stage, an entity or a built-in test.
func (w *Workspace) IsGenerated(n *project.Node) bool {
	_, isTest := w.tests[n]
	return n.InVault || isTest
}

// BuiltInTest returns the test that a node runs, if an entity has got it without being asked.
func (w *Workspace) BuiltInTest(n *project.Node) (sqlgen.Test, bool) {
	test, found := w.tests[n]
	return test, found
}

// SQL gives a node's SQL: a script for a stage or an entity, and otherwise a SELECT. It uses g for the nodes
// that are generated, and run for those that are templates.
func (w *Workspace) SQL(n *project.Node, g *sqlgen.Generator, run project.Run) (string, error) {
	if g != nil {
		run.Describer = g
	}
	if n.InVault {
		return g.Script(n.Name)
	}
	if test, found := w.tests[n]; found {
		query, err := test.Query(g)
		return query, w.Placed(err)
	}
	return w.CompileIn(n, run)
}

// Diagnostics puts problems at their places.
func (w *Workspace) Diagnostics(problems staging.Problems) diag.List {
	return w.reader.Diagnostics(problems)
}

// Placed turns the generator's problems into diagnostics at their places, and leaves other errors alone.
func (w *Workspace) Placed(err error) error {
	if problems := (staging.Problems{}); errors.As(err, &problems) {
		return w.reader.Diagnostics(problems)
	}
	return err
}

// Recomputable returns those of the entities that hold nothing but what other tables do.
func (w *Workspace) Recomputable(entities []string) []string {
	return slices.DeleteFunc(slices.Clone(entities), func(name string) bool {
		return w.nodes[strings.ToLower(name)].Config.Materialized == Raw || len(w.Model.Entity(name).Reads()) == 0
	})
}
