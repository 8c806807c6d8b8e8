package artifacts

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/vault"
)

// node is an entry of the manifest, of any resource type.
type node struct {
	UniqueID     string            `json:"unique_id"`
	ResourceType graph.Kind        `json:"resource_type"`
	Name         string            `json:"name"`
	Package      string            `json:"package_name"`
	Path         string            `json:"path"`
	File         string            `json:"original_file_path"`
	FQN          []string          `json:"fqn"`
	Description  string            `json:"description"`
	Database     *string           `json:"database"`
	Schema       string            `json:"schema"`
	Alias        string            `json:"alias"`
	RelationName *string           `json:"relation_name"`
	Checksum     checksum          `json:"checksum"`
	Config       map[string]any    `json:"config"`
	Tags         []string          `json:"tags"`
	Meta         any               `json:"meta"`
	Columns      map[string]column `json:"columns"`
	DependsOn    dependencies      `json:"depends_on"`
	RawCode      string            `json:"raw_code"`
	Language     string            `json:"language,omitempty"`

	Version       string `json:"version,omitempty"`
	LatestVersion string `json:"latest_version,omitempty"`

	TestMetadata *testMetadata `json:"test_metadata,omitempty"`
	AttachedNode string        `json:"attached_node,omitempty"`
	ColumnName   string        `json:"column_name,omitempty"`
	Model        string        `json:"model,omitempty"` // of a unit test

	SourceName    string    `json:"source_name,omitempty"`
	Identifier    string    `json:"identifier,omitempty"`
	LoadedAtField string    `json:"loaded_at_field,omitempty"`
	Freshness     *criteria `json:"freshness,omitempty"`

	Type     string `json:"type,omitempty"`
	Label    string `json:"label,omitempty"`
	URL      string `json:"url,omitempty"`
	Maturity string `json:"maturity,omitempty"`
	Owner    *owner `json:"owner,omitempty"`

	State fingerprints `json:"dvkit_state"`
}

type checksum struct {
	Name     string `json:"name"`
	Checksum string `json:"checksum"`
}

type column struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	DataType    string   `json:"data_type,omitempty"`
	Tags        []string `json:"tags"`
	Meta        any      `json:"meta"`
}

type dependencies struct {
	Macros []string `json:"macros"`
	Nodes  []string `json:"nodes"`
}

type testMetadata struct {
	Name      string         `json:"name"`
	Namespace *string        `json:"namespace"`
	Kwargs    map[string]any `json:"kwargs"`
}

type owner struct {
	Name  string   `json:"name"`
	Email []string `json:"email"`
}

func (m *Manifest) describe(n *project.Node, model *vault.Model) *node {
	_, below, _ := strings.Cut(n.Pos.File, "/")
	out := &node{
		UniqueID: m.ids[n], ResourceType: n.Kind, Name: cmp.Or(n.BaseName, n.Name), Package: n.Package,
		Path: cmp.Or(below, n.Pos.File), File: n.Pos.File, FQN: list(n.FQN), Description: m.AsRendered(n, n.Description),
		Schema:   m.marked.Replace(cmp.Or(n.Relation.Schema, m.project.Target.Schema)),
		Alias:    m.marked.Replace(cmp.Or(n.Relation.Name, n.Name)),
		Database: orNil(m.marked.Replace(cmp.Or(n.Relation.Database, m.project.Target.Database()))),
		Config:   m.config(n), Tags: list(n.Config.Tags), Meta: m.object(n.Config.Meta), Columns: map[string]column{},
		DependsOn: dependencies{Nodes: []string{}}, RawCode: m.AsWritten(n.RawSQL), Version: n.Version, LatestVersion: n.LatestVersion,
	}
	if HasRelation(n) {
		out.RelationName = orNil(m.marked.Replace(m.project.Target.Dialect.Relation(n.Relation)))
	}
	if n.RawSQL != "" {
		out.Language = "sql"
	}
	for _, c := range n.Columns {
		out.Columns[c.Name] = column{
			c.Name, m.AsRendered(n, c.Description), c.DataType, list(c.Tags), m.object(cmp.Or(c.Config.Get("meta"), c.Meta)),
		}
	}
	for _, parent := range n.Parents {
		out.DependsOn.Nodes = append(out.DependsOn.Nodes, m.ids[parent])
	}
	m.addDetails(n, out)
	out.DependsOn.Macros = m.macros.calledBy(templatesOf(n)...)
	out.Checksum = checksum{"sha256", m.body(n, model)}
	out.State = m.fingerprint(n, out)
	return out
}

// HasRelation reports whether the node stands for a table or view.
func HasRelation(n *project.Node) bool {
	if n.Kind == graph.Test {
		return n.Config.StoreFailures != nil && *n.Config.StoreFailures
	}
	return n.Kind == graph.Source || n.Writes() && n.Config.Materialized != project.Ephemeral
}

