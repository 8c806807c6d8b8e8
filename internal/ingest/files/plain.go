package files

import (
	"math"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// This file is a short cut for the numbers that most files are full of.

// plainNumber is the most common spelling: digits with no zero in front, and perhaps a point and more digits.
// It is read in one pass, and number.parse gives the same for it under the reading point.
type plainNumber struct {
	// value is all its digits, of which whole stand before the point and scale after it, less the zeros at either end.
	value        int64
	whole, scale int
	hasPoint     bool
	// isSettled says that the point cannot set off thousands.
	isSettled bool
}

// mostPlainDigits keeps a plainNumber within 32 bits before the point, and within 64 in all.
const mostPlainDigits = 9

// parse fills a zero plainNumber.
func (n *plainNumber) parse(text []byte) bool {
	var value int64
	whole := 0
	for ; whole < len(text) && isDigit(text[whole]); whole++ {
		value = value*10 + int64(text[whole]-'0')
	}
	n.value, n.whole = value, whole
	if n.whole == 0 || n.whole > mostPlainDigits || n.whole > 1 && text[0] == '0' {
		return false
	}
	fraction := text[n.whole:]
	if text[0] == '0' {
		n.whole = 0
	}
	if len(fraction) == 0 {
		return true
	}
	if fraction[0] != '.' || len(fraction) == 1 || len(fraction) > 1+mostPlainDigits {
		return false
	}
	n.hasPoint, n.isSettled = true, len(fraction) != len(".000")
	for fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	for _, digit := range fraction[1:] {
		if !isDigit(digit) {
			return false
		}
		n.value, n.scale = n.value*10+int64(digit-'0'), n.scale+1
	}
	return true
}

// observePlain takes a plainNumber, unless it would be the first to show that the decimal separator is a point.
func (p *profile) observePlain(text []byte) bool {
	var n plainNumber
	if !n.parse(text) || n.hasPoint && (!n.isSettled || p.marks&point == 0) {
		return false
	}
	p.whole, p.scale, p.fraction = max(p.whole, n.whole), max(p.scale, n.scale), p.fraction || n.hasPoint
	return true
}

// addPlain adds a plainNumber that fits the column, and that raises no question.
func (c *converter) addPlain(v *engine.Vector, text []byte) bool {
	var n plainNumber
	t := &c.Type
	if !n.parse(text) || n.scale > t.Scale || t.Kind == sqltype.Decimal && n.whole > t.Precision-t.Scale {
		return false
	}
	if n.hasPoint && c.reading != point && c.set.Options.DecimalSeparator != "." {
		return false
	}
	v.AddInt(n.value * int64(math.Pow10(t.Scale-n.scale)))
	return true
}

// takesPlain reports whether a type stores a plainNumber as an integer.
func takesPlain(t sqltype.Type) bool {
	return (t.Kind == sqltype.Decimal || t.Kind == sqltype.Integer && t.Bits >= 32) && !engine.AsText(t)
}
