package artifacts

import (
	"cmp"
	"time"

	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run"
)

type criteria struct {
	WarnAfter  age     `json:"warn_after"`
	ErrorAfter age     `json:"error_after"`
	Filter     *string `json:"filter"`
}

type age struct {
	Count  *int    `json:"count"`
	Period *string `json:"period"`
}

func (m *Manifest) criteria(f *project.Freshness) *criteria {
	limit := func(a *project.Age) age {
		if a == nil {
			return age{}
		}
		return age{&a.Count, &a.Period}
	}
	return &criteria{limit(f.WarnAfter), limit(f.ErrorAfter), orNil(m.AsRendered(nil, f.Filter))}
}

type freshnessResult struct {
	execution
	Error         string    `json:"error,omitempty"`
	MaxLoadedAt   timestamp `json:"max_loaded_at,omitempty"`
	SnapshottedAt timestamp `json:"snapshotted_at,omitempty"`
	Age           *float64  `json:"max_loaded_at_time_ago_in_s,omitempty"`
	Criteria      *criteria `json:"criteria,omitempty"`
}

// freshnessError is all that dbt's form says of a check that could not be made.
type freshnessError struct {
	UniqueID string `json:"unique_id"`
	Status   string `json:"status"`
	Error    string `json:"error"`
}

// WriteFreshness writes sources.json into dir.
func (m *Manifest) WriteFreshness(dir string, results []run.Result, took time.Duration) error {
	d := resultsDocument[any]{
		Metadata: m.invocation.metadata("sources/v3"), Results: []any{}, Elapsed: took.Seconds(),
	}
	last := map[string]LastResult{}
	for _, r := range results {
		status, checkedAt := "error", r.Started.Add(r.Duration)
		if r.Status.Good() {
			status = string(r.Status)
		}
		result := freshnessResult{execution: newExecution(m.ids[r.Node], status, checkedAt, r.Duration)}
		if r.Err != nil && !r.Status.Good() && r.Status != run.Failed {
			result.Status, result.Error = runtimeError, m.mask.Hide(r.Err.Error())
		} else {
			// A Duration cannot hold the age of an empty table, which dates from the year 1.
			seconds := float64(checkedAt.UnixMicro()-r.Newest.UnixMicro()) / 1e6
			result.MaxLoadedAt, result.SnapshottedAt, result.Age = stamp(r.Newest), stamp(checkedAt), &seconds
			result.Criteria = m.nodes[r.Node].Freshness
		}
		if m.invocation.AsDbt && FreshnessStatus(r) == runtimeError {
			d.Results = append(d.Results, freshnessError{result.UniqueID, runtimeError, cmp.Or(result.Error, string(r.Status))})
		} else {
			d.Results = append(d.Results, result)
		}
		last[result.UniqueID] = LastResult{Status: result.Status, At: checkedAt.UTC(), Message: result.Error, Newest: r.Newest}
	}
	return cmp.Or(write(dir, "sources.json", d), m.remember(dir, LastResults{Freshness: last}))
}
