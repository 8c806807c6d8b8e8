package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/dbt"
)

// This file hands the semantic layer's YAML to the package that interprets it.

// Resource is a semantic model, a metric or a saved query.
type Resource struct {
	// Written has its texts and expressions rendered. Its filters are as they were typed.
	Written *yamlfile.Node
	// Model is what a semantic model describes, or nil.
	Model *Node
	// Faults are those found in rendering it.
	Faults diag.List
	// IsLenient says that it stands in one of dbt's files, where a fault must not stop a build.
	IsLenient bool
}

// Resources lists the enabled entries of a top-level key. Call it after Link.
func (p *Project) Resources(section string) (found []Resource) {
	for _, d := range lists.Filter(p.declared, func(d *declared) bool { return d.section == section }) {
		r := Resource{Model: p.modelOf(d), IsLenient: p.isLenient(d.written.Pos.File)}
		r.Written = p.renderedTexts(d, d.written, &r.Faults)
		if model := d.written.Get("model"); r.Model == nil && model.IsScalar() {
			ref, _ := p.parseRef(&Node{Package: d.unit.name}, model)
			r.Faults.Errorf(model.Pos, "%s names no enabled model", model.Text).WithHint(cmp.Or(p.suggestFor(ref), "write ref('model')"))
		}
		found = append(found, r)
	}
	return found
}

var renderedKeys = []string{"description", "label", "expr", "window", "offset_window", "agg_time_dimension"}

// renderedTexts copies a tree with its renderedKeys rendered.
func (p *Project) renderedTexts(d *declared, n *yamlfile.Node, faults *diag.List) *yamlfile.Node {
	if n.IsNull() || n.IsScalar() {
		return n
	}
	rendered := *n
	rendered.Items = lists.Map(n.Items, func(item *yamlfile.Node) *yamlfile.Node { return p.renderedTexts(d, item, faults) })
	rendered.Pairs = lists.Map(n.Pairs, func(pair yamlfile.Pair) yamlfile.Pair {
		if pair.Value.IsNull() || pair.Value.Kind != yamlfile.String || !slices.Contains(renderedKeys, pair.Key.Text) {
			return yamlfile.Pair{Key: pair.Key, Value: p.renderedTexts(d, pair.Value, faults)}
		}
		text, err := p.jinja.RenderText(pair.Value, dbt.Call{Package: p.packageOf(&Node{Package: d.unit.name})})
		if err != nil {
			*faults = append(*faults, diag.From(err, pair.Value.Pos)...)
		}
		return yamlfile.Pair{Key: pair.Key, Value: textAt(text, pair.Value.Pos)}
	})
	return &rendered
}

// TimeSpine is a model with a row for each day, or for each step of another grain.
type TimeSpine struct {
	Model         *Node
	Column, Grain string
}

// TimeSpines lists the models that say they are one or, without any, the one that has dbt's older name.
func (p *Project) TimeSpines() (spines []TimeSpine) {
	for _, n := range p.Nodes {
		name := textOf(n.written.Get("time_spine").Get("standard_granularity_column"))
		if name == "" {
			continue
		}
		spine := TimeSpine{Model: n, Column: name, Grain: "day"}
		if i := slices.IndexFunc(n.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
			spine.Grain = cmp.Or(textOf(n.Columns[i].Written.Get("granularity")), spine.Grain)
		}
		spines = append(spines, spine)
	}
	if n := p.Find(Ref{Name: "metricflow_time_spine"}); spines == nil && n != nil && n.Config.IsEnabled() {
		spines = []TimeSpine{{Model: n, Column: "date_day", Grain: "day"}}
	}
	return spines
}

// SemanticFacts describes the semantic models, metrics or saved queries by the fields of dbt's manifest.
func (p *Project) SemanticFacts(section string) (all []*yamlfile.Node) {
	for _, d := range lists.Filter(p.declared, func(d *declared) bool { return d.section == section && d.name != "" }) {
		rendered := *d
		rendered.written = p.renderedTexts(d, d.written, new(diag.List)) // dvkit check reports the faults
		all = append(all, p.asInManifest(&rendered))
	}
	return all
}

// asInManifest spells out what dbt's schema wants in another form than templates get.
func (p *Project) asInManifest(d *declared) *yamlfile.Node {
	facts := p.declaredFacts(d)
	switch d.section {
	case "semantic_models":
		var relation *yamlfile.Node
		if model := p.modelOf(d); model != nil {
			relation = mapOf("alias", model.Relation.Name, "schema_name", model.Relation.Schema,
				"relation_name", p.Target.Dialect.Relation(model.Relation))
		}
		return overlay(facts.Without("meta"), mapOf("node_relation", relation,
			"entities", elementFacts(facts.Get("entities")), "dimensions", elementFacts(facts.Get("dimensions")),
			"measures", elementFacts(facts.Get("measures"))))
	case "saved_queries":
		params := facts.Get("query_params")
		params = overlay(params, mapOf("group_by", listOf(itemsOf(params.Get("group_by"))), "where", filterFacts(params.Get("where"))))
		return overlay(facts.Without("meta"), mapOf("query_params", params, "tags", listOf(itemsOf(facts.Get("tags")))))
	}
	return overlay(facts, mapOf("label", cmp.Or(textOf(facts.Get("label")), d.name)))
}

func elementFacts(written *yamlfile.Node) *yamlfile.Node {
	return listOf(lists.Map(itemsOf(written), func(element *yamlfile.Node) *yamlfile.Node {
		if element.Kind != yamlfile.Map {
			return element
		}
		for _, key := range []string{"type", "agg"} {
			if value := element.Get(key); value.IsScalar() {
				element = overlay(element, mapOf(key, strings.ToLower(value.Text)))
			}
		}
		if spec := element.Get("non_additive_dimension"); !spec.IsNull() {
			defaults := mapOf("window_choice", "min", "window_groupings", []string{})
			element = overlay(element, mapOf("non_additive_dimension", overlay(defaults, spec)))
		}
		if expr := element.Get("expr"); expr.IsScalar() { // it may be a number
			element = overlay(element, mapOf("expr", expr.Text))
		}
		return element
	}))
}
