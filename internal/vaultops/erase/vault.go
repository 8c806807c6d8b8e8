package erase

import (
	"context"
	"fmt"
	"slices"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/erased"
	"github.com/dvkit/dvkit/internal/sql/hashrule"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/kept"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/internal/workspace"
	"github.com/dvkit/dvkit/vault"
)

// This file takes erased keys out of the raw vault and its kept copies. It needs no source, which may be gone.

// rewrite is a change to some rows of a stored table.
type rewrite struct {
	*engine.Table
	where string
	// values are the new ones, by column. Without any, the rows are deleted.
	values map[string]string
}

func (j *job) assignments(r rewrite) string {
	changed := lists.Filter(r.Columns, func(c sqltype.Column) bool { return r.values[c.Name] != "" })
	return layout.List(lists.Map(changed, func(c sqltype.Column) string { return j.d.Ident(c.Name) + " = " + r.values[c.Name] }))
}

// keyOf finds an entity's hash key in one of its tables. It comes first, under whatever name it had then.
func keyOf(entity vault.Entity, table *engine.Table) sqltype.Column {
	name := entity.Describe().Hashkey
	if name == "" {
		name = entity.Describe().References[0].As
	}
	if c, found := sqltype.Find(table.Columns, name); found {
		return c
	}
	return table.Columns[0]
}

// erasing gives the change that erases the rows of an entity's table that meet a condition.
func (j *job) erasing(entity vault.Entity, table *engine.Table, where string) rewrite {
	hub, isHub := entity.(*vault.Hub)
	if !isHub {
		return rewrite{Table: table, where: where}
	}
	system := j.project.Model.Settings.Columns
	others := append([]string{keyOf(hub, table).Name, system.LDTS, system.RSRC, hub.SrcLDTS, hub.SrcRSRC}, hub.Uncompared()...)
	r := rewrite{Table: table, values: map[string]string{}}
	var isSet []string
	// A column that has left the model may be an older form of the business key.
	for _, c := range lists.Filter(table.Columns, func(c sqltype.Column) bool { return !names.Has(others, c.Name) }) {
		r.values[c.Name], isSet = j.d.Cast("null", c.Type), append(isSet, j.d.Ident(c.Name)+" is not null")
	}
	r.where = where + " and " + sqlgen.AnyOf(isSet)
	return r
}

func (j *job) erasingStored(g *sqlgen.Generator, n *project.Node) rewrite {
	entity, table := j.project.Model.Entity(n.Name), j.Catalog.Find(n.Relation)
	key := j.value(keyOf(entity, table))
	return j.erasing(entity, table, sqlgen.AnyOf(lists.Map(g.Closings(n.Name), func(e sqlgen.Erasure) string {
		return e.IsStoredKey(entity, key)
	})))
}

func (j *job) cleanVault(ctx context.Context) error {
	personal := lists.Filter(j.project.Select(nil, nil), func(n *project.Node) bool {
		return n.Config.Materialized == workspace.Raw && len(j.g.Closings(n.Name)) > 0
	})
	// The hubs come last, because their business keys tell which hash keys the copies have.
	slices.SortStableFunc(personal, func(a, b *project.Node) int { return j.rank(a) - j.rank(b) })
	for _, n := range personal {
		if err := j.cleanTable(ctx, n); err != nil {
			return fmt.Errorf("cannot clean %s: %w", n.Name, err)
		}
	}
	return nil
}

func (j *job) rank(n *project.Node) int {
	if j.project.Model.Entity(n.Name).Describe().Kind == vault.KindHub {
		return 1
	}
	return 0
}

