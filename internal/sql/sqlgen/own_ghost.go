package sqlgen

import (
	"slices"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

// Where stages have no ghost records, a satellite may get one from its loader.

// OwnGhost writes the select list of that record. It is nil for a table that has none.
func (t *Table) OwnGhost() (selected []string) {
	isPlain := t.Kind == vault.KindSatellite || t.Kind == vault.KindComputedSatellite
	if t.g.model.Settings.GhostRecords != vault.GhostsInSatellites || !isPlain {
		return nil
	}
	for i, c := range t.Columns {
		selected = append(selected, as(t.ownGhostValue(i, c.Type), t.g.d.Ident(c.Name)))
	}
	return selected
}

// ownGhostValue writes the record's i-th column, as a value of some type.
func (t *Table) ownGhostValue(i int, to sqltype.Type) string {
	g, role := t.g, t.roles[i]
	isHash := role == Key || role == Hashdiff
	switch {
	case isHash && (to.Kind == sqltype.Text || to.Kind == sqltype.Binary):
		return g.ghostKey(g.unknown, to)
	case role == Key:
		return g.ghostValue(g.unknown, to, to)
	case role == LDTS, slices.Contains(t.EffectiveFrom(), t.Columns[i]) && isCalendar(to):
		return g.MomentAs(g.ghostLDTS(g.unknown), to)
	case role == RSRC && to.Kind == sqltype.Text:
		return g.Convert(g.constant(g.unknown.rsrc), to)
	}
	return g.d.Cast("null", to)
}

type ownGhostInput struct {
	Table, IsGhost string
	Values         []string
}

// lackedGhost writes a query for the record unless the table has it, or "" if it needs none.
func (t *Table) lackedGhost() string {
	if t.OwnGhost() == nil {
		return ""
	}
	isGhost := t.key.Keys[0] + " = " + t.ownGhostValue(0, t.Columns[0].Type)
	return render("history_ghost", ownGhostInput{Table: t.sql(), IsGhost: isGhost, Values: t.OwnGhost()})
}
