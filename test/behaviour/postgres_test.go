package behaviour

import (
	"testing"

	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/test/testproject"
)

func onPostgres(t *testing.T) *testproject.Project {
	t.Helper()
	p := testproject.New(t)
	if p.DB().Dialect != dialect.Postgres {
		t.Skip("only on PostgreSQL")
	}
	return p
}

func TestPostgresKeepsDependentViews(t *testing.T) {
	for _, kind := range []string{"table", "view"} {
		t.Run(kind, func(t *testing.T) {
			p := onPostgres(t)
			model := func(query string) { p.Write("models/m.sql", "{{ config(materialized='"+kind+"') }} "+query) }
			model("select 1 as a, 2 as b")
			p.Build()
			p.Exec("create view $schema.mine with (security_barrier) as select b from $schema.m",
				"create view $schema.on_mine as select b from $schema.mine",
				"grant select on $schema.mine to public", "comment on view $schema.mine is 'kept'")

			model("select 3 as b, 4 as c")
			p.Build()
			p.Want("select b from $schema.on_mine", "3")
			p.Want("select obj_description('$schema.mine'::regclass)", "kept")
			p.Want("select has_table_privilege('public', '$schema.mine', 'select')", "true")

			model("select 5 as c")
			p.Run(1, "build").Says("mine", "on_mine", "left as it is")
			p.Want("select b from $schema.on_mine", "3")
		})
	}
}

func TestPostgresFoldsNamesUnlessQuoted(t *testing.T) {
	p := onPostgres(t)
	p.Write("seeds/folded.csv", "Id,Name\n1,a\n")
	p.Write("seeds/kept.csv", "Id,Name\n1,b\n")
	p.Write("seeds/schema.yml", "seeds:\n- name: kept\n  config: {quote_columns: true}\n")
	p.Write("models/m.sql", `select Id, Name as "Name" from {{ ref('folded') }}`)
	p.Write("models/schema.yml", `models:
- name: m
  config: {materialized: table, contract: {enforced: true}}
  constraints: [{type: primary_key, columns: [Id]}]
  columns: [{name: Id, data_type: integer}, {name: Name, data_type: text, quote: true}]
`)
	p.Build()
	p.Build()
	p.Want(`select "Name" from $schema.m where id = 1`, "a")
	p.Want(`select "Name" from $schema.kept`, "b")
}

func TestPostgresStopsAtAMaterializedView(t *testing.T) {
	p := onPostgres(t)
	p.Write("models/m.sql", "{{ config(materialized='table') }} select 1 as a")
	p.Build()
	p.Exec("create materialized view $schema.frozen as select a from $schema.m")
	p.Run(1, "build").Says("frozen", "materialized")
	p.Want("select a from $schema.frozen", "1")
}

func TestPostgresKeepsOutASecondRunAndClearsScratch(t *testing.T) {
	p := onPostgres(t)
	p.Write("models/m.sql", "select 1 as a")
	other := onPostgres(t)
	release, err := other.DB().Lock(t.Context(), p.Schema)
	if err != nil {
		t.Fatal(err)
	}
	p.Exec("create unlogged table $schema._dvkit_stage_left (a integer)", "create unlogged table $schema._dvkit_unloading_1 (a integer)")
	p.Run(1, "build").Says("another run")
	release()
	p.Build()
	p.Want("select count(*) from pg_tables where schemaname = '$schema' and tablename ~ 'stage|unloading'", "0")
}

func TestPostgresLoadsATableThatIsBeingVacuumed(t *testing.T) {
	p := onPostgres(t)
	sources(p, "boats (boat varchar, pier varchar, colour varchar, loaded_at timestamp(6))")
	editFleet(p)
	insert(p, "boats", []any{"tern", "north", "red", day(1)})
	p.Build()
	insert(p, "boats", []any{"tern", "north", "blue", day(2)})
	err := p.DB().Tx(t.Context(), func(s *engine.Session) error {
		// The time limit ends the lock, and fails the commit, if the run waits.
		err := s.ExecAll(t.Context(), "set local idle_in_transaction_session_timeout = '60s'",
			"lock table "+p.Schema+".boat_s in share update exclusive mode")
		wantAddedTo(t, p.Build(), map[string]int{"boat_s": 1})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
