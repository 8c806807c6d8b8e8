package landing

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// plan is what one landing has to do. It goes by the table's rows, and trusts the ledger only where they agree.
type plan struct {
	Table
	contents
	run     *Run
	set     *files.Set
	before  entry
	backlog *Backlog
	turn    Turn
	// pull is nil for files. isPassedOver says that it equals an extract that was unloaded.
	pull         *pull
	isPassedOver bool
	// asItStands says that the table is only checked, and not landed.
	asItStands      bool
	hasRejectsTable bool

	columns []sqltype.Column // that the table will have, without the added ones
	rebuild bool
	// of gives each file's delivery. A new one gets its _loaded_at when it is read.
	of    map[*files.File]*delivery
	stats map[*files.File]stat
	read  []*files.File
	// passedOver warns of the files whose content was unloaded under another path.
	passedOver diag.List
	drop       []rowsOf
	// unproven are rows with no journal entry, by the file that is read and compared with them.
	unproven map[*files.File]rowsOf
	// latest is the last moment that was taken before this landing, and taken the last so far.
	latest, taken time.Time
	next          entry
	result        Result
}

// decide works out what to do.
func (p *plan) decide(ctx context.Context, db *engine.DB) (err error) {
	s, t, set := db.Session, p.Table, p.set
	if err := p.look(ctx, s); err != nil {
		return err
	}
	before := p.before
	stored := p.storedColumns(before)
	p.result.Waiting = t.takeUnsettled(set, before)
	if len(p.result.Waiting) > 0 && len(set.Files) == 0 && t.needsAFile(stored) {
		p.result.HasNoTable = true
		return nil
	}
	retyped := slices.ContainsFunc(stored, func(c sqltype.Column) bool {
		declared, _ := sqltype.Find(t.Declared, c.Name)
		return hasType(declared) && declared.Type != c.Type
	})
	if err := p.identify(ctx, db); err != nil {
		return err
	}
	if err := p.refuseForeign(s.Dialect, p.unclaimed()); err != nil {
		return err
	}
	p.chooseFiles(retyped || p.lostColumn(stored) || before.optionsChanged(t))
	p.columns, p.result.Warnings, err = chooseColumns(ctx, t, set, p.read, stored, before.optionsChanged(t))
	if err != nil {
		return err
	}
	p.warnOfNoFiles()
	if p.pull != nil {
		p.reviewExtract()
	}
	if err := p.checkColumns(); err != nil {
		return err
	}
	p.result.Warnings = append(p.result.Warnings, p.passedOver...)
	p.backlog.warnOfUnknownCopies(p.contents, &p.result.Warnings)
	p.next.History = &p.History
	for i, c := range p.columns {
		p.columns[i].Name = s.Dialect.Fold(c.Name)
		p.next.Columns = append(p.next.Columns, storedColumn{p.columns[i].Name, c.Type.String()})
	}
	p.rebuild = p.existing != nil && (retyped ||
		!slices.EqualFunc(sqltype.Names(p.existing), sqltype.Names(slices.Concat(p.columns, addedColumns)), strings.EqualFold))
	return nil
}

// lostColumn reports whether a column was dropped by hand, so that the table lacks values that its source has.
func (p *plan) lostColumn(stored []sqltype.Column) bool {
	return p.existing != nil && len(p.existing)-len(addedColumns) < len(stored)
}

// look reads the journal and the table.
func (p *plan) look(ctx context.Context, s *engine.Session) (err error) {
	p.before, err = readEntry(p.run.book, p.Table)
	if err != nil {
		return err
	}
	p.backlog, err = OpenBacklog(p.run.book, p.Table)
	if err != nil {
		return err
	}
	var trusted entry
	if p.backlog.IsSettled() && p.backlog.state.Begun.IsZero() {
		trusted = p.before
	}
	p.contents, err = trusted.inspect(ctx, s, p.Table)
	p.latest = p.before.end()
	for rows, count := range p.counts {
		p.latest = later(p.latest, delivery{LoadedAt: rows.loadedAt, Rows: count}.end())
	}
	p.taken = p.latest
	p.turn = max(Turn(p.run.start.UnixMicro()), p.backlog.state.Turn+1)
	return err
}

