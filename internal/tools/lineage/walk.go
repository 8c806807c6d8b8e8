package lineage

import (
	"slices"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
)

// Hop is a column that a walk has reached.
type Hop struct {
	*Column
	// Via is the column before it in the walk, and nil at the start.
	Via   *Column
	Depth int
	// IsRepeated says that an earlier hop has gone on from here.
	IsRepeated bool
}

// Walk lists, depth first, all that a column comes from or, with down, all that it feeds.
func (c *Column) Walk(down bool) (hops []Hop) {
	seen := map[*Column]bool{}
	var visit func(Hop)
	visit = func(hop Hop) {
		hop.IsRepeated, seen[hop.Column] = seen[hop.Column], true
		hops = append(hops, hop)
		next := hop.From
		if down {
			next = hop.Feeds
		}
		for i := 0; i < len(next) && !hop.IsRepeated; i++ {
			visit(Hop{Column: next[i], Via: hop.Column, Depth: hop.Depth + 1})
		}
	}
	visit(Hop{Column: c})
	return hops
}

// Unsure lists the tables that read a node, and may take its columns without the graph showing it.
func (g *Graph) Unsure(n *project.Node) (unsure []*Table) {
	for _, t := range g.tables {
		if slices.Contains(t.Node.Parents, n) && t.Doubt() != "" {
			unsure = append(unsure, t)
		}
	}
	slices.SortFunc(unsure, func(a, b *Table) int { return a.Node.Index - b.Node.Index })
	return unsure
}

// Doubt gives the first reason for which the table is not traced in full, or "".
func (t *Table) Doubt() string {
	for _, c := range t.Columns {
		if len(c.Doubts) > 0 {
			return c.Doubts[0]
		}
	}
	if t.others != nil {
		return firstLine(t.Unlisted)
	}
	return ""
}

// Personal finds the columns that may show the personal data of some entities: all that are made, without a hash,
// from the same source columns.
func (g *Graph) Personal(entities []*project.Node) map[*Column]bool {
	found := map[*Column]bool{}
	var spread func(c *Column)
	spread = func(c *Column) {
		if !found[c] && c.Hash == nil {
			found[c] = true
			for _, fed := range c.Feeds {
				spread(fed)
			}
		}
	}
	for _, n := range entities {
		for _, c := range lists.Filter(g.tables[n].Columns, holdsValues) {
			for _, hop := range c.Walk(false) {
				spread(hop.Column)
			}
		}
	}
	return found
}

// holdsValues tells an entity's business keys and payload from its hashes and system columns.
func holdsValues(c *Column) bool {
	return c.Role == "" || c.Role == businessKey || c.Role == roles[sqlgen.Member]
}
