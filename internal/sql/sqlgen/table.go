package sqlgen

import (
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/vault"
)

// Table is an entity whose columns are all known.
type Table struct {
	Name     string
	Kind     vault.Kind
	Relation dialect.Relation
	Columns  []sqltype.Column
	// View is the query of an entity that is a view, and empty for a table.
	View string
	// Stages are what a raw vault table is loaded from, each once.
	Stages []*Stage
	// Hashes are the stages' hashed columns that the table stores.
	Hashes []StoredHash
	// Inherited are those of the stages within a model's SQL. That SQL may change them, so they only tell when a meaning changes.
	Inherited []StoredHash
	// Watches are the tables whose late rows change the old snapshots of a PIT or bridge.
	Watches []*Table
	// Tracked and PointedTo are what a PIT is made from.
	Tracked   PITInput
	PointedTo []PITInput
	// Load writes the statements that bring a table up to date.
	Load func(Input) Load
	// LoadVersions is set for a satellite that keeps versions. It loads rows that have the table's own columns.
	LoadVersions func(Rows) Load

	variant variant
	g       *Generator
	roles   []Role
	fed     []Feed
	// key is what the rows are about, and identity what no two of them share.
	key, identity keyed
}

// StoredHash is a hashed column of a stage, and the table's column that holds it.
type StoredHash struct {
	Column, Stage string
	Hash
}

// Input narrows a load. Its zero value reads the stages' views in full.
type Input struct {
	// From gives what stands in a stage's place, or no rows if the stage has nothing new.
	From func(*Stage) Rows
	// OnlyDelivered leaves out a ghost record that the loader would add of its own.
	OnlyDelivered bool
	// Partial are the loaded deliveries that may lack rows which they had, so that a missing row is not news.
	// Doubtful are those of them for which that deserves a warning, because they may also hold news.
	Partial, Doubtful []Range
	// Incomplete are the deliveries that lack rejected rows. They end no key by its absence.
	Incomplete []Range
	// Gone are the loaded deliveries that cannot be read again in full. A late row before one of them gets a warning.
	Gone []Range
	// News are the deliveries that the table reads for the first time, or with other rows than before.
	News []Range
	// WidenedUntil is the newest load date that was stored before the table gained a column, or nil.
	WidenedUntil *time.Time
	// Stale says which snapshots of a PIT or bridge are out of date. Nil says that any may be.
	Stale *Stale
	// Earlier has, by a link's name in lower case, the load dates at which late deliveries had keys that the link stores with later ones.
	Earlier map[string]Range
	// Known, if set, is a table with the rows of Load.Known. The loader reads it, and does not search what is stored.
	Known string
	// Grown, if set, says what this run has added to another table.
	Grown func(table string) *Growth
}

// Stale holds the first moment at which a watched table has changed, or nil if none has.
type Stale struct {
	Since *time.Time
	// Tables are those that have changed.
	Tables []*Table
	// Gained has the load dates of the new rows, for each table that has certainly lost none.
	Gained map[*Table][]Range
	// Backdated are the links whose Input.Earlier has grown.
	Backdated []*Table
}

// HasOnlyGained reports whether a table still has all the rows that it had.
func (s *Stale) HasOnlyGained(t *Table) bool {
	_, has := s.Gained[t]
	return has
}

// From notes that a table has changed from a moment on.
func (s *Stale) From(t *Table, moment time.Time) {
	s.Tables = append(s.Tables, t)
	if s.Since == nil || moment.Before(*s.Since) {
		s.Since = &moment
	}
}

func (in Input) from(s *Stage) Rows {
	if in.From == nil {
		return s.All()
	}
	return in.From(s)
}

// Load is the SQL of one load. Its last statement inserts the rows.
type Load struct {
	// Stops and Warnings are run before the statements.
	Stops, Warnings []Check
	// Guards stop the load too. They read the table, so they are run once it is there.
	Guards     []Check
	Statements []string
	// Known, if set, writes a query for the stored rows that the load compares its input with. For a PIT, it gives the new keys.
	Known func() string
	// Gaps, if set, is a query for the first snapshot that the last statement fills, and whether it adds keys to earlier ones.
	// It holds once the other statements have run.
	Gaps string
	// NewRows is a query for the rows that the last statement inserts.
	NewRows string
	// Refusal, if set, finds the rows for which the statements raise an error.
	Refusal *Check
	// Rivals is set for a write-once table.
	Rivals *Rivals
	// Aftermaths may be set for a satellite.
	Aftermaths []Aftermath
}

// Create writes the statement that makes the table unless it is there.
func (t *Table) Create() string {
	return render("create_table", createInput{t.g.d.Relation(t.Relation), t.g.d.Definitions(t.InStoredOrder(t.Columns))})
}

// With returns the table's columns that have one of the roles, in order.
func (t *Table) With(roles ...Role) []sqltype.Column {
	var columns []sqltype.Column
	for i, r := range t.roles {
		if slices.Contains(roles, r) {
			columns = append(columns, t.Columns[i])
		}
	}
	return columns
}

func (t *Table) keepsVersions() bool { return t.Kind.Loader() == vault.ByHistory }

func (t *Table) ldts() string { return t.LoadDateOf("") }

func (t *Table) sql() string { return t.g.d.Relation(t.Relation) }

// HasStageLDTS reports whether a raw vault table's load date is that of its stages.
func (t *Table) HasStageLDTS() bool { return t.IsDated() && isDatedBy(t.Stages, t.With(LDTS)[0].Name) }

// inserting makes the load of a table from the query for its new rows, and any statements that come before.
func (t *Table) inserting(newRows string, before ...string) Load {
	insert := "insert into " + t.sql() + " (" + layout.List(t.g.idents(t.Columns)) + ")\n" + newRows
	return Load{Statements: append(before, insert), NewRows: newRows}
}
