package dialect

import (
	"fmt"
	"strings"
	"text/template"

	"github.com/dvkit/dvkit/templates"
)

// need says which dialects must have a fragment.
type need int

const (
	always      need = iota
	withDriver       // only a dialect whose SQL dvkit runs
	withLambdas      // only a dialect that has lambdas
	asPart           // only a dialect whose other fragments call it
)

// signature declares a fragment. A template reads each parameter by name, as in {{.Day}}.
type signature struct {
	parameters []string
	need       need
}

func takes(parameters ...string) signature { return signature{parameters: parameters} }

func (s signature) only(n need) signature { return signature{s.parameters, n} }

// signatures declares every fragment in templates/dialects, with its parameters in the order in which SQL takes them.
var signatures = map[string]signature{
	// A value as the text that is hashed.
	"text":               takes("Value"),
	"decimal_text":       takes("Value", "Scale"),
	"fraction_text":      takes("Value", "Scale"),
	"float_text":         takes("Value"),
	"package_float_text": takes("Value"),
	"boolean_text":       takes("Value"),
	"date_text":          takes("Value"),
	"time_text":          takes("Value"),
	"timestamp_text":     takes("Value"),
	"untyped_text":       takes("Value"),
	"binary_text":        takes("Value"),

	// The steps of a hash.
	"trim":                    takes("Text"),
	"upper":                   takes("Text"),
	"plain_upper":             takes("Text"),
	"bytes_of_text":           takes("Text"),
	"package_upper":           takes("Text"),
	"package_replace":         takes("Text", "Old", "New"),
	"drop_controls":           takes("Text"),
	"package_drop_controls":   takes("Text"),
	"needs_escaping":          takes("Text"),
	"join_inputs":             takes("Inputs", "Separator"),
	"map_texts":               takes("Texts", "Name", "Result").only(withLambdas),
	"join_array":              takes("Array", "Separator").only(withLambdas),
	"join_rows":               takes("Text", "Order"),
	"hex_digest":              takes("Text", "Algorithm"),
	"binary_digest":           takes("Text", "Algorithm"),
	"trim_end":                takes("Text", "Characters"),
	"join_present":            takes("Inputs", "Separator"),
	"package_trim":            takes("Text"),
	"package_join_rows":       takes("Text", "Order"),
	"early_package_join_rows": takes("Text", "Order"),
	"digits_digest":           takes("Text", "Algorithm"),
	"lowered_digest":          takes("Text", "Algorithm").only(asPart),

	// Literals, comparison and order.
	"literal_of":     takes("Text", "Type"),
	"binary_literal": takes("Digits"),
	"same":           takes("Left", "Right"),
	"same_in_join":   takes("Left", "Right"),
	"any":            takes("Condition"),
	"byte_order":     takes("Text"),
	"ascending":      takes("Value"),
	"nulls_last":     takes(),

	// Times and dates.
	"to_utc":           takes("Moment"),
	"from_utc":         takes("Moment"),
	"first_group":      takes("Text", "Pattern").only(withDriver),
	"text_to_utc":      takes("Text"),
	"add_microseconds": takes("Moment", "Count", "Type"),
	"just_before":      takes("Moment", "Type"),
	"truncate":         takes("Moment", "Unit"),
	"today":            takes(),
	"days":             takes("First", "Last"),
	"at_time":          takes("Day", "Time"),
	"first_day":        takes("Day", "Unit"),
	"shift_date":       takes("Day", "Count", "Unit"),

	// Queries and statements.
	"except":           takes(),
	"intersect":        takes(),
	"replace_view":     takes("View", "Query"),
	"one_condition":    takes("Conditions"),
	"inline":           takes(),
	"unordered":        takes(),
	"raise":            takes("Message"),
	"create_schema":    takes("Schema"),
	"replace_table":    takes("Table", "Query", "Beside"),
	"create_scratch":   takes("Table").only(withDriver),
	"create_looked_up": takes("Table").only(withDriver),
	"widen_column":     takes("Table", "Column", "Type").only(withDriver),
	"snapshot_id":      takes("Text").only(withDriver),
	"find_schema":      takes("Database", "Schema").only(withDriver),

	// The digest of a row. Each engine has its own, made of other parts.
	"row_digest":    takes("Row").only(withDriver),
	"column_digest": takes("Text", "Position").only(asPart),
	"sent_text":     takes("Value", "Type").only(asPart),
	"csv_fields":    takes("Texts").only(asPart),
	"csv_line":      takes("Parts").only(asPart),
	"array_text":    takes("Array", "Name", "Text").only(asPart),
	"map_text":      takes("Map", "Name", "Text").only(asPart),

	// The built-in Jinja macros.
	"add_interval":          takes("Moment", "Count", "Unit"),
	"days_between":          takes("First", "Last"),
	"microsecond_of_minute": takes("Moment"),
	"now":                   takes(),
	"md5_of_text":           takes("Text"),
	"try_cast":              takes("Value", "Type"),
	"right_of":              takes("Text", "Length"),
	"split_part":            takes("Text", "Delimiter", "Number"),
	"any_value":             takes("Value"),
	"list_text":             takes("Text", "Delimiter", "OrderBy"),
	"list_first_text":       takes("Array", "Delimiter", "Count"),
	"position":              takes("Part", "Text"),
	"ordered_array":         takes("Text", "OrderBy"),
	"array_of":              takes("Elements"),
	"array_append":          takes("Array", "Element"),
	"array_concat":          takes("Left", "Right"),
	"empty_array":           takes("Type"),
	"numbers":               takes("Count"),
	"first_rows":            takes("Table", "Partition", "Order"),

	// Metrics.
	"percentile":          takes("Value", "Share").only(withDriver),
	"discrete_percentile": takes("Value", "Share").only(withDriver),

	// Parts of other fragments.
	"upper_but_sharp_s":   takes("Text").only(asPart),
	"computed_float_bits": takes("Value").only(asPart),
	"log2":                takes("Value").only(asPart),
	"hex3":                takes("Value").only(asPart),
	"hex13":               takes("Value").only(asPart),
	"short_fraction":      takes("Text").only(asPart),
	"era":                 takes("Value").only(asPart),
	"fraction":            takes("Moment").only(asPart),
}

