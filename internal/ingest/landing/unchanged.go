package landing

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// This file spares a run from reading again what the journal already knows.

// inTable lists the deliveries whose rows the table should have, by _loaded_at.
func (e entry) inTable(t Table) []*delivery {
	return lists.Filter(e.inOrder(), func(d *delivery) bool { return d.Rows > d.Erased && d.isLandedAt(Now, t.History) })
}

// Landings returns a function that describes a table's rows up to a _loaded_at. While its text stays the same, so do they.
// It is nil while the table shows an earlier turn.
func Landings(book *ledger.Ledger, t Table) (func(through time.Time) string, error) {
	b, err := OpenBacklog(book, t)
	if err != nil || b.state.Rewound {
		return nil, err
	}
	e, err := readEntry(book, t)
	if err != nil {
		return nil, err
	}
	layout, err := json.Marshal(entry{Options: e.Options, Columns: e.Columns, Folders: e.Folders})
	return func(through time.Time) string {
		var text strings.Builder
		text.Write(layout)
		for _, d := range e.inTable(t) {
			if !d.LoadedAt.After(through) {
				fmt.Fprintln(&text, d.key(), d.Digest, d.Rows, d.Erased)
			}
		}
		return text.String()
	}, err
}

// expectedCounts gives the journal's counts for a large table that has as many rows, and the same newest _loaded_at. Else it is nil.
func (e entry) expectedCounts(ctx context.Context, s *engine.Session, t Table) (map[rowsOf]int64, error) {
	counts := map[rowsOf]int64{}
	var total int64
	var newest time.Time
	for _, d := range e.inTable(t) {
		counts[d.rows()] = d.Rows - d.Erased
		total, newest = total+d.Rows-d.Erased, d.LoadedAt
	}
	if total == 0 || total < engine.LargeTable {
		return nil, nil
	}
	table := s.Dialect.Relation(t.Relation)
	found, err := s.Query(ctx, "select (select count(*) from "+table+"), (select max("+s.Dialect.Ident(LoadedAtColumn)+") from "+table+")")
	if err != nil {
		return nil, err
	}
	if last, _ := found.Rows[0][1].(time.Time); found.Rows[0][0] != total || !last.Equal(newest) {
		return nil, nil
	}
	return counts, nil
}

// digestOf reads a file only if it may have changed since it was last read.
func (e entry) digestOf(f *files.File) (string, error) {
	if last := e.Files[f.Name]; last.Stat == statOf(f) {
		f.Recall(last.Digest, last.Trace)
	}
	return f.Digest()
}
