package load

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"
)

// batch is a stage's rows that some selected table has not read yet, hashed once for all of them.
type batch struct {
	once sync.Once
	err  error

	stage *sqlgen.Stage
	// definitions has Input.SQL for each reader.
	definitions map[string]string
	source      Source
	survey      journal.Survey
	// landedBefore, if set, says that the survey has read only the rows that landed later.
	landedBefore *journal.Moment
	needs        map[string]*need
	// wanted marks the slices that the scratch table holds.
	wanted  []bool
	scratch dialect.Relation
	rows    int64
	created atomic.Bool
	waiting atomic.Int32
}

func (r *Run) batch(ctx context.Context, stage *sqlgen.Stage) (*batch, error) {
	r.mu.Lock()
	if r.batches[stage] == nil {
		scratch := r.DB.Scratch(r.Schema, "_dvkit_stage_"+digest(stage.Name)[:16])
		r.batches[stage] = &batch{stage: stage, definitions: map[string]string{}, scratch: scratch, needs: map[string]*need{}}
	}
	b := r.batches[stage]
	r.mu.Unlock()
	b.once.Do(func() { b.err = r.prepare(ctx, b) })
	return b, b.err
}

func (b *batch) key() string { return strings.ToLower(b.stage.Name) }

func (r *Run) prepare(ctx context.Context, b *batch) error {
	key := b.key()
	readers := r.readers[key]
	query := b.stage.Query()
	var earlier []journal.Input
	for _, name := range readers {
		state, err := r.state(ctx, name)
		if err != nil {
			return err
		}
		earlier = append(earlier, state.entry.Inputs[key])
		b.definitions[name] = digest(state.definition, query)
	}
	if err := r.survey(ctx, b, earlier); err != nil {
		return err
	}
	if err := r.checkLoadDates(ctx, b); err != nil {
		return err
	}
	if err := r.noteIncomplete(ctx, b, earlier); err != nil {
		return err
	}
	b.wanted = make([]bool, len(b.survey.Slices))
	var needed, ghosts bool
	for _, name := range readers {
		state, _ := r.state(ctx, name)
		n := r.needOf(ctx, name, state, b)
		b.needs[name], needed, ghosts = n, needed || n.any(), ghosts || n.afresh
		for i, wanted := range n.wanted {
			b.wanted[i] = b.wanted[i] || wanted
		}
	}
	b.waiting.Store(int32(len(readers)))
	// The survey saw the prejoined rows, so without a change there is no new fan-out either.
	if needed || len(readers) == 0 {
		if err := stopAt(ctx, r.DB.Session, b.stage.Stops); err != nil {
			return err
		}
	}
	if !needed {
		return nil
	}
	return r.fill(ctx, b, ghosts && b.stage.GhostsFit())
}

// noteIncomplete finds the deliveries that lack rejected rows, where that matters to some table.
func (r *Run) noteIncomplete(ctx context.Context, b *batch, earlier []journal.Input) error {
	if r.IncompleteFiles == nil || !b.stage.HeedsAbsence() {
		return nil
	}
	files, err := r.IncompleteFiles(ctx, b.stage, b.survey.Awaits(earlier))
	if err == nil {
		err = b.survey.NoteIncomplete(ctx, r.DB.Session, files, earlier)
	}
	if err != nil {
		return fmt.Errorf("cannot tell which deliveries of %s lack rejected rows: %w", b.stage.Name, err)
	}
	return nil
}

// checkLoadDates refuses the rows that have no load date, or one that is reserved for the ghost records.
func (r *Run) checkLoadDates(ctx context.Context, b *batch) error {
	found := b.survey.Slices
	if b.survey.Undated > 0 {
		cause := fmt.Errorf("the ldts of %s is NULL in %d rows", b.stage.Name, b.survey.Undated)
		return explain(ctx, r.DB.Session, b.stage.NullLDTS(), explain(ctx, r.DB.Session, b.stage.ReservedLDTS(), cause))
	}
	if len(found) > 0 && (r.gen.IsReservedLDTS(found[0].First.Time()) || r.gen.IsReservedLDTS(found[len(found)-1].Last.Time())) {
		return stopAt(ctx, r.DB.Session, []sqlgen.Check{b.stage.ReservedLDTS()})
	}
	return nil
}

func (r *Run) within(b *batch, marked []bool) string {
	if len(marked) == 0 {
		return ""
	}
	return r.gen.Within(b.stage.LDTS(), b.survey.Spans(marked))
}

// fill hashes the wanted rows into the scratch table.
func (r *Run) fill(ctx context.Context, b *batch, ghosts bool) error {
	scratch := r.DB.Dialect.Relation(b.scratch)
	b.created.Store(true)
	err := r.DB.ExecAll(ctx, "drop table if exists "+scratch,
		r.DB.Dialect.SQL("create_scratch", scratch)+"\n"+b.holder().Narrowed(r.within(b, b.wanted), ghosts))
	if err == nil {
		err = r.DB.Tune(ctx, b.scratch)
	}
	if err != nil {
		return err
	}
	for i, s := range b.survey.Slices {
		if b.wanted[i] {
			b.rows += s.Rows
		}
	}
	// Rows that arrive meanwhile change the next survey. Rows that were away for a moment would not.
	dated, err := r.DB.Count(ctx,
		fmt.Sprintf("select case when count(%s) = count(*) then count(*) else -1 end from %s", b.stage.LDTS(), scratch))
	if ghosts {
		dated -= b.stage.Ghosts()
	}
	if err == nil && dated < b.rows {
		return fmt.Errorf("the source of %s changed while it was read; run again", b.stage.Name)
	}
	return err
}

// release drops the scratch table once its last reader is done.
func (r *Run) release(ctx context.Context, b *batch) error {
	if b.waiting.Add(-1) == 0 {
		return r.drop(context.WithoutCancel(ctx), b)
	}
	return nil
}

func (r *Run) drop(ctx context.Context, b *batch) (err error) {
	if b.created.Swap(false) {
		_, err = r.DB.Exec(ctx, "drop table if exists "+r.DB.Dialect.Relation(b.scratch))
	}
	return err
}
