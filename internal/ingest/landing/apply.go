package landing

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/activity"
	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// apply carries out the plan.
func (p *plan) apply(ctx context.Context, s *engine.Session) error {
	for _, dropped := range p.drop {
		p.result.Removed += p.counts[dropped]
	}
	// A side table keeps a bad file from touching the table, where no transaction does that.
	write := p.writeInPlace
	if p.rebuild || !s.Dialect.Transactions && (len(p.read) > 0 || p.existing == nil) {
		write = p.writeBeside
	}
	if err := write(ctx, s); err != nil {
		return err
	}
	if len(p.read) > 0 {
		if err := s.Tune(ctx, p.Relation, p.lookupKey(s.Dialect)); err != nil {
			return err
		}
	}
	for f, old := range p.unproven {
		if err := p.prove(ctx, s, p.of[f], old); err != nil {
			return err
		}
	}
	p.conclude()
	return p.storeRejects(ctx, s)
}

// lookupKey lets stages find the new rows of a large table that has had more than one delivery.
func (p *plan) lookupKey(d *dialect.Dialect) []string {
	rows := p.result.Rows - p.result.Removed
	for _, count := range p.counts {
		rows += count
	}
	if rows < engine.LargeTable || len(p.read)+len(p.counts)-len(p.drop) < 2 {
		return nil
	}
	return []string{d.Ident(LoadedAtColumn)}
}

func (p *plan) writeInPlace(ctx context.Context, s *engine.Session) error {
	if p.existing == nil {
		if err := p.create(ctx, s, p.Relation); err != nil {
			return err
		}
	}
	if err := remove(ctx, s, p.Relation, p.drop); err != nil {
		return err
	}
	return p.fill(ctx, s, p.Relation)
}

func (p *plan) writeBeside(ctx context.Context, s *engine.Session) error {
	side := p.Relation
	side.Name = s.Dialect.Fold("_dvkit_new_" + side.Name)
	return s.BuildBeside(ctx, engine.Table{Relation: side}, func() error {
		if err := p.create(ctx, s, side); err != nil {
			return err
		}
		if err := p.fill(ctx, s, side); err != nil {
			return err
		}
		return p.moveIn(ctx, s, side)
	})
}

func (p *plan) create(ctx context.Context, s *engine.Session, table dialect.Relation) error {
	definitions := strings.Join(s.Dialect.Definitions(slices.Concat(p.columns, addedColumns)), ", ")
	if _, err := s.Exec(ctx, "create table "+s.Dialect.Relation(table)+" ("+definitions+")"); err != nil {
		return diag.Errorf(p.Pos, "source %s: cannot create its table: %v", p.Name, err).WithHint("check each column's data_type")
	}
	return nil
}

func (p *plan) copyFiles(ctx context.Context, s *engine.Session, into dialect.Relation) error {
	if len(p.read) == 0 {
		return nil
	}
	columns, err := s.AsStored(ctx, into, p.columns)
	if err != nil {
		return err
	}
	rows := map[*files.File]int64{}
	var stamped int
	stampThrough := func(last int) {
		for ; stamped <= last; stamped++ {
			if stamped > 0 {
				previous := p.read[stamped-1]
				p.taken = later(p.taken, delivery{LoadedAt: p.of[previous].LoadedAt, Rows: rows[previous]}.end())
			}
			if f := p.read[stamped]; p.of[f].LoadedAt.IsZero() {
				p.of[f].LoadedAt = p.run.stamp(f.Name, p.latest, p.taken)
			}
		}
	}
	var sent int
	var whole engine.Batch
	var names, stamps engine.Vector
	p.result.Rows, err = s.Copy(ctx, into, slices.Concat(columns, addedColumns), func(put func(*engine.Batch) error) error {
		return p.set.Read(ctx, p.read, columns, func(f *files.File, batch *engine.Batch) error {
			if rows[f] == 0 {
				stampThrough(slices.Index(p.read[stamped:], f) + stamped)
			}
			if rows[f] == 0 || len(stamps.Ints) != batch.Rows {
				names.Reset()
				stamps.Reset()
				name := []byte(p.of[f].File)
				stamp := p.of[f].LoadedAt.UnixMicro()
				for range batch.Rows {
					names.AddText(name)
					stamps.AddInt(stamp)
				}
			}
			rows[f] += int64(batch.Rows)
			sent += batch.Rows
			activity.Note(ctx, "file %d of %d, %d rows", len(rows), len(p.read), sent)
			whole.Rows = batch.Rows
			whole.Vectors = append(append(whole.Vectors[:0], batch.Vectors...), names, stamps)
			err := put(&whole)
			if refusal := new(engine.Error); errors.As(err, &refusal) {
				return diag.Errorf(diag.Pos{File: f.Name}, "the engine refused the %s's rows: %v", nounOf(f), err).
					WithHint("correct the value, or declare another data_type for its column")
			}
			return err
		})
	})
	stampThrough(len(p.read) - 1)
	for _, f := range p.read {
		if statOf(f) != p.stats[f] {
			return diag.Errorf(diag.Pos{File: f.Name}, "the file changed while it was read").WithHint("run again once it is complete")
		}
		if p.stats[f].Size == 0 {
			p.result.Warnings.Warnf(diag.Pos{File: f.Name}, "the file is empty, without even a header")
		}
		p.of[f].Rows, p.of[f].Rejected = rows[f], int64(len(f.Rejects))
		p.of[f].Erased, p.of[f].Cleaned = 0, false
	}
	p.result.Files = len(p.read)
	if err != nil {
		return err
	}
	return p.checkRows()
}

