package metrics

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/semantic"
)

// This file joins a measure's rows to what they are split and filtered by.

// rows is the FROM clause of one measure.
type rows struct {
	*planner
	measure *semantic.Measure
	// own is the alias of the measure's model.
	own string
	// clock is the value of metric_time: the rows' own time, or that of the time spine.
	clock   string
	joins   []string
	aliases map[string]string
	// err is the first item that could not be reached.
	err error
}

func (p *planner) rowsOf(measure *semantic.Measure) *rows {
	r := &rows{planner: p, measure: measure, own: p.sourceOf(measure.Model).name, aliases: map[string]string{}}
	r.clock = r.ownTime()
	return r
}

func (r *rows) ownTime() string { return r.column(r.own, r.measure.Model, &r.measure.Time.Element) }

// value writes an item, and adds the joins that lead to it.
func (r *rows) value(item semantic.Item) string {
	item, err := r.withGrain(r.measure, item)
	path, findErr := r.find(r.measure, item)
	if err != nil || findErr != nil {
		r.fail(findErr)
		return ""
	}
	alias, model := r.own, r.measure.Model
	for i := range path.Joins {
		alias, model = r.join(alias, model, path.Joins[:i+1]), path.Joins[i].Model
	}
	sql := r.column(alias, model, path.Element)
	if r.isTime(r.measure, item) {
		sql = r.clock
	}
	if item.Grain == "" || item.Grain == path.Dimension.TypeParams.Grain {
		return sql
	}
	return r.truncated(sql, item.Grain)
}

func (r *rows) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// condition writes a filter, whose place an unknown item's error gets.
func (r *rows) condition(f semantic.Filter) string {
	before := r.err
	sql := r.written(r.measure, f, r.value)
	if r.err != nil && before == nil {
		r.err = diag.From(r.err, f.Pos)
	}
	return sql
}

// join adds the last join of a route unless it is there, and returns its alias.
func (r *rows) join(left string, from *semantic.Model, route []semantic.Join) string {
	key := strings.Join(lists.Map(route, func(j semantic.Join) string { return j.Entity + " " + j.Model.Name }), " ")
	if alias, found := r.aliases[key]; found {
		return alias
	}
	entity, to := route[len(route)-1].Entity, route[len(route)-1].Model
	r.fail(r.checkModel(to))
	table := r.sourceOf(to).name
	alias := table
	if slices.ContainsFunc(r.joins, func(join string) bool { return strings.HasPrefix(join, "left join "+table+" ") }) {
		alias = fmt.Sprint("joined_", len(r.joins)+1)
		table += " as " + alias
	}
	r.aliases[key] = alias
	same := func(theirs, ours *semantic.Element) string {
		return r.column(alias, to, theirs) + " = " + r.column(left, from, ours)
	}
	on := []string{same(&to.Entity(entity).Element, &from.Entity(entity).Element)}
	for _, d := range to.Dimensions {
		if own := from.Dimension(d.Name); d.IsPartition && own != nil && own.IsPartition {
			on = append(on, same(&d.Element, &own.Element))
		}
	}
	if start, end := to.Validity(); start != nil && end != nil {
		until := r.column(alias, to, &end.Element)
		on = append(on, r.clock+" >= "+r.column(alias, to, &start.Element), "("+r.clock+" < "+until+" or "+until+" is null)")
	}
	r.joins = append(r.joins, "left join "+table+" on "+strings.Join(on, " and "))
	r.guardJoin(entity, to)
	return alias
}

// guardJoin makes sure, on the rows themselves, that the joins so far have multiplied none.
func (r *rows) guardJoin(entity string, to *semantic.Model) {
	surplus := "count(*) - (select count(*) from " + r.own + ")"
	joins := lists.Filter(r.joins, func(join string) bool { return strings.HasPrefix(join, "left join ") })
	joins = lists.Map(joins, func(join string) string { return strings.ReplaceAll(join, r.clock, r.ownTime()) }) // the spine repeats rows
	r.guard(render("select", selectInput{Columns: []string{surplus}, From: r.own, Joins: joins}),
		diag.Errorf(to.Entity(entity).Pos, "%s has several rows for one %s, so the join would count rows of %s more than once",
			to.Node.Name, entity, r.measure.Model.Name).
			WithHint("make the key unique in that model, and give it a unique test; a model with history needs validity_params"))
}
