// Package cli is dvkit's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/console"
	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run/artifacts"
	"github.com/dvkit/dvkit/internal/run/events"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/output"
)

// The exit statuses other than 0.
const (
	exitFailed  = 1 // a node, test or statement failed
	exitInvalid = 2 // the project or the call is invalid, and no model was written
)

// exitStatus ends a command that has already said what is wrong. Any other error is printed, and means exitInvalid.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// app is one call of dvkit.
type app struct {
	// selected is what the selection flags have asked for.
	selected       graph.Spec
	console        *console.Console
	stdout, stderr *console.Stream
	// summary and notes take what --quiet drops. A summary is the result under --format table, and otherwise a note on standard error.
	summary, notes *console.Stream
	stopProgress   func()
	settings       settings
	invocation     artifacts.Invocation
	// manifest is set once the nodes are selected.
	manifest *artifacts.Manifest
	// files are the project's, for the source lines of diagnostics.
	files fs.FS
	// events is nil unless the command logs as dbt does. It writes to writers, past the streams, which then lead to it.
	events  *events.Log
	logFile *os.File
	writers struct{ stdout, stderr io.Writer }
	// writesManifest says that manifest.json is this call's.
	writesManifest bool
	earlier        earlierState
	// named are the nodes that the selection flags name, of which a retry runs only some.
	named []*project.Node
	// lastRun is set in a retry, and retried has the IDs of the nodes that it left undone.
	lastRun *artifacts.EarlierRun
	retried []string
}

func newApp(stdout, stderr io.Writer) *app {
	c := console.New(stdout, stderr)
	a := &app{console: c, stdout: c.Out, stderr: c.Err, summary: c.Out, notes: c.Err, stopProgress: func() {}}
	a.writers.stdout, a.writers.stderr = stdout, stderr
	return a
}

// Main runs dvkit with the arguments after its name, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal cancels the work. A second one ends the program at once.
	context.AfterFunc(ctx, stop)
	// A closed pipe would otherwise end the program in the middle of a load.
	signal.Ignore(syscall.SIGPIPE)

	a := newApp(stdout, stderr)
	root := a.rootCommand()
	var err error
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	} else {
		args = commandFirst(root, args)
		err = findSlip(root, args)
	}
	if err == nil {
		root.SetArgs(spreadLists(args))
		err = root.ExecuteContext(ctx)
	}
	a.stopProgress()
	if err != nil && a.settings.get == nil {
		a.applySettings(salvageSettings(args))
	}
	if a.settings.format == output.JSON && !a.stdout.IsUsed() {
		fmt.Fprintln(a.stdout, "[]")
	}
	if failure := a.stdout.Failure(); failure != nil && (err == nil || errors.Is(err, failure)) {
		err = a.fail(failure)
	}
	if err == nil && a.settings.warnError && a.stderr.HasWarned() {
		err = a.fail(errors.New("there were warnings, and --warn-error is set; the command has done its work all the same"))
	}
	status := a.conclude(ctx, err)
	a.closeLog(status)
	return status
}

// conclude prints the error that a command ended with, and gives the exit status.
func (a *app) conclude(ctx context.Context, err error) int {
	var status exitStatus
	if err == nil || errors.As(err, &status) {
		return int(status)
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	a.printError(hideSecrets(err), diag.Pos{})
	if ctx.Err() != nil || errors.As(err, new(engine.ConnectionError)) {
		return exitFailed
	}
	return exitInvalid
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "dvkit",
		Short:         "Build and test a Data Vault and the models around it",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			s, err := readSettings(cmd.Name(), cmd.Flags())
			a.applySettings(s)
			a.invocation = artifacts.NewInvocation(cmd.Name(), versionName())
			a.invocation.AsDbt = s.asDbt
			a.openLog(cmd)
			s.warnings.Print(a.stderr, nil)
			a.showProgress(cmd)
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asked, _ := cmd.Flags().GetBool("version"); asked {
				return a.printVersion(cmd.Context())
			}
			if cmd.Flags().Changed("format") {
				return errors.New("--format needs a command; see dvkit --help")
			}
			return cmd.Help()
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(explainFlagError)
	root.SetGlobalNormalizationFunc(dbtSpelling)
	root.Flags().BoolP("version", "v", false, "print what dvkit version prints")
	addFormatFlag(root)
	root.Flags().Lookup("format").Hidden = true // it is for --version
	root.PersistentFlags().BoolP("quiet", "q", false, "print only problems, and results that were asked for")
	root.PersistentFlags().Bool("warn-error", false, "finish the work, and exit with status 1 if there was a warning")
	root.PersistentFlags().String("warn-error-options", "", "what becomes of the warnings that dbt names, as `YAML`")
	root.AddCommand(a.initCommand(), a.importCommand(), a.checkCommand(), a.generateCommand(),
		a.planCommand(), a.buildCommand(), a.runCommand(), a.testCommand(),
		a.seedCommand(), a.snapshotCommand(), a.sourceCommand(),
		a.deliveriesCommand(), a.lineageCommand(),
		a.compileCommand(), a.parseCommand(), a.depsCommand(), a.schemaCommand(), a.lsCommand(), a.queryCommand(),
		a.verifyCommand(), a.rehashCommand(), a.acceptCommand(), a.unloadCommand(), a.eraseCommand(),
		a.retryCommand(), a.operationCommand(), a.showCommand(), a.debugCommand(), a.cleanCommand(),
		a.metricsCommand(), a.exportCommand(), a.auditCommand(), a.docsCommand(), a.versionCommand())
	addLogFlags(root.PersistentFlags())
	addDbtFlags(root)
	addHelp(root)
	return root
}

// printError prints an error as diagnostics, at pos unless it has places of its own.
func (a *app) printError(err error, pos diag.Pos) { diag.From(err, pos).Print(a.stderr, a.files) }

// fail prints an error, and ends the command with exitFailed.
func (a *app) fail(err error) error {
	a.printError(err, diag.Pos{})
	return exitStatus(exitFailed)
}

// hideSecrets masks the passwords that an error may repeat from the command line or a connection string.
func hideSecrets(err error) error {
	list := diag.From(err, diag.Pos{})
	for _, d := range list {
		if d.File == "" {
			d.Message = secrets.Hide(d.Message)
		}
	}
	return list
}
