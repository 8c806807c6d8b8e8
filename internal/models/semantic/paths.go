package semantic

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
)

// This file finds what a measure can be grouped by. Joins lead only from many rows to one.

const (
	// MetricTime names the time dimension of whichever measure is asked for.
	MetricTime = "metric_time"
	separator  = "__"
	// maxJoins is MetricFlow's limit.
	maxJoins = 2
)

// Item is a name such as customer__region or metric_time__month.
type Item struct {
	// Name is in lower case, and lacks the grain.
	Name  string
	Grain Grain
}

// ParseItem splits the grain off a name.
func ParseItem(text string) Item {
	text = strings.ToLower(strings.TrimSpace(text))
	if at := strings.LastIndex(text, separator); at > 0 && Grain(text[at+len(separator):]).Size() >= 0 {
		return Item{text[:at], Grain(text[at+len(separator):])}
	}
	return Item{Name: text}
}

func (i Item) String() string {
	if i.Grain == "" {
		return i.Name
	}
	return i.Name + separator + string(i.Grain)
}

// Join reaches the one row of a model that has an entity's key.
type Join struct {
	Entity string
	Model  *Model
}

// Path leads from a measure's model to a dimension or an entity.
type Path struct {
	// Name has every entity on the way.
	Name    string
	Joins   []Join
	Element *Element
	// Dimension is nil for an entity.
	Dimension *Dimension
}

// Validity gives the dimensions between which each of the model's rows holds, or nil.
func (m *Model) Validity() (start, end *Dimension) {
	for _, d := range m.Dimensions {
		if d.TypeParams.Validity.IsStart {
			start = d
		}
		if d.TypeParams.Validity.IsEnd {
			end = d
		}
	}
	return start, end
}

// prefixes names the entities by which the model's own dimensions are known.
func (m *Model) prefixes() []string {
	keys := Names(lists.Filter(m.Entities, func(e *Entity) bool { return e.Type != "foreign" }))
	return names.Unique(names.Without(append(keys, m.PrimaryEntity), []string{""}))
}

// hasOneRowFor reports whether a key of the entity finds one row of the model, at any one time.
func (m *Model) hasOneRowFor(entity string) bool {
	start, _ := m.Validity()
	e := m.Entity(entity)
	return e != nil && (e.Type == "primary" || e.Type == "unique" || e.Type == "natural" && start != nil)
}

// Paths lists, by name, all ways from a model to a dimension or an entity. A name with several is ambiguous.
func (l *Layer) Paths(from *Model) map[string][]Path {
	paths := map[string][]Path{}
	add := func(prefix string, joins []Join, m *Model, arrivedBy string) {
		note := func(p Path) {
			p.Name = strings.ToLower(prefix + p.Element.Name)
			if known := paths[p.Name]; known == nil || len(known[0].Joins) == len(joins) {
				paths[p.Name] = append(known, p)
			}
		}
		for _, d := range m.Dimensions {
			if arrivedBy != "" {
				note(Path{Joins: joins, Element: &d.Element, Dimension: d})
			}
		}
		for _, e := range m.Entities {
			if !strings.EqualFold(e.Name, arrivedBy) {
				note(Path{Joins: joins, Element: &e.Element})
			}
		}
	}
	add("", nil, from, "")
	for _, prefix := range from.prefixes() {
		add(prefix+separator, nil, from, prefix)
	}
	for routes := l.onward(from, nil); len(routes) > 0; routes = routes[1:] {
		route := routes[0]
		last := route[len(route)-1]
		add(strings.Join(lists.Map(route, func(j Join) string { return j.Entity }), separator)+separator, route, last.Model, last.Entity)
		if len(route) < maxJoins {
			routes = append(routes, l.onward(from, route)...)
		}
	}
	return paths
}

// onward lists the routes that are one join longer.
func (l *Layer) onward(from *Model, route []Join) (longer [][]Join) {
	at := from
	if len(route) > 0 {
		at = route[len(route)-1].Model
	}
	for _, e := range at.Entities {
		for _, next := range l.Models {
			isPassed := slices.ContainsFunc(route, func(j Join) bool { return j.Model == next || strings.EqualFold(j.Entity, e.Name) })
			if next != from && !isPassed && next.hasOneRowFor(e.Name) {
				longer = append(longer, append(slices.Clone(route), Join{e.Name, next}))
			}
		}
	}
	return longer
}

