package vault

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/staging"
)

// SnapshotControl holds one snapshot a day.
type SnapshotControl struct {
	Name string `yaml:"name,required" doc:"The name."`
	// StartDate and EndDate are like 2024-01-31. EndDate is today when empty.
	StartDate string `yaml:"start_date,required" doc:"The first day, such as 2024-01-31."`
	EndDate   string `yaml:"end_date" doc:"The last day. Default: today."`
	// Time is in UTC, like 07:30:00, and midnight when empty.
	Time  string          `yaml:"daily_snapshot_time" doc:"The time of day in UTC, such as 07:30:00. Default: midnight."`
	Views []*SnapshotView `yaml:"view" doc:"A view that says which snapshots are active."`
	// ShortFlags and ByClock give the columns and the rows of datavault4dbt's controls.
	ShortFlags bool `yaml:"short_flags" json:",omitempty" doc:"Flag only the first days of periods, as is_weekly, is_monthly and is_yearly."`
	ByClock    bool `yaml:"by_clock" json:",omitempty" doc:"Compare a snapshot's moment with the clock, and not its day with today."`
}

// SnapshotView says which snapshots of a control are active.
type SnapshotView struct {
	Name string `yaml:"name,short,required" doc:"The name."`
	// Control is filled in for a view that is listed in its control.
	Control string `yaml:"-"`
	// LogLogic has an entry for each flag. Without any, every snapshot is active.
	LogLogic []LogLogic `yaml:"log_logic" doc:"Which snapshots are active. Default: all."`
}

// LogLogic is one flag of a snapshot view. A snapshot is active if any of its parts keeps it.
type LogLogic struct {
	// Column is the settings' is_active when empty.
	Column  string     `yaml:"column" doc:"The flag's name. Default: is_active."`
	Daily   *Retention `yaml:"daily" doc:"How long daily snapshots stay active."`
	Weekly  *Retention `yaml:"weekly" doc:"How long weekly snapshots stay active."`
	Monthly *Retention `yaml:"monthly" doc:"How long monthly snapshots stay active."`
	Yearly  *Retention `yaml:"yearly" doc:"How long yearly snapshots stay active."`
}

// Retention keeps snapshots forever, or for Duration times Unit back from today.
type Retention struct {
	Forever  bool `yaml:"forever" doc:"Keep them all."`
	Duration int  `yaml:"duration" doc:"How many units back from today."`
	// Unit is day, week, month, quarter or year.
	Unit string `yaml:"unit" doc:"day, week, month, quarter or year."`
}

// Snapshots names the snapshots for which an entity has rows.
type Snapshots struct {
	// SnapshotRelation is a snapshot control, its view, or any model with an sdts column.
	// It is inferred where the model has one snapshot control.
	SnapshotRelation string `yaml:"snapshot_relation" doc:"A snapshot control, its view, or a model with an sdts column. Default: the only control."`
	// TriggerColumn is true for the active snapshots.
	TriggerColumn string `yaml:"snapshot_trigger_column" doc:"The column that is true for the active snapshots."`
	// AsOfDates stands in SnapshotRelation's place. Its snapshots are in the column AsOfDate.
	AsOfDates staging.Relation `yaml:"as_of_dates" json:",omitzero" doc:"A model, seed or {source: table} with an as_of_date column, in place of snapshot_relation."`
}

// AsOfDate is the column of an as-of-date table.
const AsOfDate = "as_of_date"

// Dates returns the relation that lists the snapshots.
func (s *Snapshots) Dates() staging.Relation {
	return cmp.Or(s.AsOfDates, staging.Relation{Name: s.SnapshotRelation})
}

// model names the entity or model that lists the snapshots. It is empty for a source's table.
func (s *Snapshots) model() string {
	if s.AsOfDates.Source != "" {
		return ""
	}
	return s.Dates().Name
}

// Inputs returns all that an entity of a resolved model reads: what Reads names, and any source's table.
func Inputs(e Entity) []staging.Relation {
	inputs := lists.Map(e.Reads(), func(name string) staging.Relation { return staging.Relation{Name: name} })
	if dated, is := e.(interface{ Dates() staging.Relation }); is && dated.Dates().Source != "" {
		inputs = append(inputs, dated.Dates())
	}
	if sat, is := e.(*ComputedSatellite); is && sat.parent != "" {
		inputs = append(inputs, staging.Relation{Name: sat.parent})
	}
	return inputs
}

// EntityName returns the table's name.
func (c *SnapshotControl) EntityName() string { return c.Name }

// Reads returns nothing.
func (c *SnapshotControl) Reads() []string { return nil }

