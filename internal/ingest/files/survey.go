package files

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"sync"

	"github.com/dvkit/dvkit/internal/base/sqltype"
)

// profile is what all the values of one column in one file have in common.
type profile struct {
	stated                           sqltype.Type // by the file itself
	hasValues                        bool
	notNumber, notMoment, notBoolean bool
	strays                           strays

	marks           reading // those that some value alone allows
	markDoubt       doubt
	whole, scale    int
	fraction        bool
	special         bool // such as NaN
	spaced          bool // thousands set off as in a phone number
	above32, over64 bool

	orders     reading // those that some value alone allows
	orderDoubt doubt
	hasClock   bool
	byFormat   bool
	spelling   *regexp.Regexp // of a seed's times
	lastMoment []byte         // would tell nothing new if it came again
}

// doubt is a value that can be read in two ways.
type doubt struct {
	line  int
	value string
	// decimalUnder holds the readings under which some such number has a fraction.
	decimalUnder reading
}

// survey is a file's profiles, by column key.
type survey struct {
	header
	profiles map[string]*profile
}

// surveys holds the surveys made so far by content and options, so that checking and landing share one pass.
var surveys sync.Map

func (s *Set) survey(ctx context.Context, f *File) (*survey, error) {
	digest, err := f.Digest()
	if err != nil {
		return nil, err
	}
	options, err := json.Marshal(s.Options)
	if err != nil {
		return nil, err
	}
	id := fmt.Sprint(f.Name, f.firstPath(), s.folderColumns(f), digest, s.Seed, s.SeedRules, s.Tolerance.AllowsAny(), string(options))
	if known, found := surveys.Load(id); found {
		return known.(*survey), nil
	}
	result := &survey{profiles: map[string]*profile{}}
	var profiles []*profile
	var n number
	err = s.scan(ctx, f, visitor{
		header: func(h header) error {
			result.header = h
			for i := len(profiles); i < len(h.names); i++ {
				profiles = append(profiles, &profile{})
				result.profiles[key(h.names[i])] = profiles[i]
				if h.types != nil {
					profiles[i].stated = h.types[i]
				}
			}
			return nil
		},
		row: func(line int, cells []cell) error {
			for i, c := range cells {
				if text := trim(c.text); len(text) > 0 && !s.isNull(c) {
					s.observe(profiles[i], line, cell{text, c.origin}, &n)
				}
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	surveys.Store(id, result)
	return result, nil
}

func (s *Set) observe(p *profile, line int, c cell, n *number) {
	if p.notNumber && p.notMoment && p.notBoolean && p.strays.areTheRule() {
		return
	}
	if c.origin == bare && bytes.Equal(c.text, p.lastMoment) {
		p.strays.add(line, c.text, false)
		return
	}
	if p.notMoment && p.notBoolean && c.origin == bare && !s.Seed && p.observePlain(c.text) {
		p.strays.add(line, c.text, false)
		return
	}
	p.hasValues = true
	p.notBoolean = p.notBoolean || !isBoolean(c)
	hasOnlyMoments := p.notNumber && !p.notMoment
	isNumber := !hasOnlyMoments && s.observeNumber(p, line, c, n)
	p.notNumber = p.notNumber || !isNumber
	if isNumber && p.notMoment {
		p.strays.add(line, c.text, false)
		return
	}
	m, byFormat, ok := s.Options.moment(c.text)
	ok = ok && !m.isCut // only a declared type may lose digits
	if c.origin != textual {
		p.strays.add(line, c.text, !isNumber && !ok && n.marks(c.text) == 0) // a code such as 007 is no stray
	}
	if !ok || s.Seed && !s.isSeedMoment(p, c.text, m) {
		p.notMoment = true
		return
	}
	p.lastMoment = append(p.lastMoment[:0], c.text...)
	p.hasClock = p.hasClock || m.hasClock
	p.byFormat = p.byFormat || byFormat
	if m.orders.settled() {
		p.orders |= m.orders
	} else if m.ambiguous() && p.orderDoubt.line == 0 {
		p.orderDoubt = doubt{line: line, value: string(c.text)}
	}
}

// observeNumber reports whether the value is a number, and not a code that looks like one.
func (s *Set) observeNumber(p *profile, line int, c cell, n *number) bool {
	if s.followsDbt() && !isDigit(c.text[len(c.text)-1]) && isSpecialFloat(c.text) {
		p.special = true
		return true
	}
	c.text = s.bareAmount(c.text)
	if fixed := s.fixedMark(c); fixed != 0 {
		if !n.parse(c.text, fixed) {
			return false
		}
	} else if marks := n.marks(c.text); marks == 0 {
		return false
	} else if marks.settled() {
		p.marks |= marks
	} else if n.marked() {
		if p.markDoubt.line == 0 {
			p.markDoubt = doubt{line: line, value: string(c.text)}
		}
		p.markDoubt.decimalUnder |= markIn(c.text)
		return c.origin != textual && !n.codeLike
	}
	p.whole = max(p.whole, n.whole())
	p.scale = max(p.scale, n.scale)
	p.fraction = p.fraction || n.fraction || n.exponent
	p.spaced = p.spaced || n.group == ' '
	if n.whole() > 9 && n.scale <= 0 {
		value, fits := n.scaled(0)
		p.above32 = p.above32 || value > math.MaxInt32 || value < math.MinInt32
		p.over64 = p.over64 || !fits
	}
	return !n.isCode(c) && (!s.Seed || s.isSeedNumber(c.text, n))
}

// isCode reports whether the cell from which a number was parsed is text that only looks like one.
func (n *number) isCode(c cell) bool {
	if n.group == '.' && bytes.Count(c.text, []byte(".")) == 3 {
		if _, err := netip.ParseAddr(string(c.text)); err == nil {
			return true
		}
	}
	// 12E3 is a code, and 1.2E+3 and 1e-05 are numbers.
	if n.exponent && c.origin != literal && !n.fraction && !bytes.ContainsAny(c.text[1:], "+-") {
		return true
	}
	return c.origin == textual || n.codeLike
}

// markIn gives the reading under which a number with one mark has a fraction.
func markIn(text []byte) reading {
	if bytes.IndexByte(text, ',') >= 0 {
		return comma
	}
	return point
}

// fixedMark is the decimal separator where the values do not have to show it, else 0.
func (s *Set) fixedMark(c cell) reading {
	switch {
	case c.origin == literal || s.Seed || s.Options.DecimalSeparator == ".":
		return point
	case s.Options.DecimalSeparator == ",":
		return comma
	}
	return 0
}

func (s *Set) isNull(c cell) bool {
	if c.origin == bare && len(c.text) == 0 {
		return true
	}
	if s.Seed {
		return len(trim(c.text)) == 0 || bytes.EqualFold(trim(c.text), []byte("null"))
	}
	for _, null := range s.Options.Null {
		if string(trim(c.text)) == null {
			return true
		}
	}
	return false
}
