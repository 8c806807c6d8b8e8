package project

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/dbt"
	"github.com/dvkit/dvkit/internal/sql/dialect"
)

// testLists are generic tests under dbt's older and newer key.
type testLists struct {
	Tests     []*yamlfile.Node `yaml:"tests" as:"test" doc:"The older name of data_tests."`
	DataTests []*yamlfile.Node `yaml:"data_tests" as:"test" doc:"Generic tests, such as unique and not_null."`
}

func (t testLists) all() []*yamlfile.Node { return slices.Concat(t.Tests, t.DataTests) }

// namedProperties are what every entry of a properties file takes.
type namedProperties struct {
	Name        string         `yaml:"name,required" doc:"The name."`
	Description *yamlfile.Node `yaml:"description" as:"text" doc:"A description for the docs."`
	Tags        []string       `yaml:"tags" doc:"Labels to select by, as in tag:daily."`
	Meta        *yamlfile.Node `yaml:"meta" as:"any" doc:"The team's own notes."`
	Config      *yamlfile.Node `yaml:"config" as:"config" doc:"Settings."`
}

// commonProperties are what all that has columns shares.
type commonProperties struct {
	namedProperties
	Columns []Column `yaml:"columns" doc:"The columns, with their descriptions, types and tests."`
	testLists
}

// modelProperties describe a model, a seed, a snapshot, an analysis or a singular test.
type modelProperties struct {
	Written *yamlfile.Node
	Pos     diag.Pos
	commonProperties
	Constraints   []Constraint        `yaml:"constraints" doc:"The rules of a contract."`
	Access        *yamlfile.Node      `yaml:"access" as:"text" doc:"Who may ref the model."`
	Group         *yamlfile.Node      `yaml:"group" as:"text" doc:"The group that owns it."`
	LatestVersion string              `yaml:"latest_version" doc:"The version that ref takes. Default: the highest."`
	Versions      []versionProperties `yaml:"versions" doc:"The model's versions."`
	// Relation declares a snapshot.
	Relation *yamlfile.Node `yaml:"relation" as:"text" doc:"What a snapshot reads, as a ref or source call."`
	_        struct{}       `ignore:"docs deprecation_date time_spine"`

	kind graph.Kind
	used bool
}

// propertiesKey tells a test's name from those that ref takes, which models, seeds and snapshots share.
type propertiesKey struct {
	unit *unit
	kind graph.Kind
	name string
}

func keyOfProperties(u *unit, kind graph.Kind, name string) propertiesKey {
	if kind == graph.Seed || kind == graph.Snapshot {
		kind = graph.Model
	}
	return propertiesKey{u, kind, name}
}

var describedKinds = map[string]graph.Kind{
	"models": graph.Model, "seeds": graph.Seed, "snapshots": graph.Snapshot,
	"analyses": graph.Analysis, "data_tests": graph.Test, "tests": graph.Test,
}

// propertiesFile has the sections of a properties file, which are decoded one by one.
type propertiesFile struct {
	Sources   []sourceProperties   `yaml:"sources" doc:"Tables that dvkit reads, or lands from files."`
	UnitTests []unitTestProperties `yaml:"unit_tests" doc:"Tests that give rows and expect rows."`
	Exposures []exposureProperties `yaml:"exposures" doc:"Dashboards and other uses of the models."`
	Models    []modelProperties    `yaml:"models" doc:"Descriptions, settings and tests of SQL models."`
	Seeds     []modelProperties    `yaml:"seeds" doc:"Descriptions, settings and tests of seeds."`
	Snapshots []modelProperties    `yaml:"snapshots" doc:"Snapshots, which keep the history of a table's rows."`
	Analyses  []modelProperties    `yaml:"analyses" doc:"Descriptions of analyses."`
	DataTests []modelProperties    `yaml:"data_tests" doc:"Descriptions and settings of singular tests."`
	Tests     []modelProperties    `yaml:"tests" doc:"The older name of data_tests."`
	// dbt's version is always 2, its anchors only hold values for aliases, macros are notes, and the others are declaredKinds.
	_ struct{} `ignore:"version anchors macros groups metrics semantic_models saved_queries functions"`
}

