package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/tools/compile"
	"github.com/dvkit/dvkit/internal/tools/query"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/internal/workspace"
)

func (a *app) compileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "compile", Short: "Write the SQL of the selected nodes to target/compiled, without running it", Args: noArguments,
		Example: examples("dvkit compile", "dvkit compile --select orders  # prints its SQL too"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.compile(cmd.Context()) },
	}
	addProjectFlags(cmd)
	addSelectionFlags(cmd)
	addFullRefreshFlag(cmd)
	addEmptyFlag(cmd)
	addDeferFlags(cmd)
	cmd.Flags().String("inline", "", "print this `SQL` with its Jinja rendered, in place of the nodes'")
	return cmd
}

func (a *app) parseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "parse", Short: "Read the project, and write target/manifest.json", Args: noArguments,
		Example: examples("dvkit parse", "dvkit parse --target-path ../released  # for a later --state ../released"),
		RunE:    func(*cobra.Command, []string) error { return a.parse() },
	}
	addProjectFlags(cmd)
	addTargetPathFlag(cmd)
	return cmd
}

func (a *app) parse() error {
	w, _, err := a.selectNodes()
	if err != nil {
		return err
	}
	fmt.Fprintln(a.notes, checkSummary(w, w.Problems))
	if a.settings.format == output.Table {
		return nil
	}
	kinds := countKinds(w)
	return output.Print(a.stdout, a.settings.format, output.Columns("source_tables", "models", "tests"),
		[][]any{{kinds[graph.Source], kinds[graph.Model], kinds[graph.Test]}})
}

func (a *app) compile(ctx context.Context) error {
	w, nodes, err := a.selectNodes()
	if err != nil {
		return err
	}
	w.Problems = nil // they are printed
	if err := a.deferForReading(ctx, w, nodes); err != nil {
		return err
	}
	if text := a.settings.get("inline"); text != "" {
		return a.compileInline(ctx, w, text)
	}
	files, problems, err := compile.Nodes(ctx, w, nodes, compile.Options{
		FullRefresh: a.settings.fullRefresh, Mask: a.manifest.AsRendered, Checked: func() error { return a.printProblems(w) },
	})
	if err != nil {
		return err
	}
	dir := filepath.Join(a.targetDir(w), "compiled")
	if err := errors.Join(a.writeCompiled(w, dir, files), a.printCompiled(dir, files)); err != nil {
		return a.fail(err)
	}
	if err := problems.Err(); err != nil {
		return a.fail(err)
	}
	return nil
}

func (a *app) writeCompiled(w *workspace.Workspace, dir string, files []compile.File) error {
	if !a.settings.asDbt {
		return compile.Write(dir, w.Name, files)
	}
	for _, f := range files {
		a.manifest.NoteCompiled(f.Node, f.SQL)
	}
	a.completeManifest(w)
	return compile.WriteByPackage(dir, files)
}

func (a *app) compileInline(ctx context.Context, w *workspace.Workspace, text string) error {
	if len(a.settings.include) > 0 {
		return errors.New("dvkit compile takes either --select or --inline")
	}
	q, err := query.Compile(ctx, w, text, false)
	if err != nil {
		return err
	}
	sql := a.manifest.HideSecrets(strings.Join(q.Statements, ";\n"))
	if a.settings.format != output.Table {
		return output.Print(a.stdout, a.settings.format, output.Columns("sql"), [][]any{{sql}})
	}
	fmt.Fprintln(a.stdout, sql)
	return nil
}

func (a *app) printCompiled(dir string, files []compile.File) error {
	if a.settings.format != output.Table {
		rows := make([][]any, len(files))
		for i, c := range files {
			rows[i] = []any{c.Node.Name, string(c.Node.Kind), filepath.ToSlash(c.Path), c.SQL}
		}
		return output.Print(a.stdout, a.settings.format, output.Columns("name", "type", "file", "sql"), rows)
	}
	for _, c := range files {
		// As in dbt, a node that is asked for by its name is shown.
		for _, selector := range a.settings.include {
			if selector == c.Node.Name {
				fmt.Fprintf(a.stdout, "-- %s\n%s\n\n", c.Node.Name, c.SQL)
			}
		}
	}
	fmt.Fprintf(a.notes, "Wrote %s to %s.\n", names.Count(len(files), "file"), dir)
	return nil
}
