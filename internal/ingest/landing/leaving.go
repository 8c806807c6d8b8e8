package landing

import (
	"path"

	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// Leaving names the landed files whose rows the next landing takes out of a table, because they are gone or have changed.
func Leaving(root string, t Table, book *ledger.Ledger) ([]string, error) {
	before, err := readEntry(book, t)
	if err != nil || t.History {
		return nil, err
	}
	if t.Extract != nil {
		return before.landedExtracts(), nil
	}
	set, err := findFiles(root, t)
	if err != nil {
		return nil, err
	}
	type content struct{ name, digest string }
	present := map[content]bool{}
	for _, d := range before.standingIn(t.takeUnsettled(set, before)) {
		present[content{path.Base(d.File), d.Digest}] = true
	}
	for _, f := range set.Files {
		digest, err := before.digestOf(f)
		if err != nil {
			return nil, err
		}
		present[content{path.Base(f.Name), digest}] = true
	}
	var leaving []string
	for _, d := range before.inOrder() {
		if d.isLandedAt(Now, t.History) && !present[content{path.Base(d.File), d.Digest}] {
			leaving = append(leaving, d.File)
		}
	}
	return leaving, nil
}
