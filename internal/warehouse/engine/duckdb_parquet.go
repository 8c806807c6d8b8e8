package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
)

// parquetPage is how many rows one query reads, since the driver holds a whole result in memory.
const parquetPage = 122880

// PathLiteral writes a file's path for one of DuckDB's readers, which would take some signs in it for wildcards.
func PathLiteral(path string) string {
	return dialect.DuckDB.Text(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path))
}

// ReadParquet reads a local Parquet file with the embedded engine, whatever the target is. It calls
// header, then row (if given) with nil or a string for each value: binary in hex, nested values as JSON.
func ReadParquet(ctx context.Context, path string, header func([]sqltype.Column) error, row func([]any) error) error {
	d := dialect.DuckDB
	return readParquet(ctx, path, header, row, func(c sqltype.Column) string {
		value := d.Quoted(c.Name)
		if c.Type.Kind == sqltype.Binary {
			value = "hex(" + value + ")"
		} else if c.Type.Kind == sqltype.Other && strings.ContainsAny(c.Type.Native, "([") {
			value = "to_json(" + value + ")"
		}
		return d.Cast(value, sqltype.Varchar)
	})
}

// EachParquetRow streams a file's rows, as Result describes them.
func EachParquetRow(ctx context.Context, path string, row func([]any) error) error {
	anyHeader := func([]sqltype.Column) error { return nil }
	return readParquet(ctx, path, anyHeader, row, func(c sqltype.Column) string { return dialect.DuckDB.Quoted(c.Name) })
}

func readParquet(
	ctx context.Context, path string, header func([]sqltype.Column) error, row func([]any) error, selected func(sqltype.Column) string,
) error {
	db, err := OpenEmpty(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	source := " from read_parquet(" + PathLiteral(path) + ", hive_partitioning = false)"
	columns, err := db.Describe(ctx, "select *"+source)
	if err != nil {
		return err
	}
	if err := header(columns); err != nil || row == nil {
		return err
	}
	query := "select " + strings.Join(lists.Map(columns, selected), ", ") + source
	if _, shadowed := sqltype.Find(columns, "file_row_number"); shadowed {
		return db.Each(ctx, query, nil, row)
	}
	rows, err := db.Count(ctx, "select count(*)"+source)
	for first := int64(0); first < rows && err == nil; first += parquetPage {
		page := fmt.Sprintf("%s where file_row_number >= %d and file_row_number < %d", query, first, first+parquetPage)
		err = db.Each(ctx, page, nil, row)
	}
	return err
}
