// Package load brings vault tables up to date. It narrows each loader's input to what has changed,
// hashes that once for all tables, and commits each table together with its journal entry.
package load

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/internal/workspace"
	"github.com/dvkit/dvkit/vault"
)

// Target is the warehouse as it stood when a run began.
type Target struct {
	DB     *engine.DB
	Schema string
	Ledger *ledger.Ledger
	// Catalog is needed only to name the copies that a rebuild keeps.
	Catalog workspace.Catalog
	// Existing returns a table or view, or nil.
	Existing func(dialect.Relation) *engine.Table
	// Rebuild names the tables that are dropped first.
	Rebuild []string
	// Tried names the tables whose new definitions have been tried on their loaded deliveries.
	Tried []string
}

// kept returns the stored table that a load adds to, or nil if it starts afresh.
func (t Target) kept(name string, r dialect.Relation) *engine.Table {
	if names.Has(t.Rebuild, name) {
		return nil
	}
	return t.Existing(r)
}

// Run is one run's loads. It is safe for concurrent use.
type Run struct {
	Target
	// IncompleteFiles, if set, lists the files with rejected rows that reach a stage, and those whose keys are awaited.
	IncompleteFiles func(ctx context.Context, stage *sqlgen.Stage, isAwaited func(key string) bool) ([]journal.IncompleteFile, error)
	// SourceOf, if set, says what is known of the rows that a stage reads.
	SourceOf func(*sqlgen.Stage) (Source, error)

	model *vault.Model
	gen   *sqlgen.Generator
	// readers are the selected entities that read each stage.
	readers map[string][]string

	mu      sync.Mutex
	batches map[*sqlgen.Stage]*batch
	states  map[string]*tableState
	// outcomes are by the table's name in lower case, and lookups are the scratch tables of their Known.
	outcomes map[string]Outcome
	lookups  []dialect.Relation
}

// Result says what loading a table did.
type Result struct {
	Rows int64
	// Read counts the staged rows that a raw vault table has compared with its own. It is nil for other tables.
	Read     *int64
	Notes    []string
	Warnings diag.List
}

// NewRun prepares to load the named entities.
func NewRun(target Target, model *vault.Model, gen *sqlgen.Generator, entities []string) *Run {
	r := &Run{
		Target: target, model: model, gen: gen,
		readers: map[string][]string{}, batches: map[*sqlgen.Stage]*batch{}, states: map[string]*tableState{},
		outcomes: map[string]Outcome{},
	}
	for _, name := range entities {
		if gen.IsLoaded(name) {
			for _, stage := range model.Entity(name).Reads() {
				r.readers[strings.ToLower(stage)] = append(r.readers[strings.ToLower(stage)], name)
			}
		}
	}
	return r
}

// Stage checks a stage's rows, and hashes those that the selected tables need. It returns their number.
func (r *Run) Stage(ctx context.Context, stage *sqlgen.Stage) (int64, error) {
	b, err := r.batch(ctx, stage)
	return b.rows, err
}

// Close drops the scratch tables that are left.
func (r *Run) Close(ctx context.Context) error {
	var failures []error
	for _, b := range r.batches {
		failures = append(failures, r.drop(ctx, b))
	}
	for _, table := range r.lookups {
		failures = append(failures, r.DB.ExecAll(ctx, "drop table if exists "+r.DB.Dialect.Relation(table)))
	}
	return errors.Join(failures...)
}
