package metrics

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/models/semantic"
)

// This file writes the steps of a simple or a cumulative metric.

// aggregation is one such metric, as one query needs it.
type aggregation struct {
	*timeline
	input *semantic.MeasureInput
	// reach is how far a cumulative metric looks back. isRunning says that it has a value for each step of time.
	reach     offset
	isRunning bool
	// early shifts the rows before they are aggregated, and late shifts the result. At most one is set.
	early, late offset
}

func (p *planner) aggregated(m *semantic.Metric, own, filters []semantic.Filter, back offset) (result, error) {
	ofMeasure, err := filtersIn(m.Params.Measure.Filter)
	if err != nil {
		return result{}, err
	}
	t, err := p.timelineOf(m, slices.Concat(ofMeasure, own, filters), back)
	if err != nil {
		return result{}, err
	}
	t.asked = filters
	a := &aggregation{timeline: t, input: m.Params.Measure}
	if err := a.accumulate(); err != nil {
		return result{}, err
	}
	// As in MetricFlow: a result is shifted whole, unless its periods do not fit the offset.
	a.late = back
	if !back.isNone() && (a.finest().Grain.Size() > back.grain().Size() || a.finest().Grain == semantic.Week && back.toGrain != "") {
		a.early, a.late = back, offset{}
	}
	found, err := a.aggregate()
	if err == nil && (!a.late.isNone() || a.input.JoinToTimeSpine && a.hasTime()) {
		found, err = a.alongSpine(found, a.late, a.input.JoinToTimeSpine, a.input.FillNullsWith)
	}
	if err == nil && len(a.by) > len(p.groups) {
		found = a.oneValueAPeriod(found)
	}
	return found, err
}

// accumulate readies a cumulative metric. It is worked out for each step of its measure's own grain.
func (a *aggregation) accumulate() (err error) {
	if a.metric.Type != semantic.Cumulative {
		return nil
	}
	params := a.metric.Params.Cumulative
	if a.reach, err = offsetOf(a.metric.Pos, params.Window, params.GrainToDate); err != nil {
		return err
	}
	if a.isRunning = a.hasTime(); !a.isRunning && (!a.reach.isNone() || len(a.onTime)+len(a.mixed) > 0) {
		return diag.Errorf(diag.Pos{}, "the cumulative metric %s has a value for each %s here, and they cannot be added up",
			a.metric.Name, a.measure.Time.TypeParams.Grain).WithHint("group by metric_time")
	}
	if own := a.measure.Time.TypeParams.Grain; a.isRunning && a.finest().Grain != own {
		a.by = append(slices.Clone(a.by), semantic.Item{Name: semantic.MetricTime, Grain: own})
	}
	return nil
}

// aggregate adds the step for the rows that count, and the one that groups them.
func (a *aggregation) aggregate() (result, error) {
	r := a.rowsOf(a.measure)
	where, err := a.joinSpines(r)
	if err != nil {
		return result{}, err
	}
	groups, value := a.groupNames(a.by), "measured"
	in := selectInput{From: r.own}
	for i, item := range a.by {
		in.Columns = append(in.Columns, as(r.value(item), groups[i]))
	}
	in.Columns = append(in.Columns, as(a.column(r.own, a.measure.Model, &a.measure.Element), value))
	filters := slices.Concat(a.others, a.mixed)
	if a.late.isNone() {
		filters = append(filters, a.onTime...)
	}
	in.Where = append(where, lists.Map(filters, r.condition)...)
	grouped := selectInput{GroupBy: positions(len(groups))}
	if a.measure.NonAdditive != nil {
		in.Columns, grouped.Where = append(in.Columns, a.isChosen(r)+" as is_chosen"), []string{"is_chosen"}
	}
	if in.Joins = r.joins; r.err != nil {
		return result{}, r.err
	}
	name := a.name(a.metric.Name)
	grouped.From = a.add(a.metric.Name+"_rows", "The rows that count for "+a.metric.Name+".", in)
	grouped.Columns = append(groups, as(filled(a.function(value), a.input.FillNullsWith), name))
	return result{a.add(a.metric.Name, "The "+a.metric.Type+" metric "+a.metric.Name+".", grouped), name, a.input.FillNullsWith}, nil
}

