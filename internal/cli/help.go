package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/diag"
)

const firstHour = `

From a folder of files to a vault that you can see:

  dvkit init shop --from data   # or: dvkit init shop --sample northstar
  cd shop
  dvkit build
  dvkit docs serve`

// commandGroups arrange the root's help, in this order.
var commandGroups = []struct{ title, commands string }{
	{"Start a project:", "init import check deps debug schema clean"},
	{"Load:", "build plan run seed snapshot retry run-operation rehash accept unload erase"},
	{"Prove:", "verify test audit source"},
	{"Use the data:", "metrics export"},
	{"Look:", "deliveries docs lineage ls show query generate compile parse"},
	{"About dvkit:", "version completion help"},
}

func init() { cobra.EnableCommandSorting = false }

var completionExamples = map[string]string{
	"bash":       "source <(dvkit completion bash)",
	"zsh":        "source <(dvkit completion zsh)",
	"fish":       "dvkit completion fish | source",
	"powershell": "dvkit completion powershell | Out-String | Invoke-Expression",
}

func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }

func addHelp(root *cobra.Command) {
	root.Long = root.Short + "." + firstHour
	root.SetHelpCommand(&cobra.Command{
		Use: "help [COMMAND]", Short: "Show a command's flags and examples", Example: examples("dvkit help build"),
		ValidArgsFunction: completeCommands,
		RunE: func(_ *cobra.Command, args []string) error {
			cmd, rest, _ := root.Find(args)
			if err := refuseUnknown(cmd, rest); err != nil && cmd.HasSubCommands() {
				return err
			}
			return cmd.Help()
		},
	})
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.Args = refuseUnknown
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Short = "Print the script that lets a shell complete commands and model names"
			for _, shell := range cmd.Commands() {
				shell.Example = examples(completionExamples[shell.Name()])
			}
		}
		if cmd.HasSubCommands() {
			makeParent(cmd)
		}
	}
	for _, group := range commandGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for name := range strings.FieldsSeq(group.commands) {
			if i := slices.IndexFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == name }); i >= 0 {
				cmd := root.Commands()[i]
				cmd.GroupID = group.title
				root.RemoveCommand(cmd)
				root.AddCommand(cmd)
			}
		}
	}
}

// makeParent has a command refuse to run without one of its subcommands, and show the first example of each.
func makeParent(cmd *cobra.Command) {
	var choices, firsts []string
	for _, sub := range cmd.Commands() {
		first, _, _ := strings.Cut(sub.Example, "\n")
		choices = append(choices, sub.Name())
		firsts = append(firsts, first)
	}
	cmd.Args, cmd.Example = refuseUnknown, strings.Join(firsts, "\n")
	cmd.RunE = func(*cobra.Command, []string) error {
		return diag.Errorf(diag.Pos{}, "%s needs a subcommand", cmd.CommandPath()).
			WithHint("expected one of: " + strings.Join(choices, ", "))
	}
}

func refuseUnknown(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return unknownCommand(cmd, args[0])
}

func unknownCommand(parent *cobra.Command, word string) error {
	problem := diag.Errorf(diag.Pos{}, "%s has no command %q", parent.CommandPath(), word)
	if advice := dbtCommands[word]; advice != "" && !parent.HasParent() {
		return problem.WithHint(advice)
	}
	var names, meant []string
	for _, cmd := range parent.Commands() {
		names = append(names, cmd.Name())
		if len(word) > 1 && strings.HasPrefix(cmd.Name(), strings.ToLower(word)) {
			meant = append(meant, cmd.Name())
		}
		if slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return sub.Name() == word }) {
			meant = append(meant, cmd.Name()+" "+word)
		}
	}
	if len(meant) > 0 {
		return problem.WithHint(fmt.Sprintf("did you mean %q?", meant[0]))
	}
	problem.Hint = diag.DidYouMean(word, names)
	if problem.Hint == "" {
		problem.Hint = "see " + parent.CommandPath() + " --help"
	}
	return problem
}
