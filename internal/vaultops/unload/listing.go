package unload

import (
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/internal/workspace"
)

// LoadDates lists the load dates that stand unloaded, by the stage's name in lower case, in the order of their unloads.
func LoadDates(w *workspace.Workspace, book *ledger.Ledger) (map[string][]journal.Moment, error) {
	h, err := readHistory(w, book)
	dates := map[string][]journal.Moment{}
	for _, number := range slices.Sorted(maps.Keys(h.Unloads)) {
		if r := h.Unloads[number]; r.LDTS != nil {
			stage := strings.ToLower(r.Stage)
			dates[stage] = append(dates[stage], *r.LDTS)
		}
	}
	return dates, err
}
