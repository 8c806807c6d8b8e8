package unload

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/vault"
)

var render = layout.Set("unload/*.tmpl").Render

// addedColumn is the last in a table of changed rows. It is false for a row that was removed.
const addedColumn = "_dv_added"

// rewriteSQL has the pieces of a rewrite's queries. Its conditions are on the row "stored".
type rewriteSQL struct {
	table *sqlgen.Table
	// Table is the raw vault table, and the others are scratch tables.
	Table, Differing, Affected, Old, New string
	Keys, Columns                        []string
	LDTS, StagedDigest, StoredDigest     string
	Sides                                []sideSQL
	// IsHit marks the rows that are worked out again, and IsTouched the differing rows whose keys may gain one.
	IsHit, IsTouched string
	AllKeys          bool
	// Version is an aggregate that gives a number other than 0 for the rows of a key and load date that meet IsVersion.
	Version, IsVersion string
	// IsClosed is set for an effectivity satellite with dates.
	IsClosed string
	// Kept is the table of rows that an undo may need, or "". IsSeeded marks those, and IsUnseen those of its own delivery.
	Kept, IsSeeded, IsUnseen string
	KeptColumns              []string

	// NewRows are the loader's, of which those count that meet IsLoaded.
	NewRows, IsLoaded string
	Gone              []string
}

// sideSQL is what a stage gives the table before the change, with the number 0, or after it.
type sideSQL struct {
	Columns []string
	From    string
	Number  int
}

type versionsSQL struct {
	rewriteSQL
	Rows string
}

func (in rewriteSQL) In(rows string) versionsSQL { return versionsSQL{in, rows} }

func (in rewriteSQL) SameKey(a, b string) string { return in.table.SameKey(a, b) }

func (in rewriteSQL) SameMoment(a, b string) string {
	return in.SameKey(a, b) + " and " + a + "." + in.LDTS + " = " + b + "." + in.LDTS
}

func (r *rewrite) render(name string) string { return render(name, r.sql) }

func (r *rewrite) idents(columns []sqltype.Column) []string {
	return r.d.Idents(sqltype.Names(columns))
}

// storedAs gives some of the table's columns the types that they have in the warehouse.
func (r *rewrite) storedAs(roles ...sqlgen.Role) []sqltype.Column {
	return lists.Map(r.table.With(roles...), func(c sqltype.Column) sqltype.Column {
		stored, _ := sqltype.Find(r.stored, c.Name)
		return stored
	})
}

func (r *rewrite) describe(differing, affected dialect.Relation) error {
	t, d := r.table, r.d
	r.sql = rewriteSQL{
		table: t, Table: d.Relation(t.Relation), Differing: d.Relation(differing), Affected: d.Relation(affected),
		Old: d.Relation(r.old), New: d.Relation(r.new), Keys: r.idents(t.With(sqlgen.Key)), Columns: r.idents(t.Columns),
		LDTS: t.LoadDateOf(""), StagedDigest: r.g.RowDigest(t.Columns), StoredDigest: r.g.RowDigest(r.stored),
	}
	r.describeSides()
	r.describeVersions()
	if err := r.describeKept(); err != nil {
		return err
	}
	r.describeHits()
	return nil
}

func (r *rewrite) describeSides() {
	for _, feed := range r.table.Feeds() {
		for _, s := range lists.Filter(r.changed(), func(s *stageReplay) bool { return s.own == feed.Stage }) {
			before, after := s.own.InRanges(s.rangesOf(s.differing())), s.own.InRanges(s.rangesOf(touched(s)))
			if len(s.left) > 0 {
				before = "false" // all that is there afterwards is read again
			}
			r.sql.Sides = append(r.sql.Sides,
				sideSQL{feed.Selected, sqlgen.Rows{Query: s.before.Narrowed(before, false)}.SQL(), 0},
				sideSQL{feed.Selected, sqlgen.Rows{Query: s.after.Narrowed(after, false)}.SQL(), 1})
		}
	}
}

func (r *rewrite) describeVersions() {
	in := &r.sql
	in.Version, in.IsVersion = "1", r.g.IsDelivered("stored."+in.LDTS)
	switch {
	case r.isTracking():
		in.Version = "sum(distinct " + r.g.RowDigest(r.storedAs(sqlgen.Hashdiff, sqlgen.LDTS, sqlgen.RSRC, sqlgen.Computed)) + ")"
	case r.loader() == vault.ByEffectivity:
		in.Version = "max(case when " + r.table.IsActive("") + " then 1 else 0 end)"
	case r.loader() == vault.ByHistory:
		compared := append(r.storedAs(sqlgen.Hashdiff, sqlgen.Payload)[:1], r.storedAs(sqlgen.Member)...)
		in.Version = "sum(distinct " + r.g.RowDigest(compared) + ")"
		in.IsVersion += " and not " + r.table.HasUnknownKey("stored") // those rows are not versions of one thing
	}
}

