package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run/artifacts"
	"github.com/dvkit/dvkit/internal/tools/lineage"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/internal/workspace"
	"github.com/dvkit/dvkit/vault"
)

func (a *app) lineageCommand() *cobra.Command {
	var down bool
	cmd := &cobra.Command{
		Use: "lineage MODEL.COLUMN", Short: "Show where a column comes from, or what it feeds", Args: cobra.ArbitraryArgs,
		Example: examples("dvkit lineage mart_order_features.is_late", "dvkit lineage shop.orders.status --down"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("lineage takes one column, written as MODEL.COLUMN or SOURCE.TABLE.COLUMN")
			}
			return a.lineage(cmd.Context(), args[0], down)
		},
	}
	addProjectFlags(cmd)
	cmd.Flags().BoolVar(&down, "down", false, "show what the column feeds")
	return cmd
}

// traceColumns reads the target if it can, and disconnects again.
func traceColumns(ctx context.Context, w *workspace.Workspace) (*lineage.Graph, error) {
	warehouse, err := w.OpenWarehouse(ctx)
	if err != nil {
		return nil, err
	}
	defer warehouse.DB.Close()
	return lineage.Build(ctx, w.Forecast(ctx, warehouse, workspace.Assumptions{}), warehouse, true)
}

func (a *app) lineage(ctx context.Context, name string, down bool) error {
	w, _, err := a.selectWithoutWriting()
	if err != nil {
		return err
	}
	w.Problems = nil // they are printed
	traced, err := traceColumns(ctx, w)
	if err != nil {
		return a.fail(err)
	}
	start, err := findColumn(w, traced, name)
	if err != nil {
		return err
	}
	hops := start.Walk(down)
	if down {
		a.warnOfUnsure(w, traced, lists.Map(hops, func(hop lineage.Hop) *lineage.Column { return hop.Column }))
	}
	w.Problems.Print(a.stderr, a.files)
	if a.settings.format == output.Table {
		a.printHops(hops)
		return nil
	}
	columns := output.Columns("depth", "node", "column", "via_node", "via_column", "expressions", "files", "doubts")
	return output.Print(a.stdout, a.settings.format, columns, lists.Map(hops, func(hop lineage.Hop) []any {
		var viaNode, viaColumn string
		if hop.Via != nil {
			viaNode, viaColumn = hop.Via.Node.Name, hop.Via.Name
		}
		return []any{
			int64(hop.Depth), hop.Node.Name, hop.Name, orNull(viaNode), orNull(viaColumn),
			a.list(a.stepsOf(hop.Column)), orNull(a.filesOf(hop.Node)), a.list(lists.Map(hop.Doubts, a.manifest.Masker())),
		}
	}))
}

func findColumn(w *workspace.Workspace, traced *lineage.Graph, name string) (*lineage.Column, error) {
	problem := diag.Errorf(diag.Pos{}, "%s names no column of a model or source", name)
	var known []string
	for _, n := range w.Nodes {
		t := traced.Table(n)
		if t == nil {
			continue
		}
		known = append(known, n.Name)
		if strings.EqualFold(name, n.Name) {
			problem.Hint = "add one of its columns: " + names.List(t.Names())
		}
		if len(name) <= len(n.Name) || !strings.EqualFold(name[:len(n.Name)+1], n.Name+".") {
			continue
		}
		column := name[len(n.Name)+1:]
		if c := t.Find(column); c != nil {
			return c, nil
		}
		problem = diag.Errorf(diag.Pos{}, "%s has no column %s", n.Name, column).
			WithHint(cmp.Or(diag.DidYouMean(column, t.Names()), "it has "+names.List(t.Names())))
		if t.Unlisted != nil {
			problem.Hint = t.Unlisted.Error()
		}
	}
	table := name[:max(0, strings.LastIndexByte(name, '.'))]
	return nil, problem.WithHint(cmp.Or(problem.Hint, diag.DidYouMean(table, known), "write MODEL.COLUMN or SOURCE.TABLE.COLUMN"))
}

