package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/semantic"
	"github.com/dvkit/dvkit/internal/sql/origins"
	"github.com/dvkit/dvkit/internal/tools/lineage"
	"github.com/dvkit/dvkit/internal/tools/metrics"
)

// This file puts the semantic layer below the models that it describes.

func semanticID(m *semantic.Model) string { return "semantic_model:" + m.Name }

func metricID(m *semantic.Metric) string { return "metric:" + m.Name }

func (b *builder) semanticNodes() (nodes []*node) {
	layer := b.Project.Semantic
	nodes = slices.Concat(lists.Map(layer.Models, b.semanticModel), lists.Map(layer.Metrics, b.metric),
		lists.Map(layer.Queries, b.savedQuery))
	seen := map[string]bool{}
	return lists.Filter(nodes, func(n *node) bool { // the first of two with one name says so
		isNew := !seen[n.ID]
		seen[n.ID] = true
		return isNew
	})
}

func (b *builder) resource(id, kind string, r *semantic.Resource) *node {
	out := &node{
		ID: id, Name: r.Name, Kind: kind, Shape: "metric", Description: b.prose(nil, cmp.Or(r.Description, r.Label)),
		Label: b.Manifest.AsRendered(nil, r.Label),
		File:  fmt.Sprintf("%s:%d", r.Pos.File, r.Pos.Line),
	}
	for _, fault := range r.Faults {
		out.Notices = append(out.Notices, b.firstLine(fault))
	}
	return out
}

func (b *builder) semanticModel(m *semantic.Model) *node {
	out := b.resource(semanticID(m), "semantic model", &m.Resource)
	if model := b.nodes[m.Node]; model != nil {
		out.Parents = []string{model.ID}
	}
	t := cmp.Or(b.lineage.Table(m.Node), new(lineage.Table))
	add := func(e semantic.Element, role string) {
		c := column{Name: e.Name, Role: role, Description: b.prose(nil, e.Description)}
		read := []string{cmp.Or(e.Expr, e.Name)}
		if e.Expr != "" && t.Find(e.Expr) == nil {
			c.Steps, read = []string{b.Manifest.AsRendered(nil, e.Expr)}, origins.Columns(e.Expr)
		}
		for _, name := range read {
			if origin := t.Find(name); origin != nil {
				c.From = append(c.From, b.referenceTo(origin))
			}
		}
		out.Columns = append(out.Columns, c)
	}
	for _, e := range m.Entities {
		add(e.Element, e.Type+" entity")
	}
	for _, d := range m.Dimensions {
		add(d.Element, d.Type+" dimension")
	}
	for _, measure := range m.Measures {
		add(measure.Element, "measure: "+measure.Agg)
	}
	return out
}

func (b *builder) metric(m *semantic.Metric) *node {
	layer := b.Project.Semantic
	out := b.resource(metricID(m), m.Type+" metric", &m.Resource)
	if input := m.Params.Measure; input != nil && layer.Measure(input.Name) != nil {
		out.Parents = []string{semanticID(layer.Measure(input.Name).Model)}
	}
	for _, input := range m.Inputs() {
		if part := layer.Metric(input.Name); part != nil && !slices.Contains(layer.Parts(part), m) {
			out.Parents = names.Unique(append(out.Parents, metricID(part)))
		}
	}
	out.GroupBy = layer.GroupingsOf(m)
	out.Command = "dvkit metrics query --metrics " + m.Name + " --group-by " + semantic.MetricTime
	b.explain(out, metrics.Request{Metrics: []string{m.Name}, GroupBy: []semantic.Item{{Name: semantic.MetricTime}}}, nil)
	return out
}

func (b *builder) savedQuery(q *semantic.SavedQuery) *node {
	out := b.resource("saved_query:"+q.Name, "saved query", &q.Resource)
	for _, name := range names.Unique(q.Params.Metrics) {
		if m := b.Project.Semantic.Metric(name); m != nil {
			out.Parents = append(out.Parents, metricID(m))
		}
	}
	out.Command = "dvkit metrics query --saved-query " + q.Name
	request, err := metrics.Saved(q)
	b.explain(out, request, err)
	return out
}

// explain gives a node the SQL of its command, or says why there is none.
func (b *builder) explain(out *node, request metrics.Request, err error) {
	if b.Compile == nil || b.Project.Target.Dialect.GenerateOnly || out.Notices != nil {
		return
	}
	var q *metrics.Query
	if err == nil {
		q, err = metrics.Plan(b.Project, request)
	}
	if err != nil {
		out.Notices = append(out.Notices, "It cannot be queried: "+b.firstLine(err))
		return
	}
	out.SQL = b.Manifest.AsRendered(nil, strings.TrimSpace(q.SQL))
}
