package artifacts

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/workspace"
)

// ManifestFile describes the project.
const ManifestFile = "manifest.json"

// Manifest describes a loaded project as dbt would, and writes the artifacts of one call.
type Manifest struct {
	project    *project.Project
	invocation Invocation
	// mask has all secret variables, and marked only those that dbt marks, which are hidden even in the names of tables.
	mask, marked secrets.Values
	// templates gives all of the project's text that may read a variable.
	templates func() string
	macros    macroIndex
	ids       map[*project.Node]string
	nodes     map[*project.Node]*node
	// dbtIDs are the nodes' names in dbt's form, and byID has the nodes under the names of both forms.
	dbtIDs map[*project.Node]string
	byID   map[string]*project.Node
	// compiled is the SQL that this call has compiled, and failedLandings are its sources that failed. Only dbt's form has them.
	compiled       map[*project.Node]string
	failedLandings []*project.Node
}

// NewManifest describes a project that has no errors.
func NewManifest(w *workspace.Workspace, invocation Invocation) *Manifest {
	p := w.Project
	all := slices.Concat(p.Nodes, p.OnRunStart, p.OnRunEnd)
	m := &Manifest{
		project: p, invocation: invocation, compiled: map[*project.Node]string{}, nodes: make(map[*project.Node]*node, len(all)),
	}
	m.templates = sync.OnceValue(func() string { return strings.Join(m.texts(all), "\n") })
	m.mask, m.marked = secrets.InProject(m.isRead, p.SecretVars()), secrets.Marked()
	m.macros = m.indexMacros(p.Macros())
	m.name(all)
	for _, n := range all {
		m.nodes[n] = m.describe(n, w.Model)
	}
	return m
}

// isRead reports whether the project names an environment variable.
func (m *Manifest) isRead(variable string) bool { return strings.Contains(m.templates(), variable) }

// texts returns all that may read a variable: the templates, and the YAML files that declare nodes.
func (m *Manifest) texts(nodes []*project.Node) (texts []string) {
	files := map[string]bool{m.project.SettingsFile: true}
	for _, n := range nodes {
		texts = append(texts, templatesOf(n)...)
		if n.RawSQL == "" && n.Kind != graph.Seed {
			files[n.Pos.File] = true
		}
		files[n.PropertiesFile] = true
	}
	for file := range files {
		text, _ := fs.ReadFile(m.project.Files, file) // it was read a moment ago, or there is none
		texts = append(texts, string(text))
	}
	for _, macro := range m.project.Macros() {
		texts = append(texts, macro.Source)
	}
	return texts
}

// Entry is the node as manifest.json has it, for encoding as JSON.
func (m *Manifest) Entry(n *project.Node) any {
	if m.invocation.AsDbt {
		return m.dbtEntry(n, false)
	}
	return m.nodes[n]
}

// KeepOnlyHeads frees what only manifest.json and the selectors need of each node. dbt's form is written again after a run, and keeps all.
func (m *Manifest) KeepOnlyHeads() {
	if m.invocation.AsDbt {
		return
	}
	for _, own := range m.nodes {
		own.Config, own.Columns, own.TestMetadata = nil, nil, nil
		own.DependsOn, own.State = dependencies{}, fingerprints{}
	}
}

// HideSecrets masks the values of secret variables and vars in SQL that is no node's.
func (m *Manifest) HideSecrets(sql string) string { return m.mask.Replace(sql) }

type manifestDocument struct {
	Metadata       metadata            `json:"metadata"`
	Nodes          section             `json:"nodes"`
	Sources        section             `json:"sources"`
	Exposures      section             `json:"exposures"`
	UnitTests      section             `json:"unit_tests"`
	Groups         section             `json:"groups"`
	Metrics        section             `json:"metrics"`
	SavedQueries   section             `json:"saved_queries"`
	SemanticModels section             `json:"semantic_models"`
	Macros         map[string]*macro   `json:"macros"`
	ParentMap      map[string][]string `json:"parent_map"`
	ChildMap       map[string][]string `json:"child_map"`
	GroupMap       map[string][]string `json:"group_map"`
	Selectors      map[string]selector `json:"selectors"`

	// Readers expect these keys.
	Docs      struct{} `json:"docs"`
	Disabled  struct{} `json:"disabled"`
	Functions struct{} `json:"functions"`
}

// section holds entries by unique_id. In dbt's form each kind of node has a type of its own.
type section map[string]any

// Write writes manifest.json into dir.
func (m *Manifest) Write(dir string) error {
	d := manifestDocument{
		Metadata: m.invocation.metadata("manifest/v12"), Macros: m.macros.byID, Selectors: m.selectors(),
		Nodes: section{}, Sources: section{}, Exposures: section{}, UnitTests: section{}, Groups: section{},
		ParentMap: map[string][]string{}, ChildMap: map[string][]string{}, GroupMap: map[string][]string{},
	}
	d.Metadata.ProjectName, d.Metadata.AdapterType = m.project.Name, m.project.Target.Dialect.Name
	sections := map[graph.Kind]section{graph.Source: d.Sources, graph.Exposure: d.Exposures, graph.UnitTest: d.UnitTests}
	add := func(kind graph.Kind, id string, entry any, parents []string) {
		into, found := sections[kind]
		if !found {
			into = d.Nodes
		}
		into[id], d.ParentMap[id], d.ChildMap[id] = entry, parents, []string{}
	}
	for n := range m.nodes {
		add(n.Kind, m.WrittenID(n), m.storedEntry(n), m.parentIDs(n))
	}
	for _, group := range m.project.Groups() {
		d.Groups[group.Get("unique_id").Text] = m.object(group)
	}
	for _, source := range m.failedLandings {
		add(operation, m.landingID(source), m.landingEntry(source), []string{})
	}
	for _, n := range m.project.Nodes {
		for _, parent := range m.parentIDs(n) {
			d.ChildMap[parent] = append(d.ChildMap[parent], m.WrittenID(n))
		}
		if group := n.Config.Group; group != "" {
			d.GroupMap[group] = append(d.GroupMap[group], m.WrittenID(n))
		}
	}
	m.addSemanticLayer(&d)
	return write(dir, ManifestFile, d)
}

// storedEntry is Entry with what state: compares.
func (m *Manifest) storedEntry(n *project.Node) any {
	if !m.invocation.AsDbt {
		return m.nodes[n]
	}
	return m.dbtEntry(n, true)
}

// NoteCompiled keeps a node's SQL for the artifacts of dbt's form that are written from now on.
func (m *Manifest) NoteCompiled(n *project.Node, sql string) {
	if m.invocation.AsDbt && sql != "" {
		m.compiled[n] = m.AsRendered(n, strings.TrimSpace(sql))
	}
}
