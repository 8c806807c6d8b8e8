package metrics

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/models/semantic"
)

// This file moves results along the time spine.

// offset leads back in time: by a window, or to the start of a period.
type offset struct {
	window  semantic.Window
	toGrain semantic.Grain
}

func (o offset) isNone() bool { return o == offset{} }

func (o offset) grain() semantic.Grain { return cmp.Or(o.window.Grain, o.toGrain) }

func offsetOf(pos diag.Pos, window string, toGrain semantic.Grain) (offset, error) {
	o := offset{toGrain: semantic.Grain(strings.ToLower(string(toGrain)))}
	o.window, _ = semantic.ParseWindow(window) // a metric with that fault is not planned
	if !o.isNone() && o.grain().Size() < 0 {
		return o, semantic.NotBuiltError{Diagnostic: diag.Errorf(pos,
			"%s is no standard grain, and custom ones are not supported", o.grain()).
			WithHint("use day, week, month, quarter or year")}
	}
	return o, nil
}

// truncated writes the start of a moment's period: a date, or a timestamp for less than a day.
func (p *planner) truncated(moment string, grain semantic.Grain) string {
	switch {
	case grain == semantic.Day:
		return p.d.Cast(moment, sqltype.Day)
	case grain.Size() > semantic.Day.Size():
		return p.d.Cast(p.d.SQL("truncate", moment, string(grain)), sqltype.Day)
	case grain.Size() < semantic.Grain("millisecond").Size():
		return p.d.Cast(moment, sqltype.Moment)
	}
	return p.d.SQL("truncate", p.d.Cast(moment, sqltype.Moment), string(grain))
}

func (p *planner) before(moment string, o offset) string {
	if o.toGrain != "" {
		return p.truncated(moment, o.toGrain)
	}
	return p.d.SQL("add_interval", moment, strconv.Itoa(-o.window.Count), string(o.window.Grain))
}

// isTime reports whether an item is the measure's own time, under either name.
func (p *planner) isTime(measure *semantic.Measure, item semantic.Item) bool {
	path, err := p.find(measure, item)
	return err == nil && len(path.Joins) == 0 && path.Dimension == measure.Time
}

// timeline is a metric with its groups and filters sorted by what they say of time.
type timeline struct {
	*planner
	metric  *semantic.Metric
	measure *semantic.Measure
	by      []semantic.Item
	// onTime name only the metric's time, others never do, and mixed name both.
	onTime, others, mixed []semantic.Filter
	// asked are those of them that are not part of the metric itself.
	asked []semantic.Filter
}

func (p *planner) timelineOf(m *semantic.Metric, filters []semantic.Filter, back offset) (*timeline, error) {
	t := &timeline{planner: p, metric: m, measure: p.layer.MeasuresOf(m)[0], by: p.groups}
	for _, f := range filters {
		switch times := len(lists.Filter(f.Items, t.isOwnTime)); times {
		case 0:
			t.others = append(t.others, f)
		case len(f.Items):
			t.onTime = append(t.onTime, f)
		default:
			t.mixed = append(t.mixed, f)
		}
	}
	switch {
	case back.isNone():
	case !t.hasTime():
		return nil, diag.Errorf(diag.Pos{}, "%s is compared with an earlier time, so the query needs one", m.Name).
			WithHint("group by metric_time")
	case len(t.mixed) > 0:
		return nil, diag.Errorf(t.mixed[0].Pos,
			"%s is compared with an earlier time, which this filter would cut off: %s", m.Name, t.mixed[0].Text).
			WithHint("put the condition on the time in a filter of its own; --where may be given several times")
	}
	return t, nil
}

func (t *timeline) isOwnTime(item semantic.Item) bool {
	return !slices.ContainsFunc(t.layer.MeasuresOf(t.metric), func(measure *semantic.Measure) bool { return !t.isTime(measure, item) })
}

func (t *timeline) hasTime() bool { return slices.ContainsFunc(t.by, t.isOwnTime) }

// finest gives the time group with the shortest grain. There must be one.
func (t *timeline) finest() semantic.Item {
	return slices.MinFunc(lists.Filter(t.by, t.isOwnTime), func(a, b semantic.Item) int { return a.Grain.Size() - b.Grain.Size() })
}

