package semantic

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/sqltext"
	"github.com/dvkit/dvkit/internal/models/jinja"
)

// This file reads conditions. Their calls are evaluated one by one, so that quoted values never pass through Jinja.

// Filter is a condition: SQL with items in it. It has one more piece of SQL than items.
type Filter struct {
	Pos   diag.Pos
	Text  string
	SQL   []string
	Items []Item
}

// NotBuiltError says that dbt has a feature, and dvkit lacks it.
type NotBuiltError struct{ *diag.Diagnostic }

func (e NotBuiltError) Unwrap() error { return e.Diagnostic }

// ParseFilter reads a condition. An item is a call such as {{ Dimension('customer__region') }}, or a bare name with two underscores.
// One from the command line, which has no place, may hold no subquery.
func ParseFilter(text string, pos diag.Pos) (Filter, error) {
	f := Filter{Pos: pos, Text: strings.TrimSpace(text)}
	fail := func(hint, reason string) (Filter, error) {
		return f, diag.Errorf(pos, "cannot read the filter %q: %s", f.Text, reason).WithHint(hint)
	}
	// A mark at the end shows whether every quote and comment was closed.
	marked, depth, copied, isClosed := f.Text+"\n;", 0, 0, false
	for token := range sqltext.Code(marked) {
		rest := marked[token.At:]
		switch {
		case token.At < copied:
		case token.End() == len(marked) && token.Is(";"):
			isClosed = true
		case strings.HasPrefix(rest, "{{") && strings.Contains(rest, "}}"):
			call, _, _ := strings.Cut(rest[2:], "}}")
			ref, err := ParseCall(strings.Trim(call, "-"))
			if err != nil {
				return fail("write a call such as {{ Dimension('customer__region') }}", err.Error())
			}
			if ref.IsMetric {
				return f, NotBuiltError{diag.Errorf(pos, "a filter on a metric is not supported: %s", f.Text).
					WithHint("compute that number in a model, and make it a dimension")}
			}
			f.SQL, f.Items, copied = append(f.SQL, marked[copied:token.At]), append(f.Items, ref.Item), token.At+len(call)+len("{{}}")
		case token.Kind == sqltext.Bare && (token.Is(MetricTime) || strings.Contains(token.Text, separator)):
			f.SQL, f.Items, copied = append(f.SQL, marked[copied:token.At]), append(f.Items, ParseItem(token.Text)), token.End()
		case token.Kind == sqltext.Literal && pos.File != "" && strings.Contains(token.Text, "{{"):
			return fail("write the value itself", "Jinja within quotes is not rendered")
		case token.Is("{"), token.Is(";"), token.Is(")") && depth == 0,
			pos.File == "" && slices.ContainsFunc([]string{"select", "table", "values"}, token.Is):
			return fail("write one condition, and put each text in single quotes", token.Text+" has no place in it")
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		}
	}
	if !isClosed || depth > 0 {
		return fail("write a quote within a text as two", "a quote, a bracket or a comment is not closed")
	}
	if len(f.Items) == 0 && pos.File == "" {
		return fail("write it as customer__region = 'north'", "it names no dimension or entity")
	}
	f.SQL = append(f.SQL, f.Text[copied:])
	if strings.Contains(f.Text, "--") {
		f.SQL[len(f.SQL)-1] += "\n" // or a comment would swallow what follows
	}
	return f, nil
}

// Write gives the condition with SQL in the place of each item.
func (f Filter) Write(value func(Item) string) string {
	sql := f.SQL[0]
	for i, item := range f.Items {
		sql += value(item) + f.SQL[i+1]
	}
	return sql
}

// Call is what Dimension, TimeDimension, Entity or Metric gives.
type Call struct {
	Item
	IsMetric, IsDescending bool
}

// ParseCall evaluates one such call.
func ParseCall(text string) (Call, error) {
	template, err := new(jinja.Env).ParseExpr("", text)
	if err != nil {
		return Call{}, fmt.Errorf("%s is no call", strings.TrimSpace(text))
	}
	value, err := template.Eval(jinja.Vars(map[string]jinja.Value{
		"Dimension": jinja.Func(callItem), "Entity": jinja.Func(callItem),
		"TimeDimension": jinja.Func(callTime), "Metric": jinja.Func(callMetric),
	}))
	if problem, is := errors.AsType[*jinja.Error](err); is {
		return Call{}, errors.New(problem.Message)
	}
	call, is := value.(Call)
	if !is {
		return call, fmt.Errorf("%s is no call of Dimension, TimeDimension or Entity", strings.TrimSpace(text))
	}
	return call, nil
}

func callItem(c *jinja.Call) (jinja.Value, error) {
	name, path := "", []string{}
	err := c.Bind("name", &name, "entity_path?", &path)
	return Call{Item: ParseItem(strings.Join(append(path, name), separator))}, err
}

func callTime(c *jinja.Call) (jinja.Value, error) {
	name, grain, path, isDescending := "", "", []string{}, false
	err := c.Bind("time_dimension_name", &name, "time_granularity_name?", &grain, "entity_path?", &path, "descending?", &isDescending)
	return Call{Item: ParseItem(strings.Join(append(path, name), separator)), IsDescending: isDescending}.at(grain), err
}

func callMetric(c *jinja.Call) (jinja.Value, error) {
	name, groupBy := "", []string{}
	err := c.Bind("metric_name", &name, "group_by?", &groupBy)
	return Call{Item: Item{Name: name}, IsMetric: true}, err
}

// at gives the call a grain. One that is unknown becomes part of the name, which then finds nothing.
func (c Call) at(grain string) Call {
	if grain != "" {
		c.Item = ParseItem(c.Name + separator + grain)
	}
	return c
}

// Attr gives the methods grain and descending.
func (c Call) Attr(name string) (jinja.Value, bool) {
	switch name {
	case "grain":
		return jinja.Func(func(call *jinja.Call) (jinja.Value, error) {
			var grain string
			err := call.Bind("time_granularity", &grain)
			return c.at(grain), err
		}), true
	case "descending":
		return jinja.Func(func(call *jinja.Call) (jinja.Value, error) {
			ordered := c
			err := call.Bind("is_descending", &ordered.IsDescending)
			return ordered, err
		}), true
	}
	return nil, false
}
