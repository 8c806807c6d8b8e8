package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/models/semantic"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/workspace"
)

// Query is the SQL for a request.
type Query struct {
	SQL string
	// Columns name the result's columns in full, which the engine may cut short.
	Columns []string
	guards  []guard
}

// planner writes one query. Each metric is aggregated by itself, and only the results are joined, so that no measure is multiplied.
type planner struct {
	layer  *semantic.Layer
	d      *dialect.Dialect
	from   func(*project.Node) string
	paths  map[*semantic.Model]map[string][]semantic.Path
	groups []semantic.Item
	// defaultGrain is that of a metric_time which names none.
	defaultGrain semantic.Grain

	sources []*source
	steps   []step
	taken   map[string]bool
	guards  []guard
	planned int
}

// result is a step with a row for each group, and one value.
type result struct {
	step, column string
	// fill stands for the value where the step has no row. It may be nil.
	fill *int
}

// maxParts bounds a query whose metrics are made from each other many times over.
const maxParts = 1000

// Plan writes the SQL for a request, or says why there is none.
func Plan(w *workspace.Workspace, r Request) (*Query, error) {
	p := &planner{
		layer: w.Semantic, d: w.Target.Dialect, from: w.From, defaultGrain: semantic.Day,
		paths: map[*semantic.Model]map[string][]semantic.Path{}, taken: map[string]bool{},
	}
	metrics, err := p.findMetrics(r.Metrics)
	if err != nil {
		return nil, err
	}
	for _, item := range r.GroupBy {
		if item, err = p.withGrain(p.layer.MeasuresOf(metrics[0])[0], item); err != nil {
			return nil, err
		}
		p.groups = append(p.groups, p.inFull(metrics, item))
	}
	q := &Query{Columns: append(lists.Map(p.groups, semantic.Item.String), semantic.Names(metrics)...)}
	if len(names.Unique(q.Columns)) < len(q.Columns) {
		return nil, diag.Errorf(diag.Pos{}, "the result would have two columns of one name: %s", names.List(q.Columns)).
			WithHint("ask for each once")
	}
	var results []result
	for _, m := range metrics {
		found, err := p.metric(m, r.Where, offset{})
		if err != nil {
			return nil, err
		}
		results = append(results, found)
	}
	last := p.combined(results, semantic.Names(metrics))
	if last.OrderBy, err = p.order(r.OrderBy, q.Columns); err != nil {
		return nil, err
	}
	if r.Limit != nil {
		last.Limit = strconv.Itoa(*r.Limit)
	}
	sources := p.sourceSteps()
	q.SQL = render("query", queryInput{slices.Concat(sources, p.steps), render("select", last)})
	for _, g := range p.guards {
		g.query = render("query", queryInput{sources, g.query})
		q.guards = append(q.guards, g)
	}
	return q, nil
}

// findMetrics refuses a metric if it, or anything that it is made from, has a fault or is of a kind that is not built.
func (p *planner) findMetrics(wanted []string) (metrics []*semantic.Metric, err error) {
	if len(wanted) == 0 {
		return nil, diag.Errorf(diag.Pos{}, "no metric is asked for").WithHint("add --metrics NAME; dvkit metrics list shows the names")
	}
	for _, name := range wanted {
		m := p.layer.Metric(name)
		if m == nil {
			return nil, diag.Errorf(diag.Pos{}, "there is no metric %q", name).
				WithHint(diag.DidYouMean(name, semantic.Names(p.layer.Metrics)))
		}
		for _, part := range p.layer.Parts(m) {
			if part.Type == "conversion" {
				return nil, semantic.NotBuiltError{Diagnostic: diag.Errorf(part.Pos,
					"%s is a conversion metric, which is not supported", part.Name).
					WithHint("compute the conversions in a model, and give that a measure")}
			}
			if err := part.Faults.Err(); err != nil {
				return nil, err
			}
		}
		for _, measure := range p.layer.MeasuresOf(m) {
			if err := p.checkModel(measure.Model); err != nil {
				return nil, err
			}
			p.defaultGrain = p.defaultGrain.Coarser(measure.Time.TypeParams.Grain)
		}
		metrics = append(metrics, m)
	}
	if stated := lists.Filter(metrics, func(m *semantic.Metric) bool { return m.Grain != "" }); len(stated) == len(metrics) {
		p.defaultGrain = ""
	}
	for _, m := range metrics {
		p.defaultGrain = p.defaultGrain.Coarser(m.Grain)
	}
	return metrics, nil
}

func (p *planner) checkModel(m *semantic.Model) error {
	if err := m.Faults.Err(); err != nil {
		return err
	}
	if m.Node.Config.Materialized == project.Ephemeral {
		return diag.Errorf(m.Pos, "%s is ephemeral, so the semantic model %s has nothing to read", m.Node.Name, m.Name).
			WithHint("make it a view")
	}
	return nil
}

func (p *planner) find(measure *semantic.Measure, item semantic.Item) (semantic.Path, error) {
	if p.paths[measure.Model] == nil {
		p.paths[measure.Model] = p.layer.Paths(measure.Model)
	}
	return p.layer.Find(measure, p.paths[measure.Model], item)
}

// inFull puts in the entities that a name has left out, if they are the same for every measure.
func (p *planner) inFull(metrics []*semantic.Metric, item semantic.Item) semantic.Item {
	var found []string
	for _, measure := range slices.Concat(lists.Map(metrics, p.layer.MeasuresOf)...) {
		path, _ := p.find(measure, item) // that measure's own step reports an error
		found = append(found, path.Name)
	}
	if found = names.Unique(found); len(found) == 1 {
		item.Name = found[0]
	}
	return item
}

