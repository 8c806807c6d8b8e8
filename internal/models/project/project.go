// Package project reads a project's files into one linked graph of sources, models and tests.
package project

import (
	"io/fs"
	"maps"
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/dbt"
)

// Options are the settings from outside the project's files. They win over those in the files.
type Options struct {
	Dir                 string
	Target, DSN, Schema string
	Threads             int
	Vars                string // a YAML map
	// Dialect names the SQL to write in place of the target's own. The connection stays the target's.
	Dialect string
	// ProfilesDir holds profiles.yml, and Profile names one in it other than the project's.
	ProfilesDir, Profile string
	// FullRefresh and Command are told to templates, as flags.FULL_REFRESH and flags.WHICH.
	FullRefresh bool
	Command     string
	// InvocationID is made up if it is empty.
	InvocationID string
	// Empty lets no query read a parent's rows. StoreFailures holds for the tests that do not say.
	Empty, StoreFailures bool
	// Log receives what templates log. It may be called from several goroutines.
	Log func(message string)
	// Print, if set, receives what templates print, in place of Log.
	Print func(message string)
	// WarningsFail makes exceptions.warn an error.
	WarningsFail bool
	// VaultPackages are the built-in macro packages that describe a vault.
	VaultPackages []dbt.VaultPackage
}

// Project is a project's settings and, after Link, its nodes.
type Project struct {
	Name   string
	Root   string
	Files  fs.FS
	Target Target
	// TargetNames are all the targets that could be chosen.
	TargetNames []string
	// Nodes are the enabled nodes. Graph knows them by their index here.
	Nodes []*Node
	Graph *graph.Graph
	// OnRunStart and OnRunEnd are the hooks around a run, in order. Render each with Statements.
	OnRunStart, OnRunEnd []*Node
	// Packages are those that the project lists, after Open.
	Packages []Package
	// SettingsFile is the file that makes the folder a project, and TargetPath the folder for artifacts, from Root.
	SettingsFile, TargetPath string
	// InvocationID tells this command from every other, in templates and artifacts.
	InvocationID string
	// Problems are the errors and warnings found so far.
	Problems diag.List

	isEmpty, storesFailures bool

	settings settingsFile
	// laterProblems are those of the settings that do not stand in the way of reaching the target.
	laterProblems diag.List
	jinja         *dbt.Env
	// units are the project and, after it, its installed packages.
	units      []*unit
	properties map[propertiesKey]*modelProperties
	// described holds the same in file order.
	described []*modelProperties
	// unitTests wait for the models that they test.
	unitTests []*yamlfile.Node
	// An unknown setting is a mistake unless a template reads it, which shows only at the end.
	unknownConfigs []unknownConfig
	ownConfigs     map[string]bool
	vars           map[string]bool
	byName         map[nodeKey][]*Node
	selected       []*Node
	hintsLeft      int
	ruleIsOff      func(code, node string) bool
	vaultPackages  []dbt.VaultPackage
	vaultKeys      []string
	// ownMaterializations are the places where the project defines one, by name.
	ownMaterializations map[string]diag.Pos
	// isDbt is set if the folder has dbt's project file. dbt's files are then read as leniently as dbt reads them.
	isDbt bool
	// ownFiles are the properties files of a dbt project that have keys of dvkit's own.
	ownFiles  map[string]bool
	declared  []*declared
	overrides []*sourceOverride
	// writtenForDbt is set if dbt_project.yml gives the project its name, and dvkit.yml does not.
	writtenForDbt bool
	// lacksFile is set if a properties file could not be parsed.
	lacksFile bool
}

// VaultYAML is the YAML that describes the vault, which this package does not interpret.
type VaultYAML struct {
	// Sections are the vault's top-level keys and their values, from every properties file in path order.
	Sections []yamlfile.Pair
	// Settings is a map of those of VaultSettings that the settings file has.
	Settings *yamlfile.Node
	// DisabledRules is from the settings file, and nil where it has none.
	DisabledRules *yamlfile.Node
}

// Open reads only the settings and the target. If Problems then has errors, the target is not usable.
func Open(options Options) *Project {
	p := &Project{Root: options.Dir, Files: tree(options.Dir), hintsLeft: maxHints, TargetPath: "target", vars: map[string]bool{}}
	p.isDbt, p.vaultPackages = p.exists(dbtSettingsFile), options.VaultPackages
	p.isEmpty, p.storesFailures = options.Empty, options.StoreFailures
	p.readSettings(options)
	return p
}

