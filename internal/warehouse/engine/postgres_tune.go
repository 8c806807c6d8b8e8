package engine

import (
	"context"
	"strings"

	"github.com/dvkit/dvkit/internal/sql/dialect"
)

// index is called after a table's first rows are in, which is quicker than before.
func (postgres) index(ctx context.Context, s *Session, table dialect.Relation, key []string) error {
	name := s.Dialect.Relation(table)
	indexes, err := s.Count(ctx, `select count(*) from pg_index join pg_attribute on attrelid = indrelid and attnum = indkey[0]
where indrelid = to_regclass(`+s.Dialect.Text(name)+`) and attname = (parse_ident(`+s.Dialect.Text(key[0])+`))[1]`)
	if err == nil && indexes == 0 {
		_, err = s.Exec(ctx, "create index on "+name+" ("+strings.Join(key, ", ")+")")
	}
	return err
}

// analyze renews a table's statistics. A small sample does for a scratch table, and for one that has grown by
// less than a tenth: there only the ranges of its timestamps have gone stale, and autovacuum sees to the rest.
func (postgres) analyze(ctx context.Context, s *Session, table dialect.Relation) error {
	name := s.Dialect.Relation(table)
	found, err := s.Query(ctx, `select relpersistence = 'u', (
    select string_agg(quote_ident(attname), ', ') from pg_attribute
    where attrelid = pg_class.oid and atttypid in ('timestamp'::regtype, 'timestamptz'::regtype) and not attisdropped
        and relpages > 100 and pg_relation_size(pg_class.oid) < relpages * 1.1 * current_setting('block_size')::integer
        and exists (select 1 from pg_stats where schemaname = nspname and tablename = relname)
)
from pg_class join pg_namespace on pg_namespace.oid = relnamespace
where pg_class.oid = to_regclass(`+s.Dialect.Text(name)+`)`)
	if err != nil {
		return err
	}
	const sampled = "set local default_statistics_target = 10; "
	// Autovacuum may be at work on the table. To wait for it would take a second, and then cancel it.
	statement := "analyze (skip_locked) " + name
	for _, row := range found.Rows {
		if scratch, _ := row[0].(bool); scratch {
			statement = sampled + statement
		} else if row[1] != nil {
			statement = sampled + statement + " (" + Format(row[1]) + ")"
		}
	}
	return s.ExecAll(ctx, statement)
}

// planLinear overrules a habit of the planner. It expects one row of a delivery that is newer than its statistics,
// or of the keys that a table lacks, and so would scan the other side of a join again for each row that it finds.
// For a merge join it would sort all rows by their hash keys, which takes longer than it reckons.
func (postgres) planLinear(ctx context.Context, s *Session) error {
	return s.ExecAll(ctx, "set local enable_nestloop = off; set local enable_mergejoin = off")
}