// storedColumns gives the columns whose types are fixed. The ledger knows them as they were declared,
// which an engine may not report: varchar(5), or another name for one of its own types.
func (p *plan) storedColumns(before entry) []sqltype.Column {
	stored := before.columns()
	for _, actual := range p.existing {
		i := slices.IndexFunc(stored, func(c sqltype.Column) bool { return strings.EqualFold(c.Name, actual.Name) })
		switch {
		case isAdded(actual):
		case i < 0:
			stored = append(stored, actual)
		case !storedAs(stored[i].Type, actual.Type):
			stored[i].Type = actual.Type
		}
	}
	return stored
}

func storedAs(declared, actual sqltype.Type) bool {
	return declared.Native != "" || actual.Holds(declared) && (declared.Kind == sqltype.Text || declared.Holds(actual))
}

// chooseFiles decides which files to read and which rows to drop.
func (p *plan) chooseFiles(readAll bool) {
	keep := map[rowsOf]bool{}
	seen := map[*delivery]bool{}
	readAll = readAll || p.before.foldersChanged(p.set)
	withErased := p.restoresErased()
	for _, f := range p.set.Files {
		d := p.of[f]
		if d == nil || seen[d] {
			continue
		}
		seen[d] = true
		keep[d.rows()] = !d.LoadedAt.IsZero() && !readAll && d.isWhole(p.counts[d.rows()], withErased)
		if !keep[d.rows()] {
			p.read = append(p.read, f)
		}
	}
	for _, rows := range p.unproven {
		keep[rows] = true
	}
	for _, rows := range p.keptWhileWaiting() {
		if _, decided := keep[rows]; !decided {
			keep[rows] = true
		}
	}
	for rows := range p.counts {
		if kept, decided := keep[rows]; !kept && (decided || !p.History) {
			p.drop = append(p.drop, rows)
		}
	}
}

// present marks the deliveries whose files are there.
func (p *plan) present() map[*delivery]bool {
	present := map[*delivery]bool{}
	for _, d := range p.of {
		present[d] = true
	}
	for _, d := range p.before.standingIn(p.result.Waiting) {
		present[d] = true
	}
	return present
}

// leaving lists the deliveries whose rows this landing takes out of the table for good.
func (p *plan) leaving() []*delivery {
	present := p.present()
	return lists.Filter(p.before.inOrder(), func(d *delivery) bool { return !p.History && !present[d] && p.counts[d.rows()] > 0 })
}

// conclude completes the entries, once the files have been read.
func (p *plan) conclude() {
	p.next.Options, p.next.Latest = p.CSV, p.before.Latest
	p.next.Folders = p.before.folders(p.set)
	p.next.Files, p.next.Deliveries = map[string]storedFile{}, p.before.Deliveries
	for name, f := range p.before.Files {
		f.Stat, f.Trace, f.Rows = stat{}, files.Trace{}, 0 // so that Columns looks at the file if it comes back
		p.next.Files[name] = f
	}
	for _, f := range p.read {
		delete(p.backlog.state.Copies, p.of[f].key()) // it may have been read in another way
	}
	for f, d := range p.of {
		landed := storedFile{Digest: d.Digest, LoadedAt: d.LoadedAt, Stat: p.stats[f], Trace: f.Trace()}
		if d.File != f.Name {
			landed.LandedAs = d.File
		}
		p.next.Files[f.Name], p.next.Deliveries[d.key()] = landed, d
	}
	for rows, count := range p.counts {
		if p.History && p.next.Deliveries[rows.key()] == nil {
			p.next.Deliveries[rows.key()] = &delivery{File: rows.file, LoadedAt: rows.loadedAt, Rows: count}
		}
	}
	present := p.present()
	for _, d := range p.next.Deliveries {
		p.next.Latest = later(p.next.Latest, d.LoadedAt)
		if !present[d] && d.Left == 0 {
			d.Left = p.turn
		}
		if d.Arrived == p.turn || d.Left == p.turn {
			p.backlog.state.Turn = p.turn
		}
	}
	p.backlog.state.Begun = time.Time{}
	if p.HasCursor() {
		p.moveMark()
	}
}
