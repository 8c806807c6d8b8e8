package unload

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/ingest/landing"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/kept"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
	"github.com/dvkit/dvkit/internal/workspace"
)

// This file writes an unload in two steps. The first stores all that the second needs, and the second can be repeated.

// history is the journal's entry. Later releases must read it.
type history struct {
	// Last is the highest number that was given, and Unloads are those that have not been undone.
	Last       int             `json:"last"`
	Unloads    map[int]*record `json:"unloads"`
	Unfinished *unfinished     `json:"unfinished,omitempty"`
}

// record is what an undo needs to know of an unload. It has a source and a file's key, or a stage and a load date.
type record struct {
	Source string          `json:"source,omitempty"`
	File   string          `json:"file,omitempty"`
	Stage  string          `json:"stage,omitempty"`
	LDTS   *journal.Moment `json:"ldts,omitempty"`
	// Tables are by schema and name, in lower case.
	Tables map[string]tableRecord `json:"tables,omitempty"`
}

type tableRecord struct {
	// Unread says that the table had not loaded the delivery.
	Unread bool `json:"unread,omitempty"`
	// Kept has the changed rows, and Hashes is a digest of the way in which they were hashed.
	Kept   string `json:"kept,omitempty"`
	Hashes string `json:"hashes,omitempty"`
	// Left is a digest of what the table had read and held after the unload.
	Left string `json:"left,omitempty"`
	// Were has, by stage, the deliveries that the unload has changed, as they were before.
	Were map[string]journal.Deliveries `json:"were,omitempty"`
}

// unfinished is an unload or an undo whose second step has yet to end.
type unfinished struct {
	Number int    `json:"number"`
	Name   string `json:"name"`
	// Asked tells the same command from another.
	Asked  string            `json:"asked"`
	Reason string            `json:"reason"`
	Undo   bool              `json:"undo,omitempty"`
	Tables []unfinishedTable `json:"tables,omitempty"`
	// Remake names the models and stages to build afterwards, and Drop the tables to drop then.
	Remake []string           `json:"remake,omitempty"`
	Drop   []dialect.Relation `json:"drop,omitempty"`
}

type unfinishedTable struct {
	Outcome
	Relation dialect.Relation `json:"relation"`
	// Moment names the key's columns and the load date.
	Moment    []string      `json:"moment"`
	MayBeNull bool          `json:"may_be_null,omitempty"`
	Entry     journal.Table `json:"entry"`
}

func (h history) next() int { return h.Last + 1 }

func (h history) last(wanted func(*record) bool) (int, *record) {
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(h.Unloads))) {
		if wanted(h.Unloads[number]) {
			return number, h.Unloads[number]
		}
	}
	return 0, nil
}

func (r *record) isAt(stage string, at journal.Moment) bool {
	return strings.EqualFold(r.Stage, stage) && r.LDTS != nil && *r.LDTS == at
}

func keyOf(r dialect.Relation) string { return strings.ToLower(r.Schema + "." + r.Name) }

// recallLeft gives an undo the load dates whose rows no source can give back, if that is so.
func (d *delivery) recallLeft(isSo bool) {
	for _, table := range d.record.Tables {
		for stage, were := range table.Were {
			if c := d.changes[stage]; c != nil && isSo {
				c.left = append(c.left, lists.Map(were, func(was journal.Delivery) journal.Slice {
					return journal.Slice{First: was.First, Last: was.Last}
				})...)
			}
		}
	}
}

func (u *unfinished) outcomes() []Outcome {
	return lists.Map(u.Tables, func(t unfinishedTable) Outcome {
		if u.Undo {
			t.Kept = ""
		}
		return t.Outcome
	})
}

func (o Options) asked() string {
	return fmt.Sprint(o.Undo, " ", o.File, o.Stage, " ", o.LandedAt, o.LDTS)
}

// describe lists what the plan changes.
func (j *job) describe() *unfinished {
	d := j.delivery
	work := &unfinished{Number: d.number, Name: d.name, Asked: j.asked(), Reason: j.Reason, Undo: j.Undo}
	for _, r := range j.rewrites {
		table := unfinishedTable{
			Outcome: r.outcome, Relation: r.table.Relation, Entry: r.next,
			Moment: sqltype.Names(r.moment()), MayBeNull: r.table.Kind.HasNaturalKey(),
		}
		if r.outcome.Removed+r.outcome.Added > 0 && !j.DryRun {
			table.Kept = kept.NextUnloaded(j.Catalog, j.d, r.table.Relation).Name
		}
		if j.Undo && table.Kept != "" {
			work.Drop = append(work.Drop, beside(table.Relation, table.Kept))
		}
		work.Tables = append(work.Tables, table)
	}
	for _, n := range j.way(d.node) {
		if n.Config.Materialized == project.Table || d.leftOut != nil && n.Config.Materialized == workspace.Stage {
			work.Remake = append(work.Remake, n.Name)
		}
	}
	if j.Undo {
		for _, n := range j.project.Nodes {
			if name := d.record.Tables[keyOf(n.Relation)].Kept; name != "" {
				work.Drop = append(work.Drop, beside(n.Relation, name))
			}
		}
		if d.leftOut != nil {
			work.Drop = append(work.Drop, d.leftOut.Digests)
		}
	}
	return work
}

func beside(table dialect.Relation, name string) dialect.Relation {
	table.Name = name
	return table
}

