package load

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/vault"
)

// Action names a kind of change to the warehouse's structure.
type Action string

// The actions. Rehash and Refuse stop a build.
const (
	Create       Action = "create"
	Rebuild      Action = "rebuild"
	Adopt        Action = "adopt"
	AddColumn    Action = "add_column"
	ChangeType   Action = "change_type"
	KeepColumn   Action = "keep_column"
	RemoveColumn Action = "remove_column"
	AddSource    Action = "add_source"
	KeepTable    Action = "keep_table"
	Rehash       Action = "rehash"
	Refuse       Action = "refuse"
	Unknown      Action = "unknown"
)

// Change is a safe change to a table's structure.
type Change struct {
	Action Action
	Column string
	// Detail says what will be done, and Note what was.
	Detail string
	// Note is empty for the making of a new table.
	Note       string
	Statements []string
}

// RefusalError says that loading a table would change what its stored rows mean.
type RefusalError struct {
	*diag.Diagnostic
	// Reasons are set if rehash would fix it.
	Reasons []string
}

func (e RefusalError) Unwrap() error { return e.Diagnostic }

func refuse(t *sqlgen.Table, message string, reasons []string, fix string) error {
	fix += "; or, if the sources still hold all its history, reload it with --rebuild-vault " + t.Name
	return RefusalError{diag.Errorf(diag.Pos{}, "%s", message).WithHint(strings.Join(append(reasons, fix), "\n")), reasons}
}

// Changes compares a table with what is stored, and writes nothing. It returns a RefusalError
// where a load would not be safe.
func (target Target) Changes(t *sqlgen.Table, settings vault.Settings) ([]Change, error) {
	d := target.DB.Dialect
	if err := target.checkPredecessor(t); err != nil {
		return nil, err
	}
	stored := target.Existing(t.Relation)
	switch {
	case stored == nil:
		return []Change{{Action: Create, Detail: "new " + t.Kind.String(), Statements: []string{t.Create()}}}, nil
	case stored.IsView || target.kept(t.Name, t.Relation) == nil || t.Replaces(stored.Columns):
		drop := "drop table "
		if stored.IsView {
			drop = "drop view if exists " // it holds no rows to lose
		}
		return []Change{{Action: Rebuild, Detail: "dropped, and loaded afresh", Note: "rebuilt",
			Statements: []string{drop + d.Relation(t.Relation), t.Create()}}}, nil
	}
	if renames := target.respellings(t, stored); renames != nil {
		problem := diag.Errorf(diag.Pos{}, "the stored table %s has names in another letter case, which this engine tells apart", t.Name)
		return nil, RefusalError{Diagnostic: problem.WithHint("rename them, and build again:\n" + strings.Join(renames, ";\n"))}
	}
	var was Meaning
	if _, err := target.Ledger.Get(ledger.Meaning, t.Relation, &was); err != nil {
		return nil, err
	}
	if differences := was.differences(meaningOf(t, settings)); len(differences) > 0 {
		if len(t.Inherited) > 0 {
			problem := diag.Errorf(diag.Pos{}, "%s was loaded with other hashes than the project gives now", t.Name)
			fix := "undo the change; or, if the sources still hold all its history, reload it with --rebuild-vault " + t.Name
			return nil, RefusalError{Diagnostic: problem.WithHint(strings.Join(append(differences, fix), "\n"))}
		}
		return nil, refuse(t, t.Name+" was loaded with other hashes than the project gives now", differences,
			"undo the change, or move the stored rows to it with dvkit rehash")
	}
	changes, err := target.columnChanges(t, stored)
	if len(t.Stages) > 0 && !was.Raw {
		changes = append(changes, Change{
			Action: Adopt, Detail: "has no journal entry: its rows stay, and missing ones are added", Note: "adopted",
		})
	}
	for _, stage := range t.Stages {
		if len(was.Hashes) > 0 && slices.ContainsFunc(t.Hashes, func(h sqlgen.StoredHash) bool { return h.Stage == stage.Name }) &&
			!slices.ContainsFunc(was.Hashes, func(h HashMeaning) bool { return strings.EqualFold(h.Stage, stage.Name) }) {
			changes = append(changes, Change{Action: AddSource, Detail: "also loaded from " + stage.Name})
		}
	}
	return changes, err
}

