package files

import (
	"strings"
	"testing"

	"github.com/dvkit/dvkit/internal/base/sqltype"
)

func TestSuspectValuesAreReadWithAWarning(t *testing.T) {
	rows := strings.Repeat("x,1.5,2024-01-31\n", 9)
	for _, c := range []struct{ body, declared, warning string }{
		{body: rows + "x,n/a,\n", warning: `a.csv:11: column "b" is read as text because of "n/a", although 9 of its 10`},
		{body: ",km,\n" + rows, warning: `a.csv:2: column "b" is read as text because of "km"`},
		{body: rows + "x,1,soon\n", warning: `a.csv:11: column "c" is read as text because of "soon"`},
		{body: rows + "Total:,13.5,\n", warning: "a.csv:11: the last row looks like a row of totals"},
		{
			body: "\"1,23E+15\",1,\n1.24E+15,1,\n", declared: "a varchar",
			warning: `a.csv:2: column "a": "1,23E+15" is read as written, but looks like a long number`,
		},
		{body: rows + "x,4.11111E+15,\n", warning: `a.csv:11: column "b": "4.11111E+15" is read as written`},
		{body: "=\"007\",1,\n", warning: `a.csv:2: column "a": "=\"007\"" is read as written, but looks like a formula`},
		{body: "x,1,########\n", warning: `a.csv:2: column "c": "########" is read as written`},
		{body: "#1234,4.11111E+15,==>x\n", declared: "b double"},
		{body: rows + "x,n/a,\n", declared: "b varchar"},
		{body: rows + "x,007,\n"},
		{body: rows + "x,p,\nx,q,\n"},
		{body: "total,1,\n" + rows + "total,1,\n"},
	} {
		set := &Set{Files: []*File{write(t, t.TempDir(), "a.csv", "a,b,c\n"+c.body)}}
		got, err := table(set, c.declared)
		if err != nil || strings.Count(got, "\n") != strings.Count(c.body, "\n") {
			t.Errorf("%q: error %v, rows\n%s", c.body, err, got)
		}
		if warnings := set.Warnings(); len(warnings) != min(len(c.warning), 1) || !strings.HasPrefix(warnings.Error(), c.warning) {
			t.Errorf("%q: got the warnings %q, want %q", c.body, warnings.Error(), c.warning)
		}
	}
}

func TestStraysAreCountedUntilTheyAreTheRule(t *testing.T) {
	for strays, warnings := range map[int]int{10_000: 1, 10_001: 0} {
		content := "n,note\n" + strings.Repeat("n/a,x\n", strays) + strings.Repeat("1,x\n", 9*strays)
		set := &Set{Files: []*File{write(t, t.TempDir(), "n.csv", content)}}
		columns, err := set.Columns(t.Context(), set.Files, nil)
		if err != nil || columns[0].Type != sqltype.Varchar || len(set.Warnings()) != warnings {
			t.Errorf("%d strays give %v, the warnings %v and the error %v", strays, columns, set.Warnings(), err)
		}
	}
}
