package unload

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/activity"
	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
	"github.com/dvkit/dvkit/internal/vaultops/load"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/vault"
)

// rewrite is the change of one raw vault table. Its SQL is in templates/unload.
type rewrite struct {
	*job
	node  *project.Node
	table *sqlgen.Table
	// stored are its columns in the warehouse.
	stored      []sqltype.Column
	entry, next journal.Table
	stages      []*stageReplay
	noted       tableRecord
	// hasSameHashes says that it is hashed as it was at the unload.
	hasSameHashes bool

	sql rewriteSQL
	// isEmpty says that no key is affected. Otherwise old and new hold the affected keys' rows, and changes the difference.
	isEmpty bool
	// isReversed says that an undo has taken the new rows from those that the unload kept.
	isReversed        bool
	old, new, changes dialect.Relation
	// needed are the deliveries that have left, and without which the new rows may be wrong.
	needed  []sqlgen.Range
	outcome Outcome
}

func (r *rewrite) loader() vault.Loader { return r.table.Kind.Loader() }

func (r *rewrite) isTracking() bool { return r.table.Kind.TracksDeliveries() }

// namesStages reports whether each row says which stage it came from, so that the other stages need no replay.
func (r *rewrite) namesStages() bool { return r.table.Kind == vault.KindRecordTrackingSatellite }

// isOwner reports whether other tables refer to the table's keys.
func (r *rewrite) isOwner() bool {
	return slices.Contains([]vault.Kind{vault.KindHub, vault.KindLink, vault.KindNHLink}, r.table.Kind)
}

// moment gives the key's columns and the load date.
func (r *rewrite) moment() []sqltype.Column {
	return append(r.table.With(sqlgen.Key), r.table.With(sqlgen.LDTS)...)
}

func (r *rewrite) changed() []*stageReplay {
	return lists.Filter(r.stages, func(s *stageReplay) bool { return s.isChanged })
}

func (r *rewrite) isChanged(stage *sqlgen.Stage) bool {
	return slices.ContainsFunc(r.changed(), func(s *stageReplay) bool { return s.own == stage })
}

// ranges gives the load dates of some slices of each changed stage.
func (r *rewrite) ranges(of func(*stageReplay) []journal.Slice) (ranges []sqlgen.Range) {
	for _, s := range r.changed() {
		ranges = append(ranges, s.rangesOf(of(s))...)
	}
	return ranges
}

// rangesOf covers some slices with few ranges, which hold no other rows of the stage.
func (s *stageReplay) rangesOf(wanted []journal.Slice) (ranges []sqlgen.Range) {
	all := slices.Concat(wanted, s.was.Slices, s.now.Slices)
	slices.SortStableFunc(all, func(a, b journal.Slice) int { return a.First.Time().Compare(b.First.Time()) })
	isWanted := map[[2]journal.Moment]bool{}
	for _, slice := range wanted {
		isWanted[[2]journal.Moment{slice.First, slice.Last}] = true
	}
	isOpen := false
	for _, slice := range all {
		last := len(ranges) - 1
		switch {
		case !isWanted[[2]journal.Moment{slice.First, slice.Last}]:
			isOpen = false
		case !isOpen || slice.First == slice.Last: // between exact load dates there may be a delivery that has left
			ranges, isOpen = append(ranges, rangeOf(slice)), slice.First != slice.Last
		case slice.Last.Time().After(ranges[last].Last):
			ranges[last].Last = slice.Last.Time()
		}
	}
	return slices.Compact(ranges)
}

func unseen(s *stageReplay) []journal.Slice  { return s.left }
func touched(s *stageReplay) []journal.Slice { return slices.Concat(s.differing(), s.left) }

// reaches widens ranges to the load dates to which order_by may have moved their rows.
func (r *rewrite) reaches(ranges []sqlgen.Range) []sqlgen.Range {
	if len(r.table.OrderedBy()) == 0 {
		return ranges
	}
	return lists.Map(ranges, func(span sqlgen.Range) sqlgen.Range {
		last := journal.MomentOf(span.Last)
		end := last + journal.FarthestShift
		if next := r.stages[0].reading.Next.Deliveries.Next(last); next != nil {
			end = min(end, *next-1)
		}
		return sqlgen.Range{First: span.First, Last: end.Time()}
	})
}

