package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/tools/compile"
	"github.com/dvkit/dvkit/internal/tools/query"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/internal/workspace"
)

var showOutputs = []string{"text", "json"}

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show", Short: "Show the first rows that a model, a test or a query gives, and write nothing", Args: noArguments,
		Example: examples("dvkit show --select orders --limit 20", `dvkit show --inline "select * from {{ ref('orders') }}" --output json`),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.show(cmd.Context()) },
	}
	addProjectFlags(cmd)
	addSelectionFlags(cmd)
	addFullRefreshFlag(cmd)
	addThreadsFlag(cmd)
	addDeferFlags(cmd)
	cmd.Flags().String("inline", "", "show this `SQL`, in place of a node")
	cmd.Flags().String("limit", "5", "the `number` of rows, or -1 for all")
	cmd.Flags().String("output", "", "one of dbt's `forms`: "+strings.Join(showOutputs, ", "))
	return cmd
}

// preview is a query to show. That of --inline has no name.
type preview struct {
	name string
	*query.Query
}

func (a *app) checkShowFlags() (limit int, err error) {
	s := a.settings
	form := strings.ToLower(s.get("output"))
	limit, err = strconv.Atoi(s.get("limit"))
	switch {
	case err != nil:
		return 0, fmt.Errorf("--limit takes a whole number, not %q", s.get("limit"))
	case (s.get("inline") != "") == (len(s.include) > 0 || s.get("selector") != ""):
		return 0, errors.New("dvkit show takes either --select or --inline")
	}
	return limit, a.checkOutput(form, showOutputs)
}

func (a *app) show(ctx context.Context) error {
	limit, err := a.checkShowFlags()
	if err != nil {
		return err
	}
	a.settings.indirect = graph.Empty
	w, nodes, err := a.selectNodes()
	if err != nil {
		return err
	}
	if err := a.deferForReading(ctx, w, nodes); err != nil {
		return err
	}
	previews, err := a.previews(ctx, w, nodes)
	if err != nil {
		return err
	}
	if len(previews) > 1 && a.settings.format != output.Table {
		return fmt.Errorf("--format %s takes one node, and %d are selected", a.settings.format, len(previews))
	}
	failure, refusal := operate(ctx, w, true, func(db *engine.DB) error {
		for _, p := range previews {
			if err := a.printPreview(ctx, db, p, limit); err != nil {
				return err
			}
		}
		return nil
	})
	if failure != nil {
		return a.fail(hideSecrets(failure))
	}
	return refusal
}

func (a *app) previews(ctx context.Context, w *workspace.Workspace, nodes []*project.Node) (previews []preview, _ error) {
	w.Problems = nil // they are printed
	if text := a.settings.get("inline"); text != "" {
		q, err := query.Compile(ctx, w, text, false)
		if err == nil && len(q.Statements) == 0 {
			err = errors.New("the query holds no statement")
		}
		return []preview{{"", q}}, err
	}
	// These have no one query, so their stored rows are shown.
	isStored := func(n *project.Node) bool { return n.InVault || n.Kind == graph.Seed || n.Kind == graph.Source }
	for _, n := range lists.Filter(nodes, isStored) {
		previews = append(previews, preview{n.Name, query.Of(ctx, w, "select * from "+w.From(n))})
	}
	files, problems, err := compile.Nodes(ctx, w, slices.DeleteFunc(nodes, isStored), compile.Options{
		FullRefresh: a.settings.fullRefresh, Mask: func(_ *project.Node, sql string) string { return sql },
		Checked: func() error { return w.Problems.Err() },
	})
	for _, f := range files {
		previews = append(previews, preview{f.Node.Name, query.Of(ctx, w, f.SQL)})
	}
	if err == nil && len(previews)+len(problems) == 0 {
		err = diag.Errorf(diag.Pos{}, "no node with rows is selected").WithHint("select a model, as in --select orders")
	}
	return previews, cmp.Or(err, problems.Err())
}

func (a *app) printPreview(ctx context.Context, db *engine.DB, p preview, limit int) error {
	if err := p.CheckReadOnly(); err != nil {
		return err
	}
	if limit >= 0 {
		p.Limit(limit)
	}
	var last *engine.Result
	err := p.Run(ctx, db, func(s *engine.Session, statement string, _ bool) (err error) {
		last, err = s.Query(ctx, statement)
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", cmp.Or(p.name, "--inline"), err)
	}
	if !strings.EqualFold(a.settings.get("output"), "json") {
		if p.name != "" {
			fmt.Fprintf(a.summary, "The first rows of %s:\n", p.name)
		}
		return output.Print(a.stdout, a.settings.format, last.Columns, last.Rows)
	}
	var rows bytes.Buffer
	if err := output.Print(&rows, output.JSON, last.Columns, last.Rows); err != nil {
		return err
	}
	a.stdout.Exact = true
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Node string          `json:"node,omitempty"`
		Show json.RawMessage `json:"show"`
	}{p.name, rows.Bytes()})
}