// joinSpines repeats each row at the times for which it counts, and returns any further conditions.
func (a *aggregation) joinSpines(r *rows) (where []string, err error) {
	if !a.isRunning && a.early.isNone() {
		return nil, nil
	}
	own := a.measure.Time.TypeParams.Grain
	spine, err := a.spine(own)
	if err != nil {
		return nil, err
	}
	if a.isRunning {
		on := r.clock + " <= running.moment"
		if a.reach.toGrain != "" {
			on += " and " + r.clock + " >= " + a.before("running.moment", a.reach)
		} else if !a.reach.isNone() {
			on += " and " + r.clock + " > " + a.before("running.moment", a.reach)
		}
		r.joins, r.clock = append(r.joins, "join "+spine+" as running on "+on), "running.moment"
	}
	if !a.early.isNone() {
		r.joins, r.clock = append(r.joins, "join "+spine+" as later on "+a.before("later.moment", a.early)+" = "+r.clock), "later.moment"
		if grain := a.finest().Grain; a.early.toGrain != "" && grain != own { // or each day of a period would bring the same rows
			where = append(where, a.truncated(r.clock, grain)+" = "+r.clock)
		}
	}
	return where, nil
}

// isChosen writes the condition that a row is of the first or the last moment, for a measure that does not add up over time.
func (a *aggregation) isChosen(r *rows) string {
	spec, model := a.measure.NonAdditive, a.measure.Model
	among := lists.Map(spec.Groupings, func(name string) string { return a.column(r.own, model, &model.Entity(name).Element) })
	if a.hasTime() {
		among = append(among, r.value(a.finest()))
	}
	window := ""
	if len(among) > 0 {
		window = "partition by " + names.List(among)
	}
	moment := a.column(r.own, model, &model.Dimension(spec.Name).Element)
	return moment + " = " + cmp.Or(spec.Choice, "min") + "(" + moment + ") over (" + window + ")"
}

func (a *aggregation) function(value string) string {
	switch a.measure.Agg {
	case "count_distinct":
		return "count(distinct " + value + ")"
	case "count":
		return "sum(case when " + value + " is not null then 1 else 0 end)"
	case "sum_boolean":
		return "sum(case when cast(" + value + " as boolean) then 1 else 0 end)"
	case "average":
		return "avg(" + a.asDouble(value) + ")"
	case "median":
		return a.d.SQL("percentile", a.asDouble(value), "0.5")
	case "percentile":
		share := strconv.FormatFloat(*a.measure.AggParams.Percentile, 'f', -1, 64)
		if a.measure.AggParams.IsDiscrete {
			return a.d.SQL("discrete_percentile", value, share)
		}
		return a.d.SQL("percentile", a.asDouble(value), share)
	}
	return a.measure.Agg + "(" + value + ")"
}

// asDouble keeps an engine from rounding a quotient to the scale of its inputs.
func (p *planner) asDouble(value string) string { return p.d.Cast(value, sqltype.Double) }

// oneValueAPeriod gives each week or month the value of its first day, or its last, or their average.
func (a *aggregation) oneValueAPeriod(daily result) result {
	all := a.groupNames(a.by)
	groups, moment := all[:len(all)-1], all[len(all)-1]
	period, choice := "partition by "+names.List(groups), cmp.Or(a.metric.Params.Cumulative.PeriodAgg, "first")
	value := map[string]string{
		"first":   "first_value(" + daily.column + ") over (" + period + " order by " + moment + ")",
		"last":    "first_value(" + daily.column + ") over (" + period + " order by " + moment + " desc)",
		"average": "avg(" + a.asDouble(daily.column) + ") over (" + period + ")",
	}[choice]
	in := selectInput{Distinct: true, Columns: append(slices.Clone(groups), as(value, daily.column)), From: daily.step}
	daily.step = a.add(a.metric.Name+"_by_period", "The "+choice+" value of "+a.metric.Name+" in each period.", in)
	return daily
}
