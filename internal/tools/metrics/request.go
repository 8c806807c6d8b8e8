// Package metrics writes and runs the SQL that answers a question about metrics.
package metrics

import (
	"errors"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/semantic"
	"github.com/dvkit/dvkit/internal/workspace"
)

// Request is a question.
type Request struct {
	Metrics []string
	GroupBy []semantic.Item
	Where   []semantic.Filter
	OrderBy []semantic.Call
	// Limit is nil for all rows.
	Limit *int
}

// ParseOrder reads a name, which a minus before it makes descending.
func ParseOrder(text string) semantic.Call {
	name, isDescending := strings.CutPrefix(strings.TrimSpace(text), "-")
	return semantic.Call{Item: semantic.ParseItem(name), IsDescending: isDescending}
}

// Saved gives the question that a saved query asks.
func Saved(q *semantic.SavedQuery) (r Request, err error) {
	if err := q.Faults.Err(); err != nil {
		return r, err
	}
	r.Metrics, r.Limit = q.Params.Metrics, q.Params.Limit
	groups, groupErr := callsIn(q.Params.GroupBy)
	r.GroupBy = lists.Map(groups, func(c semantic.Call) semantic.Item { return c.Item })
	if r.OrderBy, err = callsIn(q.Params.OrderBy); err != nil || groupErr != nil {
		return r, errors.Join(groupErr, err)
	}
	r.Where, err = filtersIn(q.Params.Where)
	return r, err
}

func callsIn(written *yamlfile.Node) (calls []semantic.Call, err error) {
	for _, text := range semantic.Texts(written) {
		call := ParseOrder(text.Text)
		if strings.Contains(text.Text, "(") {
			if call, err = semantic.ParseCall(text.Text); err != nil {
				return nil, diag.Errorf(text.Pos, "%v", err).WithHint("write a call such as Dimension('customer__region')")
			}
		}
		calls = append(calls, call)
	}
	return calls, nil
}

func filtersIn(written ...*yamlfile.Node) (filters []semantic.Filter, err error) {
	for _, value := range written {
		for _, text := range semantic.Texts(value) {
			if strings.TrimSpace(text.Text) == "" {
				return nil, diag.Errorf(text.Pos, "a filter takes a condition as text").WithHint("put it in double quotes")
			}
			filter, err := semantic.ParseFilter(text.Text, text.Pos)
			if err != nil {
				return nil, err
			}
			filters = append(filters, filter)
		}
	}
	return filters, nil
}

// Check reports the faults that Load has passed over: those in dbt's files, and those that show only when the SQL is written.
// What dvkit does not build is refused only when it is asked for.
func Check(w *workspace.Workspace) (problems diag.List) {
	if w.Semantic == nil || w.Problems.HasErrors() {
		return nil
	}
	report := func(r *semantic.Resource, request Request, err error) {
		if err == nil {
			_, err = Plan(w, request)
		}
		if err != nil && !errors.As(err, new(semantic.NotBuiltError)) {
			problems = append(problems, r.Report(diag.From(err, r.Pos))...)
		}
	}
	for _, m := range w.Semantic.Metrics {
		report(&m.Resource, Request{Metrics: []string{m.Name}, GroupBy: []semantic.Item{{Name: semantic.MetricTime}}}, nil)
	}
	for _, q := range w.Semantic.Queries {
		request, err := Saved(q)
		report(&q.Resource, request, err)
	}
	return append(problems, w.Semantic.Problems()...)
}
