package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
)

// declaredFacts are what graph holds of a resource that is no node: what is written, with dbt's defaults and names.
func (p *Project) declaredFacts(d *declared) *yamlfile.Node {
	written := d.written
	file, fromTop := (&Node{unit: d.unit}).InPackage(written.Pos.File)
	parents := lists.Map(p.inputsOf(d), (*declared).uniqueID)
	if model := p.modelOf(d); model != nil {
		parents = append(parents, p.idOf(model))
	}
	config := overlay(mapOf("enabled", true, "group", written.Get("group"), "meta", cmp.Or(written.Get("meta"), mapOf())),
		written.Get("config"))
	facts := overlay(filled(d.section, written), mapOf(
		"unique_id", d.uniqueID(), "resource_type", declaredKinds[d.section], "package_name", d.unit.name,
		"path", fromTop, "original_file_path", file,
		"fqn", slices.Concat([]string{d.unit.name}, d.unit.foldersOf(written.Pos.File), []string{d.name}),
		"config", config, "meta", config.Get("meta"), "group", config.Get("group"),
		"depends_on", mapOf("macros", []string{}, "nodes", parents),
	))
	switch d.section {
	case "groups":
		return overlay(facts, mapOf("owner", filled("owner", written.Get("owner"))))
	case "metrics":
		return overlay(facts, mapOf("type", strings.ToLower(textOf(written.Get("type"))),
			"filter", filterFacts(written.Get("filter")), "type_params", metricParams(written)))
	}
	return facts
}

func metricParams(metric *yamlfile.Node) *yamlfile.Node {
	written := filled("type_params", metric.Get("type_params"))
	input := func(n *yamlfile.Node) *yamlfile.Node { return inputFacts("input", n) }
	params := mapOf("measure", inputFacts("measure", written.Get("measure")), "window", windowFacts(written.Get("window")),
		"numerator", input(written.Get("numerator")), "denominator", input(written.Get("denominator")),
		"metrics", listOf(lists.Map(itemsOf(written.Get("metrics")), input)))
	if strings.EqualFold(textOf(metric.Get("type")), "cumulative") {
		older := only(written, []string{"window", "grain_to_date"})
		cumulative := filled("cumulative_type_params", overlay(older, written.Get("cumulative_type_params")))
		params.Set("cumulative_type_params", overlay(cumulative, mapOf("window", windowFacts(cumulative.Get("window")))))
	}
	return overlay(written, params)
}

// inputFacts spells out a measure or metric that may be given by its name alone.
func inputFacts(kind string, written *yamlfile.Node) *yamlfile.Node {
	switch {
	case written.IsNull():
		return nil
	case written.IsScalar():
		return filled(kind, mapOf("name", written))
	}
	facts := overlay(filled(kind, written), mapOf("filter", filterFacts(written.Get("filter"))))
	if offset := windowFacts(written.Get("offset_window")); offset != nil {
		facts = overlay(facts, mapOf("offset_window", offset))
	}
	return facts
}

func filterFacts(written *yamlfile.Node) *yamlfile.Node {
	if written.IsNull() {
		return nil
	}
	filters := lists.Map(itemsOf(written), func(sql *yamlfile.Node) *yamlfile.Node { return mapOf("where_sql_template", sql) })
	return mapOf("where_filters", listOf(filters))
}

// windowFacts reads a length such as 7 days.
func windowFacts(written *yamlfile.Node) *yamlfile.Node {
	count, unit, found := strings.Cut(strings.ToLower(textOf(written)), " ")
	if !found {
		return nil
	}
	return mapOf("count", &yamlfile.Node{Kind: yamlfile.Int, Text: count}, "granularity", strings.TrimSuffix(unit, "s"))
}