// describeKept lets an undo use the rows that the unload has kept, if a delivery has left and they still have the table's hashes.
func (r *rewrite) describeKept() error {
	own := r.reaches(r.ranges(unseen))
	seeded := slices.Concat(own, r.reaches(r.gone()))
	if !r.Undo || r.noted.Kept == "" || len(seeded) == 0 && !r.delivery.lacksErased {
		return nil
	}
	kept := r.Catalog.Find(beside(r.table.Relation, r.noted.Kept))
	if kept == nil || !r.hasSameHashes {
		if len(own) == 0 {
			return nil
		}
		return diag.Errorf(r.node.Pos,
			"cannot put %s back into %s: its rows have left the source, and those in %s are gone or have old hashes",
			r.delivery.name, r.table.Name, r.noted.Kept).WithHint("deliver the rows again")
	}
	if !r.table.HasStageLDTS() && len(own) > 0 {
		own, seeded = []sqlgen.Range{sqlgen.AllTime}, []sqlgen.Range{sqlgen.AllTime}
	}
	in := &r.sql
	in.Kept, in.IsSeeded, in.IsUnseen = r.d.Relation(kept.Relation), r.table.InRanges(seeded), r.table.InRanges(own)
	if r.delivery.lacksErased {
		in.IsSeeded = "(" + in.IsSeeded + " or " + r.table.InRanges(r.reaches(r.ranges(touched))) + " and " + r.isErased() + ")"
	}
	if holdsErased := r.table.HoldsErased(); holdsErased != "" {
		in.IsSeeded += " and not (" + holdsErased + ")"
	}
	in.KeptColumns = r.d.Idents(names.Without(sqltype.Names(kept.Columns), []string{addedColumn}))
	return nil
}

// describeHits says which stored rows may come from the delivery, or may have to make way for it.
func (r *rewrite) describeHits() {
	in, t := &r.sql, r.table
	differs := func(condition string) string {
		return "exists (select 1 from " + in.Differing + " as differing where " + condition + ")"
	}
	isGrouped := len(t.With(sqlgen.Member))+len(t.OrderedBy()) > 0
	isEffectivity, isUnseen := r.loader() == vault.ByEffectivity, len(r.ranges(unseen)) > 0
	isAtDates := t.InRanges(r.reaches(r.ranges(touched)))
	switch {
	case isUnseen && r.Undo && in.Kept == "":
		in.IsHit = "false"
	case isUnseen && r.Undo:
		in.IsHit = in.IsUnseen +
			" and exists (select 1 from " + in.Kept + " as kept where " + addedColumn + " and " + in.SameMoment("kept", "stored") + ")"
	case isUnseen && !t.HasStageLDTS():
		in.IsHit = "true"
	case isUnseen, isEffectivity && t.HasStageLDTS():
		in.IsHit = isAtDates
	case isEffectivity:
		in.IsHit = "stored." + in.LDTS + " in (select " + in.LDTS + " from " + in.Differing + ")"
	case r.Undo && r.loader() == vault.ByFirstSighting && !r.isTracking():
		in.IsHit = differs(in.SameKey("differing", "stored") + " and differing." + in.LDTS + " <= stored." + in.LDTS)
	case len(t.OrderedBy()) > 0 && t.HasStageLDTS():
		in.IsHit = isAtDates + " and " + differs(in.SameKey("differing", "stored"))
	default:
		in.IsHit = differs(in.SameMoment("differing", "stored"))
	}
	if isEffectivity && !isUnseen && len(r.cleaned()) > 0 {
		in.IsHit += " and not (" + t.InRanges(r.reaches(r.cleaned())) + " and " + r.isErased() + ")"
	}
	in.IsHit = r.g.IsDelivered("stored."+in.LDTS) + " and " + in.IsHit + r.ofChangedStages() + r.sparingErased()
	in.IsTouched = "_dv_is_new"
	if isGrouped && !isEffectivity {
		in.IsTouched = "true"
	}
	// What stays of a delivery, or comes with it, may end keys that it does not name.
	hasRows := slices.ContainsFunc(r.changed(), (*stageReplay).keepsRows)
	in.AllKeys = isEffectivity && (hasRows || r.Undo || len(r.losses(r.stages[0].withErased).Partial) > 0)
	if t.Dates() != nil {
		in.IsClosed = "not " + t.IsActive("")
		r.hitLaterRows()
	}
}

// keepsRows reports whether the stage has rows at the delivery's load dates after the change.
func (s *stageReplay) keepsRows() bool {
	changed := s.rangesOf(touched(s))
	return slices.ContainsFunc(s.now.Slices, func(slice journal.Slice) bool { return overlaps(rangeOf(slice), changed) })
}

// ofChangedStages narrows a condition on a record-tracking satellite to the sightings of the changed stages.
func (r *rewrite) ofChangedStages() string {
	if !r.namesStages() {
		return ""
	}
	column := r.table.With(sqlgen.Computed)[0]
	var stages []string
	for _, feed := range r.table.Feeds() {
		if r.isChanged(feed.Stage) {
			stages = append(stages, feed.Values[slices.Index(r.table.Columns, column)])
		}
	}
	return " and stored." + r.d.Ident(column.Name) + " in (" + layout.List(stages) + ")"
}

type deleteSQL struct{ Table, Listed, Same string }

// deleteListed writes a statement that deletes the rows which agree with one of another table in some columns.
func (j *job) deleteListed(table, listed dialect.Relation, columns []string, mayBeNull bool) string {
	same := lists.Map(j.d.Idents(columns), func(column string) string {
		theirs, own := "_dv_listed."+column, j.d.Ident(table.Name)+"."+column
		if mayBeNull {
			return j.d.SQL("same", theirs, own)
		}
		return theirs + " = " + own
	})
	return render("delete", deleteSQL{Table: j.d.Relation(table), Listed: j.d.Relation(listed), Same: strings.Join(same, " and ")})
}
