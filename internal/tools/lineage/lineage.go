// Package lineage follows columns through a project, from the sources to the marts.
package lineage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/workspace"
)

// Table is the columns of one node.
type Table struct {
	Node    *project.Node
	Columns []*Column
	// Unlisted says why some columns may be missing, or is nil.
	Unlisted error
	// others makes a column that a later node names, where the list is not known.
	others func(*Column)
}

// Column is a column with those next to it in the flow of data.
type Column struct {
	Node             *project.Node
	Name, Type, Role string
	// Description is its own or, if it is only a copy, that of the column DescribedAt.
	Description string
	DescribedAt *Column
	Tags        []string
	From, Feeds []*Column
	// Steps are the expressions that make it within its node, the last one first. A stage's constant starts with "!".
	Steps []string
	Hash  *Hash
	// Doubts say why From may lack something.
	Doubts []string
}

// Hash says how a stage hashes a column.
type Hash struct {
	Inputs []string `json:"inputs"`
	Group  []string `json:"group,omitempty"`
	Method string   `json:"method"`
}

// Graph has the columns of all nodes.
type Graph struct {
	tables map[*project.Node]*Table
}

type builder struct {
	*Graph
	ctx       context.Context
	project   *workspace.Workspace
	warehouse workspace.Warehouse
	forecast  *workspace.Forecast
	// session answers the templates that query the target, and may be nil. parser is an empty DuckDB.
	session, parser *engine.Session
	// byRelation has the nodes by the name of their relation, and byID by the name that sqltrace is given.
	byRelation map[string][]*project.Node
	byID       map[string]*project.Node
}

// Build traces every node. With mayQuery, templates that ask the target get their answer.
func Build(ctx context.Context, f *workspace.Forecast, warehouse workspace.Warehouse, mayQuery bool) (*Graph, error) {
	parser, err := engine.OpenEmpty(ctx)
	if err != nil {
		return nil, err
	}
	defer parser.Close()
	b := &builder{
		Graph: &Graph{tables: map[*project.Node]*Table{}}, ctx: ctx, project: f.Workspace, warehouse: warehouse, forecast: f,
		parser: parser.Session, byRelation: map[string][]*project.Node{}, byID: map[string]*project.Node{},
	}
	if mayQuery {
		b.session = warehouse.DB.Session
	}
	nodes := lists.Filter(b.project.Nodes, hasColumns)
	for _, n := range nodes {
		name := strings.ToLower(n.ReadFrom().Name)
		b.byRelation[name], b.byID[fmt.Sprint(n.Index)] = append(b.byRelation[name], n), n
	}
	for _, n := range nodes {
		b.table(n)
	}
	return b.Graph, ctx.Err()
}

func hasColumns(n *project.Node) bool {
	return slices.Contains([]graph.Kind{graph.Source, graph.Seed, graph.Model, graph.Snapshot}, n.Kind)
}

// Table returns nil for a node that has no columns, such as a test.
func (g *Graph) Table(n *project.Node) *Table { return g.tables[n] }

// Find returns a column in any letter case, or nil.
func (t *Table) Find(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// Names lists the columns' names.
func (t *Table) Names() []string {
	return lists.Map(t.Columns, func(c *Column) string { return c.Name })
}

func (t *Table) add(name, sqlType string) *Column {
	c := &Column{Node: t.Node, Name: name, Type: sqlType}
	if i := slices.IndexFunc(t.Node.Columns, func(own project.Column) bool { return strings.EqualFold(own.Name, name) }); i >= 0 {
		described := t.Node.Columns[i]
		c.Description, c.Tags, c.Type = described.Description, described.Tags, cmp.Or(sqlType, described.DataType)
	}
	t.Columns = append(t.Columns, c)
	return c
}

// reach finds a column that another node reads. It is nil if the table is known to lack it.
func (t *Table) reach(name string) *Column {
	c := t.Find(name)
	if c == nil && t.others != nil {
		c = t.add(name, "")
		t.others(c)
		c.inheritDescription()
	}
	return c
}

// table lists the columns that a build would give a node, else those that it has, else those that its SQL or its YAML names.
func (b *builder) table(n *project.Node) *Table {
	if t := b.tables[n]; t != nil {
		return t
	}
	t := &Table{Node: n}
	b.tables[n] = t
	columns, err := b.forecast.NodeColumns(n)
	if stored := b.warehouse.Catalog.Find(n.Relation); err != nil && stored != nil {
		columns = stored.Columns
	} else if err != nil {
		t.Unlisted, t.others = err, func(*Column) {}
	}
	for _, c := range columns {
		t.add(c.Name, c.Type.String())
	}
	switch {
	case n.InVault && err != nil:
		for _, c := range t.Columns {
			c.Doubts = []string{"the definition could not be worked out: " + firstLine(err)}
		}
	case n.InVault:
		b.traceVault(t)
	case n.Kind == graph.Model || n.Kind == graph.Snapshot:
		b.traceModel(t)
	}
	for _, described := range n.Columns {
		if len(columns) == 0 && t.reach(described.Name) == nil && len(t.Columns) == 0 {
			t.add(described.Name, "")
		}
	}
	for _, c := range t.Columns {
		c.inheritDescription()
	}
	return t
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func (c *Column) comesFrom(origins ...*Column) {
	for _, origin := range origins {
		if origin != nil && origin.Node != c.Node && !slices.Contains(c.From, origin) {
			c.From, origin.Feeds = append(c.From, origin), append(origin.Feeds, c)
		}
	}
}

// IsCopy reports whether the column only passes on the values of others.
func (c *Column) IsCopy() bool {
	return len(c.From) > 0 && len(c.Steps)+len(c.Doubts) == 0 && c.Hash == nil
}

// inheritDescription does nothing where the origins are described in different ways.
func (c *Column) inheritDescription() {
	described := lists.Filter(c.From, func(origin *Column) bool { return origin.Description != "" })
	if c.Description != "" || !c.IsCopy() || len(described) == 0 {
		return
	}
	first := described[0]
	if !slices.ContainsFunc(described, func(other *Column) bool { return other.Description != first.Description }) {
		c.Description, c.DescribedAt = first.Description, cmp.Or(first.DescribedAt, first)
	}
}
