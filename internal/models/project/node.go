package project

import (
	"cmp"
	"path"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/ingest/landing"
	"github.com/dvkit/dvkit/internal/models/dbt"
	"github.com/dvkit/dvkit/internal/sql/dialect"
)

// Materialization says how a node is run.
type Materialization string

// The materializations. A source that is a table already has none.
const (
	View        Materialization = "view"
	Table       Materialization = "table"
	Ephemeral   Materialization = "ephemeral"
	Incremental Materialization = "incremental"
	Seed        Materialization = "seed"
	Snapshot    Materialization = "snapshot"
	Unit        Materialization = "unit"
	Landed      Materialization = "landed"
	DataTest    Materialization = "test"
)

// Ref names a model, or with Source a source's table, at the place that asks for it.
type Ref = dbt.Ref

// Node is a source table, a model, a test or any other resource of a project.
type Node struct {
	Kind        graph.Kind
	Name        string // of a source table: source.table
	Pos         diag.Pos
	Description string
	Config      Config
	Relation    dialect.Relation // of a test: where its failures are stored
	Columns     []Column
	// Deferred is set for a node that is read from another target's relation, and not built.
	Deferred *dialect.Relation
	// Parents and Index, its place in Project.Nodes, are set by Link.
	Parents []*Node
	Index   int

	// Package is the name of the project or package that holds the node.
	Package string
	// FQN is the package, the folders below the node's top folder, and its name.
	FQN []string
	// PropertiesFile is the YAML file that describes it, if that is not its own.
	PropertiesFile string
	// Macros are those of the project and its packages that it used while it was read.
	Macros []dbt.Macro
	// RawSQL is the text of the node's file or block, before rendering.
	RawSQL string
	// Version and LatestVersion are set for a versioned model. Its Name is then name_vN, and BaseName the name that ref takes.
	Version, LatestVersion, BaseName string
	// Constraints are a model's own, beside those of its columns. They count only under an enforced contract.
	Constraints []Constraint
	// Spelt is set for a dbt project's source table whose name is written in another letter case than Relation has.
	Spelt *dialect.Relation
	// Freshness is set for a source table that is checked.
	Freshness *Freshness
	// UnitTest and Exposure are set for nodes of those kinds.
	UnitTest *UnitTest
	Exposure *Exposure
	// Generic is set for a generic test from a properties file.
	Generic *GenericUse
	// VaultCalls are the entity macros that a SQL model called while it was read.
	VaultCalls []VaultCall
	// VaultHooks are the helper macros of such a package that its hooks called.
	VaultHooks []VaultCall
	// VaultSQL is what such a model renders around those calls, in a first run and in a later one.
	VaultSQL string
	// AroundStage is the SQL of a model around its one call, in the first run and in later ones. The call reads StageMark.
	AroundStage []string

	// Landing is set for a source table with a path.
	Landing *landing.Table
	// AppendOnly says of a source table that its rows are never changed or removed.
	AppendOnly bool
	// External is the SQL that is read in place of a source table with an external_location.
	External string
	// NonBlocking marks a test whose failing rows are a warning, and for which no node waits.
	NonBlocking bool
	// InVault marks a stage or an entity. The vault's generator writes its SQL.
	InVault bool
	// Faults say why dvkit cannot run a node of a dbt project. It fails with them when it is selected. See Contain.
	Faults diag.List

	// MayBeInVault marks a model that could not be rendered, and that seems to call an entity macro.
	MayBeInVault bool

	unit  *unit
	reads []Ref
	// mayRead is what the text of a node names that could not be rendered, and what lies behind an exposure's metrics.
	mayRead []Ref
	metrics []string
	// written is the node's entry in a properties file, and source that of a source table's source.
	written *yamlfile.Node
	source  *sourceProperties
	// genericTests are the nodes of its generic tests, and of its columns'.
	genericTests []*Node
	// tests are the generic tests of the node as a whole.
	tests []*yamlfile.Node
	// testName is the generic test that this node applies.
	testName string
	// render gives the SQL of a SQL model or a test.
	render func(dbt.Call) (string, error)
	// embed gives the SQL of the stages that a model has within its own SQL.
	embed func(Embedding) (string, error)
}

// Column is what a properties file says of a column.
type Column struct {
	Written     *yamlfile.Node
	Pos         diag.Pos
	Name        string         `yaml:"name,required,short" doc:"The column's name."`
	Description string         `yaml:"description" doc:"A description for the docs."`
	DataType    string         `yaml:"data_type" doc:"The SQL type. It is part of a hash, so declare it for hashed columns."`
	Quote       bool           `yaml:"quote" doc:"Quote the name in SQL."`
	Tags        []string       `yaml:"tags" doc:"Labels to select by, as in tag:daily."`
	Constraints []Constraint   `yaml:"constraints" doc:"The rules of a contract."`
	Config      *yamlfile.Node `yaml:"config" as:"config" doc:"Settings."`
	_           struct{}       `ignore:"granularity policy_tags"`
	testLists
	Meta *yamlfile.Node `yaml:"meta" as:"any" doc:"The team's own notes."`
}

// SourceDescription gives a source table the description of its source.
func (n *Node) SourceDescription() string {
	if n.source == nil {
		return ""
	}
	return n.source.Description
}

// ReadFrom is the relation by which other nodes read this one.
func (n *Node) ReadFrom() dialect.Relation { return *cmp.Or(n.Deferred, &n.Relation) }

// nodeKey finds a model, or a source's table.
type nodeKey struct{ source, name, version string }

// attribute answers the selectors that ask for one of a node's values.
func (n *Node) attribute(name string) []string {
	switch name {
	case "config.materialized":
		return []string{string(n.Config.Materialized)}
	case "group":
		return []string{n.Config.Group}
	case "access":
		if n.Kind == graph.Model {
			return []string{cmp.Or(n.Config.Access, "protected")}
		}
	case "version":
		if n.Version != "" {
			return []string{[]string{"old", "latest", "prerelease"}[1+compareVersions(n.Version, n.LatestVersion)]}
		} else if n.Kind == graph.Model {
			return []string{"none"}
		}
	case "test_name":
		return []string{n.testName, n.testName[strings.LastIndex(n.testName, ".")+1:]}
	case "test_type":
		switch {
		case n.Kind == graph.UnitTest:
			return []string{"unit"}
		case n.testName != "":
			return []string{"data", "generic", "schema"}
		case n.Kind == graph.Test:
			return []string{"data", "singular"}
		}
	default:
		return n.Config.values(strings.Split(name, ".")[1:])
	}
	return nil
}

// values returns the setting at a path of keys, or its items.
func (c Config) values(keys []string) (values []string) {
	at := c.Raw
	for _, key := range keys {
		at = at.Get(key)
	}
	for _, item := range itemsOf(at) {
		values = append(values, item.Text)
		if item.Kind == yamlfile.Bool || keys[0] == "severity" {
			values = append(values, strings.ToLower(item.Text), strings.ToUpper(item.Text))
		}
	}
	return values
}

func (n *Node) isPython() bool { return strings.EqualFold(path.Ext(n.Pos.File), ".py") }

// ref names the node as a template would.
func (n *Node) ref() Ref {
	ref := Ref{Name: cmp.Or(n.BaseName, n.Name), Package: n.Package, Version: n.Version, Pos: n.Pos}
	if n.Kind == graph.Source {
		ref.Source, ref.Name = n.FQN[len(n.FQN)-2], n.FQN[len(n.FQN)-1]
	}
	return ref
}
