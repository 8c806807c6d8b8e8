package sqlgen

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/staging"
	"github.com/dvkit/dvkit/vault"
)

// Surveyed is rows whose changes can be found by load date, without hashing any key.
type Surveyed struct {
	g       *Generator
	query   string
	ldts    string
	columns []sqltype.Column
	// loadedAt is the column that says when a row landed, or "". The checksum does not cover it.
	loadedAt string
	// expressions are what the user wrote for the columns.
	expressions []string
}

// Surveyed gives the stage's rows before they are hashed, with every column that can change what the stage gives.
func (s *Stage) Surveyed() Surveyed {
	counted := sqltype.Names(s.Columns)
	if len(s.spec.RankedColumns) > 0 { // other deliveries move a rank, which only matters if a table reads it
		read := sqltype.Names(s.g.columnsRead(s))
		counted = slices.DeleteFunc(counted, func(name string) bool { return s.spec.Rank(name) != nil && !names.Has(read, name) })
	}
	for _, h := range s.Hashes {
		counted = append(counted, sqltype.Names(slices.Concat(h.Inputs, h.GroupKeys))...)
	}
	surveyed := Surveyed{g: s.g, ldts: s.LDTS(), loadedAt: s.loadedAt(), expressions: s.expressions()}
	surveyed.columns = lists.Filter(s.working, func(c sqltype.Column) bool { return names.Has(counted, c.Name) })
	for _, p := range s.spec.PrejoinedColumns {
		surveyed.expressions = slices.Concat(surveyed.expressions,
			[]string{p.Relation().String()}, p.ExtractColumns, p.ThisColumns, p.RefColumns)
	}
	output := names.Without(names.Unique(append(s.g.idents(surveyed.columns), surveyed.loadedAt)), []string{""})
	surveyed.query = s.unhashed(output, "")
	return surveyed
}

// After narrows the rows to the later load dates.
func (s Surveyed) After(ldts time.Time) Surveyed {
	s.query = "select *\nfrom " + layout.Subquery(s.query) + " as all_rows\nwhere " + s.ldts + " > " + s.g.Moment(ldts)
	return s
}

// Count writes a query for the number of rows.
func (s Surveyed) Count() string {
	return "select count(*) from " + layout.Subquery(s.query) + " as counted"
}

// beyondRow finds SQL whose value may depend on more than the row at hand.
var beyondRow = regexp.MustCompile(`(?i)\b(select|over|current_\w+|localtime\w*|nextval|random|\w*uuid\w*)\b|\(\s*(from|table)\b|\(\s*\)`)

// GoesRowByRow reports whether a source row always gives the same staged row, whatever other rows there are.
func (s *Stage) GoesRowByRow() bool {
	return !s.IsComputed() && !s.ReadsClock() && len(s.spec.PrejoinedColumns)+len(s.spec.RankedColumns) == 0 &&
		!slices.ContainsFunc(s.expressions(), beyondRow.MatchString)
}

// LeavesOut reports whether the stage hides rows that were unloaded.
func (s *Stage) LeavesOut() bool { return len(s.source.leftOut) > 0 }

// LandedAfter returns the stage of the rows that landed after a moment, or nil if the stage hides their _loaded_at.
func (s *Stage) LandedAfter(moment time.Time) *Stage {
	isOwn := func(d staging.DerivedColumn) bool { return strings.EqualFold(d.Name, loadedAtColumn) }
	if s.loadedAt() == "" || slices.ContainsFunc(s.spec.DerivedColumns, isOwn) {
		return nil
	}
	return s.Over("select * from " + s.source.from + " where " + s.g.landedAfter(s.loadedAt(), moment))
}

// expressions are what the user wrote for the stage's own values.
func (s *Stage) expressions() []string {
	written := []string{s.spec.LDTS, s.spec.RSRC}
	for _, d := range s.spec.DerivedColumns {
		written = append(written, d.Values()...)
	}
	return written
}

// loadedAt writes the column that says when a row landed, or "" if the stage's source has none.
func (s *Stage) loadedAt() string {
	c, found := sqltype.Find(s.working, loadedAtColumn)
	if !found || c.Type.Kind != sqltype.Timestamp {
		return ""
	}
	return s.g.d.Ident(c.Name)
}

// Surveyed gives a raw vault table's rows, as far as they decide what a PIT or bridge holds.
func (t *Table) Surveyed() Surveyed {
	columns := t.With(Key, ForeignKey, LDTS, Computed)
	if t.Dates() != nil {
		columns = append(columns, t.StateColumn())
	}
	query := "select " + layout.List(t.g.idents(columns)) + " from " + t.sql() + " where " + t.ldts() + " < " + t.g.ghostLDTS(errorGhost)
	return Surveyed{g: t.g, query: query, ldts: t.ldts(), columns: columns}
}

// Basis says what the checksums cover. The same rows give other checksums under another basis.
func (s Surveyed) Basis() string {
	described := slices.Concat(s.g.d.Definitions(s.columns), s.expressions)
	sum := sha256.Sum256([]byte(strings.Join(described, "\x00")))
	return s.g.d.RowDigest + ":" + hex.EncodeToString(sum[:8])
}

type surveyInput struct {
	Rows, LDTS, Sum, LoadedAt string
	By                        []string
}

// Survey writes a query that gives the first and last load date, the number of rows, a checksum and the newest _loaded_at.
// It has a row for each load date or, with a unit such as "hour", for each such span. No row reaches across
// one of the cuts in load dates, or across one of the cuts in _loaded_at.
func (s Surveyed) Survey(unit string, cuts, landed []time.Time) string {
	g := s.g
	in := surveyInput{Rows: s.query, LDTS: s.ldts, Sum: g.sumOfDigests(s.columns), LoadedAt: s.loadedAt, By: []string{s.ldts}}
	if unit != "" {
		in.By[0] = g.d.SQL("truncate", s.ldts, unit)
		for _, cut := range cuts {
			in.By = append(in.By, s.ldts+" > "+g.Moment(cut))
		}
	}
	if s.loadedAt != "" {
		for _, cut := range landed {
			in.By = append(in.By, g.landedAfter(s.loadedAt, cut))
		}
	}
	return render("survey", in)
}

// HasFullDeliveries reports whether an effectivity satellite takes each of the stage's load dates for a full delivery.
func (s *Stage) HasFullDeliveries() bool {
	return slices.ContainsFunc(s.g.readers[strings.ToLower(s.Name)], s.g.model.EndsByAbsence)
}

type loadDatesInput struct{ LDTS, Rows, Less string }

// RowsByLoadDate writes a query that counts the stage's rows at each load date, less those of another if one is given.
func (s *Stage) RowsByLoadDate(less *Stage) string {
	const name = helperPrefix + "ldts"
	in := loadDatesInput{LDTS: name, Rows: s.unhashed([]string{as(s.LDTS(), name)}, "")}
	if less != nil {
		in.Less = less.unhashed([]string{as(less.LDTS(), name)}, "")
	}
	return render("load_dates", in)
}

// HeedsAbsence reports whether some table takes it for news that a delivery of the stage lacks a row.
func (s *Stage) HeedsAbsence() bool {
	return slices.ContainsFunc(s.g.readers[strings.ToLower(s.Name)], func(e vault.Entity) bool {
		switch e.(type) {
		case *vault.EffSatellite, *vault.MASatellite:
			return true
		}
		return false
	})
}
