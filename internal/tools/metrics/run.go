package metrics

import (
	"context"
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// guard counts the rows that break what the semantic models promise.
type guard struct {
	query   string
	problem *diag.Diagnostic
}

func (p *planner) guard(query string, problem *diag.Diagnostic) {
	if !slices.ContainsFunc(p.guards, func(g guard) bool { return g.query == query }) {
		p.guards = append(p.guards, guard{query, problem})
	}
}

// Doubts looks at the rows for what would make the result wrong. It stops at the first error.
func (q *Query) Doubts(ctx context.Context, s *engine.Session) (found diag.List, err error) {
	for _, g := range q.guards {
		count, err := s.Count(ctx, g.query)
		if err != nil {
			return nil, err
		}
		if count > 0 {
			found = append(found, g.problem)
		}
		if found.HasErrors() {
			break
		}
	}
	return found, nil
}