// readProperties reads a unit's YAML files. It returns the sections under the extension's keys, and
// keeps those that need the models for later.
func (p *Project) readProperties(u *unit, extensionKeys []string) (sections []yamlfile.Pair) {
	shape := yamlfile.ShapeOf(reflect.TypeFor[propertiesFile]())
	known := slices.Concat(shape.Names(), shape.Ignored, extensionKeys)
	p.warnOfTextFiles(u.files())
	p.warnOfFunctions(u)
	for _, file := range withExtension(u.files(), ".yml", ".yaml") {
		before := len(p.Problems)
		root := p.readPropertiesFile(file, known, extensionKeys)
		p.lacksFile = p.lacksFile || root == nil && p.Problems[before:].HasErrors()
		if !isMap(root, "a properties file", &p.Problems) {
			continue
		}
		for _, pair := range root.Pairs {
			switch key := pair.Key.Text; {
			case key == "sources":
				p.readSources(u, p.applyOverrides(u, pair.Value))
			case key == "exposures":
				p.readExposures(u, pair.Value)
			case key == "unit_tests":
				p.unitTests = append(p.unitTests, pair.Value)
			case describedKinds[key] != "":
				p.readModelProperties(u, describedKinds[key], pair.Value)
			case key == "functions" && !p.isDbt:
				p.Problems.Errorf(pair.Key.Pos, "%s is not supported", key).WithHint("remove it")
			case declaredKinds[key] != "":
				p.readDeclared(u, key, pair.Value)
			case slices.Contains(extensionKeys, key):
				sections = append(sections, pair)
			case !slices.Contains(known, key):
				p.passOver(diag.Errorf(pair.Key.Pos, "unknown key %q", key).WithHint(diag.DidYouMean(key, known)))
			}
		}
	}
	return sections
}

func (p *Project) readModelProperties(u *unit, kind graph.Kind, list *yamlfile.Node) {
	var models []*modelProperties
	p.decode(list, &models)
	for _, m := range models {
		m.kind = kind
		key := keyOfProperties(u, kind, m.Name)
		if m.Relation != nil && kind != graph.Snapshot {
			p.Problems.Errorf(m.Relation.Pos, "only a snapshot takes a relation").WithHint("remove it")
		}
		if first := p.properties[key]; first != nil {
			p.Problems.Errorf(m.Pos, "the %s %s is described twice; the first is at %s", kind, m.Name, first.Pos).WithHint("join the two")
		} else if m.Name != "" {
			p.properties[key], p.described = m, append(p.described, m)
		}
	}
}

// propertiesOf finds what the node's own package says of it, else the project, else a package whose node of that name it replaces.
func (p *Project) propertiesOf(n *Node) *modelProperties {
	in := func(u *unit) *modelProperties {
		return p.properties[keyOfProperties(u, n.Kind, cmp.Or(n.BaseName, n.Name))]
	}
	if m := cmp.Or(in(n.unit), in(p.units[0])); m != nil || !p.isDbt {
		return m
	}
	for _, u := range p.units[1:] {
		if m := in(u); m != nil && m.kind == n.Kind && len(m.Versions) == 0 && p.isSwitchedOffIn(u, n) {
			return m
		}
	}
	return nil
}

// isSwitchedOffIn reports whether a project file disables the package's own model or seed of a node's name.
func (p *Project) isSwitchedOffIn(u *unit, n *Node) bool {
	return slices.ContainsFunc(withExtension(slices.Concat(u.models, u.seeds), ".sql", ".csv"), func(file string) bool {
		if stem(file) != n.Name {
			return false
		}
		own := u.newNode(n.Kind, n.Name, diag.Pos{File: file})
		return switchedOff(merge(own.folderConfig(), p.rootConfig(own)).Get("enabled"))
	})
}

// describe applies what the folder settings and the properties files say.
func (p *Project) describe(n *Node, defaults layer) {
	n.configure(defaults, n.folderConfig())
	m := p.propertiesOf(n)
	if m == nil {
		return
	}
	m.used, n.written = true, m.Written
	n.PropertiesFile, n.Constraints = m.Pos.File, slices.Clone(m.Constraints)
	n.Columns, n.tests = append(n.Columns, m.Columns...), m.all()
	n.configure(p.readConfig(n.Kind, present("access", m.Access, "group", m.Group)))
	p.applyNamed(n, m.namedProperties)
}

