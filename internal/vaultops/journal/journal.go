// Package journal defines what the journal says of a vault table: the deliveries that it has read, the seal of the
// rows that it stores, and the definition under which it stored them. Loading, verify, plan and rehash all ask it.
package journal

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/vault"
)

// Table is the journal's entry for a vault table.
type Table struct {
	// Inputs are the stages that the table has read, by their names in lower case. One that has left the model stays.
	// For a PIT or a bridge, they are the tables that it watches.
	Inputs map[string]Input `json:"inputs,omitempty"`
	// Seal is nil until the table is sealed. Only raw vault tables are.
	Seal *Seal `json:"seal,omitempty"`
	// Rows is the size of a table that has no seal.
	Rows int64 `json:"rows,omitempty"`
	// Fingerprint is what decides the table's rows, apart from what each input contributes.
	Fingerprint Fingerprint `json:"fingerprint,omitzero"`
	// InheritedUntil is the newest load date that was stored before the journal knew the table's deliveries in full.
	InheritedUntil *Moment `json:"inherited_until,omitempty"`
	// WidenedUntil is the newest load date that was stored before the table gained a column.
	WidenedUntil *Moment `json:"widened_until,omitempty"`
	// AcceptedDays are the days on which dvkit accept took damaged rows as they stood.
	AcceptedDays map[Day]bool `json:"accepted_days,omitempty"`
	// HasOldGhosts says that a column became text after the ghost records were stored, so they hold -1 and -2 in it.
	HasOldGhosts bool `json:"has_old_ghosts,omitempty"`
	// OutOfOrder says that some delivery was read after a later one.
	OutOfOrder bool `json:"out_of_order,omitempty"`
	// Earlier has an item for each load in which a link read keys that it stores with later load dates.
	Earlier Backdatings `json:"earlier,omitempty"`

	// HistoryFrom is what the table's history_from named at its first load.
	HistoryFrom string `json:"history_from,omitempty"`
	// Erasing says that the seal already lacks the rows of the erased keys, which an engine without transactions may still hold.
	Erasing bool `json:"erasing,omitempty"`

	// FromFormat1 says that the entry is a translation of format 1's, and that the table has yet to be sealed.
	FromFormat1 bool `json:"-"`
}

// Input is what a table has read of one stage.
type Input struct {
	// Source is what the stage reads. A stage with a new name and the same source is the same stage.
	Source string `json:"source,omitempty"`
	// FirstName is the name that a renamed stage had when the table first read it.
	FirstName string `json:"first_name,omitempty"`
	// LaterNames are those that it has had between the first and the present one.
	LaterNames []string `json:"later_names,omitempty"`
	// Fingerprint is the stage's part of the table's fingerprint.
	Fingerprint Fingerprint `json:"fingerprint,omitzero"`
	// SQL is a digest of the stage's and the table's definitions. It only says when to read everything again.
	SQL string `json:"sql,omitempty"`

	// Basis says what the checksums cover. Those of another basis cannot be compared, so row counts stand in for them.
	Basis      string     `json:"basis,omitempty"`
	Grain      Grain      `json:"grain,omitempty"`
	Deliveries Deliveries `json:"deliveries,omitempty"`
	// Landed is the newest _loaded_at that was read, where the stage's source has that column.
	Landed *Moment `json:"landed,omitempty"`
	// Landings is a digest of the landed deliveries that were read, and of Deliveries. While it holds, they need no new survey.
	Landings string `json:"landings,omitempty"`
	// Accepted is how far the table had read when it was last accepted.
	Accepted *Mark `json:"accepted,omitempty"`
	// Backdatings is how many items of a link's Earlier a bridge has taken into account.
	Backdatings int `json:"backdatings,omitempty"`
	// State names the state in which a load had left a watched table when that was last read.
	State string `json:"state,omitempty"`
}

// ReadIntoDamage returns the input of a table that has compared its rows with damaged ones, and so may have left some out.
// Its next load reads everything again, even if the damage has been repaired by then.
func (in Input) ReadIntoDamage() Input {
	in.SQL = "damaged"
	return in
}