func (c *SnapshotControl) views() []Entity {
	return lists.Map(c.Views, func(v *SnapshotView) Entity {
		v.Control = c.Name
		return v
	})
}

// Describe implements Entity.
func (c *SnapshotControl) Describe() Description { return Description{Kind: KindSnapshotControl} }

func (c *SnapshotControl) resolve(r *resolver) {
	spell := func(key string, text *string, example string, layouts ...string) bool {
		for _, layout := range layouts {
			if t, err := time.Parse(layout, strings.TrimSpace(*text)); err == nil {
				*text = t.Format(layouts[0])
				return true
			}
		}
		if *text != "" {
			r.fail(key, "", "write it like "+example, "%s cannot be %q", key, *text)
		}
		return false
	}
	days := []string{time.DateOnly, "2006-1-2", "2006/1/2", "2.1.2006"}
	hasStart, hasEnd := spell("start_date", &c.StartDate, "2024-01-31", days...), spell("end_date", &c.EndDate, "2024-01-31", days...)
	if hasStart && hasEnd && c.EndDate < c.StartDate {
		r.fail("end_date", "", "give a later end_date, or none for today", "end_date %s is before start_date %s", c.EndDate, c.StartDate)
	}
	c.Time = cmp.Or(c.Time, "00:00:00")
	spell("daily_snapshot_time", &c.Time, "07:30:00", "15:04:05.999999", "15:04")
}

// EntityName returns the view's name.
func (v *SnapshotView) EntityName() string { return v.Name }

// Reads returns the view's control.
func (v *SnapshotView) Reads() []string { return present(v.Control) }

// Describe implements Entity.
func (v *SnapshotView) Describe() Description {
	return Description{Kind: KindSnapshotView, ViewOf: v.Control}
}

func (v *SnapshotView) resolve(r *resolver) {
	find[*SnapshotControl](r, "", v.Control, "a snapshot control")
	units := []string{"day", "week", "month", "quarter", "year"}
	for _, logic := range v.LogLogic {
		parts := slices.DeleteFunc([]*Retention{logic.Daily, logic.Weekly, logic.Monthly, logic.Yearly},
			func(p *Retention) bool { return p == nil })
		if len(parts) == 0 {
			r.fail("log_logic", logic.Column, "add daily, weekly, monthly or yearly", "this log_logic would keep no snapshot")
		}
		for _, part := range parts {
			unit := strings.TrimSuffix(fold(part.Unit), "s")
			switch {
			case part.Forever:
			case part.Duration < 0 || part.Duration > 9999 || unit == "":
				r.fail("log_logic", "", "write {forever: true}, or like {duration: 3, unit: month}",
					"each part of log_logic needs forever, or a duration from 0 to 9999 and a unit")
			case !slices.Contains(units, unit):
				r.fail("log_logic", part.Unit, diag.DidYouMean(part.Unit, units), "unit cannot be %q", part.Unit)
			default:
				part.Unit = unit
			}
		}
	}
}

func (s *Snapshots) checkAsOfDates(r *resolver) {
	if s.SnapshotRelation != "" {
		r.fail("as_of_dates", "", "keep one of the two", "%s has both as_of_dates and snapshot_relation", r.entity.EntityName())
	}
	if name := s.model(); name != "" && r.Stage(name) == nil && r.Entity(name) == nil && !r.others[fold(name)] {
		r.fail("as_of_dates", name, diag.DidYouMean(name, r.Others), "there is no model or seed %s", name)
	}
}

func (s *Snapshots) resolve(r *resolver) {
	if s.AsOfDates.Name != "" {
		s.checkAsOfDates(r)
		return
	}
	var choices []string
	for _, c := range r.controls {
		before := len(choices)
		for _, e := range r.Entities {
			if view, is := e.(*SnapshotView); is && fold(view.Control) == fold(c.Name) {
				choices = append(choices, view.Name)
			}
		}
		if len(choices) == before {
			choices = append(choices, c.Name)
		}
	}
	switch name := s.SnapshotRelation; {
	case name == "" && len(choices) == 1:
		s.SnapshotRelation = choices[0]
	case name == "" && len(choices) == 0:
		r.fail("", "", "add one under snapshot_controls", "%s needs a snapshot control", r.entity.EntityName())
	case name == "":
		r.fail("", "", "add snapshot_relation to say which",
			"%s could take its snapshots from %s", r.entity.EntityName(), names.List(choices))
	case r.Entity(name) == nil && !r.others[fold(name)]:
		r.fail("snapshot_relation", name, diag.DidYouMean(name, choices), "there is no snapshot control or model %s", name)
	}
}
