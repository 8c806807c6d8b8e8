package files

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// converter turns one column of one file into values of its type.
type converter struct {
	sqltype.Column
	ctx    context.Context
	set    *Set
	file   *File
	cell   int // the column's place in the file, or -1
	asText bool
	// inferred says that nobody declared the type. stated is the kind that the file itself gives the column, if any.
	inferred bool
	stated   sqltype.Kind
	// takesPlain says that addPlain may be tried.
	takesPlain bool
	// isCompactDate says that a date was written as 20240325.
	isCompactDate bool
	// reading is how the column is spelt, once a value has shown it. Later values must agree.
	reading reading
	number  number
	plain   []byte
	warned  bool
	// lastMoment avoids parsing the same date or timestamp again, since a delivery often repeats one.
	lastMoment struct {
		text  []byte
		value int64
	}
}

func (c *converter) add(v *engine.Vector, line int, value cell) error {
	t := &c.Type
	if t.Kind == sqltype.Text {
		if t.Length > 0 && utf8.RuneCount(value.text) > t.Length {
			return c.misfit(line, value, "declare a longer data_type")
		}
		if mayBeMangled(value.text) {
			c.warnIfMangled(line, value)
		}
		v.AddText(value.text)
		return nil
	}
	if c.takesPlain && value.origin == bare && c.addPlain(v, value.text) {
		return nil
	}
	if t.Kind != sqltype.Binary {
		value.text = trim(value.text)
		if len(value.text) == 0 {
			v.AddNull()
			return nil
		}
	}
	if c.set.Seed {
		value.text = c.asTheEngineTakes(value.text)
	}
	if err := c.convert(v, line, value); err != nil {
		return err
	}
	return c.checkInferred(line, value)
}

// convert adds a value to a column that is not text.
func (c *converter) convert(v *engine.Vector, line int, value cell) error {
	switch t := &c.Type; {
	case t.Kind == sqltype.Binary:
		return c.addBinary(v, line, value)
	case t.IsNumber():
		return c.addNumber(v, line, value)
	case c.asText:
		v.AddText(value.text)
	case t.Kind == sqltype.Boolean:
		truth, found := truths[string(value.text)]
		if !found {
			truth, found = truths[strings.ToLower(string(value.text))]
			if !found {
				return c.misfit(line, value, "write true or false, or declare data_type: varchar")
			}
		}
		v.AddInt(truth)
	case t.Kind == sqltype.Time:
		text := cursor{rest: value.text}
		v.AddInt(text.clock())
		if !text.done() {
			return c.misfit(line, value, "write a time such as 13:45:00, or declare data_type: varchar")
		}
		if text.isCut && c.inferred {
			return c.tooFine(line, value)
		}
	case bytes.Equal(value.text, c.lastMoment.text):
		v.AddInt(c.lastMoment.value)
	default:
		if err := c.addMoment(v, line, value); err != nil {
			return err
		}
		c.lastMoment.text = append(c.lastMoment.text[:0], value.text...)
		c.lastMoment.value = v.Ints[len(v.Ints)-1]
	}
	return nil
}

var truths = map[string]int64{"true": 1, "t": 1, "yes": 1, "y": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "0": 0}

func (c *converter) addBinary(v *engine.Vector, line int, value cell) (err error) {
	if value.origin == literal {
		c.plain, err = hex.AppendDecode(c.plain[:0], value.text)
		if err != nil {
			return c.misfit(line, value, "declare data_type: varchar")
		}
		value.text = c.plain
	}
	v.AddText(value.text)
	return nil
}

const textHint = "declare data_type: varchar; if the value means NULL, list it in csv: {null: [...]}"

func (c *converter) parseNumber(line int, value cell) (err error) {
	n, mark := &c.number, c.set.fixedMark(value)
	if mark == 0 {
		mark = c.reading
	}
	if mark != 0 && n.parse(value.text, mark) {
		return nil
	}
	switch marks := n.marks(value.text); {
	case marks == 0:
		return c.misfit(line, value, textHint)
	case mark != 0:
		return c.contradiction(line, value,
			"write it with the column's decimal separator (csv.decimal_separator, or that of its other values)")
	case marks.settled():
		c.reading = marks
	case n.marked():
		c.reading, err = c.set.settleMark(c.ctx, c.file, c.Name, doubt{line: line, value: string(value.text)})
		if err == nil {
			n.parse(value.text, c.reading)
		}
	}
	return err
}

// specialFloats are the floats that have no digits. The sign of a NaN means nothing.
var specialFloats = map[string]float64{
	"nan": math.NaN(), "+nan": math.NaN(), "-nan": math.NaN(), "nan(ind)": math.NaN(), "-nan(ind)": math.NaN(),
	"inf": math.Inf(1), "+inf": math.Inf(1), "-inf": math.Inf(-1),
	"infinity": math.Inf(1), "+infinity": math.Inf(1), "-infinity": math.Inf(-1),
}

