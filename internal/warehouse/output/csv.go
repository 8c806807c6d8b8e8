package output

import (
	"bufio"
	"io"
	"strconv"
	"strings"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// csvWriter writes NULL as an empty cell and the empty string as "", which encoding/csv cannot tell apart.
type csvWriter struct {
	out     *bufio.Writer
	columns []sqltype.Column
	// guard is applied to each text.
	guard func(string) string
}

// NewCSVFile starts a copy of a table, in which nothing is masked. With verbatim, no text is guarded against spreadsheets either.
func NewCSVFile(w io.Writer, columns []sqltype.Column, verbatim bool) Writer {
	if verbatim {
		return newCSV(bufio.NewWriter(w), columns, func(text string) string { return text })
	}
	return newCSV(bufio.NewWriter(w), columns, keepAsText)
}

func newCSV(out *bufio.Writer, columns []sqltype.Column, guard func(string) string) *csvWriter {
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = quoteCell(guard(c.Name))
	}
	out.WriteString(strings.Join(cells, ",") + "\n")
	return &csvWriter{out, columns, guard}
}

func (w *csvWriter) Row(values []any) error {
	for i, value := range values {
		if i > 0 {
			w.out.WriteByte(',')
		}
		if text, ok := value.(string); ok {
			value = w.guard(text)
		}
		if value != nil {
			w.out.WriteString(quoteCell(engine.FormatAs(value, w.columns[i].Type)))
		}
	}
	return w.out.WriteByte('\n')
}

func (w *csvWriter) Close() error { return w.out.Flush() }

// keepAsText puts an apostrophe before text that a spreadsheet would run as a formula.
func keepAsText(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n") != 0 {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "+-.0123456789eE") == "" {
		return text
	}
	return "'" + text
}

// quoteCell also quotes the separators that spreadsheets of other locales split at.
func quoteCell(text string) string {
	if text != "" && !strings.ContainsAny(text, ",;\t\"\r\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
