package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run"
	"github.com/dvkit/dvkit/internal/workspace"
)

// executingCommand makes a command that runs those of the selected nodes that it wants.
func (a *app) executingCommand(name, summary string, wants func(*project.Node) bool) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: summary, Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.execute(cmd.Context(), name, wants)
		},
	}
	addProjectFlags(cmd)
	addSelectionFlags(cmd)
	addThreadsFlag(cmd)
	if name != freshnessName {
		addDeferFlags(cmd)
	}
	cmd.Flags().BoolP("fail-fast", "x", false, "start no further node once one has failed")
	addWaitFlag(cmd)
	return cmd
}

func addWaitFlag(cmd *cobra.Command) {
	cmd.Flags().String("wait", "", "how long to wait if another run has the target or a table, as a `duration` such as 10m (default: stop)")
}

func isError(d *diag.Diagnostic) bool { return d.Severity == diag.Error }

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.Flags().Lookup("select") != nil && !isProject(args[0]) {
		return errors.New(cmd.CommandPath() + " takes no arguments; to choose nodes, write --select " + args[0])
	}
	if len(args) > 0 {
		problem := diag.Errorf(diag.Pos{}, "%s takes no arguments", cmd.CommandPath()).WithHint("see " + cmd.CommandPath() + " --help")
		if cmd.Flags().Lookup("project-dir") != nil && isProject(args[0]) {
			problem.Hint = "to name the project, write --project-dir " + shellPath(args[0])
		}
		return problem
	}
	return nil
}

// subjects name what each command runs.
var subjects = map[string]string{
	"build": "model, seed or file to load", "run": "model or file to load", "test": "test", "seed": "seed", "snapshot": "snapshot",
	freshnessName: "source table with freshness limits",
}

func (a *app) execute(ctx context.Context, command string, wants func(*project.Node) bool) error {
	freshness := command == freshnessName
	restoreGC := collectAt(loadingGC)
	w, nodes, err := a.selectNodes()
	restoreGC()
	if err != nil {
		return a.reportRefusal(w, nil, lists.Filter(w.Problems, isError), err)
	}
	if len(w.Nodes) > manyNodes {
		defer collectAt(thriftyGC)()
	}
	nodes = lists.Filter(nodes, wants)
	if len(nodes) == 0 && a.settings.rules.fails(diag.NothingToDo) {
		idle := diag.Errorf(diag.Pos{}, "there is nothing to do, and that warning is an error in this call").WithHint("check the selection")
		return a.reportRefusal(w, nil, diag.List{idle}, idle)
	}
	selected := nodes
	if a.lastRun != nil {
		selected = lists.Filter(a.named, wants) // what the first try has built is not read elsewhere
	}
	nodes, err = a.deferOthers(ctx, w, selected, nodes)
	if err != nil {
		return a.reportRefusal(w, nodes, diag.From(err, diag.Pos{}), err)
	}
	implied := a.impliedSources(w, nodes)
	nodes = slices.Concat(implied, nodes)
	report := a.newReport(nodes)
	if !slices.ContainsFunc(w.Nodes, wants) {
		report.whyIdle = "the project has no " + subjects[command]
	}
	options := run.Options{
		Command: command, Nodes: nodes, FullRefresh: a.settings.fullRefresh, RebuildVault: a.settings.rebuildVault,
		EventTimeStart: a.settings.eventTimeStart, EventTimeEnd: a.settings.eventTimeEnd,
		Freshness: freshness, Report: report.node, Hide: a.manifest.Masker(),
		RetriedBatches: a.retriedBatches(),
		FailFast:       a.settings.failFast, WarningsFail: a.settings.rules.fails(diag.TestWarning),
		Implied: implied, Wait: a.settings.wait,
		Waiting: func(what string) { fmt.Fprintf(a.notes, "waiting for %s, which another run is using\n", what) },
		Warn:    func(warnings diag.List) { warnings.Print(a.stderr, a.files) },
	}
	report.follow(w, &options)
	var warnings diag.List
	db, err := run.Connect(ctx, w, options, &warnings)
	warnings.Print(a.stderr, a.files)
	if err != nil {
		return a.reportRefusal(w, nodes, diag.From(err, diag.Pos{}), err)
	}
	a.manifest.KeepOnlyHeads()
	results, err := run.Run(ctx, w, db, options)
	err = errors.Join(err, db.Close())
	if errors.As(err, new(workspace.InvalidError)) && ctx.Err() == nil {
		return a.reportRefusal(w, nodes, diag.From(err, diag.Pos{}), err)
	}
	if results == nil && err != nil {
		return a.reportRefusal(w, nodes, diag.From(err, diag.Pos{}), a.fail(err))
	}
	if results != nil {
		if freshness {
			a.writeFreshness(w, results, report.start)
		} else {
			a.writeRunResults(w, results, report.start)
		}
		err = errors.Join(err, report.end(results))
	}
	if err != nil {
		return a.fail(err)
	}
	if slices.ContainsFunc(results, func(r run.Result) bool { return r.Status.FailsRun() }) {
		return exitStatus(exitFailed)
	}
	return nil
}
