package sqlgen

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/vault"
)

type labelledInput struct {
	Found, Staged, On string
	Output            []string
}

// labelled shows the business keys of the keys and load dates that a query finds, with any further columns of it.
func (b *tableBuilder) labelled(query string, from Rows, further ...string) string {
	f, keys := b.feeds[0], b.shape.feeds[0].columns[:len(b.key.Keys)]
	var labels, conditions []string
	for i, key := range keys {
		labels = append(labels, b.g.names(f.stage.Labels(key))...)
		conditions = append(conditions, b.key.same(b.key.Keys[i], "staged."+b.g.name(key), "found."+b.key.Keys[i]))
	}
	if b.Kind == vault.KindEffSatellite {
		// A key that ends is not among the rows at hand, so all that the source holds is searched.
		from = Rows{Query: f.stage.Narrowed("", false)}
	}
	shown := qualified("staged", names.Without(names.Unique(labels), []string{b.ldts()}))
	return render("labelled", labelledInput{
		Found: query, Staged: from.as("staged"), On: strings.Join(conditions, " and "),
		Output: slices.Concat(shown, qualified("found", append([]string{b.ldts()}, further...))),
	})
}

// anyOf writes a query that gives a row if another does. It spares a check the work of labelling nothing.
func anyOf(query string) string {
	return "select 1 from " + layout.Subquery(query) + " as found limit 1"
}

func (b *tableBuilder) lateRows(query string, from Rows) Check {
	return Check{
		Query: b.labelled(query, from, "later_delivery"), Possible: anyOf(query),
		Message: "late rows change the history of their key in " + b.Name + ", but a later delivery has left the source, wholly or in part",
		Hint:    "the late rows may now stay in force for too long; put the later delivery back and run again",
	}
}

// rangeRows writes the ranges as the rows of a VALUES list.
func (g *Generator) rangeRows(ranges []Range) string {
	return layout.List(lists.Map(ranges, func(r Range) string { return "(" + g.Moment(r.First) + ", " + g.Moment(r.Last) + ")" }))
}

// storesGroups reports whether a key's rows in one delivery depend on each other, so that what is left of them would mislead.
func (t *Table) storesGroups() bool { return len(t.With(Member)) > 0 || len(t.OrderedBy()) > 0 }

type remnantsInput struct {
	Table, From, LDTS, StagedLDTS string
	// StagedKeys are the stage's columns for the table's key, and Labels those that show it to people.
	StagedKeys, Labels []string
	// StagedRow tells the rows of one key apart.
	StagedRow []string
	// IsPartial is a condition on the row "staged". The others compare it with "stored", or with a row of its own group.
	IsPartial, SameKey, SameRow, SameVersion, SameGroup string
	// Where hashdiffs are the rows' own, these give each group's version. IsOwnGroup finds the staged row's, as "remnant".
	StagedGroups, StoredGroups, IsOwnGroup string
}