// replay fills new with the rows that the affected keys have after the change.
func (r *rewrite) replay(ctx context.Context) error {
	ctx, end := activity.Start(ctx, r.table.Name)
	defer end()
	differing, affected := r.newScratch(), r.newScratch()
	r.old, r.new, r.changes = r.newScratch(), r.newScratch(), r.newScratch()
	if err := r.describe(differing, affected); err != nil {
		return err
	}
	if r.isReversed = r.canReverse(); r.isReversed {
		return r.reverse(ctx)
	}
	if err := r.fill(ctx, differing, r.render("differing")); err != nil {
		return err
	}
	if err := r.fill(ctx, affected, r.render("keys")); err != nil {
		return err
	}
	keys, err := r.DB.Count(ctx, "select count(*) from "+r.sql.Affected)
	if r.isEmpty = keys == 0; r.isEmpty || err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{r.copyStaying, r.seed, r.runLoader, r.dropRepeats} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *rewrite) copyStaying(ctx context.Context) error {
	if err := r.fill(ctx, r.old, r.render("old")); err != nil {
		return err
	}
	return r.fill(ctx, r.new, r.render("staying"))
}

// seed gives an undo the kept rows of the deliveries that have left.
func (r *rewrite) seed(ctx context.Context) error {
	if r.sql.Kept == "" {
		return nil
	}
	if r.loader() == vault.ByHistory {
		rivals, err := r.DB.Count(ctx, r.render("rivals"))
		if err != nil {
			return err
		}
		if rivals > 0 {
			return r.conflict("")
		}
	}
	return r.exec(ctx, r.render("seed"))
}

func (r *rewrite) conflict(detail string) error {
	return diag.Errorf(r.node.Pos, "cannot unload %s: %s would have two different versions of a key at one ldts",
		r.delivery.name, r.table.Name).
		WithHint(strings.TrimSpace(detail + "\nunload the other delivery of that load date first"))
}

// runLoader loads the deliveries that the table has read into new, for the affected keys.
func (r *rewrite) runLoader(ctx context.Context) error {
	isErased := r.isErased()
	if r.loader() != vault.ByEffectivity || len(r.cleaned()) == 0 {
		return r.loadKeys(ctx, "true", r.stages[0].reading)
	}
	if err := r.loadKeys(ctx, "not "+isErased, r.stages[0].reading); err != nil {
		return err
	}
	return r.loadKeys(ctx, isErased, r.stages[0].withErased)
}

// loadKeys runs the loader, and keeps its rows for the affected keys that meet a condition.
func (r *rewrite) loadKeys(ctx context.Context, condition string, reading journal.Reading) error {
	beside, err := r.table.In(r.new)
	if err != nil {
		return err
	}
	input := r.losses(reading)
	input.From, input.OnlyDelivered = r.replayed, true
	if widened := r.entry.WidenedUntil; widened != nil {
		input.WidenedUntil = new(widened.Time())
	}
	statements := beside.Load(input)
	r.sql.NewRows, r.sql.IsLoaded = statements.NewRows, condition
	err = r.exec(ctx, r.render("replay"))
	if err != nil && statements.Refusal != nil {
		found, _ := r.DB.Query(ctx, "select * from "+layout.Subquery(statements.Refusal.Query)+" as found limit 5")
		if found != nil && len(found.Rows) > 0 {
			return r.conflict(strings.Join(found.Lines(), "\n"))
		}
	}
	return err
}

func (r *rewrite) losses(reading journal.Reading) sqlgen.Input {
	if r.loader() == vault.ByFirstSighting {
		return sqlgen.Input{}
	}
	return load.ReplayInput(r.table, reading)
}

