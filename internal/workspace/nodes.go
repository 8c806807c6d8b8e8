package workspace

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/frontend/vaultyaml"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/staging"
	"github.com/dvkit/dvkit/vault"
)

// The materializations of the vault's nodes.
const (
	Stage   project.Materialization = "stage"
	Raw     project.Materialization = "vault"
	Derived project.Materialization = "derived"
)

// addNodes puts the stages, the entities and their built-in tests into the project.
func (w *Workspace) addNodes() {
	for _, s := range w.Model.Stages {
		if w.Model.Stage(s.Name) == s {
			w.addNode(s.Name, Stage, s.Reads())
		}
	}
	entities := w.orderedEntities()
	for _, e := range entities {
		w.addEntity(e)
	}
	for _, e := range entities {
		w.addTests(e)
	}
}

// orderedEntities puts the views last, in their tables' order, so that it does not matter where they were written.
func (w *Workspace) orderedEntities() []vault.Entity {
	var tables []vault.Entity
	views := map[vault.Entity][]vault.Entity{}
	for _, e := range w.Model.Entities {
		if w.Model.Entity(e.EntityName()) != e {
			continue
		}
		table := w.Model.Entity(e.Describe().ViewOf)
		if table == nil || table.Describe().ViewOf != "" {
			tables = append(tables, e)
		} else {
			views[table] = append(views[table], e)
		}
	}
	ordered := slices.Clone(tables)
	for _, table := range tables {
		slices.SortFunc(views[table], func(a, b vault.Entity) int { return strings.Compare(a.EntityName(), b.EntityName()) })
		ordered = append(ordered, views[table]...)
	}
	return ordered
}

func (w *Workspace) addEntity(e vault.Entity) {
	var reads []staging.Relation
	for _, r := range vault.Inputs(e) {
		// Resolve has reported any other.
		if r.Source != "" || w.Model.Stage(r.Name) != nil || w.Model.Entity(r.Name) != nil || w.Find(project.Ref{Name: r.Name}) != nil {
			reads = append(reads, r)
		}
	}
	if old := w.Model.Entity(vault.PredecessorOf(e)); old != nil && old != e {
		reads = append(reads, staging.Relation{Name: old.EntityName()})
	}
	materialized := Derived
	if e.Describe().Kind.IsRaw() {
		materialized = Raw
	}
	w.addNode(e.EntityName(), materialized, reads)
}

func (w *Workspace) addNode(name string, materialized project.Materialization, reads []staging.Relation) {
	entry := w.reader.Entry(name)
	spec := project.ModelSpec{
		Name: name, Pos: entry.Node.Pos, Materialized: materialized,
		Description: entry.Description, Tags: entry.Tags, Schema: entry.Schema, Columns: entry.Columns,
	}
	spec.Reads = w.refs(w.reader, name, reads)
	n := w.callers[strings.ToLower(name)]
	if n != nil {
		w.Adopt(n, materialized, spec.Reads...)
		// It takes the place that its YAML would have, which decides the order of the generated script.
		w.Nodes = append(slices.DeleteFunc(w.Nodes, func(other *project.Node) bool { return other == n }), n)
	} else {
		n = w.AddModel(spec)
	}
	if n.Config.Contract.Enforced {
		w.Problems.Warnf(n.Pos, "the contract of %s is not enforced, since dvkit decides the columns of stages and entities", name).
			WithHint("put the contract on a SQL model that reads it")
	}
	w.nodes[strings.ToLower(name)] = n
}

// refs places what a stage or entity reads.
func (w *Workspace) refs(reader *vaultyaml.Reader, name string, reads []staging.Relation) (refs []project.Ref) {
	for _, r := range reads {
		if r.Name != "" {
			refs = append(refs, project.Ref{Source: r.Source, Name: w.spelling(r), Pos: reader.Pos(name, "", r.Name)})
		}
	}
	return refs
}

// spelling gives a stage's or entity's name as it was defined.
func (w *Workspace) spelling(r staging.Relation) string {
	if s := w.Model.Stage(r.Name); s != nil && r.Source == "" {
		return s.Name
	}
	if e := w.Model.Entity(r.Name); e != nil && r.Source == "" {
		return e.EntityName()
	}
	return r.Name
}

// NodeOf finds what a stage or entity reads.
func (w *Workspace) NodeOf(r staging.Relation) *project.Node {
	return w.Find(project.Ref{Source: r.Source, Name: w.spelling(r)})
}

func (w *Workspace) addTests(e vault.Entity) {
	for _, test := range sqlgen.Tests(w.Model, e) {
		spec := project.TestSpec{Name: test.Name, Generic: test.Kind, NonBlocking: test.Warning}
		for _, parent := range test.Parents {
			spec.Parents = append(spec.Parents, w.nodes[strings.ToLower(parent)])
		}
		spec.Pos = spec.Parents[0].Pos
		w.tests[w.AddTest(spec)] = test
	}
}