// remnants describes the groups of partial deliveries that have no row which is new to the table.
func (b *tableBuilder) remnants(spec *vault.History, from Rows, partial []Range) remnantsInput {
	g, f, names := b.g, b.feeds[0], b.shape.feeds[0].columns
	hashdiff, _ := f.stage.Hash(spec.Hashdiff.Column)
	at := names[slices.Index(b.roles, LDTS)]
	in := remnantsInput{
		Table: b.sql(), From: from.as("staged"), LDTS: b.ldts(), StagedLDTS: g.name(at),
		IsPartial: g.InRanges(f.stage.LDTSOf("staged"), partial), StagedKeys: g.names(names[:len(b.key.Keys)]),
	}
	var sameKey, sameRow []string
	for i, c := range b.Columns {
		own, _ := sqltype.Find(f.stage.Columns, names[i])
		staged := Value{g.Convert(Value{"staged." + g.d.Ident(own.Name), own.Type}, c.Type), c.Type}
		stored := Value{"stored." + g.d.Ident(c.Name), c.Type}
		_, isHashed := sqltype.Find(hashdiff.Inputs, own.Name)
		if c == b.compared() {
			in.SameVersion = g.d.SQL("same", g.Text(stored), g.Text(staged))
		}
		switch isGroup := len(b.With(Member)) > 0 && !b.HasRowHashdiff(); {
		case b.roles[i] == Key:
			sameKey = append(sameKey, b.key.same(g.d.Ident(c.Name), stored.SQL, staged.SQL))
		case isGroup && isHashed:
			parts := g.parts(hashdiff, []Value{stored, staged})
			sameRow = append(sameRow, parts[0]+" = "+parts[1])
			in.StagedRow = append(in.StagedRow, parts[1])
		case b.roles[i] == Member, !isGroup && c == b.compared():
			sameRow = append(sameRow, g.d.SQL("same", g.Text(stored), g.Text(staged)))
			in.StagedRow = append(in.StagedRow, g.Text(staged))
		}
	}
	group := g.keyedBy(lists.Map(append(slices.Clone(names[:len(b.key.Keys)]), at), func(name string) sqltype.Column {
		return g.column(name, sqltype.Varchar)
	}))
	if b.Kind.HasNaturalKey() {
		group.same = func(_, x, y string) string { return g.d.SQL("same", x, y) }
	}
	in.SameKey, in.SameRow, in.SameGroup = strings.Join(sameKey, " and "), allOf(sameRow...), group.SameKey("news", "staged")
	return in
}

// skippedRemnants finds the remnants that would have been a change.
func (b *tableBuilder) skippedRemnants(spec *vault.History, from Rows, doubtful []Range) Check {
	in := b.remnants(spec, b.spanned(from), doubtful)
	labels := lists.Map(b.shape.feeds[0].columns[:len(b.key.Keys)], b.feeds[0].stage.Labels)
	in.Labels = qualified("staged", names.Unique(b.g.names(slices.Concat(labels...))))
	if b.HasRowHashdiff() {
		staged := Rows{Query: "select " + layout.List(b.selected(b.feeds[0])) + " from " + from.SQL()}
		in.StagedGroups, in.StoredGroups = b.groupVersions(staged.SQL()), b.groupVersions(b.sql())
		in.IsOwnGroup = "remnant." + b.key.Keys[0] + " = staged." + in.StagedKeys[0] +
			" and remnant." + b.ldts() + " = staged." + helperPrefix + "placed"
		in.SameVersion = "stored." + version + " = remnant." + version
	}
	return b.skipped(render("history_skipped_remnants", in))
}

// spanned gives each row the load dates over which its delivery puts it in force.
// A key's last ordered version holds to the delivery's end, where the table may have further ones.
func (b *tableBuilder) spanned(from Rows) Rows {
	const placed = helperPrefix + "placed"
	f, until := b.feeds[0], placed
	if len(b.OrderedBy()) > 0 {
		horizon := b.g.horizon(f.values[slices.Index(b.roles, LDTS)].SQL)
		next := "lead(" + placed + ") over (partition by " + layout.List(b.keysOf(f)) + " order by " + placed + ")"
		until = "least(coalesce(" + next + ", " + horizon + "), " + horizon + ")"
	}
	rows := Rows{Query: "select *, " + as(b.placed(), placed) + " from " + from.SQL()}
	return Rows{Query: "select *, " + as(until, helperPrefix+"until") + " from " + rows.SQL()}
}

func (b *tableBuilder) skipped(query string) Check {
	return Check{
		Query: query,
		Message: b.Name + " does not store some rows of a delivery that has rejected rows or has changed since it was loaded, " +
			"because they may be what is left of a key's rows",
		Hint: "if they are news, deliver them with a later ldts",
	}
}

type shiftedInput struct{ From, LDTS, Shifted, Name string }

// Shifted writes a query for each load date of some rows that order_by moves, and the latest moment to which it moves one,
// and the next load date among the rows.
func (t *Table) Shifted(from Rows) string {
	at := slices.Index(t.roles, LDTS)
	return render("history_shifted", shiftedInput{
		Name: t.ldts(), From: t.Taken(t.Stages[0], from).SQL(), LDTS: t.fed[0].Values[at], Shifted: t.fed[0].Selected[at],
	})
}