// replayed gives the rows of a stage that the table has read, and that may give an affected key a row.
func (r *rewrite) replayed(own *sqlgen.Stage) sqlgen.Rows {
	i := slices.IndexFunc(r.stages, func(s *stageReplay) bool { return s.own == own })
	if i < 0 || r.namesStages() && !r.stages[i].isChanged {
		return sqlgen.Rows{}
	}
	s := r.stages[i]
	isRead := s.reading.Marked(func(c journal.Change) bool { return c != journal.New && c != journal.Withheld })
	filters := []string{r.g.Within(own.LDTS(), s.now.Spans(isRead)), s.reading.Next.Unaccepted(s.after), r.keyFilter(s)}
	changed := r.ranges(touched)
	switch {
	case !r.table.HasStageLDTS():
	case r.isTracking():
		filters = append(filters, own.InRanges(changed))
	case r.loader() != vault.ByFirstSighting || !r.entry.OutOfOrder:
		first := slices.MinFunc(changed, func(a, b sqlgen.Range) int { return a.First.Compare(b.First) }).First
		filters = append(filters, own.InRanges([]sqlgen.Range{{First: first, Last: sqlgen.AllTime.Last}}))
	}
	filters = lists.Filter(filters, func(filter string) bool { return filter != "" })
	return sqlgen.Rows{Query: s.after.Narrowed(strings.Join(filters, "\nand "), false)}
}

// keyFilter spares the loader the rows of other keys. An effectivity satellite needs all rows that can end a key.
func (r *rewrite) keyFilter(s *stageReplay) string {
	if r.sql.AllKeys || r.table.Kind.HasNaturalKey() {
		return ""
	}
	keys := "select " + r.sql.Keys[0] + " from " + r.sql.Affected
	if e, is := r.project.Model.Entity(r.table.Name).(*vault.EffSatellite); is {
		link, err := r.g.Table(e.Link)
		if e.Link == "" || err != nil {
			return ""
		}
		driver, _ := sqltype.Find(link.Columns, e.DrivingKey[0])
		return s.after.HashIn(e.StagedDrivingKey[0],
			"select "+r.d.Ident(driver.Name)+" from "+r.d.Relation(link.Relation)+
				" where "+r.d.Ident(link.Columns[0].Name)+" in ("+keys+")")
	}
	var filters []string
	for _, feed := range r.table.Feeds() {
		if feed.Stage == s.own {
			filters = append(filters, s.after.HashIn(feed.Columns[0], keys))
		}
	}
	return "(" + strings.Join(filters, " or ") + ")"
}

func (r *rewrite) dropRepeats(ctx context.Context) error {
	if r.isTracking() || r.loader() == vault.ByFirstSighting && r.sql.Kept == "" {
		return nil
	}
	repeats := r.newScratch()
	if err := r.fill(ctx, repeats, r.render("repeats")); err != nil {
		return err
	}
	return r.exec(ctx, r.deleteListed(r.new, repeats, sqltype.Names(r.moment()), r.table.Kind.HasNaturalKey()))
}

// sumUp finds the rows that change, and the table's next seal.
func (r *rewrite) sumUp(ctx context.Context) error {
	r.noteBackdating()
	if r.isEmpty {
		return nil
	}
	if err := r.fill(ctx, r.changes, r.render("changes")); err != nil {
		return err
	}
	var removed, added journal.Days
	err := r.linearly(ctx, func(s *engine.Session) (err error) {
		removed, err = journal.DaysOf(ctx, s, r.table.SealQuery(r.d.Relation(r.changes), r.stored, "not "+addedColumn))
		if err == nil {
			added, err = journal.DaysOf(ctx, s, r.table.SealQuery(r.d.Relation(r.changes), r.stored, addedColumn))
		}
		return err
	})
	r.outcome.Removed, r.outcome.Added = removed.Rows(), added.Rows()
	seal := *r.entry.Seal
	seal.Days, seal.Unproved = seal.Days.Minus(removed).Plus(added), maps.Clone(seal.Unproved)
	for day, rows := range seal.Unproved {
		seal.Unproved[day] = min(rows, seal.Days[day].Rows)
	}
	maps.DeleteFunc(seal.Unproved, func(_ journal.Day, rows int64) bool { return rows == 0 })
	r.next.Seal = &seal
	return err
}

// noteBackdating makes bridges look again at load dates whose sightings they may have taken from the stages.
func (r *rewrite) noteBackdating() {
	if len(r.next.Earlier) == 0 {
		return
	}
	r.next.Earlier = slices.Clone(r.next.Earlier)
	all := r.next.Earlier.Range()
	r.next.Earlier = append(r.next.Earlier, journal.Backdating{First: journal.MomentOf(all.First), Last: journal.MomentOf(all.Last)})
}
