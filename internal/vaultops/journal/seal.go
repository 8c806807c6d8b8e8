package journal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// Undated stands for the day of rows whose load date is NULL.
const Undated Day = "none"

// Day is a date in UTC, such as 2024-01-31.
type Day string

// DayOf returns the day of a load date.
func DayOf(m Moment) Day { return Day(m.Time().Format(time.DateOnly)) }

// Range gives the day's load dates. It is false for a day that is no date.
func (d Day) Range() (sqlgen.Range, bool) {
	start, err := time.Parse(time.DateOnly, string(d))
	return sqlgen.Range{First: start, Last: start.AddDate(0, 0, 1).Add(-time.Microsecond)}, err == nil
}

// Days sums up a table's rows by the day of their load date.
type Days map[Day]Tally

// Plus gives the tallies of both sets of rows.
func (days Days) Plus(other Days) Days { return days.combined(other, Tally.Plus) }

// Minus gives the tallies without the other's rows. It has only the days on which the two differ.
func (days Days) Minus(other Days) Days { return days.combined(other, Tally.Minus) }

func (days Days) combined(other Days, combine func(Tally, Tally) Tally) Days {
	result := Days{}
	maps.Copy(result, days)
	for day, tally := range other {
		result[day] = combine(result[day], tally)
	}
	maps.DeleteFunc(result, func(_ Day, t Tally) bool { return t == Tally{} })
	return result
}

// Rows counts the rows of all days.
func (days Days) Rows() (rows int64) {
	for _, tally := range days {
		rows += tally.Rows
	}
	return rows
}

// Without leaves out the days that other has.
func (days Days) Without(other Days) Days {
	return days.where(func(day Day, _ Tally) bool {
		_, has := other[day]
		return !has
	})
}

// Losses gives the days of a difference on which rows are missing.
func (days Days) Losses() Days { return days.where(func(_ Day, t Tally) bool { return t.Rows < 0 }) }

func (days Days) where(keep func(Day, Tally) bool) Days {
	kept := Days{}
	for day, tally := range days {
		if keep(day, tally) {
			kept[day] = tally
		}
	}
	return kept
}

// Summary names the days for a message.
func (days Days) Summary() string {
	const shown = 3
	sorted := lists.Map(days.Sorted(), func(d Day) string { return string(d) })
	if len(sorted) > shown {
		return fmt.Sprintf("ldts on %d days, from %s to %s", len(sorted), sorted[0], sorted[len(sorted)-1])
	}
	return "ldts on " + names.List(sorted)
}

// Sorted lists the days in order.
func (days Days) Sorted() []Day { return slices.Sorted(maps.Keys(days)) }

// Seal is the count and the digest of all rows that loads have written to a table.
type Seal struct {
	// Method names the digest. Engines have different ones.
	Method string `json:"method"`
	Days   Days   `json:"days,omitempty"`
	// Unproved counts, for each day, the rows that were sealed as found, with no source to prove them against.
	Unproved map[Day]int64 `json:"unproved,omitempty"`
}

// Stored is a raw vault table with the columns that it has in the warehouse, in their order there.
type Stored struct {
	Table   *sqlgen.Table
	Columns []sqltype.Column
}

// Describe looks up a table's stored columns.
func Describe(ctx context.Context, s *engine.Session, t *sqlgen.Table) (Stored, error) {
	columns, err := s.Describe(ctx, "select * from "+s.Dialect.Relation(t.Relation))
	return Stored{t, columns}, err
}

// Measure sums up the rows that meet a condition, which may be empty.
func (t Stored) Measure(ctx context.Context, s *engine.Session, where string) (Days, error) {
	return DaysOf(ctx, s, t.Table.SealQuery(s.Dialect.Relation(t.Table.Relation), t.Columns, where))
}

// DaysOf runs a query from sqlgen's SealQuery.
func DaysOf(ctx context.Context, s *engine.Session, query string) (Days, error) {
	days := Days{}
	return days, s.Each(ctx, query, nil, func(row []any) error {
		day := Undated
		if start, dated := row[0].(time.Time); dated {
			day = Day(start.UTC().Format(time.DateOnly))
		}
		days[day] = days[day].Plus(tallyOf(row[1], row[2]))
		return nil
	})
}

// Carried returns the seal of a table whose rows were rewritten, given its days before and after.
// A day that did not meet the seal before keeps its old tally, so that the damage stays visible.
func (s Seal) Carried(before, after Days) Seal {
	damaged, days := before.Minus(s.Days), Days{}
	for day, tally := range after {
		if _, is := damaged[day]; !is {
			days[day] = tally
		}
	}
	for day := range damaged {
		if tally, sealed := s.Days[day]; sealed {
			days[day] = tally
		}
	}
	s.Days = days
	return s
}

// IsSealedOn reports whether the table has a seal that an engine can check. One that came with the table from
// another engine is of no use.
func (t Table) IsSealedOn(d *dialect.Dialect) bool {
	return t.Seal != nil && t.Seal.Method == d.RowDigest
}

// Damage says how a table differs from what its loads have left, or returns "".
func (t Table) Damage(ctx context.Context, s *engine.Session, stored Stored) (string, error) {
	if !t.IsSealedOn(s.Dialect) && !t.FromFormat1 {
		return "", nil
	}
	actual, err := stored.Measure(ctx, s, "")
	if err != nil {
		return "", err
	}
	if t.FromFormat1 {
		if lost := t.Rows - actual.Rows(); lost > 0 {
			return "it lacks " + names.Count(lost, "row") + " that its last load left", nil
		}
	} else if differing := actual.Minus(t.Seal.Days); len(differing) > 0 {
		return "it does not hold the rows that were loaded into it (" + differing.Summary() + ")", nil
	}
	return "", nil
}
