package sqltrace

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
)

// item gives the columns of one entry in a select list.
func (s *scope) item(e *expression) Relation {
	if e.Class == "STAR" {
		return s.expand(e)
	}
	if repeated := repeatedStar(e); repeated != nil {
		columns := s.expand(repeated)
		columns.Columns = lists.Map(columns.Columns, func(v Value) Value { return Value{Name: v.Name, Steps: s.text.of(e)}.with(v) })
		return columns
	}
	return Relation{Columns: []Value{s.value(e, e.Alias)}}
}

// repeatedStar finds the COLUMNS(...) for each of whose columns an expression is repeated.
func repeatedStar(e *expression) *expression {
	if e.Class == "STAR" && e.Columns {
		return e
	}
	for _, operand := range e.operands() {
		if found := repeatedStar(operand); found != nil {
			return found
		}
	}
	return nil
}

func (s *scope) value(e *expression, alias string) Value {
	if e.Class == "COLUMN_REF" {
		v := s.column(e.Names)
		return v.named(cmp.Or(alias, e.Names[len(e.Names)-1]))
	}
	return Value{Name: alias, Steps: s.text.of(e)}.with(s.inputs(e))
}

// inputs gathers all the columns that an expression names.
func (s *scope) inputs(e *expression) (v Value) {
	switch e.Class {
	case "COLUMN_REF":
		return s.column(e.Names).named("")
	case "STAR":
		return s.expand(e).whole()
	case "POSITIONAL_REFERENCE":
		if e.Index <= len(s.rows.Columns) {
			return s.rows.Columns[e.Index-1].named("")
		}
	case "SUBQUERY":
		v = s.subquery(e)
	case "LAMBDA":
		return s.lambda(e)
	}
	for _, operand := range e.operands() {
		v = v.with(s.inputs(operand))
	}
	return v
}

// subquery takes the columns of the WHERE clause where they alone decide the value, as for EXISTS and count(*).
func (s *scope) subquery(e *expression) (v Value) {
	q := e.Subquery.Node
	rows, within := s.enter(q)
	if e.SubqueryType != "EXISTS" {
		v = rows.whole()
	}
	if len(v.From) == 0 && q.Where != nil {
		v = v.with(within.inputs(q.Where))
	}
	v.Steps = slices.DeleteFunc(v.Steps, func(step string) bool { return strings.Contains(strings.Join(s.text.of(e), ""), step) })
	return v
}

// lambda also takes the JSON operator ->, which the parser cannot tell from one.
func (s *scope) lambda(e *expression) Value {
	if e.Expr.Class == "CONSTANT" {
		return s.inputs(e.LHS)
	}
	within := s.inner()
	for _, parameter := range append(e.LHS.operands(), e.LHS) {
		if len(parameter.Names) == 1 {
			within.rows.Columns = append(within.rows.Columns, Value{Name: parameter.Names[0]})
		}
	}
	return within.inputs(e.Expr)
}

// keyword finds the functions that are written like a column.
var keyword = regexp.MustCompile(`(?i)^(current_\w+|localtime|localtimestamp|session_user|user)$`)

// column resolves a name. Parts after the column's own name are the fields of a struct.
func (s *scope) column(parts []string) Value {
	withFields := func(v Value, fields []string) Value {
		if len(fields) > 0 {
			return Value{Steps: []string{strings.Join(parts, ".")}}.with(v)
		}
		return v
	}
	for at := s; at != nil; at = at.outer {
		for i := len(parts) - 1; i > 0; i-- {
			if v, found := at.sources[strings.ToLower(parts[i-1])].Find(parts[i]); found {
				return withFields(v, parts[i+1:])
			}
		}
		if i := at.rows.index(parts[0]); i >= 0 {
			return withFields(at.rows.Columns[i], parts[1:])
		}
		if i := at.selected.index(parts[0]); i >= 0 {
			return withFields(at.selected.Columns[i], parts[1:])
		}
	}
	if keyword.MatchString(parts[0]) {
		return Value{Steps: parts[:1]}
	}
	for at := s; at != nil; at = at.outer {
		if row, isTable := at.sources[strings.ToLower(parts[0])]; isTable && len(parts) == 1 && row.Others == nil {
			return Value{Steps: parts}.with(row.whole())
		}
		if v, found := at.rows.Find(parts[0]); found {
			return withFields(v, parts[1:])
		}
	}
	return doubt("no table in the query is known to have %s", strings.Join(parts, "."))
}

// expand gives the columns of a * or of COLUMNS(...).
func (s *scope) expand(e *expression) Relation {
	rows := s.rows
	if e.Relation != "" {
		found := false
		for at := s; at != nil && !found; at = at.outer {
			rows, found = at.sources[strings.ToLower(e.Relation)]
		}
		if !found { // it is a struct
			return each(Value{Steps: []string{e.Relation + ".*"}}.with(s.column([]string{e.Relation})))
		}
	}
	isChosen, isFollowed := chooser(e.Expr)
	if !isFollowed {
		return Untraced("COLUMNS is followed only with *, a list or a pattern")
	}
	rows.Columns = lists.Filter(rows.Columns, func(v Value) bool { return isChosen(v.Name) && !names.Has(e.Exclude, v.Name) })
	for _, excluded := range e.QualifiedExclude {
		own, _ := s.sources[strings.ToLower(excluded.Table)].Find(excluded.Column)
		if i := slices.IndexFunc(rows.Columns, func(v Value) bool { return v.Name == own.Name && slices.Equal(v.From, own.From) }); i >= 0 {
			rows.Columns = slices.Delete(rows.Columns, i, i+1)
		}
	}
	put := func(name string, v Value) {
		if i := rows.index(name); i >= 0 {
			rows.Columns[i] = v
		} else {
			rows.Columns = append(rows.Columns, v)
		}
	}
	for _, replaced := range e.Replace {
		replaced.Value.Alias = replaced.Key
		put(replaced.Key, s.value(replaced.Value, replaced.Key))
	}
	for _, renamed := range e.Rename {
		old, _ := rows.Find(renamed.Key.Column)
		put(renamed.Key.Column, old.named(renamed.Value))
	}
	return rows
}

// chooser gives the test for the names that the argument of COLUMNS takes.
func chooser(argument *expression) (isChosen func(string) bool, isFollowed bool) {
	textOf := func(e *expression) string { return e.Value.text() }
	switch {
	case argument == nil:
		return func(string) bool { return true }, true
	case argument.Class == "CONSTANT":
		pattern, err := regexp.Compile(textOf(argument))
		if err != nil {
			return nil, false
		}
		return pattern.MatchString, true
	case argument.Function == "list_value":
		return func(name string) bool { return names.Has(lists.Map(argument.Children, textOf), name) }, true
	}
	return nil, false
}