func (u *unfinished) event() ledger.Event {
	if u.Undo {
		return ledger.Event{Name: "undo unload", Reason: u.Reason}
	}
	return ledger.Event{Name: command, Reason: u.Reason}
}

// begin stores the changed rows and the plan. From then on, no build runs until finish has.
func (j *job) begin(ctx context.Context, work *unfinished) error {
	d, home := j.delivery, j.project.Target.Home()
	if err := j.DB.CreateSchema(ctx, home.Schema); err != nil {
		return err
	}
	j.history.Last, j.history.Unfinished = j.history.next(), work
	copies := map[dialect.Relation]dialect.Relation{}
	for i, table := range work.Tables {
		if table.Kept != "" {
			copies[beside(table.Relation, table.Kept)] = j.rewrites[i].changes
		}
		if !j.Undo {
			noted := j.rewrites[i].noted
			noted.Kept, noted.Left = table.Kept, digestOf(table.Entry)
			d.note(table.Relation, noted)
		}
	}
	if d.leftOut != nil && !j.Undo {
		copies[d.leftOut.Digests] = d.digests
	}
	return j.Ledger.Record(ctx, j.DB, work.event(), func(s *engine.Session, c *ledger.Changes) error {
		for table, from := range copies {
			name := j.d.Relation(table)
			err := s.ExecAll(ctx, "drop table if exists "+name, "create table "+name+" as select * from "+j.d.Relation(from))
			if err != nil {
				return err
			}
		}
		c.Put(load.UnloadKind, home, &j.history)
		j.history.Unloads[d.number] = d.record
		if d.leftOut != nil {
			return j.putLeftOut(c, d.number, d.leftOut)
		}
		if d.shelf != nil && !j.Undo {
			return d.shelf.SetAside(ctx, s, c, d.parcel)
		}
		return nil
	})
}

func (d *delivery) note(table dialect.Relation, noted tableRecord) {
	if d.record.Tables == nil {
		d.record.Tables = map[string]tableRecord{}
	}
	d.record.Tables[keyOf(table)] = noted
}

func (j *job) putLeftOut(c *ledger.Changes, number int, rows *sqlgen.LeftOut) error {
	all, err := j.readLeftOut()
	if j.Undo {
		delete(all, number)
	} else {
		all[number] = *rows
	}
	c.Put(workspace.LeftOutKind, j.project.Target.Home(), all)
	return err
}

// finish changes the tables, and gives them their new entries.
func (j *job) finish(ctx context.Context) error {
	work := j.history.Unfinished
	unload := j.history.Unloads[work.Number]
	var shelves []*landing.Shelf
	for _, n := range j.project.Nodes {
		if n.Landing != nil && unload != nil && strings.EqualFold(keyOf(n.Relation), unload.Source) {
			shelf, err := landing.OpenShelf(ctx, j.DB.Session, j.project.Root, *n.Landing, j.Ledger)
			if err != nil {
				return err
			}
			shelves = append(shelves, shelf)
		}
	}
	return j.Ledger.Record(ctx, j.DB, work.event(), func(s *engine.Session, c *ledger.Changes) error {
		if err := s.PlanLinear(ctx); err != nil {
			return err
		}
		for _, table := range work.Tables {
			if err := j.swapRows(ctx, s, table); err != nil {
				return fmt.Errorf("cannot change %s: %w", table.Name, err)
			}
			c.Put(ledger.History, table.Relation, table.Entry)
		}
		for _, shelf := range shelves {
			spent, err := shelf.Move(ctx, s, c, unload.File, work.Undo)
			if err != nil {
				return err
			}
			if spent != nil {
				work.Drop = append(work.Drop, spent.Relation)
			}
		}
		if err := j.dropSpent(ctx, s, work); err != nil {
			return err
		}
		if work.Undo {
			delete(j.history.Unloads, work.Number)
		}
		j.history.Unfinished = nil
		c.Put(load.UnloadKind, j.project.Target.Home(), &j.history)
		return nil
	})
}

// dropSpent drops an undo's kept tables in its transaction, if there is one, so that no kill leaves them behind.
// A table of digests must wait until the stage's view no longer reads it.
func (j *job) dropSpent(ctx context.Context, s *engine.Session, work *unfinished) error {
	if !work.Undo || !j.d.Transactions || j.history.Unloads[work.Number].Stage != "" {
		return nil
	}
	drop := func(table dialect.Relation) string { return "drop table if exists " + j.d.Relation(table) }
	return s.ExecAll(ctx, lists.Map(work.Drop, drop)...)
}

// swapRows deletes a table's rows at each key and load date that changes, and inserts the new ones.
func (j *job) swapRows(ctx context.Context, s *engine.Session, t unfinishedTable) error {
	if t.Kept == "" {
		return nil
	}
	changes := beside(t.Relation, t.Kept)
	stored := j.Catalog.Find(changes)
	if stored == nil {
		return fmt.Errorf("its new rows were in %s, which is gone: restore that table", j.d.Relation(changes))
	}
	columns := strings.Join(j.d.Idents(sqltype.Names(stored.Columns[:len(stored.Columns)-1])), ", ")
	return s.ExecAll(ctx, j.deleteListed(t.Relation, changes, t.Moment, t.MayBeNull),
		"insert into "+j.d.Relation(t.Relation)+" ("+columns+") select "+columns+" from "+j.d.Relation(changes)+" where "+addedColumn)
}
