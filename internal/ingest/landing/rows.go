package landing

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// contents is what a landed table holds.
type contents struct {
	existing []sqltype.Column // nil if there is no table
	counts   map[rowsOf]int64
	// neighbours are the tables of its schema.
	neighbours []engine.Table
}

func (c contents) neighbour(name string) *engine.Table {
	if i := slices.IndexFunc(c.neighbours, func(t engine.Table) bool { return strings.EqualFold(t.Name, name) }); i >= 0 {
		return &c.neighbours[i]
	}
	return nil
}

// inspect reads a table's columns, and counts the rows of each delivery.
func inspect(ctx context.Context, s *engine.Session, t Table) (contents, error) {
	return entry{}.inspect(ctx, s, t)
}

// inspect takes the counts from the entry, where the table agrees with it.
func (e entry) inspect(ctx context.Context, s *engine.Session, t Table) (c contents, err error) {
	c.neighbours, err = s.Tables(ctx, t.Relation.Schema)
	table := c.neighbour(t.Relation.Name)
	if err != nil || table == nil {
		return c, err
	}
	d := s.Dialect
	c.existing, c.counts = table.Columns, map[rowsOf]int64{}
	notLanded := diag.Errorf(t.Pos, "source %s: %s already exists, and holds data that dvkit did not land", t.Name, d.Relation(t.Relation)).
		WithHint("drop or rename it, or give the source another schema")
	if own := slices.DeleteFunc(slices.Clone(c.existing), isAdded); table.IsView || len(own)+len(addedColumns) != len(c.existing) {
		return c, notLanded
	}
	if counts, err := e.expectedCounts(ctx, s, t); counts != nil || err != nil {
		c.counts = counts
		return c, err
	}
	keys := strings.Join(d.Idents(sqltype.Names(addedColumns)), ", ")
	return c, s.Each(ctx, "select "+keys+", count(*) from "+d.Relation(t.Relation)+" group by "+keys, nil, func(row []any) error {
		file, hasFile := row[0].(string)
		loadedAt, hasTime := row[1].(time.Time)
		if !hasFile || !hasTime {
			return notLanded.WithHint("delete or move its rows whose _file or _loaded_at is NULL")
		}
		c.counts[rowsOf{file, loadedAt}], _ = row[2].(int64)
		return nil
	})
}

// copyRows copies the rows that meet a condition into a table with other columns. A new type must hold every value.
func (t Table) copyRows(ctx context.Context, s *engine.Session, from, into engine.Table, where string) error {
	d := s.Dialect
	rows := " from " + d.Relation(from.Relation) + " where " + where
	var values []string
	for _, c := range into.Columns {
		old, found := sqltype.Find(from.Columns, c.Name)
		value := d.Ident(old.Name)
		if !found {
			value = "null"
		} else if old.Type != c.Type {
			changed, err := s.Count(ctx, "select count(*)"+rows+" and "+d.Cast(d.Cast(value, c.Type), old.Type)+" <> "+value)
			if err == nil && changed > 0 {
				err = fmt.Errorf("%d values would change", changed)
			}
			if err != nil {
				return diag.Errorf(t.Pos,
					"source %s: column %q cannot become %s in the rows kept from earlier files: %v", t.Name, c.Name, c.Type, err).
					WithHint(fmt.Sprintf("keep data_type: %s, and convert the column in a stage", old.Type))
			}
		}
		values = append(values, d.Cast(value, c.Type))
	}
	_, err := s.Exec(ctx, "insert into "+d.Relation(into.Relation)+" select "+strings.Join(values, ", ")+rows)
	return err
}

// projection selects the wanted columns from a table that has others.
func projection(d *dialect.Dialect, has, wanted []sqltype.Column) string {
	return strings.Join(lists.Map(wanted, func(c sqltype.Column) string {
		value := "null"
		if old, found := sqltype.Find(has, c.Name); found {
			value = d.Ident(old.Name)
		}
		return d.Cast(value, c.Type) + " as " + d.Ident(c.Name)
	}), ", ")
}

func remove(ctx context.Context, s *engine.Session, table dialect.Relation, deliveries []rowsOf) error {
	if len(deliveries) == 0 {
		return nil
	}
	return s.ExecAll(ctx, "delete from "+s.Dialect.Relation(table)+" where "+among(s.Dialect, deliveries))
}

// among is the condition that a row belongs to one of the deliveries.
func among(d *dialect.Dialect, deliveries []rowsOf) string {
	if len(deliveries) == 0 {
		return "false"
	}
	pairs := make([]string, len(deliveries))
	for i, one := range deliveries {
		pairs[i] = "(" + d.Text(one.file) + ", " + d.Cast(d.Text(engine.Format(one.loadedAt)), sqltype.Moment) + ")"
	}
	return fmt.Sprintf("exists (select 1 from (values %s) listed (path, stamp) where listed.path = %s and listed.stamp = %s)",
		strings.Join(pairs, ", "), d.Ident(FileColumn), d.Ident(LoadedAtColumn))
}

const sideIDLength = 8

func (t Table) sidePrefix(purpose string) string {
	const nameBytes = 30 // the whole name must fit every engine
	name := t.Relation.Name
	return "_dvkit_" + purpose + "_" + strings.ToValidUTF8(name[:min(len(name), nameBytes)], "") + "_"
}

// sideTable names a table beside the landed one. No two calls give the same name, also in different targets.
func (t Table) sideTable(d *dialect.Dialect, purpose string) dialect.Relation {
	side := t.Relation
	side.Name = d.Fold(t.sidePrefix(purpose) + strings.ToLower(rand.Text()[:sideIDLength]))
	return side
}

func (t Table) isSideTable(name, purpose string) bool {
	return len(name) > sideIDLength && strings.EqualFold(name[:len(name)-sideIDLength], t.sidePrefix(purpose))
}

// listFiles names the files of some deliveries, or the first few.
func listFiles(deliveries []rowsOf) string {
	const shown = 5
	paths := lists.Map(deliveries, func(r rowsOf) string { return r.file })
	slices.SortFunc(paths, files.ComparePaths)
	paths = slices.Compact(paths)
	if len(paths) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
	}
	return strings.Join(paths, ", ")
}
