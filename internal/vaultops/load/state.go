package load

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
)

// tableState is a table's size and its entry in the journal, when the run first looked.
type tableState struct {
	once sync.Once
	err  error

	rows  int64
	entry journal.Table
	// version counts the entry's changes.
	version  int
	recorded bool
	// inherits says that the table is about to take the history of another, whose deliveries are in entry.
	inherits bool
	// definition is a digest of the table's parameters.
	definition string
}

func digest(texts ...string) string {
	sum := blake3.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func (r *Run) state(ctx context.Context, name string) (*tableState, error) {
	r.mu.Lock()
	if r.states[name] == nil {
		r.states[name] = &tableState{}
	}
	s := r.states[name]
	r.mu.Unlock()
	s.once.Do(func() { s.err = r.readState(ctx, name, s) })
	return s, s.err
}

func (r *Run) readState(ctx context.Context, name string, s *tableState) (err error) {
	relation := r.gen.Locate(name)
	s.definition = digest(r.gen.Definition(name))
	if names.Has(r.Rebuild, name) {
		return r.inheritReadings(name, s)
	}
	s.entry, s.recorded, err = journal.Read(r.Ledger, relation)
	if err != nil {
		return err
	}
	if s.version, err = r.Ledger.Version(relation); err != nil {
		return err
	}
	s.entry.FollowRenames(r.model, name)
	if stored := r.Existing(relation); stored != nil && !stored.IsView {
		s.rows, err = r.DB.Count(ctx, "select count(*) from "+r.DB.Dialect.Relation(relation))
	}
	if err != nil {
		return err
	}
	return r.inheritReadings(name, s)
}

// hasSealedSize reports whether a raw vault table has as many rows as its loads have left.
func (s *tableState) hasSealedSize(d *dialect.Dialect) bool {
	return s.entry.IsSealedOn(d) && s.entry.Seal.Days.Rows() == s.rows
}

// nextEntry returns a copy of the entry that a load may change.
func (s *tableState) nextEntry() journal.Table {
	next := s.entry
	next.FromFormat1, next.Rows = false, 0
	next.Inputs = map[string]journal.Input{}
	maps.Copy(next.Inputs, s.entry.Inputs)
	return next
}

func all(n int) []bool { return slices.Repeat([]bool{true}, n) }
