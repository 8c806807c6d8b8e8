package unload

import (
	"context"
	"errors"
	"fmt"

	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// newScratch names a table that is dropped when the command ends. The names repeat, so a run replaces what a killed one has left.
func (j *job) newScratch() dialect.Relation {
	table := j.DB.Scratch(j.project.Target.Schema, fmt.Sprint("_dvkit_unloading_", len(j.scratch)+1))
	j.scratch = append(j.scratch, table)
	return table
}

// fill makes a scratch table from a query.
func (j *job) fill(ctx context.Context, table dialect.Relation, query string) error {
	name := j.d.Relation(table)
	if err := j.exec(ctx, "drop table if exists "+name, j.d.SQL("create_scratch", name)+"\n"+query); err != nil {
		return err
	}
	return j.DB.Tune(ctx, table)
}

func (j *job) exec(ctx context.Context, statements ...string) error {
	return j.linearly(ctx, func(s *engine.Session) error { return s.ExecAll(ctx, statements...) })
}

// linearly keeps an engine from nested loops, since it knows little of the scratch tables.
func (j *job) linearly(ctx context.Context, work func(*engine.Session) error) error {
	return j.DB.Tx(ctx, func(s *engine.Session) error {
		if err := s.PlanLinear(ctx); err != nil {
			return err
		}
		return work(s)
	})
}

func (j *job) dropScratch(ctx context.Context) (err error) {
	for _, table := range j.scratch {
		err = errors.Join(err, j.DB.ExecAll(ctx, "drop table if exists "+j.d.Relation(table)))
	}
	return err
}
