package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/output"
)

// This file streams rows into a file. DuckDB writes all Parquet, and a server's rows reach it as CSV.

type job struct {
	db      *engine.DB
	from    string
	columns []sqltype.Column
	// work is a folder for the files on the way.
	work string
	// digits has, for each column, the most that its decimals have had.
	digits []digits
	// asText names the decimal columns that Parquet cannot hold.
	asText []string
}

type digits struct{ whole, fraction int }

const maxDigits = 38

func (j *job) isEmbedded() bool { return j.db.Dialect == dialect.DuckDB }

// each streams the rows. DuckDB's driver would hold them all in memory, so there they go through a file.
func (j *job) each(ctx context.Context, row func([]any) error) error {
	if !j.isEmbedded() {
		return j.db.Each(ctx, "select * from "+j.from, nil, row)
	}
	pages := filepath.Join(j.work, "pages.parquet")
	if _, err := j.writeParquet(ctx, pages); err != nil {
		return err
	}
	return engine.EachParquetRow(ctx, pages, row)
}

func (j *job) writeCSV(ctx context.Context, path string, verbatim bool) (rows int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out := output.NewCSVFile(file, j.columns, verbatim)
	j.digits = make([]digits, len(j.columns))
	err = j.each(ctx, func(values []any) error {
		rows++
		j.measure(values)
		return out.Row(values)
	})
	return rows, errors.Join(err, out.Close(), file.Close())
}

func (j *job) measure(values []any) {
	for i, value := range values {
		if number, is := value.(engine.Decimal); is {
			whole, fraction, _ := strings.Cut(strings.TrimLeft(string(number), "-0"), ".")
			j.digits[i] = digits{max(j.digits[i].whole, len(whole)), max(j.digits[i].fraction, len(fraction))}
		} else if value != nil && j.columns[i].Type.Kind == sqltype.Decimal { // NaN or an infinity
			j.digits[i].whole = maxDigits + 1
		}
	}
}

func (j *job) writeParquet(ctx context.Context, path string) (int64, error) {
	d := dialect.DuckDB
	if j.isEmbedded() {
		selected := lists.Map(j.columns, func(c sqltype.Column) string {
			if c.Type.Bits > 64 { // the type of every sum of integers, which would become a float
				return d.Cast(d.Quoted(c.Name), sqltype.Type{Kind: sqltype.Decimal, Precision: maxDigits}) + " as " + d.Quoted(c.Name)
			}
			return d.Quoted(c.Name)
		})
		return copyToParquet(ctx, j.db, "select "+layout.List(selected)+" from "+j.from, path)
	}
	lines := filepath.Join(j.work, "lines.csv")
	if _, err := j.writeCSV(ctx, lines, true); err != nil {
		return 0, err
	}
	embedded, err := engine.OpenEmpty(ctx)
	if err != nil {
		return 0, err
	}
	defer embedded.Close()
	return copyToParquet(ctx, embedded, j.typedLines(lines), path)
}

func copyToParquet(ctx context.Context, db *engine.DB, query, path string) (int64, error) {
	path, err := filepath.Abs(path) // DuckDB reads meanings into the start of a path
	if err != nil {
		return 0, err
	}
	return db.Exec(ctx, "copy ("+query+") to "+db.Dialect.Text(path)+" (format parquet)")
}

// typedLines writes a query for the rows of a CSV that writeCSV has written.
func (j *job) typedLines(path string) string {
	d := dialect.DuckDB
	var fields, selected []string
	for i, c := range j.columns {
		field := fmt.Sprint("field_", i)
		value := "unhex(" + field + ")"
		if c.Type.Kind != sqltype.Binary {
			value = "cast(" + field + " as " + j.parquetType(i) + ")"
		}
		fields, selected = append(fields, field+": 'varchar'"), append(selected, value+" as "+d.Quoted(c.Name))
	}
	return "select " + layout.List(selected) + " from read_csv(" + engine.PathLiteral(path) +
		", columns = {" + layout.List(fields) + "}, " +
		`header = true, auto_detect = false, delim = ',', quote = '"', escape = '"', new_line = '\n', allow_quoted_nulls = false, ` +
		"hive_partitioning = false, parallel = false, max_line_size = 64000000)"
}

var nanoseconds = regexp.MustCompile(`\(([7-9]|1\d)\)`)

// parquetType gives DuckDB's nearest type to a server's. What it lacks is text.
func (j *job) parquetType(column int) string {
	t := j.columns[column].Type
	switch {
	case t.Kind == sqltype.Decimal && (t.Precision == 0 || t.Precision > maxDigits || j.digits[column].whole > maxDigits):
		return j.fittedDecimal(column)
	case t.Kind == sqltype.Timestamp && nanoseconds.MatchString(t.Native):
		return "timestamp_ns"
	case strings.EqualFold(t.Native, "uuid"):
		return "uuid"
	case t.Kind == sqltype.Text, t.Kind == sqltype.Other:
		return "varchar"
	case t.Kind != sqltype.Integer:
		t.Native = ""
	}
	return dialect.DuckDB.Type(t)
}

// fittedDecimal sizes a decimal that states no size. It leaves room, so that the next export is likely to have the same type.
func (j *job) fittedDecimal(column int) string {
	const usualScale = 9
	found := j.digits[column]
	if found.whole+found.fraction > maxDigits {
		j.asText = append(j.asText, j.columns[column].Name)
		return "varchar"
	}
	return fmt.Sprintf("decimal(%d,%d)", maxDigits, max(found.fraction, min(usualScale, maxDigits-found.whole)))
}
