package artifacts

import (
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/project"
)

// This file has the manifest's entries in dbt's exact form. Its schema refuses a field on any kind of node that lacks it in dbt.
// A field of type any is one of project.Facts.

// resource is what each kind has.
type resource struct {
	UniqueID     string         `json:"unique_id"`
	ResourceType graph.Kind     `json:"resource_type"`
	Name         string         `json:"name"`
	Package      string         `json:"package_name"`
	Path         string         `json:"path"`
	File         string         `json:"original_file_path"`
	FQN          []string       `json:"fqn"`
	Description  string         `json:"description"`
	Config       map[string]any `json:"config"`
}

type labels struct {
	Tags []string `json:"tags"`
	Meta any      `json:"meta"`
}

// relation is what sources share with the entries under nodes.
type relation struct {
	labels
	Database     *string              `json:"database"`
	Schema       string               `json:"schema"`
	RelationName *string              `json:"relation_name"`
	Columns      map[string]dbtColumn `json:"columns"`
	PatchPath    *string              `json:"patch_path"`
}

type dbtColumn struct {
	labels
	Name        string       `json:"name"`
	Description string       `json:"description"`
	DataType    *string      `json:"data_type"`
	Constraints []constraint `json:"constraints"`
	Config      labels       `json:"config"`
}

type constraint struct {
	Type       string   `json:"type"`
	Name       *string  `json:"name"`
	Expression *string  `json:"expression"`
	To         *string  `json:"to"`
	ToColumns  []string `json:"to_columns"`
	Columns    []string `json:"columns,omitempty"`
}

// parsedNode is what all entries under nodes have.
type parsedNode struct {
	resource
	relation
	Alias    string   `json:"alias"`
	Checksum checksum `json:"checksum"`
	Group    *string  `json:"group"`
	RawCode  string   `json:"raw_code"`
}

type seedNode struct {
	parsedNode
	DependsOn struct {
		Macros []string `json:"macros"`
	} `json:"depends_on"`
}

type references struct {
	DependsOn dependencies `json:"depends_on"`
	Refs      any          `json:"refs"`
	Sources   any          `json:"sources"`
}

type sqlNode struct {
	parsedNode
	references
	Language     any    `json:"language"`
	Contract     any    `json:"contract"`
	Compiled     bool   `json:"compiled,omitempty"`
	CompiledCode string `json:"compiled_code,omitempty"`
}

type modelNode struct {
	sqlNode
	Access        any          `json:"access"`
	Constraints   []constraint `json:"constraints"`
	Version       any          `json:"version"`
	LatestVersion any          `json:"latest_version"`
	PrimaryKey    any          `json:"primary_key"`
}

type genericTestNode struct {
	sqlNode
	TestMetadata map[string]any `json:"test_metadata"`
	ColumnName   *string        `json:"column_name"`
	AttachedNode *string        `json:"attached_node"`
}

type sourceNode struct {
	resource
	relation
	SourceName        string `json:"source_name"`
	Identifier        string `json:"identifier"`
	SourceDescription any    `json:"source_description"`
	SourceMeta        any    `json:"source_meta"`
	Loader            any    `json:"loader"`
	LoadedAtField     any    `json:"loaded_at_field"`
	LoadedAtQuery     any    `json:"loaded_at_query"`
	Freshness         any    `json:"freshness"`
}

type exposureNode struct {
	resource
	labels
	references
	Type     string  `json:"type"`
	Owner    *owner  `json:"owner"`
	Label    *string `json:"label"`
	Maturity *string `json:"maturity"`
	URL      *string `json:"url"`
}

type unitTestNode struct {
	resource
	Model     string       `json:"model"`
	Given     []fixture    `json:"given"`
	Expect    fixture      `json:"expect"`
	DependsOn dependencies `json:"depends_on"`
	Checksum  string       `json:"checksum"`
	Schema    string       `json:"schema"`
}

type fixture struct {
	Input  string `json:"input,omitempty"`
	Format string `json:"format"`
	// Rows is a list of maps, or SQL.
	Rows any `json:"rows"`
}