// SQL fills the named fragment with SQL expressions. The fragments are embedded, and this package's tests check
// each of them and each call, so an error here is a fault of the build, and panics.
func (d *Dialect) SQL(fragment string, args ...string) string {
	sql, err := d.fill(fragment, args...)
	if err != nil {
		panic(err)
	}
	return sql
}

func (d *Dialect) fill(fragment string, args ...string) (string, error) {
	if err := checkCall(fragment, len(args)); err != nil {
		return "", err
	}
	input := make(map[string]string, len(args))
	for i, parameter := range signatures[fragment].parameters {
		input[parameter] = args[i]
	}
	var out strings.Builder
	err := d.parsed().ExecuteTemplate(&out, fragment, input)
	return out.String(), err
}

func checkCall(fragment string, arguments int) error {
	declared, ok := signatures[fragment]
	switch {
	case !ok:
		return fmt.Errorf("the fragment %q is not declared", fragment)
	case arguments != len(declared.parameters):
		return fmt.Errorf("the fragment %q takes (%s), but got %d arguments", fragment, strings.Join(declared.parameters, ", "), arguments)
	}
	return nil
}

// parsed returns the base fragments, overridden by the dialect's own.
func (d *Dialect) parsed() *template.Template {
	d.parse.Do(func() {
		root := template.New("").Option("missingkey=error").Funcs(template.FuncMap{"text": d.Text, "fragment": d.fill})
		d.fragments = template.Must(root.ParseFS(templates.FS, "dialects/base*.sql.tmpl", "dialects/"+d.Name+".sql.tmpl"))
	})
	return d.fragments
}
