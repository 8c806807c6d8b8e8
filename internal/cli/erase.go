package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/run"
	"github.com/dvkit/dvkit/internal/vaultops/erase"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/internal/workspace"
)

func (a *app) eraseCommand() *cobra.Command {
	var options erase.Options
	cmd := &cobra.Command{
		Use:   "erase HUB --key VALUE --reason TEXT",
		Short: "Remove a person's rows from the personal tables, and keep them out", Args: cobra.ArbitraryArgs,
		Example: examples(`dvkit erase customer_h --key C1 --reason "request 4711"`,
			`dvkit erase customer_h --keys requests.csv --reason "March" --compact`,
			`dvkit erase customer_h --key C1 --lift --reason "new consent"`),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("erase takes the name of one hub; give each value of the key with --key")
			}
			if len(args) == 1 {
				options.Hub = args[0]
			}
			return a.erase(cmd.Context(), options)
		},
	}
	addProjectFlags(cmd)
	cmd.Flags().StringArrayVar(&options.Key, "key", nil, "the business key's `value`; give it once for each of the hub's key columns")
	cmd.Flags().StringVar(&options.KeysFile, "keys", "", "a `file` with one business key in each row")
	cmd.Flags().StringVar(&options.Reason, "reason", "", "why the keys are erased, as `text` for the journal")
	cmd.Flags().BoolVar(&options.Lift, "lift", false, "let the keys load again")
	cmd.Flags().BoolVar(&options.Compact, "compact", false, "rewrite the files of DuckDB or PostgreSQL, without the deleted bytes")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would be removed, and write nothing")
	return cmd
}

func (a *app) erase(ctx context.Context, options erase.Options) error {
	w := a.loadProject()
	if err := a.printProblems(w); err != nil {
		return err
	}
	if err := options.Check(w); err != nil {
		return err
	}
	var result erase.Result
	err, refusal := operate(ctx, w, options.DryRun, func(db *engine.DB) (err error) {
		result, err = erase.Run(ctx, w, db, run.Builder(w, db), options)
		return err
	})
	if refusal != nil {
		return refusal
	}
	if err == nil && !options.Lift {
		result.Outcomes, err = a.removeRunResults(w, result.Outcomes, options.DryRun)
	}
	result.Warnings.Print(a.stderr, a.files)
	err = errors.Join(err, a.printErased(result.Outcomes, options.DryRun))
	if err != nil {
		return a.fail(err)
	}
	if !options.Lift && !a.settings.quiet {
		if err := a.notePersonalColumns(ctx, w, options.Hub); err != nil {
			fmt.Fprintln(a.notes, "The personal columns could not be traced:", err)
		}
	}
	switch {
	case options.DryRun:
		fmt.Fprintln(a.notes, "This was a dry run, so nothing was written.")
	case options.Lift:
		fmt.Fprintln(a.notes, "The next dvkit build loads what the sources still hold of these keys.")
	case slices.ContainsFunc(result.Outcomes, isLeft):
		fmt.Fprintln(a.stderr, "dvkit cannot clean what is marked left. Remove the rows from those yourself.")
	}
	return nil
}

func isLeft(o erase.Outcome) bool { return o.Action == erase.Left }

// removeRunResults deletes the last run's results, whose messages may quote rows.
func (a *app) removeRunResults(w *workspace.Workspace, outcomes []erase.Outcome, dryRun bool) ([]erase.Outcome, error) {
	const name = "run_results.json"
	path := filepath.Join(a.targetDir(w), name)
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return outcomes, nil
	}
	outcomes = append(outcomes, erase.Outcome{Name: name, Kind: "artifact", Action: erase.Removed})
	if dryRun {
		return outcomes, nil
	}
	return outcomes, os.Remove(path)
}

var wouldErase = map[erase.Action]string{
	erase.Removed: "would_remove", erase.Blanked: "would_blank", erase.Rebuilt: "would_rebuild",
	erase.Left: "would_leave", erase.Lifted: "would_lift", erase.Compacted: "would_compact",
}

func (a *app) printErased(outcomes []erase.Outcome, dryRun bool) error {
	left := lists.Filter(outcomes, isLeft)
	if a.settings.quiet && !dryRun && a.settings.format == output.Table && len(left) == 0 {
		return nil
	}
	rows := lists.Map(append(slices.DeleteFunc(outcomes, isLeft), left...), func(o erase.Outcome) []any {
		row := []any{o.Name, o.Kind, string(o.Action), nil}
		if dryRun {
			row[2] = wouldErase[o.Action]
		}
		if o.Rows != nil {
			row[3] = *o.Rows
		}
		return row
	})
	return output.Print(a.stdout, a.settings.format, output.Columns("name", "kind", "action", "rows"), rows)
}
