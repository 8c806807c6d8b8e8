package sqlgen

import (
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/layout"
)

// This file stops the clock for the length of a run. An engine gives each statement another time, so a stage's survey
// would not meet its rows, and two stages of one hub would race.

// Clock is the one moment that a run's loads take for the present.
type Clock struct {
	// Now is zero where the clock runs.
	Now time.Time
	// IsReadBy reports whether a stage, a model in a stage's place, or a view below it may ask the engine for the time.
	IsReadBy func(stage string) bool
}

// ReadsClock reports whether some of the stage's values may come from the clock.
func (s *Stage) ReadsClock() bool {
	return s.g.Clock != nil && (s.IsComputed() || s.g.Clock.IsReadBy(s.Name))
}

// loadInput gives the steps by which loads read the stage. Its view goes on showing the engine's time.
// A value counts as the clock's if it is the time of the very statement that reads it, whatever SQL it has come through.
func (s *Stage) loadInput() stageInput {
	in, g := s.input, s.g
	isMoment := func(c sqltype.Column) bool {
		return c.Type.Kind == sqltype.Timestamp || c.Type.Kind == sqltype.TimestampTZ
	}
	if !s.ReadsClock() || g.Clock.Now.IsZero() || !slices.ContainsFunc(s.working, isMoment) {
		return in
	}
	readings := slices.Compact([]string{"current_timestamp", g.d.SQL("now")}) // on Trino they differ in precision
	in.Clocked = lists.Map(s.working[:len(s.working)-len(in.Ranked)], func(c sqltype.Column) string {
		name := g.d.Ident(c.Name)
		if !isMoment(c) {
			return name
		}
		present := layout.List(lists.Map(readings, func(sql string) string { return g.d.Cast(sql, c.Type) }))
		now := g.literal(g.Clock.Now.UTC().Format(momentLayout), c.Type)
		return as("case when "+name+" in ("+present+") then "+now+" else "+name+" end", name)
	})
	return in
}
