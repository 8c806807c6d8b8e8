package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/tools/propose"
	"github.com/dvkit/dvkit/internal/tools/scaffold"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/samples"
)

func (a *app) initCommand() *cobra.Command {
	var sample, csv string
	var from, schemas words
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project: one proposed from your files or database, a sample, or a small one to fill in",
		Long: "Start a project in DIR, or in the current folder. If one of its files is already there, nothing is written.\n\n" +
			"With --from, dvkit reads your files or a database, and proposes sources, stages, hubs, links and satellites.",
		Example: "  dvkit init warehouse --from exports\n  dvkit init warehouse --from 'exports/*.csv' --csv '{encoding: windows-1252}'\n" +
			"  dvkit init warehouse --from \"$ERP_DSN\" --from-schema sales\n" +
			"  dvkit init demo --sample northstar\n  dvkit init warehouse",
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := filepath.Clean(strings.Join(args, ""))
			given := cmd.Flags().Changed
			hasDatabase := slices.ContainsFunc(from, propose.NamesDatabase)
			switch {
			case strings.Contains(strings.Join(args, ""), "://"):
				return errors.New("dvkit init takes a folder; to read a database, write dvkit init DIR --from DSN")
			case hasDatabase && len(from) > 1:
				return errors.New("--from takes a database by itself, after the folder: dvkit init DIR --from DSN")
			case hasDatabase && given("csv"):
				return errors.New("--csv is for files, and --from names a database; leave it out")
			case !hasDatabase && given("from-schema"):
				return errors.New("--from-schema narrows a database; add --from DSN, or leave it out")
			case len(args) > 1:
				return errors.New(
					"dvkit init takes one folder; to choose a sample, write --sample NAME, and to read your files, --from FILES")
			case given("from") && given("sample"):
				return errors.New("--from proposes a project and --sample copies one; give one of them")
			case given("from"):
				return a.initFrom(cmd.Context(), propose.Request{Dir: dir, From: from, Schemas: schemas}, csv)
			case given("csv"):
				return errors.New("--csv says how to read the files of --from; add --from FILES, or leave it out")
			case given("sample"):
				project, found := samples.FS(strings.ToLower(sample))
				if !found {
					return diag.Errorf(diag.Pos{}, "there is no sample %q", sample).WithHint(diag.DidYouMean(sample, samples.Names()))
				}
				return a.initProject(dir, project, "")
			}
			return a.initProject(dir, scaffold.Starter(), "")
		},
	}
	cmd.Flags().Var(&from, "from", "propose a project for these `files`, folders or globs, or for a database")
	cmd.Flags().Var(&schemas, "from-schema", "read only these `schemas` of the database")
	cmd.Flags().StringVar(&csv, "csv", "", "csv options for --from as a `YAML` map, such as '{skip: 2}'")
	cmd.Flags().StringVar(&sample, "sample", "", "the `name` of a sample to copy: "+strings.Join(samples.Names(), ", "))
	addFormatFlag(cmd)
	return cmd
}

func (a *app) initFrom(ctx context.Context, request propose.Request, csv string) error {
	options, err := csvOptions(csv)
	request.CSV = options
	// A project that is in the way is reported before the files are read, which may take a while.
	if err := cmp.Or(err, scaffold.CheckFree(request.Dir)); err != nil {
		return err
	}
	proposal, err := propose.From(ctx, request)
	if err != nil {
		return err
	}
	return a.initProject(request.Dir, proposal.Files, proposal.Summary+"\n")
}

func (a *app) initProject(dir string, project fs.FS, findings string) error {
	paths, err := scaffold.Write(dir, project)
	if err != nil {
		return err
	}
	fmt.Fprint(a.summary, findings, nextSteps(dir, len(paths)))
	if a.settings.format == output.Table {
		return nil
	}
	rows := make([][]any, len(paths))
	for i, path := range paths {
		rows[i] = []any{path}
	}
	return output.Print(a.stdout, a.settings.format, output.Columns("file"), rows)
}

func nextSteps(dir string, fileCount int) string {
	place, enter := "this folder", ""
	if dir != "." {
		place, enter = dir, "  cd "+shellPath(dir)+"\n"
	}
	return fmt.Sprintf("Wrote %s to %s. Next:\n\n%s  dvkit build\n  dvkit docs serve\n", names.Count(fileCount, "file"), place, enter)
}

// shellPath spells a path so that it can be pasted into a shell.
func shellPath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return names.ForShell(path)
}
