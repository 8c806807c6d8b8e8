package sqlgen

import (
	"slices"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

const unloadHint = "\nif a delivery was wrong, take it out with dvkit unload, and its correction then loads"

const version = helperPrefix + "version"

type historyInput struct {
	keyed
	Table, LDTS, Inline string
	Columns             []string
	Feed                feedInput
	// Compared are the columns that tell versions apart, and Sighted the same under the template's names.
	Compared, Sighted []string
	// Member says that a version is a group of rows, which GroupVersion sums up.
	Member       bool
	GroupVersion string
	// RowHashdiff says that the rows of a group do not share a hashdiff.
	RowHashdiff bool
	// StoredAlready says that a changed row of a group is stored under the unknown key.
	StoredAlready string

	AnyStored, IsUnknown, StoredIsUnknown, VersionOrder, SameVersion string
	// MayBeNull says that NULL is a version too, so that a key's first one needs a mark.
	MayBeNull bool
	// StoredStands leaves out the staged rows at whose key and load date a version is stored.
	StoredStands bool
	// Identity makes two staged rows duplicates, and Order picks the one that is stored.
	Identity, Order []string
	// Raise stops the load at a conflict, and is empty where conflicts only warn.
	Raise string
	// Gone lists deliveries that have left the source, for history_late.
	Gone string
	// Ghost is a query for the table's own ghost record, or empty.
	Ghost string
	// Known is Input.Known.
	Known string
}

// compared returns the column whose change makes a new version.
func (t *Table) compared() sqltype.Column { return t.With(Hashdiff, Payload)[0] }

// versionOrder sorts the versions of one key and load date, so that the last is in force.
func (g *Generator) versionOrder(v Value) string { return g.sortKey(v) + " nulls first" }

// history loads a row, or a group of rows, wherever a key's version changes.
func (b *tableBuilder) history(spec *vault.History) {
	g, f := b.g, b.feeds[0]
	if len(b.With(Hashdiff, Payload)) == 0 {
		b.Load = func(Input) Load { return Load{} } // Resolve has reported it
		return
	}
	if _, hashed := f.stage.Hash(spec.Hashdiff.Column); !hashed && spec.Payload == nil && !spec.ExcludePayload {
		b.fail("src_hashdiff", spec.Hashdiff.Column, "list src_payload",
			"the payload of %s cannot be inferred: %s does not compute %s", b.Name, f.stage.Name, spec.Hashdiff.Column)
	}
	base := b.historyInput(spec)
	conflict := Check{
		Message: b.Name + " has two different versions of a key at one ldts",
		Hint: "give the later one a later or finer ldts; order the versions with order_by; make it a multi-active satellite " +
			"if several rows hold at once; or set on_conflict: warn" + unloadHint,
	}
	if sat, is := g.model.Entity(b.Name).(*vault.ComputedSatellite); is {
		conflict = computedConflict(sat)
	}
	if spec.OnConflict == "warn" {
		base.StoredStands = true
		conflict.Hint = "what was stored stands; where nothing was, all are stored and the greatest hashdiff is in force" + unloadHint
	} else {
		base.Raise = g.raise(conflict, "coalesce("+g.Text(g.ref(b.Columns[0]))+", '')")
	}
	b.LoadVersions = func(rows Rows) Load {
		input := base
		input.Feed = feedInput{Columns: input.Columns, From: rows.SQL()}
		return b.inserting(render("history", input))
	}
	b.Load = func(in Input) Load {
		input, from := base, b.from(in, f.stage)
		if len(in.Partial) > 0 && b.storesGroups() {
			from = Rows{Query: render("history_without_remnants", b.remnants(spec, from, in.Partial))}
		}
		input.Feed.From, input.Known = from.SQL(), in.Known
		if in.From != nil && len(b.OrderedBy()) == 0 {
			input.Inline = g.d.SQL("inline") // rows that are stored already need no second copy
		}
		if !in.OnlyDelivered {
			input.Ghost = b.lackedGhost()
		}
		load := b.inserting(render("history", input))
		load.Known = lookingUp("history_known", input)
		load.Warnings = []Check{b.unknownRows(f, in, "are stored in "+b.Name+" under the unknown key")}
		if len(in.Doubtful) > 0 && b.storesGroups() {
			// What is in force before a remnant may come with this same load.
			load.Aftermaths = []Aftermath{{Check: b.skippedRemnants(spec, b.from(in, f.stage), in.Doubtful)}}
		}
		conflict := conflict
		withRivals := input
		withRivals.StoredStands = false
		conflict.Query = b.labelled(render("history_conflicts", withRivals), from)
		if input.Raise == "" {
			load.Warnings = append(load.Warnings, conflict)
		} else {
			load.Refusal = &conflict
		}
		if len(in.Gone) > 0 {
			input.Gone = g.rangeRows(in.Gone)
			load.Warnings = append(load.Warnings, b.lateRows(render("history_late", input), from))
		}
		return load
	}
}

func (b *tableBuilder) historyInput(spec *vault.History) historyInput {
	g, compared, members := b.g, b.compared(), b.With(Member)
	in := historyInput{
		keyed: b.key, Table: b.sql(), LDTS: b.ldts(), Columns: g.idents(b.Columns), Feed: feedInput{Columns: b.ranked()},
		Compared: g.idents(append([]sqltype.Column{compared}, members...)), Member: len(members) > 0,
		AnyStored: g.d.SQL("any", helperPrefix+"stored"), IsUnknown: b.isUnknown(b.key.Keys),
		StoredIsUnknown: b.isUnknown(qualified("stored", b.key.Keys)),
		MayBeNull:       spec.Hashdiff.Column == "" || len(b.Hashes) < 2 || !b.isAlwaysHashed(compared),
	}
	in.Identity = append(slices.Clone(in.Keys), in.LDTS)
	if in.Member {
		b.compareGroups(&in, spec)
		return in
	}
	sighted := Value{g.comparable(compared), compared.Type}
	in.Sighted, in.VersionOrder = []string{as(sighted.SQL, version)}, g.versionOrder(Value{version, compared.Type})
	staged := "staged." + g.d.Ident(compared.Name)
	if g.IsComparedAsText(compared.Type) {
		staged = g.Text(Value{staged, compared.Type})
	}
	in.SameVersion = "new_versions." + version + " = " + staged
	if in.MayBeNull {
		in.SameVersion = g.d.SQL("same", "new_versions."+version, staged)
	}
	in.Identity = append(in.Identity, sighted.SQL)
	in.Order = b.earliestEffective(b.With(RSRC, Payload, Additional))
	return in
}

// comparable writes a column so that any engine can test its values for equality.
func (g *Generator) comparable(c sqltype.Column) string {
	if g.IsComparedAsText(c.Type) {
		return g.Text(g.ref(c))
	}
	return g.d.Ident(c.Name)
}

// IsComparedAsText reports whether the engine may refuse to compare or group the values of a type.
func (g *Generator) IsComparedAsText(t sqltype.Type) bool {
	return t.Kind == sqltype.Other || t.Kind == sqltype.Float && g.d.CannotGroupFloats
}

// ranked writes the feed's columns, with the load dates at which the rows are stored.
func (b *tableBuilder) ranked() []string {
	columns := b.selected(b.feeds[0])
	if len(b.OrderedBy()) > 0 {
		columns[slices.Index(b.roles, LDTS)] = as(b.placed(), b.ldts())
	}
	return columns
}

// placed writes a staged row's load date. With order_by, the n-th version counts as n - 1 microseconds later.
func (b *tableBuilder) placed() string {
	f, orderBy := b.feeds[0], b.OrderedBy()
	delivered := f.values[slices.Index(b.roles, LDTS)].SQL
	if len(orderBy) == 0 {
		return delivered
	}
	return b.g.AddMicroseconds(delivered, b.position(f.stage, append(b.keysOf(f), delivered), orderBy))
}
