// Package output prints rows as a table, JSON or CSV.
package output

import (
	"bufio"
	"io"
	"slices"

	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/base/sqltype"
)

// Format is a way to print rows.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

// Formats lists the formats' names.
var Formats = []string{string(Table), string(JSON), string(CSV)}

// Writer prints one result, whose values are those that engine.Result lists.
// JSON and CSV are streamed; a table is held until Close, or until a part is full.
type Writer interface {
	Row(values []any) error
	Close() error
}

// New starts a result. It masks the values of secret variables in names and in text.
func New(w io.Writer, format Format, columns []sqltype.Column) Writer {
	marked := secrets.Marked()
	if marked.IsEmpty() {
		return newWriter(w, format, columns)
	}
	columns = slices.Clone(columns)
	for i, c := range columns {
		if c.Type != (sqltype.Type{}) { // dvkit's own names stay, since programs read them
			columns[i].Name = marked.Replace(c.Name)
		}
	}
	return maskingWriter{newWriter(w, format, columns), marked}
}

func newWriter(w io.Writer, format Format, columns []sqltype.Column) Writer {
	switch format {
	case JSON:
		return newJSON(bufio.NewWriter(w), columns)
	case CSV:
		return NewCSVFile(w, columns, false)
	}
	return newTable(w, columns)
}

// Print writes a whole result.
func Print(w io.Writer, format Format, columns []sqltype.Column, rows [][]any) error {
	out := New(w, format, columns)
	for _, row := range rows {
		if err := out.Row(row); err != nil {
			return err
		}
	}
	return out.Close()
}

// Columns names the columns of a result that no engine has typed.
func Columns(names ...string) []sqltype.Column {
	columns := make([]sqltype.Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}
