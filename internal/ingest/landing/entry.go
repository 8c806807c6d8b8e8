package landing

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// entry is what the ledger stores of a table. Later releases must read it.
type entry struct {
	Options files.Options  `json:"csv"`
	Columns []storedColumn `json:"columns"`
	// Folders names the columns that folders may have filled.
	Folders []string `json:"folders,omitempty"`
	// History is the source's setting at its last landing. Format 1 lacks it.
	History *bool `json:"history,omitempty"`
	// Files holds the last content of each path, also of those that are gone.
	Files map[string]storedFile `json:"files"`
	// Deliveries holds all that was ever landed, by rowsOf.key. Format 1 lacks it.
	Deliveries map[string]*delivery `json:"deliveries,omitempty"`
	// Latest is the highest _loaded_at ever given.
	Latest time.Time `json:"latest"`
	// Mark is how far a cursor has read.
	Mark *highWater `json:"mark,omitempty"`

	isFormat1 bool
}

type storedColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type storedFile struct {
	Digest   string    `json:"blake3"`
	LoadedAt time.Time `json:"loaded_at"`
	// LandedAs is the _file of the rows, if the content was first delivered under another path.
	LandedAs string `json:"landed_as,omitempty"`
	// Rows is format 1's, which has no deliveries.
	Rows int64 `json:"rows,omitempty"`
	// Stat lets Columns skip reading the file. Landing does so only if Trace is the same too.
	Stat  stat        `json:"stat"`
	Trace files.Trace `json:"trace,omitzero"`
}

type stat struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

// readEntry returns the zero entry for a table that has none.
func readEntry(book *ledger.Ledger, t Table) (e entry, err error) {
	if book != nil {
		_, err = book.Get(ledger.Landing, t.Relation, &e)
	}
	if e.Deliveries == nil {
		e.Deliveries, e.isFormat1 = map[string]*delivery{}, e.Columns != nil && len(e.Files) > 0
		for name, f := range e.Files {
			d := &delivery{File: name, LoadedAt: f.LoadedAt, Digest: f.Digest, Rows: f.Rows, Arrived: beforeTurns}
			e.Deliveries[d.key()] = d
		}
	}
	return e, err
}

// lastAt returns the delivery that a path last had, or nil.
func (e entry) lastAt(path string) *delivery {
	f := e.Files[path]
	return e.Deliveries[rowsOf{cmp.Or(f.LandedAs, path), f.LoadedAt}.key()]
}

// inOrder lists the deliveries by _loaded_at.
func (e entry) inOrder() []*delivery {
	return lists.Map(slices.Sorted(maps.Keys(e.Deliveries)), func(key string) *delivery { return e.Deliveries[key] })
}

// end returns the last moment that a delivery may have taken.
func (e entry) end() time.Time {
	end := e.Latest
	for _, d := range e.Deliveries {
		end = later(end, d.end())
	}
	return end
}

func (e entry) columns() []sqltype.Column {
	columns := make([]sqltype.Column, len(e.Columns))
	for i, c := range e.Columns {
		columns[i] = sqltype.Column{Name: c.Name, Type: sqltype.Parse(c.Type)}
	}
	return columns
}

// outdated reports whether the table's options or declared types are no longer those it landed with.
func (e entry) outdated(t Table) bool {
	stored := e.columns()
	for _, declared := range t.Declared {
		if c, found := sqltype.Find(stored, declared.Name); found && hasType(declared) && c.Type != declared.Type {
			return true
		}
	}
	return e.optionsChanged(t)
}

func (e entry) optionsChanged(t Table) bool {
	if len(t.CSV.Null) == 0 {
		t.CSV.Null = nil
	}
	return e.Columns != nil && !reflect.DeepEqual(e.Options, t.CSV)
}
