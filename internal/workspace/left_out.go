package workspace

import (
	"maps"
	"slices"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// LeftOutKind is the journal's entry for LeftOut. Its relation is the target's home.
const LeftOutKind ledger.Kind = "left_out"

// LeftOut has the rows that stages hide after dvkit unload, by the number of the unload.
type LeftOut map[int]sqlgen.LeftOut

// ReadLeftOut reads the entry, which may be empty.
func (w *Workspace) ReadLeftOut(book *ledger.Ledger) (LeftOut, error) {
	leftOut := LeftOut{}
	_, err := book.Get(LeftOutKind, w.Target.Home(), &leftOut)
	return leftOut, err
}

// leftOutIn lists the rows to hide. The journal may be nil, and Inspect reports a damaged entry.
func (w *Workspace) leftOutIn(book *ledger.Ledger) []sqlgen.LeftOut {
	if book == nil {
		return nil
	}
	leftOut, _ := w.ReadLeftOut(book)
	return leftOut.InOrder()
}

// InOrder lists the rows as they were unloaded.
func (l LeftOut) InOrder() []sqlgen.LeftOut {
	return lists.Map(slices.Sorted(maps.Keys(l)), func(number int) sqlgen.LeftOut { return l[number] })
}
