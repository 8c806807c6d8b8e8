package metrics

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/models/semantic"
)

const quotedDate = `'\d{4}-\d\d-\d\d(?: [\d:.]+)?'`

var (
	dateText = regexp.MustCompile(quotedDate)
	// comparedDates matches the start of what follows a time that is compared with dates in quotes.
	comparedDates = regexp.MustCompile(`(?i)^\s*(?:[<>=!]+|(?:not\s+)?between|(?:not\s+)?in\s*\()\s*` + quotedDate +
		`(?:\s*(?:and|,)\s*` + quotedDate + `)*`)
)

// written writes a filter. A date in quotes that is compared with a time gets its type, which Trino would not infer.
func (p *planner) written(measure *semantic.Measure, f semantic.Filter, value func(semantic.Item) string) string {
	f.SQL = slices.Clone(f.SQL)
	for i, item := range f.Items {
		if item, _ = p.withGrain(measure, item); item.Grain != "" { // value reports an error
			f.SQL[i+1] = comparedDates.ReplaceAllStringFunc(f.SQL[i+1], func(dates string) string {
				return dateText.ReplaceAllStringFunc(dates, typedDate)
			})
		}
	}
	return "(" + f.Write(value) + ")"
}

func typedDate(quoted string) string {
	if strings.Contains(quoted, " ") {
		return "timestamp " + quoted
	}
	return "date " + quoted
}
