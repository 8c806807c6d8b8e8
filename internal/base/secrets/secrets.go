// Package secrets keeps passwords out of messages, logs and artifacts.
package secrets

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
)

// Mask stands in the place of a secret.
const Mask = "***"

// dbtPrefix is how dbt marks an environment variable as secret.
const dbtPrefix = "DBT_ENV_SECRET_"

var (
	urlPassword = regexp.MustCompile(`(://[^:/@\s]*:)\S*@`)
	keyPassword = regexp.MustCompile(`(?i)(\b(?:\w*password|pass|\w*token|secret)["']?\s*[:=]\s*)("[^"]*"|'[^']*'|[^\s,&}]+)`)
	yamlSecret  = regexp.MustCompile(`(?i)(\b(?:\w*password|pass|\w*token|secret|authorization|http_headers)["']?\s*:\s+)\S.*`)
	// signs let Hide skip the two searches for most text. They would take longer than the rest of writing a manifest.
	signs = []string{"://", "pass", "token", "secret"}
)

// Hide masks what is spelled like a password in a connection string or a line of settings.
// The result is for reading, not for running.
func Hide(text string) string {
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(lower, sign) }) {
		return text
	}
	return keyPassword.ReplaceAllString(urlPassword.ReplaceAllString(text, "${1}"+Mask+"@"), "${1}"+Mask)
}

// HideInLine is Hide for a line of a file. Where a YAML value ends cannot be told from one line, so the rest of it is masked.
func HideInLine(line string) string { return Hide(yamlSecret.ReplaceAllString(line, "${1}"+Mask)) }

// IsSecretName reports whether a variable or setting is named like a password.
func IsSecretName(name string) bool { return holdsSecret(name, "x") }

func holdsSecret(name, value string) bool {
	entry := name[strings.LastIndexByte(name, '_')+1:] + "=" + value
	return Hide(entry) != entry || strings.Contains(strings.ToLower(name), "secret")
}

// Values masks known secrets wherever they appear.
type Values struct {
	replacer *strings.Replacer
	// ordinary are the values that people may also write for other reasons, by the name of their variable.
	ordinary map[string]string
}

// Of masks the given values. The longest go first, since one may contain another.
func Of(values []string) Values {
	var pairs []string
	values = slices.Concat(lists.Map(values, spellings)...)
	for _, value := range slices.SortedFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if value != "" {
			pairs = append(pairs, value, Mask)
		}
	}
	if pairs == nil {
		return Values{}
	}
	return Values{replacer: strings.NewReplacer(pairs...)}
}

// shortestLine keeps a line such as "{" in a secret of several lines from being masked everywhere.
const shortestLine = 8

// spellings gives the forms in which SQL and messages repeat a value: quoted, folded as a name, or cut at a line's end.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	forms := []string{
		value, strings.ToLower(value), strings.ToUpper(value), quoted[1 : len(quoted)-1],
		strings.ReplaceAll(value, "'", "''"), strings.ReplaceAll(value, `"`, `""`),
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	return forms
}

// MarkedVariables returns the values of the environment variables that dbt marks as secret, by name.
func MarkedVariables() map[string]string {
	marked := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, dbtPrefix) && value != "" {
			marked[name] = value
		}
	}
	return marked
}

// Marked masks the variables that dbt marks as secret.
func Marked() Values { return Of(slices.Collect(maps.Values(MarkedVariables()))) }

// InEnvironment masks the variables that dbt marks as secret, and those that look like a password and that the project reads.
func InEnvironment(isRead func(variable string) bool) Values { return InProject(isRead, nil) }

// InProject is InEnvironment with the project's vars that are named like a password.
func InProject(isRead func(variable string) bool, vars map[string]string) Values {
	named := map[string]string{}
	maps.Copy(named, vars)
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); holdsSecret(name, value) && isRead(name) {
			named[name] = value
		}
	}
	marked := slices.Collect(maps.Values(MarkedVariables()))
	distinctive, ordinary := slices.Clone(marked), map[string]string{}
	for name, value := range named {
		if isOrdinary(value) && Of(marked).Replace(value) == value {
			ordinary[name] = value
		} else {
			distinctive = append(distinctive, value)
		}
	}
	values := Of(distinctive)
	values.ordinary = ordinary
	return values
}

// MayBeRead is for InEnvironment where it is not known which variables the project reads.
func MayBeRead(string) bool { return true }

// Replace masks the values, and leaves the rest of the text as it is. An ordinary value is masked only as a whole word,
// and not if it is a small number.
func (v Values) Replace(text string) string {
	text = v.replaceDistinctive(text)
	for _, value := range v.ButSmallNumbers().ordinary {
		text = maskWords(text, value, func(int, int) bool { return true })
	}
	return text
}

func (v Values) replaceDistinctive(text string) string {
	if v.replacer == nil {
		return text
	}
	return v.replacer.Replace(text)
}

// IsEmpty reports whether there is nothing to mask.
func (v Values) IsEmpty() bool { return v.replacer == nil && len(v.ordinary) == 0 }

// Hide masks the values, and also what is spelled like a password.
func (v Values) Hide(text string) string { return Hide(v.Replace(text)) }
