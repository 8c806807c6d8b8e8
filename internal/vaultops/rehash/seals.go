package rehash

import (
	"context"
	"maps"
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/workspace"
)

// This file keeps law 9: new hashes, and the new seal that they need, must not make a damaged table look sound.

// refuseDamage refuses the tables that a rehash rewrites or takes values from, unless they meet their seals.
func (j *job) refuseDamage(ctx context.Context, p plan) error {
	read := slices.Clone(p.moving)
	for _, t := range p.moving {
		for _, column := range slices.Sorted(maps.Keys(t.parents)) {
			// A link's key is computed from the business keys of its hubs.
			if parent := t.parents[column]; t.ownsKey() && t.rekeyed() && !slices.Contains(read, parent) {
				read = append(read, parent)
			}
		}
	}
	var problems diag.List
	for _, t := range read {
		entry, _, err := journal.Read(j.book, t.Relation)
		if err != nil {
			return err
		}
		damage, err := entry.Damage(ctx, j.db.Session, journal.Stored{Table: t.Table, Columns: t.stored})
		if err != nil {
			return err
		}
		if damage != "" {
			problems = append(problems, damageRefusal(t.node, damage))
		}
	}
	for _, n := range j.nodesWhere(j.isLost) {
		problems = append(problems, damageRefusal(n, "the table is missing; dvkit build restores what the sources still hold"))
	}
	if err := problems.Err(); err != nil {
		return workspace.InvalidError{Err: err}
	}
	return nil
}

// isLost reports whether a sealed table that would be rehashed is gone. Restored with new hashes, it could never meet its seal.
func (j *job) isLost(n *project.Node) bool {
	if n.Config.Materialized != workspace.Raw || j.catalog.Find(n.Relation) != nil || len(j.Names) > 0 && !names.Has(j.Names, n.Name) {
		return false
	}
	entry, _, _ := journal.Read(j.book, n.Relation)
	model, err := j.g.Table(n.Name)
	if err != nil || !entry.IsSealedOn(j.d) {
		return false
	}
	drift, _ := load.DriftOf(j.book, model, j.project.Model.Settings)
	return len(drift.Outdated) > 0
}

func damageRefusal(n *project.Node, damage string) *diag.Diagnostic {
	return diag.Errorf(n.Pos, "cannot rehash %s: %s", n.Name, damage).
		WithHint("the vault is unchanged. Undo the change for now, and run dvkit verify. Then restore the rows, " +
			"or take the table as it stands with dvkit accept " + n.Name + " --reason TEXT. " +
			"Rows that something else has loaded are sealed by dvkit build")
}

// measure sums up the rows that a table has in a relation, as its columns stand there.
func measure(ctx context.Context, s *engine.Session, t *sqlgen.Table, in dialect.Relation) (journal.Days, error) {
	from := s.Dialect.Relation(in)
	columns, err := s.Describe(ctx, "select * from "+from)
	if err != nil {
		return nil, err
	}
	return journal.DaysOf(ctx, s, t.SealQuery(from, columns, ""))
}

// sealAhead gives each swap the seal of its new table. Without transactions a swap may be finished much later,
// and whatever happens to the table until then must not be sealed.
func (j *job) sealAhead(ctx context.Context, swaps []load.Swap) error {
	for i, swap := range swaps {
		if err := j.seal(ctx, j.db.Session, &swaps[i], swap.Fresh); err != nil {
			return err
		}
	}
	return nil
}

// seal measures a raw vault table's new rows under the name that they have now, unless the swap has its seal.
// A table that has left the project since a kill is sealed by its next load.
func (j *job) seal(ctx context.Context, s *engine.Session, swap *load.Swap, name string) error {
	if !swap.Meaning.Raw || swap.Seal != nil || j.project.Model.Entity(swap.Name) == nil {
		return nil
	}
	t, err := j.g.Table(swap.Name)
	if err != nil {
		return j.project.Placed(err)
	}
	days, err := measure(ctx, s, t, j.beside(*swap, name))
	swap.Seal = &journal.Seal{Method: j.d.RowDigest, Days: days}
	return err
}
