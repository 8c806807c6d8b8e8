package sqlgen

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/vault"
)

// Test is a check that an entity gets without being asked.
type Test struct {
	Name string
	// Kind is what the name starts with.
	Kind string
	// Parents are the entities it reads, its own first.
	Parents []string
	Warning bool
	// Query writes the SELECT of the failing rows.
	Query func(*Generator) (string, error)
	// Proofs writes cheaper queries for a test that held before its parents grew, as given in their order.
	// If one of them gives no row, the test still holds.
	Proofs func(*Generator, []*Growth) ([]string, error)
}

// Tests lists an entity's tests. It needs only a resolved model, so that the graph can hold them.
func Tests(model *vault.Model, entity vault.Entity) []Test {
	if entity.Describe().ViewOf != "" {
		return nil // its table is tested
	}
	name := entity.EntityName()
	own := func(prefix string, query func(t *Table, from string) string, narrowed func(*Table, *Growth) string) Test {
		test := Test{Name: prefix + "_" + name, Kind: prefix, Parents: []string{name}}
		test.Query = func(g *Generator) (string, error) {
			t, err := g.Table(name)
			if err != nil {
				return "", err
			}
			return query(t, t.sql()), nil
		}
		test.Proofs = func(g *Generator, grown []*Growth) ([]string, error) {
			t, err := g.Table(name)
			if err != nil || narrowed(t, grown[0]) == "" {
				return nil, err
			}
			return []string{query(t, narrowed(t, grown[0])+" as added")}, nil
		}
		return test
	}
	repeats := (*Table).repeatedKeys
	if e, keepsVersions := entity.(interface{ Versions() *vault.History }); keepsVersions {
		repeats = func(t *Table, from string) string { return t.repeatedVersions(e.Versions(), from) }
	}
	tests := []Test{own("keys_not_null", (*Table).nullKeys, (*Table).addedRows), own("no_repeats", repeats, (*Table).possibleRepeats)}
	if vault.Omits(entity, vault.OmitLDTS) {
		tests = tests[1:] // it has neither a hash key nor a load date
	}
	for _, parent := range model.Parents(entity) {
		if parent.Entity != nil && parent.Entity != entity && len(parent.Columns) > 0 {
			tests = append(tests, orphanTest(name, parent.Columns, parent.Entity.EntityName()))
		}
	}
	return tests
}

// isAlwaysHashed reports whether a stage computes a column as a hash that is never NULL.
func (t *Table) isAlwaysHashed(c sqltype.Column) bool {
	return slices.ContainsFunc(t.Hashes, func(h StoredHash) bool { return strings.EqualFold(h.Column, c.Name) && !h.MayBeNull })
}

// nullKeys finds the rows that lack a hash or their load date.
func (t *Table) nullKeys(from string) string {
	var conditions []string
	for i, c := range t.Columns {
		isHashkey := t.roles[i] == Key && !t.Kind.HasNaturalKey()
		isInGhost := t.OwnGhost() == nil || t.roles[i] == Hashdiff
		if isHashkey || t.isAlwaysHashed(c) && isInGhost || t.roles[i] == LDTS {
			conditions = append(conditions, t.g.d.Ident(c.Name)+" is null")
		}
	}
	return "select *\nfrom " + from + "\nwhere " + strings.Join(conditions, " or ")
}

// possibleRepeats writes a subquery that has each new row with all that it might repeat, or "" if only the whole table does.
func (t *Table) possibleRepeats(growth *Growth) string {
	switch {
	case len(growth.Ranges) == 0, t.keepsVersions(), slices.Contains(t.identity.Keys, t.ldts()):
		return t.addedRows(growth)
	case growth.HasKnown() && t.Kind.Loader() == vault.ByFirstSighting:
		return t.recentKeys(growth)
	}
	return ""
}

func repeatsOf(from string, by []string) string {
	return "select " + layout.List(by) + ", count(*) as times\nfrom " + from + "\ngroup by " + layout.List(by) + "\nhaving count(*) > 1"
}

