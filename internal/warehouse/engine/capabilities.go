package engine

import (
	"context"

	"github.com/dvkit/dvkit/internal/sql/dialect"
)

// What only some drivers do.
type (
	// explainer puts a statement's error, such as a lost connection, in plain words.
	explainer interface{ explain(err error) error }
	// viewKeeper is for an engine whose views hold on to the relations that they read.
	viewKeeper interface {
		keepingViews(ctx context.Context, s *Session, relations []dialect.Relation, change func() error) error
		replaceView(ctx context.Context, s *Session, view dialect.Relation, query string) error
	}
	// refiller writes the statements that give a table the columns and rows of fresh, while it stays the same table.
	refiller interface {
		refill(d *dialect.Dialect, table, fresh Table) []string
	}
	// hashChecker is for an engine on which hashing needs something that a server may lack.
	hashChecker interface {
		checkHashing(ctx context.Context, s *Session, algorithm string) error
	}
	// tuner is for an engine that needs indexes and statistics to join well.
	tuner interface {
		index(ctx context.Context, s *Session, table dialect.Relation, key []string) error
		analyze(ctx context.Context, s *Session, table dialect.Relation) error
		planLinear(ctx context.Context, s *Session) error
	}
)

// CheckHashing says why this server cannot hash with an algorithm that its dialect has.
func (db *DB) CheckHashing(ctx context.Context, algorithm string) error {
	if c, ok := db.driver.(hashChecker); ok {
		return c.checkHashing(ctx, db.Session, algorithm)
	}
	return nil
}

// WillReplace names the relations that this run writes. A view among them may go missing
// until its turn, if what it reads changes under it. Call it before any work starts.
func (db *DB) WillReplace(relations []dialect.Relation) { db.replaced = relations }

// Restructure runs a change that drops and makes again, or alters, a relation. The views that read
// it are there afterwards, or the error names them. It works within Tx.
func (s *Session) Restructure(ctx context.Context, r dialect.Relation, statements ...string) error {
	return s.restructure(ctx, []dialect.Relation{r}, statements)
}

func (s *Session) restructure(ctx context.Context, relations []dialect.Relation, statements []string) error {
	change := func() error { return s.ExecAll(ctx, statements...) }
	if k, ok := s.driver.(viewKeeper); ok && len(relations) > 0 && len(statements) > 0 {
		return k.keepingViews(ctx, s, relations, change)
	}
	return change()
}

// ReplaceView makes or replaces a view, whose columns may change. It works within Tx.
func (s *Session) ReplaceView(ctx context.Context, view dialect.Relation, query string) error {
	if k, ok := s.driver.(viewKeeper); ok {
		return k.replaceView(ctx, s, view, query)
	}
	return s.ExecAll(ctx, "create or replace view "+s.Dialect.Relation(view)+" as "+query)
}

// Tune readies a table that has just got rows for the queries that follow. Each key is some columns, as SQL,
// by which its rows are looked up.
func (s *Session) Tune(ctx context.Context, table dialect.Relation, keys ...[]string) error {
	for _, key := range keys {
		if err := s.Index(ctx, table, key); err != nil {
			return err
		}
	}
	if t, ok := s.driver.(tuner); ok {
		return t.analyze(ctx, s, table)
	}
	return nil
}

// Index lets an engine that has indexes look rows up by a key, unless that is empty.
func (s *Session) Index(ctx context.Context, table dialect.Relation, key []string) error {
	if t, ok := s.driver.(tuner); ok && len(key) > 0 {
		return t.index(ctx, s, table, key)
	}
	return nil
}

// LargeTable is the number of rows from which it pays to avoid reading all of a table. Simulations lower it.
var LargeTable int64 = 10_000

// PlanLinear keeps the joins of the rest of a transaction linear, however few rows the engine expects.
func (s *Session) PlanLinear(ctx context.Context) error {
	if t, ok := s.driver.(tuner); ok {
		return t.planLinear(ctx, s)
	}
	return nil
}
