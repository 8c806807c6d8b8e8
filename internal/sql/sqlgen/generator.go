// Package sqlgen turns a resolved vault and its sources' columns into SQL. It does no I/O.
// Values are computed here and laid out in the templates.
package sqlgen

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/hashrule"
	"github.com/dvkit/dvkit/staging"
	"github.com/dvkit/dvkit/vault"
)

// Catalog answers what the generator needs to know of the world outside the vault.
type Catalog interface {
	// Locate names the table or view of a source, model, stage or entity.
	Locate(staging.Relation) dialect.Relation
	// Columns gives the columns of a source or of a model outside the vault.
	Columns(staging.Relation, VaultColumns) ([]sqltype.Column, error)
	// Describe gives the columns of a query that reads no table, or nil if nothing can tell.
	Describe(query string) ([]sqltype.Column, error)
}

// VaultColumns lets a catalog ask, while it answers, for the columns of a stage or entity that a model reads.
type VaultColumns func(name string) ([]sqltype.Column, error)

// Generator works out each stage and entity once, when it is first asked for.
// It is safe for concurrent use.
type Generator struct {
	// Describer is the dialect that the catalog reads, if it is not the one that is written. Set it before any use.
	Describer *dialect.Dialect
	// Clock may be nil. Set it before any use.
	Clock *Clock
	// LeftOut are the rows that stages hide. Set it before any use.
	LeftOut []LeftOut

	model    *vault.Model
	d        *dialect.Dialect
	catalog  Catalog
	locate   func(staging.Relation) dialect.Relation
	rule     hashrule.Rule
	ldtsType sqltype.Type
	unknown  ghost
	readers  map[string][]vault.Entity
	// hashNames are the lower-case names of all stages' hashes.
	hashNames map[string]bool
	erasures  []Erasure

	mu     sync.Mutex
	stages map[string]*outcome[Stage]
	tables map[string]*outcome[Table]
}

// outcome may hold both: a value that is only good for finding further problems, and the error.
type outcome[T any] struct {
	value *T
	err   error
}

// New makes a generator for a resolved model.
func New(model *vault.Model, d *dialect.Dialect, catalog Catalog) *Generator {
	g := &Generator{
		model: model, d: d, catalog: catalog, ldtsType: sqltype.Parse(model.Settings.MomentType()),
		readers: map[string][]vault.Entity{}, stages: map[string]*outcome[Stage]{}, tables: map[string]*outcome[Table]{},
	}
	g.unknown = unknownGhostUnder(model.Settings)
	g.rule, _ = hashrule.Of(model.Settings.Hash, d.Name)                              // Unsupported reports an unknown one
	g.locate = func(r staging.Relation) dialect.Relation { return catalog.Locate(r) } // the catalog may be nil
	g.hashNames = map[string]bool{}
	for _, s := range model.Stages {
		for _, h := range s.HashedColumns {
			g.hashNames[strings.ToLower(h.Name)] = true
		}
	}
	for _, e := range model.Entities {
		for _, name := range e.Reads() {
			g.readers[strings.ToLower(name)] = append(g.readers[strings.ToLower(name)], e)
		}
	}
	return g
}

// Unsupported says why an engine cannot hash by these settings, with the setting's name.
func Unsupported(h staging.Hashing, d *dialect.Dialect) (key string, err error) {
	if !slices.Contains(d.Algorithms, h.Algorithm) {
		return "algorithm", fmt.Errorf("%s has no %s; its algorithms are %s", d.Name, h.Algorithm, strings.Join(d.Algorithms, ", "))
	}
	rule, known := hashrule.Named(h.Rule)
	if !known {
		return "rule", fmt.Errorf("there is no hash rule %q", h.Rule)
	}
	if h.OwnMarks() != nil && !rule.TakesMarks {
		return "rule", fmt.Errorf("the rule %s has its own separator and NULL placeholder, which cannot be set", h.Rule)
	}
	if !rule.IsDefinedOn(d.Name) {
		return "rule", fmt.Errorf("the rule %s has not been compared with the package on %s; use portable", h.Rule, d.Name)
	}
	return "", nil
}

// Stage works out a stage. Faults of the model are returned as staging.Problems.
func (g *Generator) Stage(name string) (*Stage, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stage(name)
}

// Table works out an entity. Faults of the model are returned as staging.Problems.
func (g *Generator) Table(name string) (*Table, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.table(name)
}

// Forget frees the stages and tables that have been worked out so far.
func (g *Generator) Forget() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.stages)
	clear(g.tables)
}

func (g *Generator) stage(name string) (*Stage, error) { return once(g.stages, name, g.buildStage) }
func (g *Generator) table(name string) (*Table, error) { return once(g.tables, name, g.buildTable) }

func once[T any](known map[string]*outcome[T], name string, build func(string) (*T, error)) (*T, error) {
	key := strings.ToLower(name)
	if known[key] == nil {
		// What stands here meanwhile is the answer to a cycle.
		known[key] = &outcome[T]{err: staging.Problems{{Entity: name, Message: name + " is made from itself"}}}
		value, err := build(name)
		known[key] = &outcome[T]{value, err}
	}
	return known[key].value, known[key].err
}

// columnsOf gives the columns of anything that a stage may read.
func (g *Generator) columnsOf(r staging.Relation) ([]sqltype.Column, error) {
	switch {
	case r.Source == "" && g.model.Stage(r.Name) != nil:
		s, err := g.stage(r.Name)
		if err != nil {
			return nil, err
		}
		return s.Columns, nil
	case r.Source == "" && g.model.Entity(r.Name) != nil:
		t, err := g.table(r.Name)
		if err != nil {
			return nil, err
		}
		return t.InStoredOrder(t.Columns), nil
	}
	return g.catalog.Columns(r, g.vaultColumns)
}

func (g *Generator) vaultColumns(name string) ([]sqltype.Column, error) {
	return g.columnsOf(staging.Relation{Name: name})
}

// Locate names a stage's or entity's relation.
func (g *Generator) Locate(name string) dialect.Relation {
	return g.locate(staging.Relation{Name: name})
}

// name writes a column that dvkit creates.
func (g *Generator) name(name string) string { return g.d.Ident(g.d.Fold(name)) }

func (g *Generator) names(list []string) []string { return lists.Map(list, g.name) }

func (g *Generator) column(name string, t sqltype.Type) sqltype.Column {
	return sqltype.Column{Name: g.d.Fold(name), Type: t}
}

// Model returns the vault that the generator writes SQL for.
func (g *Generator) Model() *vault.Model { return g.model }

// Dialect returns the dialect that the generator writes.
func (g *Generator) Dialect() *dialect.Dialect { return g.d }

// Rule returns the hash rule of the vault.
func (g *Generator) Rule() hashrule.Rule { return g.rule }