// repeatedKeys lets a satellite with dates have a row twice. It may be adopted so, and no reader counts its rows.
func (t *Table) repeatedKeys(from string) string {
	if t.Dates() != nil {
		period := t.g.idents(t.With(Key, LDTS, Payload))
		return repeatsOf("(select distinct "+layout.List(period)+" from "+from+") as periods", t.identity.Keys)
	}
	return repeatsOf(from, t.identity.Keys)
}

// repeatedVersions finds a version stored twice and, where conflicts are refused, two versions at one load date.
func (t *Table) repeatedVersions(spec *vault.History, from string) string {
	g := t.g
	moment, identity := g.idents(t.With(Key, LDTS)), []sqltype.Column{t.compared()}
	if len(t.With(Member)) > 0 {
		identity = t.With(Hashdiff, Member, Payload)
	}
	rows := "select " + layout.List(moment) + ", " + as(g.comparable(t.compared()), version) +
		", count(*) as " + helperPrefix + "times\nfrom " + from +
		"\ngroup by " + layout.List(append(moment, lists.Map(identity, g.comparable)...))
	wrong := "max(" + helperPrefix + "times) > 1"
	if spec.OnConflict != "warn" && !t.HasRowHashdiff() {
		wrong += "\n    or not " + t.isUnknown(t.key.Keys) + " and count(distinct " +
			version + ") + max(case when " + version + " is null then 1 else 0 end) > 1"
	}
	return "select " + layout.List(moment) + ", sum(" + helperPrefix +
		"times) as times\nfrom " + layout.Subquery(rows) + " as versions\ngroup by " +
		layout.List(moment) + "\nhaving " + wrong
}

// orphanTest finds the keys in some columns that the parent lacks. The ghosts' need no parent.
func orphanTest(name string, columns []string, parentName string) Test {
	tables := func(g *Generator) (t, parent *Table, err error) {
		if t, err = g.Table(name); err != nil {
			return nil, nil, err
		}
		if parent, err = g.Table(parentName); err == nil && len(parent.key.Keys) != len(columns) {
			err = ErrUnresolved
		}
		return t, parent, err
	}
	return Test{
		Name: "has_parent_" + name + "_" + columns[0], Kind: "has_parent", Parents: []string{name, parentName}, Warning: true,
		Query: func(g *Generator) (string, error) {
			t, parent, err := tables(g)
			if err != nil {
				return "", err
			}
			return t.orphans(columns, parent, t.sql(), parent.sql()), nil
		},
		Proofs: func(g *Generator, grown []*Growth) (proofs []string, err error) {
			t, parent, err := tables(g)
			if err != nil {
				return nil, err
			}
			if grown[1].HasKnown() && parent.Kind.Loader() == vault.ByFirstSighting {
				proofs = append(proofs, t.orphans(columns, parent, t.addedRows(grown[0]), parent.recentKeys(grown[1])))
			}
			return append(proofs, t.orphans(columns, parent, t.addedRows(grown[0]), parent.sql())), nil
		},
	}
}

func (t *Table) orphans(columns []string, parent *Table, children, parents string) string {
	g := t.g
	var keys []Value
	var same []string
	for i, name := range columns {
		c, _ := sqltype.Find(t.Columns, name)
		key := Value{"child." + g.d.Ident(c.Name), c.Type}
		keys, same = append(keys, key), append(same,
			parent.key.same(parent.key.Keys[i], "parent."+parent.key.Keys[i], g.Convert(key, parent.Columns[i].Type)))
	}
	query, isParent := "select child.*\nfrom "+children+" as child\n", strings.Join(same, " and ")
	if t.Kind.HasNaturalKey() {
		return query + "where not exists (select 1 from " + parents + " as parent where " + isParent + ")" +
			"\n    and " + g.isNoGhost("child."+t.ldts()) + " and not " + allNull(qualified("child", t.key.Keys))
	}
	// DuckDB takes twice as long for NOT EXISTS. A join will do here, since NULL is no parent's key.
	query += "left join " + parents + " as parent on " + isParent + "\nwhere parent." + parent.key.Keys[0] + " is null"
	if keys[0].Type == g.hashType() {
		query += "\n    and " + g.isNoGhostKey(keys[0])
	}
	return query
}
