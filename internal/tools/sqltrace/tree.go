package sqltrace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// This file has the parts of DuckDB's syntax tree that tell where values come from.

type statement struct{ Node *query }

type query struct {
	Type   string
	CTEMap struct {
		Map []struct {
			Key   string
			Value struct {
				Aliases []string
				Query   statement
			}
		}
	} `json:"cte_map"`
	SelectList []*expression `json:"select_list"`
	From       *tableRef     `json:"from_table"`
	Where      *expression   `json:"where_clause"`
	SetOp      string        `json:"setop_type"`
	Left       *query
	Right      *query
	// CTEName and Aliases are those of a recursive query.
	CTEName string `json:"cte_name"`
	Aliases []string
}

type tableRef struct {
	Type, Alias   string
	ColumnAliases []string `json:"column_name_alias"`
	Schema        string   `json:"schema_name"`
	Name          string   `json:"table_name"`
	Subquery      statement
	Function      *expression
	Values        [][]*expression

	Left, Right *tableRef
	JoinType    string   `json:"join_type"`
	RefType     string   `json:"ref_type"`
	Using       []string `json:"using_columns"`

	Source     *tableRef
	Aggregates []*expression
	Groups     []string
	Pivots     []struct {
		Expressions []*expression `json:"pivot_expressions"`
		Entries     []struct {
			Star   *expression `json:"star_expr"`
			Values []constant
		}
	}
}

type constant struct{ Value json.RawMessage }

// text is empty for any other type.
func (c constant) text() (text string) {
	_ = json.Unmarshal(c.Value, &text)
	return text
}

type order struct{ Expression *expression }

type expression struct {
	Class, Alias string
	// Location is an offset in the SQL, or beyond its end.
	Location uint64   `json:"query_location"`
	Names    []string `json:"column_names"`
	Function string   `json:"function_name"`
	Index    int
	Value    constant

	Children, Partitions                    []*expression
	Child, Left, Right, Input, Lower, Upper *expression
	Filter, LHS, Expr                       *expression
	WindowFilter                            *expression `json:"filter_expr"`
	Offset                                  *expression `json:"offset_expr"`
	Default                                 *expression `json:"default_expr"`
	Else                                    *expression `json:"else_expr"`
	Checks                                  []struct {
		When *expression `json:"when_expr"`
		Then *expression `json:"then_expr"`
	} `json:"case_checks"`
	Orders    []order
	ArgOrders []order                  `json:"arg_orders"`
	OrderBys  struct{ Orders []order } `json:"order_bys"`
	Subquery  statement
	// SubqueryType is SCALAR, ANY or EXISTS.
	SubqueryType string `json:"subquery_type"`

	star
}

type qualifiedName struct{ Table, Column string }

type star struct {
	Relation         string `json:"relation_name"`
	Columns          bool
	Exclude          []string        `json:"exclude_list"`
	QualifiedExclude []qualifiedName `json:"qualified_exclude_list"`
	Replace          []struct {
		Key   string
		Value *expression
	} `json:"replace_list"`
	Rename []struct {
		Key   qualifiedName
		Value string
	} `json:"rename_list"`
}

// operands lists the expressions within one, but for those of a subquery.
func (e *expression) operands() []*expression {
	all := slices.Concat([]*expression{e.Child, e.Left, e.Right, e.Input, e.Lower, e.Upper, e.Expr}, e.Children)
	for _, check := range e.Checks {
		all = append(all, check.When, check.Then)
	}
	all = slices.Concat(all, []*expression{e.Else, e.Offset, e.Default, e.Filter, e.WindowFilter}, e.Partitions)
	for _, o := range slices.Concat(e.ArgOrders, e.OrderBys.Orders, e.Orders) {
		all = append(all, o.Expression)
	}
	return slices.DeleteFunc(all, func(operand *expression) bool { return operand == nil })
}

// parse asks DuckDB for the tree of one SELECT.
func parse(ctx context.Context, duckDB *engine.Session, sql string) (*query, error) {
	found, err := duckDB.Query(ctx,
		"select cast(json_serialize_sql("+duckDB.Dialect.Text(sql)+", skip_null := true, skip_empty := true) as varchar)")
	if err != nil {
		return nil, err
	}
	var parsed struct {
		Message    string `json:"error_message"`
		Statements []statement
	}
	if err := json.Unmarshal([]byte(engine.Format(found.Rows[0][0])), &parsed); err != nil {
		return nil, err
	}
	if len(parsed.Statements) != 1 {
		return nil, errors.New(cmp.Or(parsed.Message, "it is not one SELECT"))
	}
	return parsed.Statements[0].Node, nil
}