func (j *job) cleanTable(ctx context.Context, n *project.Node) error {
	entity := j.project.Model.Entity(n.Name)
	if j.isTable(n.Relation) {
		r := j.erasingStored(j.g, n)
		rows, err := j.rewriteSealed(ctx, n, r, func(*journal.Table) {})
		if err != nil {
			return err
		}
		_, action := rewriting("", j.assignments(r), "")
		j.report(Outcome{Name: n.Name, Kind: entity.Describe().Kind.String(), Action: action, Rows: &rows})
		j.changed, j.touched = append(j.changed, n), append(j.touched, n.Relation)
	}
	copies := kept.CopiesOf(j.Catalog, j.d, n.Relation)
	if old, has := j.g.Predecessor(n.Name); has && j.project.Model.Entity(vault.PredecessorOf(entity)) == nil && j.isTable(old) {
		if err := j.cleanPredecessor(ctx, n, old); err != nil {
			return err
		}
		copies = append(copies, kept.CopiesOf(j.Catalog, j.d, old)...)
	}
	if len(copies) == 0 {
		return nil
	}
	var hashes []string
	for _, e := range j.g.Closings(n.Name) {
		found, err := j.keysEverOf(ctx, e, entity)
		if err != nil {
			return err
		}
		hashes = append(hashes, found...)
	}
	for _, table := range copies {
		r := j.erasing(entity, table, j.g.Among(j.value(keyOf(entity, table)), hashes))
		if err := j.change(ctx, table.Relation, "kept copy", j.assignments(r), r.where); err != nil {
			return err
		}
	}
	return nil
}

// cleanPredecessor cleans the satellite that a table has taken its history from, which has left the project.
func (j *job) cleanPredecessor(ctx context.Context, n *project.Node, old dialect.Relation) error {
	moved := &project.Node{Name: n.Name, Relation: old}
	rows, err := j.rewriteSealed(ctx, moved, j.erasingStored(j.g, moved), func(*journal.Table) {})
	j.touched = append(j.touched, old)
	j.report(Outcome{Name: old.Name, Kind: "old satellite", Action: Removed, Rows: &rows})
	return err
}

// withCopies lists an entity's table and its kept copies.
func (j *job) withCopies(entity vault.Entity) []*engine.Table {
	relation := j.g.Locate(entity.EntityName())
	tables := kept.CopiesOf(j.Catalog, j.d, relation)
	if j.isTable(relation) {
		tables = append(tables, j.Catalog.Find(relation))
	}
	return tables
}

// keysEverOf lists the hash keys under which a table may have held the erased keys, by any rule.
func (j *job) keysEverOf(ctx context.Context, e sqlgen.Erasure, entity vault.Entity) (hashes []string, err error) {
	ofHub, err := j.hubKeysEverOf(ctx, e)
	if err != nil {
		return nil, err
	}
	for _, route := range j.project.Model.RoutesTo(e.Hub, entity) {
		if route.Link == nil {
			return ofHub, nil
		}
		for _, link := range j.withCopies(route.Link) {
			if c, found := sqltype.Find(link.Columns, route.Column); found {
				ofLink, err := j.hashesIn(ctx, link, keyOf(route.Link, link), j.g.Among(j.value(c), ofHub))
				if err != nil {
					return nil, err
				}
				hashes = append(hashes, ofLink...)
			}
		}
	}
	return hashes, nil
}

func (j *job) hubKeysEverOf(ctx context.Context, e sqlgen.Erasure) ([]string, error) {
	hashes := e.Keys.EverStored()
	for _, hub := range j.withCopies(e.Hub) {
		values, isHeld := j.valuesOf(hub, e.Rule().Inputs)
		if !isHeld {
			continue
		}
		found, err := j.hashesIn(ctx, hub, keyOf(e.Hub, hub), e.IsBusinessKey(values))
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, found...)
	}
	if e.Hub != j.hub || len(j.given) == 0 {
		return hashes, nil
	}
	// The rows that unload keeps outlive the hub's old copy, so the given keys are hashed in the other ways too.
	columns, err := j.businessKey(e.Rule())
	if err != nil {
		return nil, err
	}
	given := lists.Map(j.given, func(k givenKey) []string { return k.values })
	others, err := j.hashAll(ctx, e, j.otherRules(ctx, e.Rule()), columns, given)
	return append(hashes, slices.Concat(others...)...), err
}

