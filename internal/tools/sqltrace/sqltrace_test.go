package sqltrace_test

import (
	"strings"
	"testing"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/tools/sqltrace"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

func tables(_, name string) sqltrace.Relation {
	return sqltrace.Stored(name, map[string][]string{"t": {"a", "b", "k"}, "u": {"c", "k"}}[name])
}

// describe writes a value as "name < origins | steps ? doubts".
func describe(v sqltrace.Value) string {
	origins := lists.Map(v.From, func(o sqltrace.Origin) string { return o.Table + "." + o.Column })
	text := v.Name + " < " + strings.Join(origins, " ")
	if len(v.Steps) > 0 {
		text += " | " + strings.Join(v.Steps, " | ")
	}
	if len(v.Doubts) > 0 {
		text += " ?"
	}
	return text
}

func TestTrace(t *testing.T) {
	db, err := engine.OpenEmpty(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, c := range [][2]string{
		{"select * from t join u using (k)", "a < t.a; b < t.b; k < t.k; c < u.c"},
		{"select k from t full join u using (k)", "k < t.k u.k"},
		{"select k from t natural right join u", "k < u.k"},
		{"select u.*, T.A as x from s.t, u", "c < u.c; k < u.k; x < t.a"},
		{"select * exclude (k) replace (a + 1 as a) rename (b as z) from t", "a < t.a | a + 1; z < t.b"},
		{"select * exclude (t.k) from t, u", "a < t.a; b < t.b; c < u.c; k < u.k"},
		{"select * from t anti join u using (k)", "a < t.a; b < t.b; k < t.k"},
		{"with t as (select (a + b) * 2 x from t), v (y) as materialized (select -x from t) select y as z from v",
			"z < t.a t.b | -x | (a + b) * 2"},
		{"select a from t union all select c from u union select k from u except select b from t", "a < t.a u.c u.k"},
		{"select a, k from t union by name select k, c from u", "a < t.a; k < t.k u.k; c < u.c"},
		{"select sum(a) filter (where b > 0) over w as s from t window w as (partition by k)",
			"s < t.a t.b t.k | sum(a) filter (where b > 0) over w"},
		{"select count(*) as n, string_agg(distinct a, ',' order by b) s from t group by k",
			"n <  | count(*); s < t.a t.b | string_agg(distinct a, ',' order by b)"},
		{"select (select max(c) from u where u.k = t.k) as m, exists (from u where c = a) e from t",
			"m < u.c | (select max(c) from u where u.k = t.k); e < u.c t.a | exists (from u where c = a)"},
		{"select 'é' as é, case when a is distinct from b -- why\n then k end as x, x::text y from t",
			"é <  | 'é'; x < t.a t.b t.k | case when a is distinct from b then k end; " +
				"y < t.a t.b t.k | x::text | case when a is distinct from b then k end"},
		{"with recursive r (x, y) as (select a, b from t union all select y, c from r, u) select x from r", "x < t.a t.b u.c"},
		{"select n, m from t, unnest(a) as l (n), lateral (select b as m)", "n < t.a | unnest(…); m < t.b"},
		{"select list_transform(a, e -> e + b) as l, k -> 'x' as j, t.a.f from t",
			"l < t.a t.b | list_transform(a, e -> e + b); j < t.k | k -> 'x'; f < t.a | t.a.f"},
		{"select max(columns('^[ab]')) from t", "a < t.a | max(columns('^[ab]')); b < t.b | max(columns('^[ab]'))"},
		{"select k, x from t pivot (sum(a) for b in ('x'))", "k < t.k; x < t.a t.b | pivot (…)"},
		{"select k, v from t unpivot (v for n in (a, b))", "k < t.k; v < t.a t.b | unpivot (…)"},
		{"select distinct on (k) a + 1 as x, current_date as d, date '2024-01-01' e from t",
			"x < t.a | a + 1; d <  | current_date; e <  | date '2024-01-01'"},
		{"select x, a from (select * from unknown) as o, t", "x < unknown.x; a < t.a"},
		{"select x from unknown, other", "x <  ?"},
		{"select missing from t", "missing <  ?"},
	} {
		traced, err := sqltrace.Trace(t.Context(), db.Session, c[0], tables)
		if got := strings.Join(lists.Map(traced.Columns, describe), "; "); err != nil || got != c[1] {
			t.Errorf("%s\n gives %s (%v)\n  want %s", c[0], got, err, c[1])
		}
	}
	if _, err := sqltrace.Trace(t.Context(), db.Session, "select a from t match_recognize (order by k)", tables); err == nil {
		t.Error("SQL that DuckDB cannot parse gives no error")
	}
}