// Find gives the one way from a measure to an item, or says why there is none. paths are those of its model.
func (l *Layer) Find(measure *Measure, paths map[string][]Path, item Item) (Path, error) {
	found := ending(paths, item.Name)
	if item.Name == MetricTime {
		found = []Path{{Name: MetricTime, Element: &measure.Time.Element, Dimension: measure.Time}}
	}
	fail := func(hint, format string, args ...any) (Path, error) {
		reason := fmt.Sprintf(format, args...)
		return Path{}, diag.Errorf(diag.Pos{}, "the measure %s cannot be split by %s: %s", measure.Name, item, reason).WithHint(hint)
	}
	if len(found) == 0 {
		hint := diag.DidYouMean(item.Name, append(PathNames(paths), MetricTime))
		for _, name := range slices.Backward(PathNames(paths)) {
			if strings.HasSuffix(name, separator+item.Name) {
				hint = fmt.Sprintf("did you mean %q?", name)
			}
		}
		if many := l.multiplying(measure.Model, item); many != nil {
			return fail("ask for a measure of "+many.Name+" instead, or leave this one out",
				"a row of %s can have many rows in %s, so the join would count it more than once", measure.Model.Name, many.Name)
		}
		return fail(hint, "no such dimension or entity is within %d joins of %s", maxJoins, measure.Model.Name)
	}
	path := found[0]
	switch d := path.Dimension; {
	case len(found) > 1:
		route := func(p Path) string {
			return names.List(lists.Map(p.Joins, func(j Join) string { return j.Model.Name }))
		}
		return fail("rename it in one of them", "it could be reached through %s, or through %s", route(path), route(found[1]))
	case item.Grain == "":
	case d == nil || !d.IsTime():
		return fail("write "+item.Name, "only a time dimension has grains")
	case item.Grain.Size() < d.TypeParams.Grain.Size():
		return fail("ask for a longer grain", "%s is known only to the %s", d.Name, d.TypeParams.Grain)
	}
	for _, join := range path.Joins {
		if err := join.Model.Faults.Err(); err != nil {
			return path, err
		}
	}
	return path, nil
}

// ending finds the paths of a name, or else the nearest that end in it. So customer__region may stand for sale__customer__region.
// A dimension always needs its entity, because its name alone could mean something else to each measure.
func ending(paths map[string][]Path, name string) (found []Path) {
	if paths[name] != nil {
		return paths[name]
	}
	for _, full := range slices.Sorted(maps.Keys(paths)) {
		ways := paths[full]
		switch {
		case !strings.HasSuffix(full, separator+name) || ways[0].Dimension != nil && !strings.Contains(name, separator):
		case found == nil || len(ways[0].Joins) < len(found[0].Joins):
			found = ways
		case len(ways[0].Joins) == len(found[0].Joins):
			found = slices.Concat(found, ways)
		}
	}
	return found
}

// multiplying finds a model that has the item, and that leads to the given one. From there, a join would go from one to many.
func (l *Layer) multiplying(from *Model, item Item) *Model {
	parts := strings.Split(item.Name, separator)
	element := parts[len(parts)-1]
	for _, m := range l.Models {
		isNamed := len(parts) == 1 && m.Entity(element) != nil || len(parts) > 1 && m.Entity(parts[len(parts)-2]) != nil &&
			(m.Dimension(element) != nil || m.Entity(element) != nil)
		if isNamed && m != from && slices.ContainsFunc(l.reachedFrom(m), func(other *Model) bool {
			return slices.ContainsFunc(other.Entities, func(e *Entity) bool {
				return from.Entity(e.Name) != nil && !other.hasOneRowFor(e.Name)
			})
		}) {
			return m
		}
	}
	return nil
}

// reachedFrom lists a model and those that one join leads to.
func (l *Layer) reachedFrom(m *Model) []*Model {
	return append(lists.Map(l.onward(m, nil), func(route []Join) *Model { return route[0].Model }), m)
}

// PathNames lists the names that are not ambiguous, the nearest first.
func PathNames(paths map[string][]Path) (known []string) {
	for name, ways := range paths {
		if len(ways) == 1 {
			known = append(known, name)
		}
	}
	slices.Sort(known)
	slices.SortStableFunc(known, func(a, b string) int { return len(paths[a][0].Joins) - len(paths[b][0].Joins) })
	return known
}

// GroupingsOf names all that each of a metric's measures can be split by.
func (l *Layer) GroupingsOf(m *Metric) (shared []string) {
	for i, measure := range l.MeasuresOf(m) {
		own := append([]string{MetricTime}, PathNames(l.Paths(measure.Model))...)
		if i == 0 {
			shared = own
		}
		shared = lists.Filter(shared, func(name string) bool { return slices.Contains(own, name) })
	}
	return shared
}