// spine adds the step with one moment for each period of a grain, and returns its name.
func (t *timeline) spine(grain semantic.Grain) (string, error) {
	sizeOf := func(s project.TimeSpine) int { return semantic.Grain(s.Grain).Size() }
	fitting := lists.Filter(t.layer.Spines, func(s project.TimeSpine) bool { return sizeOf(s) <= grain.Size() })
	if len(fitting) == 0 {
		return "", diag.Errorf(t.metric.Pos, "%s needs a time spine with a row for each %s", t.metric.Name, grain).
			WithHint("add such a model, with time_spine: {standard_granularity_column: NAME} among its properties")
	}
	spine := slices.MaxFunc(fitting, func(a, b project.TimeSpine) int { return sizeOf(a) - sizeOf(b) })
	moment, from := t.truncated(t.name(spine.Column), grain), t.from(spine.Model)
	for _, measure := range t.layer.MeasuresOf(t.metric) {
		r := t.rowsOf(measure)
		own := t.truncated(r.clock, grain.Coarser(semantic.Grain(spine.Grain)))
		lacked := own + " not in (select " + moment + " from " + from + " where " + moment + " is not null)"
		var warnings diag.List
		t.guard(render("select", selectInput{Columns: []string{"count(*)"}, From: r.own, Where: []string{lacked}}),
			warnings.Warnf(spine.Model.Pos, "%s has rows at times that the time spine %s lacks, and the result may leave those out",
				measure.Model.Name, spine.Model.Name).WithHint("make the time spine longer"))
	}
	in := selectInput{Distinct: true, Columns: []string{moment + " as moment"}, From: from}
	return t.add(string(grain)+"_spine", "The time spine, by "+string(grain)+".", in), nil
}

// alongSpine gives each period of the time spine the row of an offset ago. With keepsAll, a period without one stays.
func (t *timeline) alongSpine(found result, back offset, keepsAll bool, fill *int) (result, error) {
	own := t.measure.Time.TypeParams.Grain
	spine, err := t.spine(own)
	if err != nil {
		return found, err
	}
	at := func(item semantic.Item) string {
		if item, _ = t.withGrain(t.measure, item); item.Grain == own { // the item is known to be the time
			return "moment"
		}
		return t.truncated("moment", item.Grain)
	}
	periods, joined := selectInput{Distinct: true, From: spine}, selectInput{}
	periods.Where = lists.Map(t.onTime, func(f semantic.Filter) string { return t.written(t.measure, f, at) })
	values, groups := map[semantic.Item]string{}, t.groupNames(t.by)
	for i, item := range t.by {
		values[item] = "found." + groups[i]
		if t.isOwnTime(item) {
			values[item], periods.Columns = "periods."+groups[i], append(periods.Columns, as(at(item), groups[i]))
		}
		joined.Columns = append(joined.Columns, values[item])
	}
	period, join := groups[slices.Index(t.by, t.finest())], "join "
	earlier := "periods." + period
	if !back.isNone() {
		earlier = t.before(earlier, back)
	}
	if keepsAll {
		join, joined.Where = "left join ", t.filtersOnGroups(values)
	}
	joined.From = t.add(t.metric.Name+"_periods", "The periods for which "+t.metric.Name+" is shown.", periods) + " as periods"
	joined.Joins = []string{join + found.step + " as found on found." + period + " = " + earlier}
	joined.Columns = append(joined.Columns, as(filled("found."+found.column, fill), found.column))
	found.step = t.add(t.metric.Name+"_in_time", t.metric.Name+" at each period, or an offset before it.", joined)
	return found, nil
}

// filtersOnGroups writes the asked filters that name only groups, so that they also hold for the periods that have no rows.
func (t *timeline) filtersOnGroups(values map[semantic.Item]string) (conditions []string) {
	valueOf := func(item semantic.Item) string {
		item, _ = t.withGrain(t.measure, item) // the rows' own step has found it
		return values[item]
	}
	for _, f := range t.asked {
		if len(lists.Filter(f.Items, t.isOwnTime)) < len(f.Items) && !slices.Contains(lists.Map(f.Items, valueOf), "") {
			conditions = append(conditions, t.written(t.measure, f, valueOf))
		}
	}
	return conditions
}

// computedEarlier adds the steps for a ratio or a derived metric as it was an offset ago. Only its own filters see that time.
func (p *planner) computedEarlier(m *semantic.Metric, own, filters []semantic.Filter, back offset) (result, error) {
	t, err := p.timelineOf(m, filters, back)
	if err != nil {
		return result{}, err
	}
	if grain := t.finest().Grain; grain.Size() > back.grain().Size() || grain == semantic.Week && back.grain() != grain {
		return result{}, diag.Errorf(m.Pos, "%s is taken from an earlier %s, and cannot be shown by %s", m.Name, back.grain(), grain).
			WithHint("group by metric_time__" + string(back.grain()))
	}
	found, err := p.computed(m, slices.Concat(own, t.others))
	if err != nil {
		return found, err
	}
	return t.alongSpine(found, back, false, nil)
}
