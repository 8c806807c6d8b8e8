package cli

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/warehouse/output"
)

// settings are a command's flags, each else its DVKIT_ variable. What both leave empty, dvkit.yml decides.
type settings struct {
	project          project.Options
	format           output.Format
	include, exclude []string
	quiet, colour    bool
	fullRefresh      bool
	noArtifacts      bool
	check            bool
	warnError        bool
	// asDbt asks for dbt's exact artifacts, log, list and version.
	asDbt               bool
	log                 logSettings
	rebuildVault        []string
	failFast, prints    bool
	rules               warningRules
	defers, favorsState bool
	// selects says that the command takes the selection flags.
	selects  bool
	indirect graph.Indirect
	// warnings are about settings that have no effect.
	warnings diag.List
	wait     time.Duration
	// eventTimeStart and eventTimeEnd are zero unless both are given.
	eventTimeStart, eventTimeEnd time.Time
	// get gives any other flag of the command.
	get func(name string) string
	// switches say which of ownSwitches are on.
	switches map[string]bool
}

// ownSwitches are the flags without a value that only one or two commands have.
var ownSwitches = []string{"static", "no-compile", "empty-catalog", "browser", "no-browser", "explain", "verbatim"}

// ownFormats annotates the --format of a command that prints something other than rows.
const ownFormats = "formats"

func readSettings(command string, flags *pflag.FlagSet) (settings, error) {
	v := viper.New()
	v.SetEnvPrefix("dvkit")
	v.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	v.AutomaticEnv()
	if err := v.BindPFlags(flags); err != nil {
		return settings{}, err
	}
	var problems diag.List
	dbt := dbtSources{command: command, flags: flags, values: v, problems: &problems}
	dbt.bindVariables()
	// A variable counts only for the commands that have its flag.
	get := func(name string) string {
		if flags.Lookup(name) == nil {
			return ""
		}
		return v.GetString(name)
	}
	s := settings{
		project: project.Options{
			Dir: get("project-dir"), ProfilesDir: get("profiles-dir"), Profile: get("profile"),
			Target: get("target"), DSN: get("dsn"), Schema: get("schema"), Vars: get("vars"), Dialect: get("dialect"),
		},
		format:  output.Format(strings.ToLower(cmp.Or(get("format"), string(output.Table)))),
		include: strings.Fields(get("select")), exclude: strings.Fields(get("exclude")),
		rebuildVault: strings.Fields(get("rebuild-vault")), get: get,
	}
	dbt.readProjectFlags(s.project)
	formats := output.Formats
	if flag := flags.Lookup("format"); flag != nil && flag.Annotations[ownFormats] != nil {
		formats = flag.Annotations[ownFormats]
	}
	if !slices.Contains(formats, string(s.format)) {
		problems.Errorf(diag.Pos{}, "--format cannot be %q", s.format).WithHint(diag.DidYouMean(string(s.format), formats))
	}
	if text := get("threads"); text != "" {
		var err error
		s.project.Threads, err = strconv.Atoi(text)
		if err != nil || s.project.Threads < 1 {
			problems.Errorf(diag.Pos{}, "--threads takes a whole number above 0, not %q", text)
		}
	}
	if text := get("wait"); text != "" {
		var err error
		s.wait, err = time.ParseDuration(text)
		if err != nil || s.wait < 0 {
			problems.Errorf(diag.Pos{}, "--wait takes a duration such as 90s or 10m, not %q", text)
		}
	}
	isOn := func(name string) bool {
		text := cmp.Or(get(name), "0")
		value, isValid := parseSwitch(text)
		if !isValid {
			problems.Errorf(diag.Pos{}, "the variable for --%s takes true or false, not %q", name, text)
		}
		return value
	}
	s.fullRefresh = isOn("full-refresh")
	s.project.Empty, s.project.StoreFailures = isOn("empty"), isOn("store-failures")
	s.eventTimeStart, s.eventTimeEnd = readEventTimes(get, &problems)
	s.noArtifacts = isOn("no-write-json") || !isOn("write-json")
	s.failFast, s.prints = isOn("fail-fast"), isOn("print")
	s.rules = readWarningRules(get("warn-error-options"), &problems)
	s.selects, s.indirect = flags.Lookup("selector") != nil, readIndirect(get("indirect-selection"), &problems)
	if flag := flags.Lookup("defer"); flag != nil && flag.Annotations[deferring] != nil {
		s.defers, s.favorsState = isOn("defer"), isOn("favor-state")
	}
	s.check = isOn("check")
	s.warnError = isOn("warn-error")
	s.quiet, s.switches = isOn("quiet"), map[string]bool{}
	s.asDbt = isOn("as-dbt")
	s.readLog(isOn("debug"), &problems)
	for _, name := range ownSwitches {
		s.switches[name] = isOn(name)
	}
	s.colour = !isOn("no-use-colors") && isOn("use-colors") && (os.Getenv("NO_COLOR") == "" || v.IsSet("use-colors"))
	if !problems.HasErrors() {
		s.warnings = problems
	}
	return s, problems.Err()
}

// salvageSettings reads how to print from a call that was refused before its flags were read.
func salvageSettings(args []string) settings {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.String("format", "", "")
	addPrintingFlags(flags)
	_ = flags.Parse(args) // the call's fault is reported already
	s, _ := readSettings("", flags)
	return s
}
