package secrets

import (
	"maps"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dvkit/dvkit/internal/base/lists"
)

// This file masks secrets in what people have written, and changes nothing else there.

var (
	plainValue  = regexp.MustCompile(`^(\pL{0,11}|[-\d.]{1,11}|.{1,5})$`)
	smallNumber = regexp.MustCompile(`^[-\d.]{1,5}$`)
	// signIn is stricter than urlPassword, which would take a port and a later @ for a password.
	signIn = regexp.MustCompile(`(://[^:/@\s]*:)[^\s/'"{}]+@`)
)

// isOrdinary reports whether a value is a word, a number or very short, so that a text may hold it by chance.
func isOrdinary(value string) bool { return plainValue.MatchString(value) }

// InWritten masks the values that cannot be there by chance, and the password of a URL.
func (v Values) InWritten(text string) string {
	text = v.replaceDistinctive(text)
	if !strings.Contains(text, "://") {
		return text
	}
	return signIn.ReplaceAllString(text, "${1}"+Mask+"@")
}

// surroundings is how many bytes beside a value tell where it comes from.
const surroundings = 6

// InRendered also masks an ordinary value where templates have put it in: they read its variable, and do not spell it out at that place.
func (v Values) InRendered(text string, templates func() string) string {
	text = v.InWritten(text)
	for name, value := range v.ordinary {
		if value == "" || !strings.Contains(strings.ToLower(text), strings.ToLower(value)) {
			continue
		}
		written, rendered := templates(), text
		if !regexp.MustCompile(`['"]` + regexp.QuoteMeta(name) + `['"]\s*[,)\]]`).MatchString(written) {
			continue
		}
		text = maskWords(text, value, func(start, end int) bool {
			before, after := rendered[max(0, start-surroundings):end], rendered[start:min(len(rendered), end+surroundings)]
			isSpelt := func(around string) bool { return len(around) > end-start && strings.Contains(written, around) }
			return !isSpelt(before) && !isSpelt(after)
		})
	}
	return text
}

// ButSmallNumbers leaves out the values that any generated SQL may hold.
func (v Values) ButSmallNumbers() Values {
	v.ordinary = maps.Clone(v.ordinary)
	maps.DeleteFunc(v.ordinary, func(_, value string) bool { return smallNumber.MatchString(value) })
	return v
}

// maskWords masks the chosen places at which a value, in any of its spellings, is a whole word.
func maskWords(text, value string, isChosen func(start, end int) bool) string {
	if value == "" {
		return text
	}
	isInWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	pattern := regexp.MustCompile(strings.Join(lists.Map(spellings(value), regexp.QuoteMeta), "|"))
	var masked strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		previous, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		next, _ := utf8.DecodeRuneInString(text[at[1]:])
		if !isInWord(previous) && !isInWord(next) && isChosen(at[0], at[1]) {
			masked.WriteString(text[done:at[0]] + Mask)
			done = at[1]
		}
	}
	return masked.String() + text[done:]
}
