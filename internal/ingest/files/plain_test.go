package files

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A quoted value never takes the short cut.
func TestPlainNumbersAreReadAsAnyOthers(t *testing.T) {
	root := t.TempDir()
	types := []string{"", "", "n integer", "n smallint", "n bigint", "n decimal(6,2)", "n decimal(18,12)"}
	rapid.Check(t, func(r *rapid.T) {
		value := rapid.StringMatching(`[01]?[0-9]{0,10}(\.[0-9]{1,3}0{0,2}|\.[0-9]{0,10}|,[0-9]{3}(,000)?)?`)
		values := rapid.SliceOfN(value.Filter(func(v string) bool { return v != "" }), 1, 5).Draw(r, "values")
		declared := rapid.SampledFrom(types).Draw(r, "type")
		options := Options{Delimiter: ";", DecimalSeparator: rapid.SampledFrom([]string{"", "", ".", ","}).Draw(r, "separator")}
		read := func(quote string) string {
			content := "n;note\n" + quote + strings.Join(values, quote+";x\n"+quote) + quote + ";x\n"
			rows, err := table(&Set{Files: []*File{write(t, root, "n.csv", content)}, Options: options}, declared)
			return fmt.Sprint(rows, err)
		}
		if got, want := read(""), read(`"`); got != want {
			r.Fatalf("without quotes:\n%s\nwith them:\n%s", got, want)
		}
	})
}