// Read reads the rest of the project's files, and goes on after a problem. It returns the sections under vaultKeys unread.
// Afterwards the sources and SQL models have their relations, and the caller may add nodes before it calls Link.
// If ok is false, Problems says why the project cannot be linked.
func (p *Project) Read(vaultKeys []string) (vault VaultYAML, ok bool) {
	if p.settings.Pos.File == "" {
		if !p.Problems.HasErrors() {
			p.reportNoSettings()
		}
		return VaultYAML{}, false
	}
	p.Problems = append(p.Problems, p.laterProblems...)
	p.vaultKeys = vaultKeys
	p.properties = map[propertiesKey]*modelProperties{}
	p.byName = map[nodeKey][]*Node{}
	p.ownConfigs, p.ownFiles = map[string]bool{}, map[string]bool{}
	p.ownMaterializations = map[string]diag.Pos{}
	p.openUnits()
	p.jinja.SetGraph(p.graphFacts)
	for _, u := range p.units {
		p.readMacros(u)
		p.readFolderSettings(u)
	}
	var sections []yamlfile.Pair
	for _, u := range p.units {
		sections = append(sections, p.readProperties(u, vaultKeys)...)
	}
	if p.lacksFile {
		return VaultYAML{}, false // all that it declares would be reported as missing
	}
	for _, u := range p.units {
		p.readSeeds(u)
		p.readModels(u)
		p.readSnapshots(u)
		p.readAnalyses(u)
		p.readSingularTests(u)
	}
	return VaultYAML{Sections: sections, Settings: p.settings.ofVault(), DisabledRules: p.settings.DisabledRules}, true
}

// Link adds the declared tests, and resolves every reference. Unless Problems then has errors, Nodes and Graph are complete.
// ruleIsOff reports whether the settings switch a rule off for a node.
func (p *Project) Link(ruleIsOff func(code, node string) bool) {
	p.ruleIsOff = ruleIsOff
	p.addGenericTests()
	p.addUnitTests()
	p.readRunHooks()
	p.reportUnknownConfigs()
	p.reportUnusedOverrides()
	p.warnOfUnusedSettings()
	p.link()
}

// SetEarlier makes state:, result: and source_status: work. Call it after Link. matches gets both sides of the colon.
func (p *Project) SetEarlier(matches func(n *Node, method, value string) (bool, error)) {
	p.Graph.Earlier = func(i int, method, value string) (bool, error) { return matches(p.Nodes[i], method, value) }
}

// Var returns a variable from --vars or the project's vars, with its Jinja rendered, or nil.
func (p *Project) Var(name string) *yamlfile.Node {
	return p.jinja.RenderYAML(p.jinja.Var("", name), &p.Problems)
}

// RenderSetting renders the Jinja in a setting, as in the project's own files.
func (p *Project) RenderSetting(value *yamlfile.Node, problems *diag.List) *yamlfile.Node {
	return p.jinja.RenderYAML(value, problems)
}

// SecretVars gives the values of the variables that are named like a password.
func (p *Project) SecretVars() map[string]string {
	values := map[string]string{}
	for _, name := range lists.Filter(p.VarNames(), secrets.IsSecretName) {
		// A template that reads the variable reports its faults.
		if value := p.jinja.RenderYAML(p.jinja.Var("", name), new(diag.List)); value.IsScalar() && value.Kind != yamlfile.Bool {
			values[name] = value.Text
		}
	}
	return values
}

// VarNames lists the variables that are set.
func (p *Project) VarNames() []string { return slices.Sorted(maps.Keys(p.vars)) }

// Select returns the nodes that the selectors name, in graph order, and reports to Problems.
func (p *Project) Select(include, exclude []string) []*Node {
	return p.SelectBy(graph.Parse(include, exclude, graph.Eager, &p.Problems))
}

// SelectBy is Select for any selection.
func (p *Project) SelectBy(spec graph.Spec) []*Node {
	var nodes []*Node
	for _, i := range p.Graph.SelectBy(spec, &p.Problems) {
		nodes = append(nodes, p.Nodes[i])
	}
	p.selected = nodes
	return nodes
}