// Structure is a table's columns and hashes. Two forms of a table that have the same need the same changes.
type Structure struct {
	Columns []sqltype.Column
	meaning string
}

// StructureOf keeps no hold on the table.
func StructureOf(t *sqlgen.Table, settings vault.Settings) *Structure {
	meaning, _ := json.Marshal(meaningOf(t, settings)) // the journal stores it so
	return &Structure{t.Columns, digest(string(meaning))}
}

// respellings writes the statements that give a stored table the model's letter case, where the engine tells cases apart.
func (target Target) respellings(t *sqlgen.Table, stored *engine.Table) (renames []string) {
	d := target.DB.Dialect
	differ := func(old, name string) bool { return old != name && (d.Fold(old) != old || d.Fold(name) != name) }
	alter := "alter table " + d.Relation(stored.Relation) + " rename "
	for _, c := range t.Columns {
		if old, found := sqltype.Find(stored.Columns, c.Name); found && differ(old.Name, c.Name) {
			renames = append(renames, alter+"column "+d.Ident(old.Name)+" to "+d.Ident(c.Name))
		}
	}
	if differ(stored.Name, t.Relation.Name) {
		renames = append(renames, alter+"to "+d.Ident(t.Relation.Name))
	}
	return renames
}

func (target Target) columnChanges(t *sqlgen.Table, stored *engine.Table) ([]Change, error) {
	d := target.DB.Dialect
	var changes []Change
	var reasons []string
	for i, c := range t.Columns {
		switch old, found := sqltype.Find(stored.Columns, c.Name); {
		case !found && t.IsOptional(i):
			changes = append(changes, Change{AddColumn, c.Name, c.Type.String(), "added the column " + c.Name, []string{
				"alter table " + d.Relation(t.Relation) + " add column " + d.Definitions([]sqltype.Column{c})[0]}})
		case !found:
			reasons = append(reasons, fmt.Sprintf("it has no column %s, but %s", c.Name, strings.Join(sqltype.Names(stored.Columns), ", ")))
		case old.Type.Keeps(c.Type):
		case old.Type.Kind == sqltype.Text && c.Type.Kind == sqltype.Text && isHashed(t, c): // the algorithm fixes the length
		case old.Type.Holds(sqltype.Moment) && c.Type.Kind == sqltype.TimestampTZ && slices.Contains(t.With(sqlgen.LDTS), c):
			// Connections use UTC, so both types hold the same moments.
		case c.Type.Holds(old.Type) || c.Type == sqltype.Varchar && old.Type.Kind == sqltype.Integer:
			span := fmt.Sprintf("from %s to %s", old.Type, c.Type)
			changes = append(changes, Change{ChangeType, c.Name, span, "widened " + c.Name + " " + span, []string{
				d.SQL("widen_column", d.Relation(t.Relation), d.Ident(old.Name), d.Type(c.Type))}})
		default:
			reasons = append(reasons, fmt.Sprintf("%s is stored as %s, and is now %s", c.Name, old.Type, c.Type))
		}
	}
	const left = "has left the model: it stays, and new rows have NULL"
	for _, old := range stored.Columns {
		if _, found := sqltype.Find(t.Columns, old.Name); !found {
			changes = append(changes, Change{
				Action: KeepColumn, Column: old.Name, Detail: left, Note: "the column " + old.Name + " " + left,
			})
		}
	}
	if len(reasons) > 0 {
		return nil, refuse(t, "the stored table "+t.Name+" does not fit its model", reasons,
			"undo the change, for example with a cast in a derived column; or move the stored rows to it with dvkit rehash")
	}
	return changes, nil
}
