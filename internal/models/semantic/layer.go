package semantic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/project"
)

// Layer is a project's semantic models, metrics and saved queries. Each keeps its own faults.
type Layer struct {
	Models  []*Model
	Metrics []*Metric
	Queries []*SavedQuery
	Spines  []project.TimeSpine
}

// Read interprets the YAML of a linked project.
func Read(p *project.Project) *Layer {
	l := &Layer{Spines: p.TimeSpines()}
	for _, r := range p.Resources("semantic_models") {
		m := &Model{Node: r.Model}
		m.decode(r, m)
		l.Models = append(l.Models, m)
	}
	for _, r := range p.Resources("metrics") {
		m := new(Metric)
		m.decode(r, m)
		m.Type, m.Grain = strings.ToLower(m.Type), Grain(strings.ToLower(string(m.Grain)))
		own := &m.Params.Cumulative
		own.Window, own.GrainToDate = cmp.Or(own.Window, m.Params.Window), cmp.Or(own.GrainToDate, m.Params.GrainToDate)
		l.Metrics = append(l.Metrics, m)
	}
	for _, r := range p.Resources("saved_queries") {
		q := new(SavedQuery)
		q.decode(r, q)
		l.Queries = append(l.Queries, q)
	}
	l.addCreatedMetrics()
	l.check()
	return l
}

func (r *Resource) decode(written project.Resource, into any) {
	r.Faults, r.isLenient = written.Faults, written.IsLenient
	yamlfile.Decoder{Problems: &r.Faults}.Decode(written.Written, into)
}

func (l *Layer) addCreatedMetrics() {
	for _, model := range l.Models {
		for _, measure := range model.Measures {
			if measure.CreateMetric && l.Metric(measure.Name) == nil {
				l.Metrics = append(l.Metrics, &Metric{
					Resource: Resource{Named: measure.Named, isLenient: model.isLenient}, Type: Simple,
					Params: MetricParams{Measure: &MeasureInput{Pos: measure.Pos, Name: measure.Name}},
				})
			}
		}
	}
}

// Report gives a resource's problems their severity. In dbt's files they are warnings, since no build needs them.
func (r *Resource) Report(problems diag.List) diag.List {
	return lists.Map(problems, func(d *diag.Diagnostic) *diag.Diagnostic {
		reported := *d
		if r.isLenient {
			reported.Severity = diag.Warning
		}
		if reported.File == "" {
			reported.Pos = r.Pos
		}
		return &reported
	})
}

// Problems lists the faults of all resources.
func (l *Layer) Problems() (problems diag.List) {
	for _, r := range slices.Concat(resources(l.Models), resources(l.Metrics), resources(l.Queries)) {
		problems = append(problems, r.Report(r.Faults)...)
	}
	return problems
}

func (r *Resource) resource() *Resource { return r }

func resources[T interface{ resource() *Resource }](list []T) []*Resource {
	return lists.Map(list, T.resource)
}

func (n *Named) named() *Named { return n }

type hasName interface{ named() *Named }

// Names lists the names of resources or elements.
func Names[T hasName](list []T) []string {
	return lists.Map(list, func(item T) string { return item.named().Name })
}

func find[T hasName](list []T, name string) (none T) {
	if i := slices.IndexFunc(list, func(item T) bool { return strings.EqualFold(item.named().Name, name) }); i >= 0 {
		return list[i]
	}
	return none
}

// Metric finds a metric, or returns nil.
func (l *Layer) Metric(name string) *Metric { return find(l.Metrics, name) }

// Query finds a saved query, or returns nil.
func (l *Layer) Query(name string) *SavedQuery { return find(l.Queries, name) }

// Measure finds a measure of any model, or returns nil.
func (l *Layer) Measure(name string) *Measure { return find(l.measures(), name) }

func (l *Layer) measures() []*Measure {
	return slices.Concat(lists.Map(l.Models, func(m *Model) []*Measure { return m.Measures })...)
}

// Entity finds one of the model's entities, or returns nil.
func (m *Model) Entity(name string) *Entity { return find(m.Entities, name) }

// Dimension finds one of the model's dimensions, or returns nil.
func (m *Model) Dimension(name string) *Dimension { return find(m.Dimensions, name) }

// Parts lists a metric and all that it is made from, each once.
func (l *Layer) Parts(m *Metric) []*Metric {
	parts := []*Metric{m}
	for i := 0; i < len(parts); i++ {
		for _, input := range parts[i].Inputs() {
			if part := l.Metric(input.Name); part != nil && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// MeasuresOf lists the measures behind a metric.
func (l *Layer) MeasuresOf(m *Metric) (measures []*Measure) {
	for _, part := range l.Parts(m) {
		if input := part.Params.Measure; input != nil && l.Measure(input.Name) != nil && !names.Has(Names(measures), input.Name) {
			measures = append(measures, l.Measure(input.Name))
		}
	}
	return measures
}