func (c *converter) addNumber(v *engine.Vector, line int, value cell) error {
	t, n := &c.Type, &c.number
	if t.Kind == sqltype.Float && !isDigit(value.text[len(value.text)-1]) {
		if special, is := specialFloats[strings.ToLower(string(value.text))]; is {
			v.AddInt(int64(math.Float64bits(special)))
			return nil
		}
	}
	if err := c.parseNumber(line, value); err != nil {
		return err
	}
	if n.exponent && t.Kind != sqltype.Float {
		c.warnIfMangled(line, value)
	}
	var result int64
	fits := true
	switch {
	case t.Kind == sqltype.Float:
		c.plain = n.appendPlain(c.plain[:0])
		float, err := strconv.ParseFloat(string(c.plain), t.Bits)
		result = int64(math.Float64bits(float))
		fits = err == nil && (float != 0 || len(n.digits) == 0)
	case t.Kind == sqltype.Decimal && t.Precision == 0:
	case n.scale > t.Scale || t.Kind == sqltype.Decimal && n.whole() > t.Precision-t.Scale:
		fits = false
	case c.asText:
	case t.Kind == sqltype.Decimal:
		result, fits = n.scaled(t.Scale)
	case t.Unsigned:
		result, fits = n.scaled(0)
		fits = fits && result>>t.Bits == 0
	default:
		result, fits = n.scaled(0)
		fits = fits && result>>(t.Bits-1) == result>>63
	}
	switch {
	case !fits:
		return c.misfit(line, value, "declare a data_type that holds it, such as "+c.widerType())
	case c.asText && c.keepsWrittenScale(line, value):
		v.AddText(value.text)
	case c.asText:
		c.plain = n.appendPlain(c.plain[:0])
		v.AddText(c.plain)
	default:
		v.AddInt(result)
	}
	return nil
}

func (c *converter) widerType() string {
	n, t := &c.number, c.Type
	if _, fits := n.scaled(0); fits && t.Kind == sqltype.Integer {
		return sqltype.Bigint.String()
	}
	wider, _ := evidence{kind: sqltype.Decimal, whole: max(n.whole(), t.Precision-t.Scale), scale: max(n.scale, t.Scale)}.decide(false)
	return wider.String()
}

func (c *converter) addMoment(v *engine.Vector, line int, value cell) (err error) {
	m, _, ok := c.set.Options.moment(value.text)
	if !ok {
		m, ok = parseFormat(value.text, "%Y%m%d")
		c.isCompactDate = true
		if !ok || c.set.Options.DateFormat != "" {
			if c.number.marks(value.text) != 0 && c.number.whole() == len("45292") {
				return c.misfit(line, value, "give the column a date format in the spreadsheet, which saved it as a count of days")
			}
			if c.Type.Kind == sqltype.Date {
				return c.misfit(line, value, "set its format, such as csv: {date_format: '%d/%m/%y'}, or "+textHint)
			}
			return c.misfit(line, value,
				"set its format, such as csv: {timestamp_format: '%d/%m/%y %H:%M'}, or "+textHint)
		}
	}
	if m.isCut && c.inferred {
		return c.tooFine(line, value)
	}
	if c.reading == 0 && m.orders.settled() {
		c.reading = m.orders
	} else if c.reading == 0 && m.ambiguous() {
		c.reading, err = c.set.settleOrder(c.ctx, c.file, c.Name, doubt{line: line, value: string(value.text)})
		if err != nil {
			return err
		}
	}
	if m.orders != 0 && c.reading != 0 && m.orders&c.reading == 0 {
		return c.contradiction(line, value, "put day and month in the order of the column's other dates, or set csv.date_format")
	}
	if m.orders != 0 && c.reading == monthFirst {
		m = m.swapped()
	}
	switch {
	case c.Type.Kind != sqltype.Date:
		v.AddInt(m.midnight() + m.clock - m.offset)
	case m.clock != 0 || m.isCut:
		return c.misfit(line, value, "declare data_type: timestamp")
	default:
		v.AddInt(m.midnight() / microsPerDay)
	}
	return nil
}

func (c *converter) misfit(line int, value cell, fix string) error {
	return badRow{c.contradiction(line, value, fix)}
}

func (c *converter) tooFine(line int, value cell) error {
	return c.misfit(line, value, "declare data_type: varchar to keep all its digits, or "+c.Type.String()+" to cut it to microseconds")
}

// contradiction is a misfit that cannot be rejected, because it is the column's other values that may have been misread.
func (c *converter) contradiction(line int, value cell, fix string) *diag.Diagnostic {
	return c.file.errorf(line, "column %q: %s does not fit %s", c.Name, shown(value.text), c.Type).WithHint("correct the value, or " + fix)
}

// atRow rewrites an error's line as a row number, for a file that has no lines.
func atRow(err error, numbered bool) error {
	if d := new(diag.Diagnostic); numbered && errors.As(err, &d) && d.Line > 0 {
		d.Message = fmt.Sprintf("row %d, %s", d.Line, d.Message)
		d.Line = 0
	}
	return err
}

// shown quotes a value for a message, and shortens a long one.
func shown(text []byte) string {
	const limit = 80
	if utf8.RuneCount(text) > limit {
		return fmt.Sprintf("%.*q...", limit, text)
	}
	return strconv.Quote(string(text))
}
