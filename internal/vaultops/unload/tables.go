package unload

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/internal/workspace"
)

// This file finds the tables that have loaded a delivery, and works out what they will have read without it.

// open returns a raw vault table and its entry, or nil for one that is not stored.
func (j *job) open(n *project.Node) (*sqlgen.Table, journal.Table, error) {
	if stored := j.Catalog.Find(n.Relation); stored == nil || stored.IsView {
		return nil, journal.Table{}, nil
	}
	t, err := j.g.Table(n.Name)
	if err != nil {
		return nil, journal.Table{}, err
	}
	entry, _, err := journal.ReadFor(j.Ledger, t)
	if err == nil {
		t, err = entry.Labelled(t)
	}
	return t, entry, err
}

func (j *job) findRewrites(ctx context.Context) error {
	d := j.delivery
	for _, n := range lists.Filter(j.project.Nodes, func(n *project.Node) bool { return n.Config.Materialized == workspace.Raw }) {
		if err := j.refuseUnknown(n); err != nil {
			return err
		}
		reads := func(stage string) bool { return d.changes[strings.ToLower(stage)] != nil }
		if !slices.ContainsFunc(j.project.Model.Entity(n.Name).Reads(), reads) || j.Undo && d.record.Tables[keyOf(n.Relation)].Unread {
			continue
		}
		t, entry, err := j.open(n)
		if err != nil {
			return err
		}
		if t == nil {
			continue
		}
		r := &rewrite{job: j, node: n, table: t, entry: entry, next: entry, outcome: Outcome{Name: t.Name}}
		if err := r.readStages(ctx); err != nil {
			return err
		}
		if slices.ContainsFunc(r.stages, func(s *stageReplay) bool { return s.isChanged }) {
			j.rewrites = append(j.rewrites, r)
		} else if !j.Undo {
			d.note(n.Relation, tableRecord{Unread: true})
		}
	}
	return nil
}

// refuseUnknown stops at a table that may hold the delivery, though the journal does not say what it has read.
func (j *job) refuseUnknown(n *project.Node) error {
	stored := j.Catalog.Find(n.Relation)
	stages := j.project.StagesOf(j.delivery.node)
	isFed := slices.ContainsFunc(stages, func(stage *project.Node) bool { return slices.Contains(n.Parents, stage) })
	if stored == nil || stored.IsView || !isFed {
		return nil
	}
	entry, _, err := journal.Read(j.Ledger, n.Relation)
	if err != nil || entry.IsSealedOn(j.d) || j.delivery.shelf != nil && j.delivery.parcel.Rows == 0 {
		return err
	}
	return diag.Errorf(n.Pos, "cannot unload %s: the journal has no seal of %s", j.delivery.name, n.Name).
		WithHint("run dvkit build first, which seals it")
}

// stageReplay is one stage of a table, as it is after the change.
type stageReplay struct {
	*stageChange
	// own is the table's stage, and reading compares the stage after the change with the table's next entry.
	// It is that for the keys which were not erased, and withErased that for the others.
	own                 *sqlgen.Stage
	reading, withErased journal.Reading
	isChanged           bool
}

// readStages works out the table's next inputs.
func (r *rewrite) readStages(ctx context.Context) (err error) {
	r.next.Inputs = maps.Clone(r.entry.Inputs)
	r.noted = r.delivery.record.Tables[keyOf(r.table.Relation)]
	for _, own := range r.table.Stages {
		key := strings.ToLower(own.Name)
		input, isRead := r.entry.Inputs[key]
		if !isRead {
			continue
		}
		s := &stageReplay{own: own, stageChange: r.delivery.changes[key]}
		switch {
		case s.stageChange == nil:
			s.stageChange, err = r.compare(ctx, own, own)
		case r.Undo:
			input = r.putBack(s, input)
		case r.hasLoaded(s, input):
			input = r.takeOut(s, input)
		}
		if err != nil {
			return err
		}
		r.next.Inputs[key], s.reading, s.withErased = input, input.ButForErased().Compare(s.now), input.Compare(s.now)
		r.stages = append(r.stages, s)
	}
	return nil
}