// dbtEntry describes a node. A manifest that is stored gets what state: compares, for which only the config has room.
func (m *Manifest) dbtEntry(n *project.Node, isStored bool) any {
	own, facts := m.nodes[n], m.project.Facts(n)
	fact := func(key string) any { return m.value(facts.Get(key)) }
	head := m.resource(n, m.dbtConfig(n, facts.Get("config")))
	if isStored {
		head.Config["dvkit_state"] = own.State
	}
	switch n.Kind {
	case graph.Source:
		return sourceNode{
			head, m.relation(n), own.SourceName, own.Identifier, fact("source_description"), m.object(facts.Get("source_meta")),
			fact("loader"), fact("loaded_at_field"), fact("loaded_at_query"), fact("freshness"),
		}
	case graph.Exposure:
		return exposureNode{
			head, labels{own.Tags, own.Meta}, m.references(n, facts), own.Type, own.Owner,
			orNil(own.Label), orNil(own.Maturity), orNil(own.URL),
		}
	case graph.UnitTest:
		return m.unitTestNode(n, head)
	case graph.Seed:
		seed := seedNode{parsedNode: m.parsedNode(n, head)}
		seed.DependsOn.Macros = own.DependsOn.Macros
		return seed
	}
	node := sqlNode{
		parsedNode: m.parsedNode(n, head), references: m.references(n, facts), Language: fact("language"), Contract: fact("contract"),
		Compiled: m.compiled[n] != "", CompiledCode: m.compiled[n],
	}
	if n.Kind == graph.Model {
		return modelNode{node, fact("access"), m.constraints(n.Constraints), fact("version"), fact("latest_version"), fact("primary_key")}
	}
	tested := n.TestedNode()
	if tested == nil {
		return node
	}
	test := genericTestNode{sqlNode: node, TestMetadata: m.object(n.TestMetadata()), ColumnName: orNil(own.ColumnName)}
	if tested.Kind != graph.Source {
		test.AttachedNode = orNil(m.dbtIDs[tested])
	}
	return test
}

func (m *Manifest) resource(n *project.Node, config map[string]any) resource {
	file, below := n.InPackage(n.Pos.File)
	if n.Kind == graph.Source {
		below = file
	}
	return resource{m.dbtIDs[n], n.Kind, n.DbtName(), n.Package, below, file, list(n.FQN), m.nodes[n].Description, config}
}

func (m *Manifest) relation(n *project.Node) relation {
	own := m.nodes[n]
	r := relation{
		labels: labels{own.Tags, own.Meta}, Database: own.Database, Schema: own.Schema, RelationName: own.RelationName,
		Columns: map[string]dbtColumn{},
	}
	for _, c := range n.Columns {
		described := own.Columns[c.Name]
		notes := labels{described.Tags, described.Meta}
		r.Columns[c.Name] = dbtColumn{notes, c.Name, described.Description, orNil(c.DataType), m.constraints(c.Constraints), notes}
	}
	if file, _ := n.InPackage(n.PropertiesFile); file != "" {
		r.PatchPath = orNil(n.Package + "://" + file)
	}
	return r
}

func (m *Manifest) constraints(written []project.Constraint) []constraint {
	all := make([]constraint, len(written))
	for i, c := range written {
		all[i] = constraint{
			c.Type, orNil(c.Name), orNil(m.AsRendered(nil, c.Expression)), orNil(m.marked.Replace(c.To)), list(c.ToColumns), c.Columns,
		}
	}
	return all
}

func (m *Manifest) parsedNode(n *project.Node, head resource) parsedNode {
	own := m.nodes[n]
	return parsedNode{head, m.relation(n), own.Alias, own.Checksum, orNil(n.Config.Group), own.RawCode}
}

func (m *Manifest) references(n *project.Node, facts *yamlfile.Node) references {
	return references{m.dependencies(n), m.value(facts.Get("refs")), m.value(facts.Get("sources"))}
}

func (m *Manifest) dependencies(n *project.Node) dependencies {
	return dependencies{m.nodes[n].DependsOn.Macros, m.parentIDs(n)}
}

func (m *Manifest) unitTestNode(n *project.Node, head resource) unitTestNode {
	own := m.nodes[n]
	test := unitTestNode{
		resource: head, Model: own.Model, Given: []fixture{}, Expect: m.fixture(n.UnitTest.Expect),
		DependsOn: m.dependencies(n), Checksum: own.Checksum.Checksum, Schema: own.Schema,
	}
	for _, given := range n.UnitTest.Given {
		f := m.fixture(given)
		f.Input = "this"
		if given.Input != nil && given.Input != n.UnitTest.Model {
			f.Input = given.Input.Call()
		}
		test.Given = append(test.Given, f)
	}
	return test
}

func (m *Manifest) fixture(f project.Fixture) fixture {
	if f.SQL != "" {
		return fixture{Format: "sql", Rows: m.AsWritten(f.SQL)}
	}
	rows := make([]map[string]any, len(f.Rows))
	for i, row := range f.Rows {
		rows[i] = m.object(row)
	}
	return fixture{Format: "dict", Rows: rows}
}

// landingEntry lets a reader of run_results.json look up the operation that stands for a failed landing.
func (m *Manifest) landingEntry(source *project.Node) parsedNode {
	head := m.resource(source, map[string]any{})
	head.UniqueID, head.ResourceType, head.Name = m.landingID(source), operation, landingName(source)
	return m.parsedNode(source, head)
}
