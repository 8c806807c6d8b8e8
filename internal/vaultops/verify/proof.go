package verify

import (
	"context"
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/vaultops/journal"

	"github.com/dvkit/dvkit/internal/warehouse/engine"
	"github.com/dvkit/dvkit/internal/warehouse/ledger"
)

const sampleSize = 5

var render = layout.Set("verify/*.tmpl").Render

// proof holds the rules of one entity. They are counted in one statement, so that they share
// their steps and a stage is hashed once. Only a rule that finds rows costs further statements.
type proof struct {
	writer
	db   *engine.DB
	book *ledger.Ledger
	t    *sqlgen.Table
	past past
	// steps is the WITH clause that the rules read.
	steps string
	rules []rule
	// labelled is the raw vault table whose business keys the samples show, if there is one.
	labelled *sqlgen.Table
	// counts are filled in by run.
	counts Counts
}

// rule finds rows that should not exist.
type rule struct {
	code    code
	message string
	// rows is a query with the columns _dv_key and _dv_at, a load date.
	rows string
	// columns are those that the finding names.
	columns []sqltype.Column
	// blame, if set, narrows the columns. Its queries give one row each, which together have a number for each column: 0 unless it differs.
	blame []string
	// blamesStored says that what the rule finds is wrong with the stored rows of that load date.
	blamesStored bool
	// countTo, if set, takes the number of rows, and the rule gives no finding.
	countTo *int64
}

func (p *proof) add(r rule) { p.rules = append(p.rules, r) }

// addForStored adds a rule that finds wrong stored rows. It passes over those that were accepted.
func (p *proof) addForStored(r rule) {
	r.blamesStored = true
	if len(p.past.AcceptedDays) > 0 {
		r.rows = where(r.rows, "not "+p.isAccepted("_dv_at"))
	}
	p.add(r)
}

// addForStaged adds a rule that finds staged rows which the table lacks. In a delivery that must be read again, they only get a warning.
func (p *proof) addForStaged(r rule) {
	if isUnloaded := p.isUnloaded("_dv_at"); isUnloaded != "false" {
		warning := r
		warning.code, warning.blamesStored = codeUnloaded, false
		warning.message += "; the table has not been built since it was accepted"
		warning.rows, r.rows = where(r.rows, isUnloaded), where(r.rows, "not coalesce("+isUnloaded+", false)")
		p.add(warning)
	}
	p.add(r)
}

type whereInput struct{ Rows, Condition string }

// where narrows the rows of a rule.
func where(rows, condition string) string { return render("where", whereInput{rows, condition}) }

// query runs a query that reads the proof's steps.
func (p *proof) query(ctx context.Context, body string) (rows [][]any, err error) {
	err = p.db.Tx(ctx, func(s *engine.Session) error {
		if err := s.PlanLinear(ctx); err != nil {
			return err
		}
		result, err := s.Query(ctx, p.steps+"\n"+body)
		if err == nil {
			rows = result.Rows
		}
		return err
	})
	return rows, err
}

// run returns a finding for each rule that finds rows.
func (p *proof) run(ctx context.Context) ([]Finding, error) {
	if p.isStandalone() {
		return nil, nil
	}
	counts, err := p.count(ctx)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for i, r := range p.rules {
		if r.countTo != nil {
			*r.countTo = counts[i]
		}
		if counts[i] == 0 || r.countTo != nil {
			continue
		}
		f := r.code.finding(r.message, counts[i])
		f.Columns, err = p.columnsAtFault(ctx, r)
		if err != nil {
			return nil, err
		}
		f.Samples, err = p.samples(ctx, r)
		if err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	return findings, nil
}

type countsInput struct {
	Rules []numberedRule
	// Day is the day of _dv_at.
	Day string
}

type numberedRule struct {
	Number int
	Rows   string
}

// summarize runs a template of findings.sql.tmpl over some rules, in as few statements as the engine allows.
func (p *proof) summarize(ctx context.Context, template string, rules []rule) (rows [][]any, err error) {
	var numbered []numberedRule
	for i, r := range rules {
		numbered = append(numbered, numberedRule{Number: i, Rows: r.rows})
	}
	perStatement := max(len(rules), 1)
	if p.d.InlinesCTEs { // the rules would share nothing, and one plan for all would exceed the engine's limit on stages
		perStatement = 1
	}
	for some := range slices.Chunk(numbered, perStatement) {
		found, err := p.query(ctx, render(template, countsInput{Rules: some, Day: p.d.SQL("truncate", "_dv_at", "day")}))
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

// count returns the number of rows that each rule finds.
func (p *proof) count(ctx context.Context) ([]int64, error) {
	rows, err := p.summarize(ctx, "counts", p.rules)
	return lists.Map(rows, func(row []any) int64 {
		count, _ := row[1].(int64)
		return count
	}), err
}

// wrongDays returns the days on which some rule fails the stored rows.
func (p *proof) wrongDays(ctx context.Context) (journal.Days, error) {
	rows, err := p.summarize(ctx, "days", lists.Filter(p.rules, func(r rule) bool { return r.blamesStored && r.code.status == Fail }))
	days := journal.Days{}
	for _, row := range rows {
		day := journal.Undated
		if start, dated := row[0].(time.Time); dated {
			day = journal.DayOf(journal.MomentOf(start))
		}
		count, _ := row[1].(int64)
		days[day] = days[day].Plus(journal.Tally{Rows: count})
	}
	return days, err
}

type blameInput struct {
	// Agrees has a condition on s and t for each column.
	Agrees []string
	// Pairs is a FROM clause that joins s and t, and its GROUP BY.
	Pairs string
}

// blame writes a rule's blame from pairs of rows.
func blame(columns []sqltype.Column, agrees func(sqltype.Column) string, pairs string) (queries []string) {
	const perQuery = 500 // both sides must fit in one row of PostgreSQL's
	for some := range slices.Chunk(columns, perQuery) {
		queries = append(queries, render("blame", blameInput{Agrees: lists.Map(some, agrees), Pairs: pairs}))
	}
	return queries
}

func (p *proof) columnsAtFault(ctx context.Context, r rule) ([]string, error) {
	atFault := []string{} // never nil, which JSON would show as null
	if len(r.blame) == 0 || len(r.columns) == 0 {
		return append(atFault, sqltype.Names(r.columns)...), nil
	}
	var counts []any
	for _, query := range r.blame {
		rows, err := p.query(ctx, query)
		if err != nil {
			return nil, err
		}
		counts = append(counts, rows[0]...)
	}
	for i, c := range r.columns {
		if differing, _ := counts[i].(int64); differing > 0 {
			atFault = append(atFault, c.Name)
		}
	}
	return atFault, nil
}
