package files

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/dvkit/dvkit/internal/base/diag"
)

// This file finds values that are read as written, but are probably mistakes.

// Warnings returns what the reading so far has found suspect.
func (s *Set) Warnings() diag.List { return s.warnings }

func (s *Set) warnf(f *File, line int, format string, args ...any) *diag.Diagnostic {
	return s.warnings.Warnf(diag.Pos{File: f.Name, Line: line}, format, args...)
}

// strays counts the values of a column that are neither numbers nor dates.
type strays struct {
	count, others int
	line          int // of the first
	value         string
}

func (s *strays) add(line int, text []byte, isStray bool) {
	if !isStray {
		s.others++
	} else if s.count++; s.count == 1 {
		s.line, s.value = line, shown(text)
	}
}

// few reports whether there are strays, and at most one in ten values is one.
func (s *strays) few() bool { return s.count > 0 && s.count*9 <= s.others }

// areTheRule reports whether the column is plainly meant as text, so that its further values need no look.
func (s *strays) areTheRule() bool { return s.count > 10_000 && s.count > s.others }

// warnOfStrays warns when a few cells, such as n/a or a row of units, make a column text permanently.
func (s *Set) warnOfStrays(f *File, column string, found strays) {
	s.warnf(f, found.line, "column %q is read as text because of %s, although %d of its %d values are numbers or dates",
		column, found.value, found.others, found.others+found.count).
		Hint = "declare the column's data_type, and correct such values or list them in csv: {null: [...]}; if it is text, declare varchar"
}

var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "gesamtergebnis"}

// isTotal reports whether a row starts as a spreadsheet's row of totals does.
func isTotal(cells []cell) bool {
	for _, c := range cells {
		if text := bytes.TrimSuffix(trim(c.text), []byte(":")); len(text) > 0 {
			return slices.ContainsFunc(totalLabels, func(label string) bool {
				return len(label) == len(text) && bytes.EqualFold(text, []byte(label))
			})
		}
	}
	return false
}

// totals follows a file's rows, to tell whether the last one, and no other, is labelled as a total.
type totals struct{ rows, labelled, lastLine int }

func (t *totals) add(line int, cells []cell) {
	t.rows, t.lastLine = t.rows+1, 0
	if len(cells) > 1 && isTotal(cells) {
		t.labelled, t.lastLine = t.labelled+1, line
	}
}

func (s *Set) warnOfTotals(f *File, t totals) {
	if t.rows > 1 && t.labelled == 1 && t.lastLine > 0 {
		s.warnf(f, t.lastLine, "the last row looks like a row of totals, and is read as data").Hint = "if it is one, delete the line"
	}
}

// mayBeMangled is the quick test that lets nearly all text pass.
func mayBeMangled(text []byte) bool {
	return len(text) >= 4 && (text[0] == '=' || text[0] == '#' || text[len(text)-4] == 'E' && text[len(text)-3] == '+')
}

// manglings are what a spreadsheet saves in place of a cell's value.
var manglings = sync.OnceValue(func() []mangling {
	return []mangling{
		{regexp.MustCompile(`^-?[1-9]([.,]\d{1,5})?E\+(1[1-9]|2\d)$`), "a long number that a spreadsheet has rounded",
			"if it is an id, its last digits are lost: format the column as text before the file is opened, and save it again"},
		{regexp.MustCompile(`^=".*"$`), "a formula that stops a spreadsheet from reading text as a number",
			`have the file delivered without the ="...", or remove it in the stage's derived_columns`},
		{regexp.MustCompile(`^(#{4,}|#N/A|#(DIV/0|VALUE|REF|NUM|NULL)!|#NAME\?)$`), "a spreadsheet's error value",
			"correct the cell and save the file again, or list the value in csv: {null: [...]}"},
	}
})

type mangling struct {
	value     *regexp.Regexp
	what, fix string
}

// warnIfMangled warns once for each column of a file.
func (c *converter) warnIfMangled(line int, value cell) {
	if c.warned || value.origin > quoted {
		return
	}
	for _, m := range manglings() {
		if m.value.Match(value.text) {
			c.warned = true
			c.set.warnf(c.file, line, "column %q: %s is read as written, but looks like %s", c.Name, shown(value.text), m.what).
				Hint = m.fix
		}
	}
}
