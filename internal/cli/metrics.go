package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/semantic"
	"github.com/dvkit/dvkit/internal/tools/metrics"
	"github.com/dvkit/dvkit/internal/tools/query"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/internal/workspace"
)

func (a *app) metricsCommand() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the metrics, and what each can be grouped by", Args: noArguments,
		Example: examples("dvkit metrics list", "dvkit metrics list --format json"),
		RunE:    func(*cobra.Command, []string) error { return a.listMetrics() },
	}
	addProjectFlags(list)

	ask := &cobra.Command{
		Use: "query", Short: "Compute metrics on the target", Args: noArguments,
		Example: examples("dvkit metrics query --metrics revenue,orders --group-by metric_time__month,customer__region",
			`dvkit metrics query --metrics revenue --where "customer__region = 'north'" --explain`),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.queryMetrics(cmd.Context(), cmd.Flags()) },
	}
	addProjectFlags(ask)
	flags := ask.Flags()
	flags.Var(new(words), "metrics", "the metrics' `names`, with commas between them")
	flags.Var(new(words), "group-by", "the `names` of dimensions and entities, with commas between them")
	flags.StringArray("where", nil, "a `condition` on dimensions and entities; may be given several times")
	flags.String("order-by", "", "the `names` of columns to sort by; a minus before one sorts it downwards")
	flags.String("limit", "", "the most rows to show, as a `number`")
	flags.String("saved-query", "", "the `name` of a saved query, in place of --metrics and --group-by")
	flags.Bool("explain", false, "print the SQL, and run nothing")

	cmd := &cobra.Command{Use: "metrics", Short: "Ask for the project's metrics: metrics list, metrics query"}
	cmd.AddCommand(list, ask)
	return cmd
}

func (a *app) listMetrics() error {
	w := a.loadProject()
	w.Problems = append(w.Problems, metrics.Check(w)...)
	if err := a.printProblems(w); err != nil {
		return err
	}
	all := slices.SortedFunc(slices.Values(w.Semantic.Metrics), func(x, y *semantic.Metric) int { return strings.Compare(x.Name, y.Name) })
	if len(all) == 0 && a.settings.format == output.Table {
		fmt.Fprintln(a.notes, "The project has no metrics.")
		return nil
	}
	columns := output.Columns("name", "type", "label", "description", "group_by")
	if a.settings.format == output.Table {
		columns = slices.Delete(columns, 3, 4)
	}
	return output.Print(a.stdout, a.settings.format, columns, lists.Map(all, func(m *semantic.Metric) []any {
		groupings := w.Semantic.GroupingsOf(m)
		if a.settings.format == output.Table {
			return []any{m.Name, m.Type, m.Label, strings.Join(groupings, "\n")}
		}
		return []any{m.Name, m.Type, orNull(m.Label), orNull(m.Description), a.list(groupings)}
	}))
}

func (a *app) commaList(flag string) []string {
	return strings.Fields(strings.ReplaceAll(a.settings.get(flag), ",", " "))
}

func (a *app) metricsRequest(w *workspace.Workspace, flags *pflag.FlagSet) (r metrics.Request, err error) {
	r.Metrics, r.GroupBy = a.commaList("metrics"), lists.Map(a.commaList("group-by"), semantic.ParseItem)
	if name := a.settings.get("saved-query"); name != "" {
		switch saved := w.Semantic.Query(name); {
		case len(r.Metrics)+len(r.GroupBy) > 0:
			return r, diag.Errorf(diag.Pos{}, "a saved query has its own metrics and groups").WithHint("remove --metrics and --group-by")
		case saved == nil:
			return r, diag.Errorf(diag.Pos{}, "there is no saved query %q", name).
				WithHint(diag.DidYouMean(name, semantic.Names(w.Semantic.Queries)))
		default:
			if r, err = metrics.Saved(saved); err != nil {
				return r, err
			}
		}
	}
	conditions, _ := flags.Lookup("where").Value.(pflag.SliceValue)
	texts := conditions.GetSlice()
	if inEnvironment := a.settings.get("where"); !flags.Changed("where") && inEnvironment != "" && inEnvironment != "[]" {
		texts = []string{inEnvironment}
	}
	for _, text := range texts {
		filter, err := semantic.ParseFilter(text, diag.Pos{})
		if err != nil {
			return r, err
		}
		r.Where = append(r.Where, filter)
	}
	if order := a.commaList("order-by"); len(order) > 0 {
		r.OrderBy = lists.Map(order, metrics.ParseOrder)
	}
	if text := a.settings.get("limit"); text != "" {
		limit, err := strconv.Atoi(text)
		if r.Limit = &limit; err != nil || limit < 0 {
			return r, fmt.Errorf("--limit takes a whole number from 0 up, not %q", text)
		}
	}
	return r, nil
}

func (a *app) queryMetrics(ctx context.Context, flags *pflag.FlagSet) error {
	w := a.loadProject()
	if err := a.printProblems(w); err != nil {
		return err
	}
	request, err := a.metricsRequest(w, flags)
	if err != nil {
		return err
	}
	q, err := metrics.Plan(w, request)
	switch {
	case err != nil:
		return err
	case a.settings.switches["explain"] && a.settings.format == output.Table:
		fmt.Fprintln(a.stdout, q.SQL)
		return nil
	case a.settings.switches["explain"]:
		return output.Print(a.stdout, a.settings.format, output.Columns("sql"), [][]any{{q.SQL}})
	}
	failure, refusal := operate(ctx, w, true, func(db *engine.DB) error {
		doubts, err := q.Doubts(ctx, db.Session)
		if err != nil || doubts.HasErrors() {
			return cmp.Or(err, doubts.Err())
		}
		doubts.Print(a.stderr, a.files)
		return query.Of(ctx, w, q.SQL).Run(ctx, db, func(s *engine.Session, _ string, _ bool) error { return a.printMetrics(ctx, s, q) })
	})
	if failure != nil {
		return a.fail(hideSecrets(failure))
	}
	return refusal
}

func (a *app) printMetrics(ctx context.Context, s *engine.Session, q *metrics.Query) error {
	found, err := s.Query(ctx, q.SQL)
	if err != nil {
		return err
	}
	for i, name := range q.Columns {
		found.Columns[i].Name = name
	}
	return output.Print(a.stdout, a.settings.format, found.Columns, found.Rows)
}
