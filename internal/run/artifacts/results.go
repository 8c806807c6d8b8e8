package artifacts

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

// statuses are dbt's words, where they are not dvkit's.
var statuses = map[run.Status]string{run.OK: "success", run.Skipped: "skipped", run.Cancelled: "skipped"}

// DbtStatus is dbt's word for how a node ended.
func DbtStatus(s run.Status) string { return cmp.Or(statuses[s], string(s)) }

// FreshnessStatus is dbt's word for how a check of freshness ended.
func FreshnessStatus(r run.Result) string {
	switch {
	case r.Status.Good():
		return string(r.Status)
	case r.Status == run.Failed:
		return "error"
	}
	return runtimeError
}

const runtimeError = "runtime error"

// execution is what run_results.json and sources.json both say of a node.
type execution struct {
	UniqueID string   `json:"unique_id"`
	Status   string   `json:"status"`
	Timing   []timing `json:"timing"`
	ThreadID string   `json:"thread_id"`
	Seconds  float64  `json:"execution_time"`
	Response response `json:"adapter_response"`
}

type timing struct {
	Name        string    `json:"name"`
	StartedAt   timestamp `json:"started_at"`
	CompletedAt timestamp `json:"completed_at"`
}

type response struct {
	Message      string `json:"_message,omitempty"`
	RowsAffected *int64 `json:"rows_affected,omitempty"`
}

func newExecution(id, status string, started time.Time, took time.Duration) execution {
	e := execution{UniqueID: id, Status: status, Timing: []timing{}, ThreadID: "main", Seconds: took.Seconds()}
	if !started.IsZero() {
		e.Timing = append(e.Timing, timing{"execute", stamp(started), stamp(started.Add(took))})
	}
	return e
}

type runResult struct {
	execution
	Message      *string           `json:"message"`
	Failures     *int64            `json:"failures"`
	RelationName *string           `json:"relation_name"`
	Compiled     *bool             `json:"compiled"`
	CompiledCode *string           `json:"compiled_code"`
	Batches      *run.BatchResults `json:"batch_results,omitempty"`
}

type resultsDocument[Result any] struct {
	Metadata metadata   `json:"metadata"`
	Results  []Result   `json:"results"`
	Elapsed  float64    `json:"elapsed_time"`
	Args     *Arguments `json:"args,omitempty"`
}

// Arguments are those of a call that cannot hold a password, as --dsn and --vars can.
type Arguments struct {
	Which       string   `json:"which"`
	Target      string   `json:"target"`
	Select      []string `json:"select"`
	Exclude     []string `json:"exclude"`
	FullRefresh bool     `json:"full_refresh"`
	Repeat      *Repeat  `json:"dvkit_retry,omitempty"`
	// ProfilesDir is where OpenLineage looks for the target's host.
	ProfilesDir string `json:"profiles_dir,omitempty"`
}

// WholeProject is the kind of the result that says why a run did not start.
const WholeProject graph.Kind = "project"

// WithoutNodes stands in for the manifest of a project that has errors. It serves only to write run_results.json.
func WithoutNodes(p *project.Project, invocation Invocation) *Manifest {
	return &Manifest{project: p, invocation: invocation, mask: secrets.InEnvironment(secrets.MayBeRead)}
}

// WriteRunResults writes run_results.json into dir.
func (m *Manifest) WriteRunResults(dir string, results []run.Result, args Arguments, took time.Duration) error {
	args.Which = m.invocation.Command
	args.Target = m.project.Target.Name
	args.Select = list(args.Select)
	args.Exclude = list(args.Exclude)
	d := resultsDocument[runResult]{
		Metadata: m.invocation.metadata("run-results/v6"), Results: []runResult{}, Elapsed: took.Seconds(), Args: &args,
	}
	last, start := map[string]LastResult{}, LastResult{Status: string(run.OK), At: time.Now().UTC()}
	for _, r := range results {
		message := r.Note
		if r.Err != nil {
			// last_results.json and the page outlive the run, so like the run log they quote no rows.
			message = ledger.Text(diag.From(r.Err, diag.Pos{}), m.mask.Hide)
		} else if r.Failures != nil && r.Status != run.Passed {
			message = fmt.Sprintf("failing rows: %d", *r.Failures)
		}
		id := cmp.Or(m.WrittenID(r.Node), string(r.Node.Kind)+"."+r.Node.Name) // a refusal's result for the project has no node
		result := runResult{
			execution: newExecution(id, DbtStatus(r.Status), r.Started, r.Duration),
			Message:   orNil(m.mask.Hide(message)), Failures: r.Failures, Batches: r.Batches,
		}
		if r.Err != nil {
			result.Message = orNil(m.mask.Hide(r.Err.Error()))
		}
		ended := LastResult{Status: string(r.Status), At: r.Started.Add(r.Duration).UTC(), Message: m.mask.Hide(message)}
		if r.Started.IsZero() {
			ended.At = start.At
		}
		if result.Status == Skipped {
			ended.Status = Skipped
		}
		if n := m.nodes[r.Node]; n != nil {
			result.RelationName, ended.Checksum = n.RelationName, n.Checksum.Checksum
			last[n.UniqueID] = ended
		} else if r.Node.Kind == WholeProject {
			start = ended
		}
		result.Response.RowsAffected = r.RowsAdded
		if m.invocation.AsDbt && !m.reshape(&result, r) {
			continue
		}
		d.Results = append(d.Results, result)
	}
	if err := write(dir, resultsFile, d); err != nil || len(m.ids) == 0 {
		return err
	}
	return m.remember(dir, LastResults{Runs: last, Start: start})
}

// reshape puts a result into dbt's form, and reports whether that has room for it. dbt runs no sources, and its readers
// fail on one. So a source shows only if its landing failed, and then as an operation.
func (m *Manifest) reshape(result *runResult, r run.Result) bool {
	if r.Node.Kind == graph.Source {
		if !r.Status.FailsRun() {
			return false
		}
		result.UniqueID, result.Status = m.landingID(r.Node), string(run.Errored)
		m.failedLandings = append(m.failedLandings, r.Node)
	}
	if r.Status == run.OK {
		result.Response.Message = "OK"
		result.Message = cmp.Or(result.Message, &result.Response.Message)
	}
	if code, found := m.compiled[r.Node]; found {
		result.Compiled, result.CompiledCode = &found, &code
	}
	return true
}
