package load

import (
	"context"
	"fmt"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

const sampleRows = 5

// find runs a check, and describes what it finds with a count and a few rows. It returns nil for nothing.
func find(ctx context.Context, s *engine.Session, check sqlgen.Check) (*diag.Diagnostic, error) {
	if check.Possible != "" {
		possible, err := s.Query(ctx, check.Possible)
		if err != nil || len(possible.Rows) == 0 {
			return nil, err
		}
	}
	found := layout.Subquery(check.Query) + " as found"
	count, err := s.Count(ctx, "select count(*) from "+found)
	if count == 0 || err != nil {
		return nil, err
	}
	sample, err := s.Query(ctx, fmt.Sprintf("select * from %s order by 1 limit %d", found, sampleRows))
	if err != nil {
		return nil, err
	}
	lines := sample.Lines()
	if more := count - int64(len(lines)); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return diag.Errorf(diag.Pos{}, "%s (%d found)", check.Message, count).
		WithHint(strings.TrimSpace(strings.Join(append(lines, check.Hint), "\n"))), nil
}

// stopAt returns what the first check that finds anything has found.
func stopAt(ctx context.Context, s *engine.Session, checks []sqlgen.Check) error {
	for _, check := range checks {
		if found, err := find(ctx, s, check); err != nil {
			return err
		} else if found != nil {
			return found
		}
	}
	return nil
}

// explain replaces an error with the rows that caused it, if the check finds any.
func explain(ctx context.Context, s *engine.Session, check sqlgen.Check, cause error) error {
	if found, _ := find(ctx, s, check); found != nil {
		return found
	}
	return cause
}

func warningsOf(ctx context.Context, s *engine.Session, checks []sqlgen.Check) (diag.List, error) {
	var warnings diag.List
	for _, check := range checks {
		found, err := find(ctx, s, check)
		if err != nil {
			return nil, err
		}
		if found != nil {
			found.Severity = diag.Warning
			warnings = append(warnings, found)
		}
	}
	return warnings, nil
}

// droppedRivals warns of the rows that a write-once table has lost in a load. It compares no rows if the load added them all.
func droppedRivals(ctx context.Context, s *engine.Session, rivals *sqlgen.Rivals, added int64) (diag.List, error) {
	if rivals == nil || len(rivals.Checks) == 0 {
		return nil, nil
	}
	offered, err := s.Count(ctx, rivals.Offered)
	if err != nil || offered == added {
		return nil, err
	}
	return warningsOf(ctx, s, rivals.Checks)
}

func aftermathOf(ctx context.Context, s *engine.Session, aftermaths []sqlgen.Aftermath, added int64) (diag.List, error) {
	var checks []sqlgen.Check
	for _, aftermath := range aftermaths {
		if added >= aftermath.FewestRows {
			checks = append(checks, aftermath.Check)
		}
	}
	return warningsOf(ctx, s, checks)
}