// addDetails adds what only one kind of node has.
func (m *Manifest) addDetails(n *project.Node, out *node) {
	switch {
	case n.Kind == graph.Source:
		out.SourceName, out.Name, _ = strings.Cut(n.Name, ".")
		out.Identifier = m.marked.Replace(n.Relation.Name)
		if n.Freshness != nil {
			out.LoadedAtField = n.Freshness.LoadedAtField
			out.Freshness = m.criteria(n.Freshness)
		}
	case n.Generic != nil:
		test := &testMetadata{Name: n.Generic.Name, Kwargs: m.object(n.Generic.Arguments)}
		if namespace, name, found := strings.Cut(test.Name, "."); found {
			test.Namespace, test.Name = &namespace, name
		}
		if n.Generic.Column != "" {
			test.Kwargs["column_name"] = n.Generic.Column
		}
		out.TestMetadata = test
		out.ColumnName = n.Generic.Column
		out.AttachedNode = m.ids[n.Generic.Owner]
	case n.UnitTest != nil && n.UnitTest.Model != nil:
		out.Model = cmp.Or(n.UnitTest.Model.BaseName, n.UnitTest.Model.Name)
	case n.Exposure != nil:
		e := n.Exposure
		out.Type, out.Label, out.URL, out.Maturity, out.Owner = e.Type, e.Label,
			m.AsRendered(n, e.URL), e.Maturity, &owner{e.Owner.Name, list(e.Owner.Email)}
	}
}

// config is a map because a team may add keys of its own.
func (m *Manifest) config(n *project.Node) map[string]any {
	c := n.Config
	config := m.object(c.Raw)
	config["enabled"], config["tags"], config["meta"] = true, list(c.Tags), m.object(c.Meta)
	if n.Kind == graph.Source || n.Kind == graph.Exposure {
		return config
	}
	config["materialized"], config["schema"], config["alias"] = c.Materialized,
		orNil(m.marked.Replace(c.Schema)), orNil(m.marked.Replace(c.Alias))
	if n.Kind == graph.Test {
		config["severity"], config["where"], config["warn_if"], config["error_if"] = c.Severity,
			orNil(m.AsRendered(nil, c.Where)), c.WarnIf, c.ErrorIf
	}
	return config
}

// body is the checksum of what defines a node: its SQL, its file of rows, or its YAML.
func (m *Manifest) body(n *project.Node, model *vault.Model) string {
	switch {
	case n.InVault:
		// As resolved, so that a stage which newly feeds a hub changes the hub.
		return digest(model.Settings, model.Stage(n.Name), model.Entity(n.Name), n.RawSQL)
	case n.Kind == graph.Seed:
		rows, err := fs.ReadFile(m.project.Files, path.Clean(n.Pos.File))
		if err != nil {
			return digest(err.Error()) // loading the seed reports it
		}
		return digestOf(rows)
	case n.Landing != nil && n.Landing.Extract != nil:
		e := n.Landing.Extract // without the dsn, which differs from target to target
		return digest(e.From, e.Cursor, e.Lookback, n.Landing.History, fmt.Sprint(n.Landing.Declared))
	case n.Landing != nil:
		return digest(n.Landing.Path, n.Landing.History, n.Landing.CSV, fmt.Sprint(n.Landing.Declared))
	case n.Generic != nil:
		return digest(n.Generic.Name, n.Generic.Column, m.object(n.Generic.Arguments))
	case n.UnitTest != nil:
		o := n.UnitTest.Overrides
		parts := []any{m.value(o.Macros), m.value(o.Vars), m.value(o.EnvVars)}
		for _, f := range append(slices.Clone(n.UnitTest.Given), n.UnitTest.Expect) {
			parts = append(parts, m.ids[f.Input], f.Delivery, f.SQL, m.value(&yamlfile.Node{Kind: yamlfile.List, Items: f.Rows}))
		}
		return digest(parts...)
	}
	return digestOf([]byte(strings.TrimSpace(strings.ReplaceAll(n.RawSQL, "\r\n", "\n"))))
}

// object is value for a map, and an empty map for anything else.
func (m *Manifest) object(n *yamlfile.Node) map[string]any {
	object := map[string]any{}
	if n == nil {
		return object
	}
	for _, pair := range n.Pairs {
		object[pair.Key.Text] = m.value(pair.Value)
		if pair.Value.IsScalar() && pair.Value.Kind != yamlfile.Bool && secrets.IsSecretName(pair.Key.Text) {
			object[pair.Key.Text] = secrets.Mask
		}
	}
	return object
}

// value turns YAML into what JSON can hold.
func (m *Manifest) value(n *yamlfile.Node) any {
	switch {
	case n.IsNull():
		return nil
	case n.Kind == yamlfile.Map:
		return m.object(n)
	case n.Kind == yamlfile.List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = m.value(item)
		}
		return items
	case n.Kind == yamlfile.Bool:
		value, _ := yamlfile.ParseBool(n.Text)
		return value
	case n.Kind != yamlfile.String && json.Valid([]byte(n.Text)):
		return json.RawMessage(n.Text)
	}
	return m.AsRendered(nil, n.Text)
}

func digest(values ...any) string {
	text, err := json.Marshal(values)
	if err != nil {
		text = fmt.Append(nil, values...) // at worst, an unchanged node counts as modified
	}
	return digestOf(text)
}

func digestOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// list makes an empty list [] in JSON, and not null.
func list(items []string) []string { return append([]string{}, items...) }

func orNil(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
