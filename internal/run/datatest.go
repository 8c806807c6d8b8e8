package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/models/materialize"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// sampleRows is how many failing rows a result holds.
const sampleRows = 5

func storesFailures(n *project.Node) bool {
	return n.Kind == graph.Test && n.Config.StoreFailures != nil && *n.Config.StoreFailures
}

const countOfRows = "count(*)"

func (r *runner) test(ctx context.Context, n *project.Node) (Result, error) {
	query, err := r.project.SQL(n, r.reading, r.within(ctx, r.db.Session))
	if err != nil {
		return Result{}, err
	}
	r.noteSQL(n, query)
	if query == "" {
		return Result{}, errors.New("the test holds no SELECT")
	}
	p := r.provableTest(n, query)
	if p == nil {
		return r.judge(ctx, n, query)
	}
	if query, err = r.narrowed(ctx, p, query); err != nil {
		return Result{}, err
	}
	result, err := r.judge(ctx, n, query)
	r.noteVerdict(p, err == nil && *result.Failures == 0)
	return result, err
}

// judge counts a test's failing rows. As in dbt, the engine judges fail_calc, warn_if and error_if.
func (r *runner) judge(ctx context.Context, n *project.Node, query string) (Result, error) {
	failing, err := r.failingRows(ctx, n, query)
	if err != nil {
		return Result{}, err
	}
	verdict, err := r.db.Query(ctx,
		fmt.Sprintf("select failures, failures %s, failures %s from (select coalesce(%s, 0) as failures from %s) as counted",
			n.Config.WarnIf, n.Config.ErrorIf, cmp.Or(n.Config.FailCalc, countOfRows), failing))
	if err != nil {
		return Result{}, err
	}
	if len(verdict.Rows) == 0 { // a fail_calc that is a bare column has no row to read
		return Result{Status: Passed, Failures: new(int64)}, nil
	}
	if len(verdict.Columns) != 3 || !isBool(verdict.Rows[0][1]) || !isBool(verdict.Rows[0][2]) {
		return Result{}, fmt.Errorf("warn_if and error_if take a condition such as '>10', not %q and %q", n.Config.WarnIf, n.Config.ErrorIf)
	}
	number, err := strconv.ParseFloat(engine.Format(verdict.Rows[0][0]), 64)
	if err != nil || len(verdict.Rows) > 1 {
		return Result{}, fmt.Errorf("fail_calc must give one number, as count(*) does, and %q does not", n.Config.FailCalc)
	}
	failures := int64(math.Ceil(number))
	result := Result{Status: Passed, Failures: &failures}
	if failures > 0 {
		result.Note = names.Count(failures, "failing row")
		if storesFailures(n) {
			result.Note += ", stored in " + r.db.Dialect.Relation(n.Relation)
		}
	}
	switch warns, fails := verdict.Rows[0][1] == true, verdict.Rows[0][2] == true; {
	case fails && n.Config.Severity == project.SeverityError, warns && r.WarningsFail && !n.NonBlocking:
		result.Status = Failed
	case warns:
		result.Status = Warned
	}
	if result.Status != Passed && failures != 0 {
		result.Sample, err = r.db.Query(ctx, fmt.Sprintf("select * from %s limit %d", failing, sampleRows))
	}
	return result, err
}

// failingRows gives a test's rows for a FROM clause, and first stores them if it asks for that.
func (r *runner) failingRows(ctx context.Context, n *project.Node, query string) (_ string, err error) {
	if n.Config.Limit != nil {
		query = fmt.Sprintf("select * from %s limit %d", materialize.Subquery(query, "all_rows"), *n.Config.Limit)
	}
	switch {
	case !storesFailures(n):
		return materialize.Subquery(query, "failing_rows"), nil
	case n.Config.StoreFailuresAs == "view":
		err = r.replaceView(ctx, n, query)
	default:
		err = r.db.Tx(ctx, func(s *engine.Session) error {
			_, err := r.target(s, n).Table(ctx, query, nil)
			return err
		})
	}
	return r.db.Dialect.Relation(n.Relation), err
}

func isBool(value any) bool { return value == true || value == false }