func (p *Project) applyNamed(n *Node, named namedProperties) {
	if n.Description == "" {
		n.Description = p.description(n, named.Description)
	}
	n.configure(tagged(named.Tags), present("meta", named.Meta), p.readConfig(n.Kind, named.Config))
}

// present makes a layer of the keys that are written, even as null.
func present(pairs ...any) layer {
	l := mapOf()
	for pair := range slices.Chunk(pairs, 2) {
		if value, _ := pair[1].(*yamlfile.Node); value != nil {
			l.Set(fmt.Sprint(pair[0]), value)
		}
	}
	return l
}

// description renders a text that may call doc.
func (p *Project) description(n *Node, written *yamlfile.Node) string {
	var text string
	p.decode(written, &text)
	if !strings.Contains(text, "{") {
		return text
	}
	text, err := p.jinja.RenderText(textAt(text, written.Pos), dbt.Call{Package: p.packageOf(n)})
	if err != nil {
		p.report(written.Pos, err)
	}
	return text
}

// describeColumns renders what a node's columns say in Jinja.
func (p *Project) describeColumns(n *Node) {
	n.Columns = slices.Clone(n.Columns)
	for i := range n.Columns {
		c := &n.Columns[i]
		c.Description = p.description(n, textAt(c.Description, c.Pos))
		c.DataType = p.text(textAt(c.DataType, c.Pos))
		var config SharedConfig
		p.decode(c.Config, &config)
		c.Tags = slices.Concat(c.Tags, config.Tags)
		c.Meta = cmp.Or(config.Meta, c.Meta)
		c.Constraints = slices.Clone(c.Constraints)
	}
}

func (p *Project) warnOfUnusedSettings() {
	for kind, f := range p.units[0].folders {
		p.warnOfUnusedFolders(kind, f)
	}
	for _, m := range p.described {
		if !m.used {
			p.Problems.Warnf(m.Pos, "there is no %s %q, so its properties and tests do not apply", m.kind, m.Name).
				WithHint(p.suggestFor(Ref{Name: m.Name})).Event = diag.NoNodeForYAML
		}
	}
}

type exposureProperties struct {
	Written *yamlfile.Node
	Pos     diag.Pos
	namedProperties
	Exposure
	DependsOn []*yamlfile.Node `yaml:"depends_on" as:"text" doc:"What it reads, as ref or source calls."`
}

func (p *Project) readExposures(u *unit, list *yamlfile.Node) {
	var exposures []exposureProperties
	p.decode(list, &exposures)
	for _, e := range exposures {
		n := u.newNode(graph.Exposure, e.Name, e.Pos)
		n.Exposure, n.written = &e.Exposure, e.Written
		n.configure(n.folderConfig())
		p.applyNamed(n, e.namedProperties)
		n.configure(p.rootConfig(n))
		for _, call := range e.DependsOn {
			if n.readsMetric(call) {
				continue
			}
			if ref, ok := p.readRef(n, call); ok {
				n.reads = append(n.reads, ref)
			}
		}
		p.Nodes = append(p.Nodes, n)
	}
}

// readRef reads a ref or source call that is written without braces.
func (p *Project) readRef(n *Node, written *yamlfile.Node) (Ref, bool) {
	ref, ok := p.parseRef(n, written)
	if !ok {
		p.Problems.Errorf(written.Pos, "%q names no model or source", written.Text).
			WithHint("write ref('model') or source('source', 'table')")
	}
	return ref, ok
}

func (p *Project) parseRef(n *Node, written *yamlfile.Node) (ref Ref, ok bool) {
	text := written.Text
	if !strings.Contains(text, "{{") {
		text = "{{ " + text + " }}"
	}
	_, err := p.jinja.RenderText(textAt(text, written.Pos),
		dbt.Call{Package: p.packageOf(n), Resolve: func(found Ref) (dialect.Relation, error) {
			ref, ok = found, true
			return dialect.Relation{Name: found.Name}, nil
		}})
	ref.Pos = written.Pos
	return ref, ok && err == nil
}
