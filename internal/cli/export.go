package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/activity"
	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/tools/export"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/output"
)

var exportKinds = []string{export.Parquet, export.CSV}

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export", Short: "Write the rows of models to Parquet or CSV files", Args: noArguments,
		Example: examples("dvkit export --select tag:mart --to handover", "dvkit export --select orders --to handover --as csv --verbatim"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.export(cmd.Context()) },
	}
	addProjectFlags(cmd)
	addSelectionFlags(cmd)
	cmd.Flags().String("to", "", "the `folder` for the files")
	cmd.Flags().String("as", export.Parquet, "the `kind` of file: "+strings.Join(exportKinds, ", "))
	cmd.Flags().Bool("verbatim", false, "in CSV, keep text as it is, even if a spreadsheet would run it as a formula")
	return cmd
}

func (a *app) exportOptions() (export.Options, error) {
	s := a.settings
	options := export.Options{Dir: s.get("to"), Kind: strings.ToLower(s.get("as")), Verbatim: s.switches["verbatim"]}
	switch {
	case options.Dir == "" || len(s.include) == 0 && s.get("selector") == "":
		return options, diag.Errorf(diag.Pos{}, "dvkit export needs models and a folder").
			WithHint("write dvkit export --select tag:mart --to DIR")
	case !slices.Contains(exportKinds, options.Kind):
		return options, diag.Errorf(diag.Pos{}, "--as cannot be %q", options.Kind).WithHint(diag.DidYouMean(options.Kind, exportKinds))
	case options.Verbatim && options.Kind != export.CSV:
		return options, diag.Errorf(diag.Pos{}, "--verbatim is for CSV; Parquet always keeps text as it is").
			WithHint("add --as csv, or remove it")
	}
	return options, nil
}

func (a *app) export(ctx context.Context) error {
	options, err := a.exportOptions()
	if err != nil {
		return err
	}
	w, nodes, err := a.selectWithoutWriting()
	if err != nil {
		return err
	}
	files, err := export.Files(w, nodes, options)
	if err != nil {
		return err
	}
	var written [][]any
	failure, refusal := operate(ctx, w, true, func(db *engine.DB) (failures error) {
		defer activity.Expect(ctx, len(files))()
		for _, f := range files {
			_, end := activity.Start(ctx, f.Node.Name)
			rows, warnings, err := export.Write(ctx, w, db, f, options)
			end()
			activity.Step(ctx)
			warnings.Print(a.stderr, a.files)
			if ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s was not written: %w", f.Path, err))
				continue
			}
			written = append(written, []any{f.Node.Name, filepath.ToSlash(f.Path), rows})
		}
		return failures
	})
	if refusal != nil {
		return refusal
	}
	if err := errors.Join(failure, output.Print(a.stdout, a.settings.format, output.Columns("name", "file", "rows"), written)); err != nil {
		return a.fail(hideSecrets(err))
	}
	return nil
}
