package landing

import (
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/ingest/files"
)

// This file lets a file that may still be written wait for the next run.

// takeUnsettled removes such files from a set, and returns their paths. A file that was only touched need not wait.
func (t Table) takeUnsettled(set *files.Set, before entry) (waiting []string) {
	if t.Settle == 0 {
		return nil
	}
	set.Files = lists.Filter(set.Files, func(f *files.File) bool {
		if time.Since(time.Unix(0, statOf(f).Modified)) >= t.Settle {
			return true
		}
		if last := before.lastAt(f.Name); last != nil {
			if digest, err := before.digestOf(f); err == nil && digest == last.Digest {
				return true
			}
		}
		waiting = append(waiting, f.Name)
		return false
	})
	return waiting
}

// standingIn lists the deliveries that stay as they are while their paths wait.
func (e entry) standingIn(waiting []string) []*delivery {
	return lists.Filter(lists.Map(waiting, e.lastAt), func(d *delivery) bool { return d != nil && d.Left == 0 })
}

// keptWhileWaiting lists the rows that the waiting files have landed before, also those that the journal lacks.
func (p *plan) keptWhileWaiting() []rowsOf {
	unknown := lists.Filter(p.unknown(), func(rows rowsOf) bool { return slices.Contains(p.result.Waiting, rows.file) })
	return append(unknown, rowsOfAll(p.before.standingIn(p.result.Waiting))...)
}

// needsAFile reports whether only a file can tell a table's columns.
func (t Table) needsAFile(stored []sqltype.Column) bool {
	declared := slices.DeleteFunc(slices.Clone(t.Declared), isAdded)
	return len(stored) == 0 && (len(declared) == 0 || slices.ContainsFunc(declared, func(c sqltype.Column) bool { return !hasType(c) }))
}

// warnOfNoFiles warns of a path that matches nothing, not even a file that waits.
func (p *plan) warnOfNoFiles() {
	if len(p.set.Files)+len(p.result.Waiting) == 0 {
		p.result.Warnings.Warnf(p.Pos, "source %s: no file matches %s", p.Name, p.Path)
	}
}
