package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/dvkit/dvkit/internal/models/materialize"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// This file lets a built-in test read only the rows that the run has added to a large table.
// It may if the journal says that the test held on the table as the run found it.

// testedKind is the journal's entry for the tests that a table has passed.
const testedKind ledger.Kind = "tested"

// passes has, by a test's name, a digest of its query and of the states of the tables on which it last held.
type passes map[string]string

// provable is a built-in test on tables that this run has loaded.
type provable struct {
	test  sqlgen.Test
	table *sqlgen.Table
	grown []*sqlgen.Growth
	// before and after are the test's values in passes, for the tables as the run found them and as they are now.
	before, after string
}

// provableTest returns nil for any other test, for one on a small table, and for one whose count may not be that of its rows.
func (r *runner) provableTest(n *project.Node, query string) *provable {
	test, isBuiltIn := r.project.BuiltInTest(n)
	countsRows := n.Config.Limit == nil && cmp.Or(n.Config.FailCalc, countOfRows) == countOfRows
	if !isBuiltIn || r.isEarlyPhase || !countsRows || n.Config.StoreFailuresAs == "view" {
		return nil
	}
	p, before, after := &provable{test: test}, query, query
	for i, table := range test.Parents {
		outcome, isLoaded := r.loads.Outcome(table)
		if !isLoaded || i == 0 && outcome.Rows < engine.LargeTable {
			return nil
		}
		before, after, p.grown = before+"\n"+outcome.Before, after+"\n"+outcome.After, append(p.grown, outcome.Growth)
	}
	p.table, _ = r.generator.Table(test.Parents[0]) // it has been loaded
	p.before, p.after = shortDigest(before), shortDigest(after)
	return p
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// stillHolds reports whether a test held before the run, and the new rows cannot have changed that.
func (r *runner) stillHolds(ctx context.Context, p *provable) (holds bool, err error) {
	var passed passes
	if _, err := r.warehouse.Ledger.Get(testedKind, p.table.Relation, &passed); err != nil {
		return false, err
	}
	if passed[p.test.Name] != p.before || slices.Contains(p.grown, nil) {
		return false, nil
	}
	proofs, err := p.test.Proofs(r.generator, p.grown)
	if err != nil {
		return false, err
	}
	err = r.db.Tx(ctx, func(s *engine.Session) error {
		err := s.PlanLinear(ctx)
		for i := 0; err == nil && !holds && i < len(proofs); i++ {
			var found int64
			found, err = s.Count(ctx, "select count(*) from "+materialize.Subquery(proofs[i], "failing_rows"))
			holds = found == 0
		}
		return err
	})
	return holds, err
}

// noteVerdict keeps a test's verdict for recordVerdicts.
func (r *runner) noteVerdict(p *provable, holds bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.verdicts == nil {
		r.verdicts = map[*sqlgen.Table]passes{}
	}
	if r.verdicts[p.table] == nil {
		r.verdicts[p.table] = passes{}
	}
	if holds {
		r.verdicts[p.table][p.test.Name] = p.after
	}
}

// recordVerdicts writes them in one go, and readies the tables for the next proofs.
// If that is lost, the tests only read everything once more.
func (r *runner) recordVerdicts(ctx context.Context) error {
	if len(r.verdicts) == 0 || ctx.Err() != nil {
		return nil //nolint:nilerr // the nodes' results report the stop
	}
	return r.warehouse.Ledger.Record(ctx, r.db, ledger.Event{Name: "test"}, func(s *engine.Session, c *ledger.Changes) error {
		for table, passed := range r.verdicts {
			c.Put(testedKind, table.Relation, passed)
			if err := s.Index(ctx, table.Relation, table.LoadDateKey()); err != nil {
				return err
			}
		}
		return nil
	})
}

// narrowed gives a query with the same rows as a test's own, which reads nothing if there are certainly none.
func (r *runner) narrowed(ctx context.Context, p *provable, query string) (string, error) {
	holds, err := r.stillHolds(ctx, p)
	if holds {
		query = "select * from " + materialize.Subquery(query, "no_rows") + " limit 0"
	}
	return query, err
}
