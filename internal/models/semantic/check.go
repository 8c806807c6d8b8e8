package semantic

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
)

// This file finds the faults that show by names alone.

func (l *Layer) check() {
	checkUnique(l.Models)
	checkUnique(l.Metrics)
	checkUnique(l.Queries)
	for _, m := range l.Models {
		m.checkElements()
		for _, measure := range m.Measures {
			m.resolve(measure)
			if first := l.Measure(measure.Name); first != measure && first.Model != m {
				first.Model.Faults.Errorf(measure.Pos, "the measure %s is in both %s and %s", measure.Name, first.Model.Name, m.Name).
					WithHint("rename one")
			}
		}
	}
	for _, m := range l.Metrics {
		l.checkMetric(m)
	}
	for _, q := range l.Queries {
		for _, name := range names.Without(q.Params.Metrics, Names(l.Metrics)) {
			q.Faults.Errorf(q.Pos, "there is no metric %s", name).WithHint(diag.DidYouMean(name, Names(l.Metrics)))
		}
	}
}

// checkUnique puts the fault on the first of two, which is the one that a name finds.
func checkUnique[T interface{ resource() *Resource }](list []T) {
	seen := map[string]*Resource{}
	for _, r := range resources(list) {
		if first := seen[strings.ToLower(r.Name)]; first != nil {
			first.Faults.Errorf(r.Pos, "the name %s is used twice; the first is at %s", r.Name, first.Pos).WithHint("rename one")
		} else {
			seen[strings.ToLower(r.Name)] = r
		}
		r.checkName(&r.Named)
	}
}

var plainName = regexp.MustCompile(`^\pL[\pL\pN_]*$`)

func (r *Resource) checkName(n *Named) {
	if n.Name != "" && (!plainName.MatchString(n.Name) || strings.Contains(n.Name, separator) || strings.EqualFold(n.Name, MetricTime)) {
		r.Faults.Errorf(n.Pos, "%q cannot be a name here", n.Name).
			WithHint("start with a letter, go on with letters, digits and single underscores, and do not use " + MetricTime)
	}
}

func (m *Model) checkElements() {
	var seen []string
	for _, n := range slices.Concat(lists.Map(m.Entities, (*Entity).named), lists.Map(m.Dimensions, (*Dimension).named),
		lists.Map(m.Measures, (*Measure).named)) {
		if m.checkName(n); names.Has(seen, n.Name) {
			m.Faults.Errorf(n.Pos, "%s uses the name %s twice", m.Name, n.Name).WithHint("rename one, and name its column in expr")
		}
		seen = append(seen, n.Name)
	}
	for _, d := range m.Dimensions {
		d.TypeParams.Grain = Grain(strings.ToLower(string(d.TypeParams.Grain)))
		if d.IsTime() && d.TypeParams.Grain.Size() < 0 {
			m.Faults.Errorf(d.Pos, "the time dimension %s needs a grain", d.Name).WithHint("add type_params: {time_granularity: day}")
		}
	}
	if len(m.Dimensions) > 0 && len(m.prefixes()) == 0 {
		m.Faults.Errorf(m.Pos, "%s has dimensions, and no primary entity to name them by", m.Name).
			WithHint("give an entity type: primary, or add primary_entity")
	}
	if start, end := m.Validity(); (start == nil) != (end == nil) {
		m.Faults.Errorf(m.Pos, "%s has only one end of its validity", m.Name).WithHint("mark one time dimension is_start, and one is_end")
	}
}

func (m *Model) resolve(measure *Measure) {
	timeDimension := func(name string) *Dimension {
		if d := m.Dimension(name); d != nil && d.IsTime() {
			return d
		}
		m.Faults.Errorf(measure.Pos, "%s needs a time dimension of %s, and %q is none", measure.Name, m.Name, name).WithHint(cmp.Or(
			diag.DidYouMean(name, Names(lists.Filter(m.Dimensions, (*Dimension).IsTime))), "add one, and name it in agg_time_dimension"))
		return nil
	}
	measure.Model, measure.Time = m, timeDimension(cmp.Or(measure.AggTimeDimension, m.Defaults.AggTimeDimension))
	if p := measure.AggParams.Percentile; measure.Agg == "percentile" && (p == nil || !(*p >= 0 && *p <= 1)) {
		m.Faults.Errorf(measure.Pos, "%s needs a percentile from 0 to 1", measure.Name).WithHint("add agg_params: {percentile: 0.95}")
	}
	if measure.NonAdditive == nil {
		return
	}
	timeDimension(measure.NonAdditive.Name)
	for _, name := range names.Without(measure.NonAdditive.Groupings, Names(m.Entities)) {
		m.Faults.Errorf(measure.Pos, "%s has no entity %s", m.Name, name).WithHint(diag.DidYouMean(name, Names(m.Entities)))
	}
}

// needs says what each kind of metric must have. A conversion metric is read, and cannot be queried.
var needs = map[string]string{
	Simple: "measure", Cumulative: "measure", Ratio: "numerator and denominator", Derived: "expr and metrics", "conversion": "",
}

func (l *Layer) checkMetric(m *Metric) {
	wanted, isKnown := needs[m.Type]
	hasMeasure := m.Type == Simple || m.Type == Cumulative
	switch input := m.Params.Measure; {
	case !isKnown && m.Type != "":
		m.Faults.Errorf(m.Pos, "type cannot be %q", m.Type).WithHint(diag.DidYouMean(m.Type, []string{Simple, Ratio, Derived, Cumulative}))
	case wanted == "":
	case hasMeasure && input == nil, !hasMeasure && len(m.Inputs()) == 0, m.Type == Derived && m.Params.Expr == "":
		m.Faults.Errorf(m.Pos, "the %s metric %s needs %s under type_params", m.Type, m.Name, wanted)
	case hasMeasure && l.Measure(input.Name) == nil:
		m.Faults.Errorf(input.Pos, "there is no measure %s", input.Name).WithHint(diag.DidYouMean(input.Name, Names(l.measures())))
	}
	reach := m.Params.Cumulative
	m.checkReach(m.Pos, reach.Window, reach.GrainToDate, "window and grain_to_date")
	if m.Type != Cumulative && reach != (CumulativeParams{}) {
		m.Faults.Errorf(m.Pos, "%s has a window, a grain_to_date or a period_agg, which only a cumulative metric takes", m.Name).
			WithHint("write type: cumulative, or remove it")
	}
	var aliases []string
	for _, input := range m.Inputs() {
		m.checkReach(input.Pos, input.OffsetWindow, input.OffsetToGrain, "offset_window and offset_to_grain")
		alias := cmp.Or(input.Alias, input.Name)
		switch part := l.Metric(input.Name); {
		case part == nil:
			m.Faults.Errorf(input.Pos, "there is no metric %s", input.Name).WithHint(diag.DidYouMean(input.Name, Names(l.Metrics)))
		case slices.Contains(l.Parts(part), m):
			m.Faults.Errorf(input.Pos, "%s is made from itself", m.Name).WithHint("remove " + input.Name + " from its inputs")
		case m.Type == Derived && names.Has(aliases, alias):
			m.Faults.Errorf(input.Pos, "%s has two inputs named %s", m.Name, alias).WithHint("give one an alias")
		}
		aliases = append(aliases, alias)
	}
}

func (m *Metric) checkReach(pos diag.Pos, window string, grain Grain, both string) {
	if _, err := ParseWindow(window); err != nil {
		m.Faults.Errorf(pos, "%v", err)
	}
	if window != "" && grain != "" {
		m.Faults.Errorf(pos, "%s has both %s", m.Name, both).WithHint("keep one")
	}
}