// Mark is the newest load date and _loaded_at that had been read at some time.
type Mark struct {
	LDTS   Moment  `json:"ldts"`
	Landed *Moment `json:"landed,omitempty"`
}

// Moment is a load date, in microseconds since 1970.
type Moment int64

// MomentOf converts a time.
func MomentOf(t time.Time) Moment { return Moment(t.UnixMicro()) }

// Time converts a moment.
func (m Moment) Time() time.Time { return time.UnixMicro(int64(m)).UTC() }

func (m Moment) String() string { return engine.Format(m.Time()) }

// Later returns the later of a moment and one that may be nil.
func (m Moment) Later(other *Moment) *Moment {
	if other != nil && *other > m {
		return other
	}
	return &m
}

// Tally sums up rows, in whatever order they come.
type Tally struct {
	Rows int64 `json:"rows"`
	// Sum is that of the rows' digests, modulo 2 to the power of 64.
	Sum uint64 `json:"sum"`
}

// Plus gives the tally of both sets of rows.
func (t Tally) Plus(other Tally) Tally { return Tally{t.Rows + other.Rows, t.Sum + other.Sum} }

// Minus gives the tally without the other's rows.
func (t Tally) Minus(other Tally) Tally { return Tally{t.Rows - other.Rows, t.Sum - other.Sum} }

// tallyOf reads a count and a sum of any size from a query's row.
func tallyOf(count, sum any) Tally {
	rows, _ := count.(int64)
	whole, isNumber := new(big.Int).SetString(engine.Format(sum), 10)
	if !isNumber {
		return Tally{Rows: rows}
	}
	return Tally{rows, whole.And(whole, new(big.Int).SetUint64(math.MaxUint64)).Uint64()}
}

// Read returns a table's entry, and whether the journal has one.
func Read(book *ledger.Ledger, table dialect.Relation) (entry Table, found bool, err error) {
	found, err = book.Get(ledger.History, table, &entry)
	if !found && err == nil {
		return readFormat1(book, table)
	}
	return entry, entry.Seal != nil || entry.Inputs != nil || entry.Rows > 0, err
}

// ReadFor returns the entry of a raw vault table, with each renamed stage under its present name.
func ReadFor(book *ledger.Ledger, t *sqlgen.Table) (Table, bool, error) {
	entry, found, err := Read(book, t.Relation)
	entry.FollowRenames(t.Model(), t.Name)
	return entry, found, err
}

// FollowRenames gives each input that has left the model to a new stage of the entity with the same source.
func (t *Table) FollowRenames(model *vault.Model, entity string) {
	stages := lists.Map(model.Entity(entity).Reads(), strings.ToLower)
	for _, stage := range stages {
		if _, known := t.Inputs[stage]; known {
			continue
		}
		source := SourceOf(model, stage)
		for _, old := range slices.Sorted(maps.Keys(t.Inputs)) {
			input := t.Inputs[old]
			// Format 1 did not record the source, so there a table's only stage is taken to be the same.
			isSame := input.Source == source || input.Source == "" && len(t.Inputs) == 1 && len(stages) == 1
			if isSame && !slices.Contains(stages, old) {
				if input.FirstName = cmp.Or(input.FirstName, old); input.FirstName != old {
					input.LaterNames = append(slices.Clip(input.LaterNames), old)
				}
				t.Inputs[stage] = input
				delete(t.Inputs, old)
				break
			}
		}
	}
}

// WasNamed reports whether the stage once had a name, which is in lower case.
func (in Input) WasNamed(name string) bool {
	return in.FirstName == name || slices.Contains(in.LaterNames, name)
}

// SourceOf names what a stage reads. A model that stands in for a stage is its own source.
func SourceOf(model *vault.Model, stage string) string {
	if s := model.Stage(stage); s != nil {
		return strings.ToLower(s.SourceModel.String())
	}
	return strings.ToLower(stage)
}

// Labelled returns the table as it must be loaded and verified: with the first names of its renamed stages.
func (t Table) Labelled(table *sqlgen.Table) (*sqlgen.Table, error) {
	firstNames := map[string]string{}
	for stage, input := range t.Inputs {
		if input.FirstName != "" {
			firstNames[stage] = input.FirstName
		}
	}
	return table.WithStageNames(firstNames)
}