// warnOfUnsure names the nodes in which the trail of some columns may go on unseen.
func (a *app) warnOfUnsure(w *workspace.Workspace, traced *lineage.Graph, columns []*lineage.Column) {
	done := map[*project.Node]bool{}
	warned := map[*lineage.Table]bool{}
	for _, c := range columns {
		if done[c.Node] {
			continue
		}
		done[c.Node] = true
		for _, t := range lists.Filter(traced.Unsure(c.Node), func(t *lineage.Table) bool { return !warned[t] }) {
			warned[t] = true
			w.Problems.Warnf(t.Node.Pos, "%s reads %s, but not all of its columns could be traced", t.Node.Name, c.Node.Name).
				WithHint(a.manifest.Masker()(t.Doubt()))
		}
	}
}

func (a *app) stepsOf(c *lineage.Column) []string {
	if c.Hash != nil {
		return []string{"hash of " + names.List(c.Hash.Inputs)}
	}
	return lists.Map(c.Steps, func(step string) string { return a.manifest.AsRendered(c.Node, step) })
}

func (a *app) filesOf(n *project.Node) string {
	if n.Kind == graph.Seed {
		return n.Pos.File
	}
	if n.Landing == nil {
		return ""
	}
	return a.manifest.AsRendered(n, n.Landing.Path)
}

func (a *app) printHops(hops []lineage.Hop) {
	for _, hop := range hops {
		indent := strings.Repeat("  ", hop.Depth)
		line := indent + hop.Node.Name + "." + hop.Name
		if files := a.filesOf(hop.Node); files != "" {
			line += "  in " + files
		}
		if hop.IsRepeated {
			fmt.Fprintln(a.stdout, line+"  (as above)")
			continue
		}
		fmt.Fprintln(a.stdout, line)
		for _, step := range a.stepsOf(hop.Column) {
			fmt.Fprintln(a.stdout, indent+"  = "+strings.Join(strings.Fields(step), " "))
		}
		for _, doubt := range hop.Doubts {
			fmt.Fprintln(a.stdout, indent+"  ? "+a.manifest.Masker()(doubt))
		}
	}
}

// notePersonalColumns says where the personal data of a hub's keys ends up, beyond the raw vault.
func (a *app) notePersonalColumns(ctx context.Context, w *workspace.Workspace, hubName string) error {
	hub, _ := w.Model.Entity(hubName).(*vault.Hub)
	entities := lists.Filter(w.Nodes, func(n *project.Node) bool {
		e := w.Model.Entity(n.Name)
		return hub != nil && workspace.IsEntity(n) && vault.IsPersonal(e) && (e == vault.Entity(hub) || len(w.Model.RoutesTo(hub, e)) > 0)
	})
	w.Problems, a.manifest = nil, artifacts.NewManifest(w, a.invocation) // it masks what is printed
	traced, err := traceColumns(ctx, w)
	if err != nil {
		return err
	}
	personal, heading := traced.Personal(entities), "The personal columns end up in:\n"
	var reached []*lineage.Column
	for _, n := range w.Nodes {
		t := traced.Table(n)
		if t == nil {
			continue
		}
		own := lists.Filter(t.Columns, func(c *lineage.Column) bool { return personal[c] })
		reached = append(reached, own...)
		if len(own) > 0 && len(n.Parents) > 0 && n.Config.Materialized != workspace.Stage && !slices.Contains(entities, n) {
			columns := lists.Map(own, func(c *lineage.Column) string { return c.Name })
			fmt.Fprintf(a.notes, "%s  %s: %s\n", heading, n.Name, names.List(columns))
			heading = ""
		}
	}
	a.warnOfUnsure(w, traced, reached)
	for _, unsure := range w.Problems {
		fmt.Fprintln(a.notes, unsure.Message+".")
	}
	return nil
}