// withGrain gives a time dimension its grain, if the item names none.
func (p *planner) withGrain(measure *semantic.Measure, item semantic.Item) (semantic.Item, error) {
	path, err := p.find(measure, item)
	switch {
	case err != nil || item.Grain != "":
	case item.Name == semantic.MetricTime:
		item.Grain = p.defaultGrain.Coarser(path.Dimension.TypeParams.Grain)
	case path.Dimension != nil && path.Dimension.IsTime():
		item.Grain = path.Dimension.TypeParams.Grain
	}
	return item, err
}

// metric adds the steps for a metric under some filters, as it was an offset ago.
func (p *planner) metric(m *semantic.Metric, filters []semantic.Filter, back offset) (result, error) {
	if p.planned++; p.planned > maxParts {
		return result{}, fmt.Errorf("the metrics have more than %d parts; ask for fewer", maxParts)
	}
	own, err := filtersIn(m.Filter)
	if err != nil {
		return result{}, err
	}
	if m.Type == semantic.Simple || m.Type == semantic.Cumulative {
		return p.aggregated(m, own, filters, back)
	}
	if back.isNone() {
		return p.computed(m, slices.Concat(own, filters))
	}
	return p.computedEarlier(m, own, filters, back)
}

// computed adds the steps for a ratio or a derived metric.
func (p *planner) computed(m *semantic.Metric, filters []semantic.Filter) (result, error) {
	var results []result
	var aliases []string
	for _, input := range m.Inputs() {
		own, err := filtersIn(input.Filter)
		if err != nil {
			return result{}, err
		}
		back, err := offsetOf(input.Pos, input.OffsetWindow, input.OffsetToGrain)
		if err != nil {
			return result{}, err
		}
		found, err := p.metric(p.layer.Metric(input.Name), slices.Concat(own, filters), back)
		if err != nil {
			return result{}, err
		}
		results, aliases = append(results, found), append(aliases, cmp.Or(input.Alias, input.Name))
	}
	value := expression(m.Params.Expr)
	if m.Type == semantic.Ratio {
		aliases = []string{"numerator", "denominator"}
		value = p.asDouble(aliases[0]) + " / nullif(" + p.asDouble(aliases[1]) + ", 0)"
	}
	inputs := p.add(m.Name+"_inputs", "What "+m.Name+" is made from.", p.combined(results, aliases))
	name := p.name(m.Name)
	in := selectInput{Columns: append(p.groupNames(p.groups), as(value, name)), From: inputs}
	return result{step: p.add(m.Name, "The "+m.Type+" metric "+m.Name+".", in), column: name}, nil
}

func (p *planner) groupNames(groups []semantic.Item) []string {
	return lists.Map(groups, func(item semantic.Item) string {
		if name := item.String(); len(name) <= longestName {
			return p.name(name)
		}
		return fmt.Sprint("group_", 1+slices.Index(p.groups, item))
	})
}

// combined puts results side by side. A join does not match NULL groups, so the grouping brings those together.
func (p *planner) combined(results []result, aliases []string) (in selectInput) {
	groups := p.groupNames(p.groups)
	keys := make([][]string, len(groups))
	var values, used []string
	for i, r := range results {
		alias, from := r.step, r.step
		if slices.Contains(used, r.step) {
			alias = fmt.Sprint("input_", i+1)
			from += " as " + alias
		}
		used = append(used, alias)
		var same []string
		for n, group := range groups {
			same, keys[n] = append(same, alias+"."+group+" = "+firstOf(keys[n])), append(keys[n], alias+"."+group)
		}
		switch {
		case i == 0:
			in.From = from
		case len(groups) == 0:
			in.Joins = append(in.Joins, "cross join "+from)
		default:
			in.Joins = append(in.Joins, "full join "+from+" on "+strings.Join(same, " and "))
		}
		value := alias + "." + r.column
		if len(results) > 1 && len(groups) > 0 {
			value, in.GroupBy = filled("max("+value+")", r.fill), positions(len(groups))
		}
		values = append(values, as(value, p.name(aliases[i])))
	}
	for n, group := range groups {
		in.Columns = append(in.Columns, as(firstOf(keys[n]), group))
	}
	in.Columns = append(in.Columns, values...)
	return in
}

func firstOf(values []string) string {
	if len(values) == 1 {
		return values[0]
	}
	return "coalesce(" + names.List(values) + ")"
}

func filled(value string, fill *int) string {
	if fill == nil {
		return value
	}
	return firstOf([]string{value, strconv.Itoa(*fill)})
}

// order sorts by what was asked for, and then by the groups, so that a query always gives its rows in one order.
func (p *planner) order(wanted []semantic.Call, columns []string) (order []string, err error) {
	var used []int
	for _, call := range wanted {
		at := names.Index(columns, call.String())
		if at < 0 {
			at = slices.IndexFunc(p.groups, func(item semantic.Item) bool {
				return strings.HasSuffix("__"+item.Name, "__"+call.Name) && (call.Grain == "" || call.Grain == item.Grain)
			})
		}
		if at < 0 {
			return nil, diag.Errorf(diag.Pos{}, "the rows cannot be ordered by %s, which is not among their columns", call).
				WithHint(diag.DidYouMean(call.String(), columns))
		}
		used, order = append(used, at), append(order, fmt.Sprint(at+1))
		if call.IsDescending {
			order[len(order)-1] += " desc nulls last"
		}
	}
	for at, position := range positions(len(p.groups)) {
		if !slices.Contains(used, at) {
			order = append(order, position)
		}
	}
	return order, nil
}
