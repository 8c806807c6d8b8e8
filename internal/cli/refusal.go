package cli

import (
	"errors"
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run"
	"github.com/dvkit/dvkit/internal/run/artifacts"
	"github.com/dvkit/dvkit/internal/workspace"
)

// reportRefusal gives a run that started no node its results, so that a scheduler does not read those of the run before.
// It returns the verdict, with which the command ends.
func (a *app) reportRefusal(w *workspace.Workspace, nodes []*project.Node, causes diag.List, verdict error) error {
	if a.manifest == nil {
		a.manifest = artifacts.WithoutNodes(w.Project, a.invocation)
	}
	results := refusedResults(w.Name, nodes, causes.Sorted(), a.manifest.Masker())
	if w.SettingsFile != "" && a.invocation.Command != freshnessName {
		a.writeRunResults(w, results, a.invocation.Started)
	}
	_ = a.printResults(results) // Main reports an output that cannot be written
	return verdict
}

// refusedResults gives each cause to the node at whose place it stands, and skips the other nodes.
// The causes that remain come first, in a result for the project.
func refusedResults(name string, nodes []*project.Node, causes diag.List, hide func(string) string) (results []run.Result) {
	failure := func(n *project.Node, causes diag.List) run.Result {
		return run.Result{Node: n, Status: run.Errored, Err: errors.New(hide(causes.Error()))}
	}
	for _, n := range nodes {
		isOwn := func(d *diag.Diagnostic) bool { return d.File != "" && d.Pos == n.Pos }
		result := run.Result{Node: n, Status: run.Skipped, Note: "the run did not start"}
		if own := lists.Filter(causes, isOwn); len(own) > 0 {
			result, causes = failure(n, own), slices.DeleteFunc(causes, isOwn)
		}
		results = append(results, result)
	}
	if len(causes) == 0 {
		return results
	}
	whole := new(project.Node)
	whole.Name, whole.Kind = name, artifacts.WholeProject
	return slices.Insert(results, 0, failure(whole, causes))
}