func (j *job) otherRules(ctx context.Context, rule erased.Rule) (rules []erased.Rule) {
	for _, algorithm := range j.d.Algorithms {
		if j.DB.CheckHashing(ctx, algorithm) != nil {
			continue
		}
		for _, other := range lists.Filter(hashrule.All, func(r hashrule.Rule) bool { return r.IsDefinedOn(j.d.Name) }) {
			rule.Algorithm, rule.Rule = algorithm, other.Name
			rules = append(rules, rule)
		}
	}
	return rules
}

// valuesOf writes some columns of a table, if it has them all.
func (j *job) valuesOf(table *engine.Table, columns []string) (values []sqlgen.Value, found bool) {
	for _, name := range columns {
		c, found := sqltype.Find(table.Columns, name)
		if !found {
			return nil, false
		}
		values = append(values, j.value(c))
	}
	return values, len(values) > 0
}

// rewriteSealed changes rows of a raw vault table together with its seal, and returns their number. amend may change its entry further.
func (j *job) rewriteSealed(ctx context.Context, n *project.Node, r rewrite, amend func(*journal.Table)) (int64, error) {
	bare, table := j.g.Bare(n.Name).At(n.Relation), j.d.Relation(n.Relation)
	out, err := journal.DaysOf(ctx, j.DB.Session, bare.SealQuery(table, r.Columns, r.where))
	if err != nil || j.DryRun {
		return out.Rows(), err
	}
	entry, recorded, err := journal.Read(j.Ledger, n.Relation)
	if err != nil {
		return 0, err
	}
	if len(out) > 0 && entry.IsSealedOn(j.d) {
		entry.Seal, err = j.sealAfter(ctx, bare, r, *entry.Seal, out)
		if err != nil {
			return 0, err
		}
	}
	amend(&entry)
	if !j.d.Transactions && recorded && len(out) > 0 && !j.Lift {
		ahead := entry
		ahead.Erasing = true
		if err := j.Ledger.Note(ctx, j.DB, j.event, ledger.History, n.Relation, ahead); err != nil {
			return 0, err
		}
	}
	return out.Rows(), j.apply(ctx, r, entry, recorded, len(out) > 0)
}

func (j *job) apply(ctx context.Context, r rewrite, entry journal.Table, recorded, hasRows bool) error {
	return j.Ledger.Record(ctx, j.DB, j.event, func(s *engine.Session, c *ledger.Changes) error {
		if recorded {
			entry.Erasing = false
			c.Put(ledger.History, r.Relation, entry)
		}
		if !hasRows {
			return nil
		}
		statement, _ := rewriting(j.d.Relation(r.Relation), j.assignments(r), r.where)
		return s.ExecAll(ctx, statement)
	})
}

func (j *job) sealAfter(ctx context.Context, bare *sqlgen.Table, r rewrite, seal journal.Seal, out journal.Days) (*journal.Seal, error) {
	actual, err := journal.Stored{Table: bare, Columns: r.Columns}.Measure(ctx, j.DB.Session, "")
	if err != nil || r.values == nil {
		return new(seal.Rewritten(actual, out, nil)), err
	}
	selected := lists.Map(r.Columns, func(c sqltype.Column) string {
		if value := r.values[c.Name]; value != "" {
			return value + " as " + j.d.Ident(c.Name)
		}
		return j.d.Ident(c.Name)
	})
	rows := "(select " + layout.List(selected) + " from " + j.d.Relation(r.Relation) + " where " + r.where + ") as rewritten"
	in, err := journal.DaysOf(ctx, j.DB.Session, bare.SealQuery(rows, r.Columns, ""))
	return new(seal.Rewritten(actual, out, in)), err
}

// finishRewrites removes the rows that a killed call has already taken out of the seals.
func (j *job) finishRewrites(ctx context.Context) error {
	recorded := j.project.LiveGenerator(ctx, j.DB, j.Ledger)
	for _, n := range j.storedRaw() {
		entry, _, err := journal.Read(j.Ledger, n.Relation)
		if err == nil && entry.Erasing {
			err = j.apply(ctx, j.erasingStored(recorded, n), entry, true, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
