package sqltrace

import (
	"slices"
	"sort"
	"strings"

	"github.com/dvkit/dvkit/internal/base/sqltext"
)

// text quotes the entries of a select list. The tree says where their parts start, but not where they end.
type text struct{ tokens []sqltext.Token }

func newText(sql string) text { return text{slices.Collect(sqltext.Code(sql))} }

// longestStep keeps a generated expression from filling a page.
const longestStep = 400

// of gives the entry that an expression is, without its alias, as a list of one.
func (t text) of(e *expression) []string {
	at := sort.Search(len(t.tokens), func(i int) bool { return uint64(t.tokens[i].At) >= firstLocation(e) })
	if at == len(t.tokens) {
		return []string{"an expression"}
	}
	first := t.start(at)
	tokens := withoutAlias(t.tokens[first:t.end(first)], e.Alias)
	var quoted strings.Builder
	for i, token := range tokens {
		if i > 0 && token.At > tokens[i-1].End() {
			quoted.WriteByte(' ')
		}
		if quoted.Len() > longestStep {
			return []string{quoted.String() + "…"}
		}
		quoted.WriteString(token.Text)
	}
	return []string{quoted.String()}
}

func firstLocation(e *expression) uint64 {
	first := e.Location
	if e.Class == "WINDOW" { // its clauses may stand in a named window
		return first
	}
	for _, operand := range e.operands() {
		first = min(first, firstLocation(operand))
	}
	return first
}

func depthOf(token sqltext.Token) int {
	switch token.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// start goes back from an entry's first part to its first token.
func (t text) start(i int) int {
	for ; i > 0; i-- {
		before := t.tokens[i-1]
		opensReplace := before.Is("(") && i > 1 && t.tokens[i-2].Is("replace")
		if before.Is(",") || before.Is(")") || before.Is("select") || before.Is("distinct") || before.Is("all") || opensReplace {
			break
		}
	}
	return i
}

var clauses = strings.Fields("from where group having window qualify order limit union except intersect ; ,")

// end finds the token after an entry.
func (t text) end(first int) int {
	depth := 0
	for i := first; i < len(t.tokens); i++ {
		token := t.tokens[i]
		depth += depthOf(token)
		isInside := i == first || slices.ContainsFunc([]string{"distinct", "within", ".", "as"}, t.tokens[i-1].Is)
		if depth < 0 || depth == 0 && !isInside && slices.ContainsFunc(clauses, token.Is) {
			return i
		}
	}
	return len(t.tokens)
}

func withoutAlias(tokens []sqltext.Token, alias string) []sqltext.Token {
	last := len(tokens) - 1
	switch {
	case alias == "" || last < 1:
		return tokens
	case last > 1 && tokens[0].Name() == alias && tokens[1].Is(":") && !tokens[2].Is(":"):
		return tokens[2:]
	case tokens[last-1].Is("as"):
		return tokens[:last-1]
	case tokens[last].Name() == alias:
		return tokens[:last]
	}
	return tokens
}
