package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/tools/metrics"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/internal/workspace"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check", Short: "Validate the project, and report every problem at once", Args: noArguments,
		Example: examples("dvkit check", "dvkit check --format json  # a row for each problem"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.check(cmd.Context()) },
	}
	addProjectFlags(cmd)
	return cmd
}

func (a *app) check(ctx context.Context) error {
	w := a.loadProject()
	f, err := w.OpenForecast(ctx, w.Nodes, diag.Warning)
	if err != nil {
		return err
	}
	if f != nil {
		w.Problems = append(w.Problems, f.Warnings()...)
	}
	f.Close()
	w.Problems = append(w.Problems, metrics.Check(w)...)
	w.ReportFaults()
	verdict := a.printProblems(w)
	problems := w.Problems.Sorted()
	if a.settings.format == output.Table {
		fmt.Fprintln(a.summary, checkSummary(w, problems))
		return verdict
	}
	rows := make([][]any, len(problems))
	for i, d := range problems {
		rows[i] = []any{string(d.Severity), orNull(d.Code), orNull(d.File), orNull(d.Line), orNull(d.Column), d.Message, orNull(d.Hint)}
	}
	columns := output.Columns("severity", "code", "file", "line", "column", "message", "hint")
	if err := output.Print(a.stdout, a.settings.format, columns, rows); err != nil {
		return err
	}
	return verdict
}

func countKinds(w *workspace.Workspace) map[graph.Kind]int {
	kinds := map[graph.Kind]int{}
	for _, n := range w.Nodes {
		kinds[n.Kind]++
	}
	return kinds
}

func checkSummary(w *workspace.Workspace, problems diag.List) string {
	severities, kinds := map[diag.Severity]int{}, countKinds(w)
	for _, d := range problems {
		severities[d.Severity]++
	}
	found := names.Count(severities[diag.Error], "error") + ", " + names.Count(severities[diag.Warning], "warning")
	if problems.HasErrors() {
		return found + "."
	}
	return fmt.Sprintf("%s in %s, %s and %s.", found,
		names.Count(kinds[graph.Source], "source table"), names.Count(kinds[graph.Model], "model"), names.Count(kinds[graph.Test], "test"))
}
