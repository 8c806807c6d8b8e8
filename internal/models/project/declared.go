package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
)

// declaredKinds are dbt's resources that no command builds, by their section in a properties file and in graph.
var declaredKinds = map[string]string{
	"semantic_models": "semantic_model", "metrics": "metric", "saved_queries": "saved_query", "groups": "group", "functions": "function",
}

// declared is such a resource. It is no node: it is kept as it is written, for templates and for what an exposure reads.
type declared struct {
	section, name string
	unit          *unit
	written       *yamlfile.Node
}

func (d *declared) uniqueID() string {
	return declaredKinds[d.section] + "." + d.unit.name + "." + d.name
}

func (p *Project) readDeclared(u *unit, section string, list *yamlfile.Node) {
	for _, entry := range itemsOf(list) {
		d := &declared{section: section, name: textOf(entry.Get("name")), unit: u, written: entry}
		enabled := p.render(entry.Get("config").Get("enabled"), new(diag.List)) // it must not stop a build
		if d.name == "" && p.isLenient(entry.Pos.File) || switchedOff(enabled) {
			continue
		}
		p.declared = append(p.declared, d)
	}
}

// warnOfFunctions names the user-defined functions, which dbt's build would create.
func (p *Project) warnOfFunctions(u *unit) {
	for _, file := range withExtension(u.functions, ".sql", ".py") {
		p.Problems.Warnf(diag.Pos{File: file}, "the function %s is not created, as functions are not supported", stem(file)).
			WithHint("create it in an on-run-start hook, and call it by its name")
	}
}

func (p *Project) findDeclared(section string, matches func(*declared) bool) *declared {
	if at := slices.IndexFunc(p.declared, func(d *declared) bool { return d.section == section && matches(d) }); at >= 0 {
		return p.declared[at]
	}
	return nil
}

func (p *Project) findMetric(name string) *declared {
	return p.findDeclared("metrics", func(d *declared) bool { return d.name == name })
}

// inputsOf gives the semantic models and metrics that a metric or a saved query is made from.
func (p *Project) inputsOf(d *declared) (inputs []*declared) {
	params := d.written.Get("type_params")
	conversion := params.Get("conversion_type_params")
	for _, measure := range namesIn(params.Get("measure"), conversion.Get("base_measure"), conversion.Get("conversion_measure")) {
		inputs = append(inputs, p.findDeclared("semantic_models", func(model *declared) bool {
			return slices.Contains(namesIn(model.written.Get("measures")), measure)
		}))
	}
	queried := d.written.Get("query_params").Get("metrics")
	for _, metric := range namesIn(params.Get("numerator"), params.Get("denominator"), params.Get("metrics"), queried) {
		inputs = append(inputs, p.findMetric(metric))
	}
	return slices.Compact(slices.DeleteFunc(inputs, func(input *declared) bool { return input == nil }))
}

// namesIn reads values and lists whose entries are a name, or a map with one.
func namesIn(values ...*yamlfile.Node) (names []string) {
	for _, value := range values {
		for _, item := range itemsOf(value) {
			if !item.IsScalar() {
				item = item.Get("name")
			}
			names = append(names, textOf(item))
		}
	}
	return names
}

// modelOf gives the model that a semantic model describes, or nil.
func (p *Project) modelOf(d *declared) *Node {
	written := d.written.Get("model")
	if !written.IsScalar() {
		return nil
	}
	ref, ok := p.parseRef(&Node{Package: d.unit.name}, written)
	if model := p.find(ref, d.unit.name); ok && model != nil && model.Config.IsEnabled() {
		return model
	}
	return nil
}

var metricCall = regexp.MustCompile(`^[\s{]*metric\(.*['"]([^'"]+)['"]\s*\)[\s}]*$`)

// readsMetric notes a metric that an exposure depends on, if the text names one.
func (n *Node) readsMetric(written *yamlfile.Node) bool {
	call := metricCall.FindStringSubmatch(strings.TrimSpace(written.Text))
	if call != nil {
		n.metrics = append(n.metrics, call[1])
	}
	return call != nil
}

// addMetricReads makes parents of the models behind an exposure's metrics, so that +exposure:NAME selects them.
func (p *Project) addMetricReads(n *Node) {
	var found []*declared
	for _, name := range n.metrics {
		if metric := p.findMetric(name); metric != nil {
			found = append(found, metric)
		}
	}
	for i := 0; i < len(found); i++ {
		if model := p.modelOf(found[i]); model != nil {
			n.mayRead = append(n.mayRead, model.ref())
		}
		for _, input := range p.inputsOf(found[i]) {
			if !slices.Contains(found, input) {
				found = append(found, input)
			}
		}
	}
}
