package site

import (
	"cmp"
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run"
	"github.com/dvkit/dvkit/internal/run/artifacts"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// This file finds how each node last ended. The artifacts know the commands that ran here, and the run log those that wrote.

// sameRun is how far apart the artifacts and the log may date the same result.
const sameRun = time.Second

func (b *builder) result(n *project.Node, results map[string]artifacts.LastResult) *result {
	r, found := results[b.Manifest.ID(n)]
	if !found {
		return nil
	}
	return b.recorded(n, r)
}

func (b *builder) recorded(n *project.Node, r artifacts.LastResult) *result {
	out := &result{Status: r.Status, At: r.At, Message: b.hide(r.Message), Newest: r.Newest, Outdated: b.Manifest.ChangedSince(n, r)}
	if r.Earlier != nil {
		out.Earlier = b.recorded(n, *r.Earlier)
	}
	return out
}

// indexLog finds each node's newest step in the run log.
func (b *builder) indexLog() {
	b.logged = map[string]*result{}
	for _, r := range slices.Backward(b.runs) {
		for _, s := range r.Steps {
			status := s.Outcome
			if artifacts.DbtStatus(run.Status(status)) == artifacts.Skipped {
				status = artifacts.Skipped
			}
			b.logged[s.Node] = &result{Status: status, At: cmp.Or(s.Finished, r.Started), Message: b.hide(s.Error)}
		}
	}
}

// lastRun gives the newer of what the two say.
func (b *builder) lastRun(n *project.Node) *result {
	own, logged := b.result(n, b.Last.Runs), b.logged[n.Name]
	if logged != nil && (own == nil || logged.At.Sub(own.At) > sameRun) {
		return logged
	}
	return own
}

// lastTest also says what has happened since to the tables of a test. The log leaves out the tests that pass or are skipped.
func (b *builder) lastTest(n *project.Node) *result {
	last := b.lastRun(n)
	if last == nil {
		return nil
	}
	for _, parent := range n.Parents {
		since := b.logged[parent.Name]
		switch {
		case since == nil || since.At.Sub(last.At) <= 0:
		case since.Status != ledger.StepOK && last.Status == string(run.Passed):
			return &result{Status: artifacts.Skipped, At: since.At, Message: parent.Name + " was not built", Earlier: last}
		case since.Status == ledger.StepOK:
			last.Rebuilt = true
		}
	}
	return last
}

// edits says how a node's definition differs from the one that it was built with, or gives "".
func (b *builder) edits(n *project.Node, out *node) string {
	stored, t := b.Warehouse.Catalog.Find(n.Relation), b.lineage.Table(n)
	if stored == nil || t == nil || !n.Writes() {
		return ""
	}
	const edited = "It has been edited since it was built. The columns and the SQL below are the new ones; the rows are the old ones."
	if lacking := names.Without(t.Names(), sqltype.Names(stored.Columns)); len(lacking) > 0 && t.Unlisted == nil {
		return edited + " The database lacks " + b.Manifest.AsWritten(names.List(lacking)) + "."
	}
	for r := b.result(n, b.Last.Runs); r != nil; r = r.Earlier {
		isBuiltSince := out.Built.Sub(r.At) > sameRun
		if r.Status == ledger.StepOK && r.Outdated && !isBuiltSince {
			return edited
		}
	}
	return ""
}
