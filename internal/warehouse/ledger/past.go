package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// This file reads the past for people: the runs, and what was done to the vault for a stated reason.

// LoggedRun is one run of the log. Its outcome is "started" if it was killed, or is still running.
type LoggedRun struct {
	Command string
	Step
	Steps []Step
}

// Runs reads the newest runs, the last one first.
func (l *Ledger) Runs(ctx context.Context, s *engine.Session, most int) ([]*LoggedRun, error) {
	log := l.Beside(runsTable)
	if found, err := exists(ctx, s, log); err != nil || !found {
		return nil, err
	}
	table := s.Dialect.Relation(log)
	// The log of an earlier release lacks the last columns.
	found, err := s.Query(ctx, fmt.Sprintf("select * from %s where run_id in "+
		"(select run_id from %[1]s where outcome = 'started' order by started_at desc limit %d) order by started_at", table, most))
	if err != nil {
		return nil, err
	}
	byID := map[string]*LoggedRun{}
	for _, row := range found.Rows {
		id, command, step := stepOf(sqltype.Names(found.Columns), row)
		run := cmp.Or(byID[id], &LoggedRun{Command: command})
		byID[id] = run
		if step.Node != "" {
			run.Steps = append(run.Steps, step)
		} else if run.Finished.IsZero() {
			run.Step = step
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *LoggedRun) int { return b.Started.Compare(a.Started) }), nil
}

func stepOf(columns []string, row []any) (id, command string, step Step) {
	texts := map[string]*string{
		"run_id": &id, "command": &command, "node": &step.Node, "outcome": &step.Outcome, "warnings": &step.Warnings, "error": &step.Error,
	}
	moments := map[string]*time.Time{"started_at": &step.Started, "finished_at": &step.Finished}
	for i, column := range columns {
		switch value := row[i].(type) {
		case string:
			*cmp.Or(texts[column], new(string)) = value
		case time.Time:
			*cmp.Or(moments[column], new(time.Time)) = value
		case int64:
			if column == "rows_added" {
				step.RowsAdded = &value
			}
		}
	}
	return id, command, step
}

// Decision is a command that was given a reason, such as an unload.
type Decision struct {
	Event
	At time.Time
	// Relations are the tables whose entries it has changed, by schema and name.
	Relations []string
}

// oneCommand is the longest pause between two changes that count as one decision.
const oneCommand = time.Minute

// Decisions lists them, the last one first.
func (l *Ledger) Decisions(ctx context.Context, s *engine.Session) ([]Decision, error) {
	if !l.exists {
		return nil, nil
	}
	var changes []Decision
	query := "select kind, relation, entry from " + s.Dialect.Relation(l.table) + ` where format > 1 and entry like '%"reason":%'`
	err := s.Each(ctx, query, nil, func(row []any) error {
		var c change
		if err := json.Unmarshal([]byte(engine.Format(row[2])), &c); err != nil || c.Reason == "" {
			return err
		}
		changes = append(changes, Decision{Event: c.Event, At: c.At})
		if kind := Kind(engine.Format(row[0])); kind == History || kind == Landing {
			changes[len(changes)-1].Relations = []string{engine.Format(row[1])}
		}
		return nil
	})
	slices.SortStableFunc(changes, func(a, b Decision) int { return b.At.Compare(a.At) })
	var decisions []Decision
	for _, c := range changes {
		i := slices.IndexFunc(decisions, func(d Decision) bool { return d.Event == c.Event && d.At.Sub(c.At) <= oneCommand })
		if i < 0 {
			i, decisions = len(decisions), append(decisions, Decision{Event: c.Event})
		}
		decisions[i].At, decisions[i].Relations = c.At, names.Unique(append(decisions[i].Relations, c.Relations...))
	}
	return decisions, err
}
