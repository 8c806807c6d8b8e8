package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/run/artifacts"
	"github.com/dvkit/dvkit/internal/tools/site"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/internal/workspace"
)

func (a *app) docsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "docs", Short: "See the vault, its lineage and its tests: docs serve, docs generate, docs diagram"}
	cmd.AddCommand(a.docsServeCommand(), a.docsGenerateCommand(), a.docsDiagramCommand())
	return cmd
}

func (a *app) docsGenerateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "generate", Short: "Write the project's documentation as one page, target/index.html", Args: noArguments,
		Example: examples("dvkit docs generate", "dvkit docs generate --target prod --target-path public"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.docsGenerate(cmd.Context()) },
	}
	addProjectFlags(cmd)
	addTargetPathFlag(cmd)
	addPageFlags(cmd)
	cmd.Flags().Bool("static", false, "write the page as static_index.html too, where dbt puts it")
	return cmd
}

func addPageFlags(cmd *cobra.Command) {
	cmd.Flags().Bool("no-compile", false, "show SQL only as it was written, and let no template query the target")
	cmd.Flags().Bool("empty-catalog", false, "count no rows, and list no tables in catalog.json")
}

func (a *app) docsGenerate(ctx context.Context) error {
	w, _, err := a.selectNodes()
	if err != nil {
		return err
	}
	page, catalog, err := a.makePage(ctx, w)
	if err != nil {
		return err
	}
	dir, pages := a.targetDir(w), []string{"index.html"}
	if a.settings.switches["static"] {
		pages = append(pages, "static_index.html")
	}
	var rows [][]any
	for _, name := range pages {
		err = cmp.Or(err, artifacts.WriteFile(dir, name, page))
		rows = append(rows, []any{filepath.ToSlash(filepath.Join(dir, name))})
	}
	if catalog != nil {
		err = cmp.Or(err, a.manifest.WriteCatalog(dir, catalog.Find))
		rows = append(rows, []any{filepath.ToSlash(filepath.Join(dir, artifacts.CatalogFile))})
	}
	if err != nil {
		return a.fail(diag.Errorf(diag.Pos{}, "the page was not written: %v", err).WithHint("choose a folder with --target-path"))
	}
	fmt.Fprintf(a.summary, "Wrote %s. Open it in a browser, or run dvkit docs serve.\n", filepath.Join(dir, pages[0]))
	if a.settings.format == output.Table {
		return nil
	}
	return output.Print(a.stdout, a.settings.format, output.Columns("file"), rows)
}

func (a *app) makePage(ctx context.Context, w *workspace.Workspace) ([]byte, workspace.Catalog, error) {
	w.Problems = nil // they are printed
	page, catalog, err := site.Make(ctx, w, site.Options{
		Manifest: a.manifest, Last: a.manifest.ReadLastResults(fromRoot(w, w.TargetPath), a.targetDir(w)),
		NoCompile: a.settings.switches["no-compile"], EmptyCatalog: a.settings.switches["empty-catalog"],
	})
	if page != nil {
		w.Problems.Print(a.stderr, a.files)
	}
	return page, catalog, err
}