// hasLoaded reports whether the table has read the delivery from a stage.
func (r *rewrite) hasLoaded(s *stageReplay, input journal.Input) bool {
	if !slices.ContainsFunc(slices.Concat(s.leaving(), s.left), input.HasRead) {
		return false
	}
	d := r.delivery
	if d.shelf == nil || !d.shelf.Lacks(d.parcel, r.table.Relation) {
		return true
	}
	// The mark of what a table has read may have been lost in a crash, so the checksums have the last word.
	reading := input.Compare(s.was)
	return slices.ContainsFunc(s.leaving(), func(slice journal.Slice) bool {
		return input.HasRead(slice) && reading.ChangeOf(journal.Delivery{First: slice.First, Last: slice.Last}) == journal.Unchanged
	})
}

func (r *rewrite) takeOut(s *stageReplay, input journal.Input) journal.Input {
	s.isChanged = true
	touched := lists.Map(slices.Concat(s.differing(), s.left), rangeOf)
	were := lists.Filter(input.Deliveries, func(d journal.Delivery) bool {
		return overlaps(sqlgen.Range{First: d.First.Time(), Last: d.Last.Time()}, touched)
	})
	if r.noted.Were == nil {
		r.noted.Were = map[string]journal.Deliveries{}
	}
	r.noted.Were[strings.ToLower(s.own.Name)] = were
	if len(s.left) > 0 {
		input = input.Forgetting(s.left, s.now)
	} else {
		input = input.Exchanging(s.leaving(), s.coming(), s.now.Grain, false)
	}
	for _, was := range were {
		input = input.WithIncomplete(was.First, r.delivery.record.File, 0)
	}
	return input
}

func (r *rewrite) putBack(s *stageReplay, input journal.Input) journal.Input {
	were := r.noted.Were[strings.ToLower(s.own.Name)]
	if len(s.left) > 0 {
		s.isChanged = len(were) > 0
		return input.Remembering(were)
	}
	s.isChanged = len(s.differing()) > 0
	input = input.Exchanging(s.leaving(), s.coming(), s.now.Grain, true)
	if r.delivery.lacksErased {
		input = input.LackingErased(were)
	}
	for _, was := range were {
		for file, rows := range was.Incomplete {
			input = input.WithIncomplete(was.First, file, rows)
		}
	}
	return input
}

// check refuses a table that its loader could not load as it stands, or that does not meet its seal.
func (r *rewrite) check(ctx context.Context) error {
	refuse := func(why, hint string) error {
		return diag.Errorf(r.node.Pos, "cannot unload %s: %s %s", r.delivery.name, r.table.Name, why).WithHint(hint)
	}
	target := load.Target{DB: r.DB, Ledger: r.Ledger, Existing: r.Catalog.Find}
	changes, err := target.Changes(r.table, r.project.Model.Settings)
	if err != nil {
		return err
	}
	if len(r.entry.Redefinitions(r.table)) > 0 || slices.ContainsFunc(changes, func(c load.Change) bool { return c.Statements != nil }) {
		return refuse("has a new definition that no build has applied",
			"run dvkit build first, or undo the change until the delivery is unloaded")
	}
	r.stored = r.Catalog.Find(r.table.Relation).Columns
	actual, err := journal.Stored{Table: r.table, Columns: r.stored}.Measure(ctx, r.DB.Session, "")
	if err != nil {
		return err
	}
	if damaged := actual.Minus(r.entry.Seal.Days); len(damaged) > 0 {
		return refuse("does not hold the rows that were loaded into it ("+damaged.Summary()+")",
			"dvkit verify shows more; repair it, or take it as it stands with dvkit accept")
	}
	return r.compareHashes()
}

// compareHashes notes how the table is hashed, or for an undo finds whether that is still so.
func (r *rewrite) compareHashes() error {
	var meaning load.Meaning
	_, err := r.Ledger.Get(ledger.Meaning, r.table.Relation, &meaning)
	digest := func() string { return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, meaning))) }
	withNames := digest() // as earlier releases stored it
	for i := range meaning.Hashes {
		meaning.Hashes[i].Stage = ""
	}
	if !r.Undo {
		r.noted.Hashes = digest()
	}
	r.hasSameHashes = r.noted.Hashes == digest() || r.noted.Hashes == withNames
	return err
}