// carryOver copies the rows that stay into the table that replaces theirs.
func (p *plan) carryOver(ctx context.Context, s *engine.Session, side dialect.Relation) error {
	if len(p.drop) == len(p.counts) {
		return nil
	}
	from := engine.Table{Relation: p.Relation, Columns: p.existing}
	into := engine.Table{Relation: side, Columns: slices.Concat(p.columns, addedColumns)}
	return p.copyRows(ctx, s, from, into, "not "+among(s.Dialect, p.drop))
}

// moveIn makes the side table's rows the table's.
func (p *plan) moveIn(ctx context.Context, s *engine.Session, side dialect.Relation) error {
	d := s.Dialect
	swap := engine.Swap{Relation: p.Relation, Fresh: engine.Table{Relation: side}}
	if p.existing == nil {
		return s.SwapIn(ctx, swap)
	}
	if p.rebuild {
		if err := p.carryOver(ctx, s, side); err != nil {
			return err
		}
		swap.Old = &engine.Table{Relation: p.Relation}
		swap.Atomic = true // the table may hold rows whose files are gone
		return s.SwapIn(ctx, swap)
	}
	if err := remove(ctx, s, p.Relation, p.drop); err != nil {
		return err
	}
	return s.ExecAll(ctx, "insert into "+d.Relation(p.Relation)+" select * from "+d.Relation(side), "drop table "+d.Relation(side))
}

// prove compares rows that have no journal entry with a file that has just landed.
// If the rows are the same, the file is that delivery, and keeps its _loaded_at.
func (p *plan) prove(ctx context.Context, s *engine.Session, landed *delivery, old rowsOf) error {
	d, fresh := s.Dialect, []rowsOf{landed.rows()}
	mayBeCleaned := landed.Rows > p.counts[old] && len(p.run.book.Erased()) > 0
	if landed.Rows == p.counts[old] || mayBeCleaned {
		query := "select " + strings.Join(d.Idents(sqltype.Names(p.columns)), ", ") + " from " + d.Relation(p.Relation) + " where "
		different, err := s.Count(ctx,
			"select count(*) from ("+query+among(d, []rowsOf{old})+" except all "+query+among(d, fresh)+") different")
		if err != nil {
			return err
		}
		if different == 0 {
			landed.File, landed.LoadedAt = old.file, old.loadedAt
			p.result.Rows -= landed.Rows
			if mayBeCleaned {
				landed.Erased, landed.Cleaned = landed.Rows-p.counts[old], true
			}
			return remove(ctx, s, p.Relation, fresh)
		}
	}
	if err := p.refuseForeign(d, []rowsOf{old}); err != nil || p.History {
		return err
	}
	p.result.Removed += p.counts[old]
	return remove(ctx, s, p.Relation, []rowsOf{old})
}
