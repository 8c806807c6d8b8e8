package artifacts

import (
	"maps"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/secrets"
	"github.com/dvkit/dvkit/internal/models/project"
)

// Masker returns the function that makes a message fit for others to read. It also hides what only looks like a password.
func (m *Manifest) Masker() func(text string) string { return m.mask.Hide }

// AsWritten masks the secrets in a text that no template has rendered.
func (m *Manifest) AsWritten(text string) string { return m.mask.InWritten(text) }

// AsRendered masks the secrets in a node's compiled SQL, description or settings. With nil, the text may be any node's.
func (m *Manifest) AsRendered(n *project.Node, text string) string {
	if n == nil {
		return m.mask.InRendered(text, m.templates)
	}
	mask := m.mask
	if n.InVault || n.RawSQL == "" {
		mask = mask.ButSmallNumbers()
	}
	return mask.InRendered(text, func() string { return strings.Join(m.texts(withInlined(n)), "\n") })
}

// withInlined lists a node, and the ephemeral models whose SQL becomes part of its own.
func withInlined(n *project.Node) []*project.Node {
	found := []*project.Node{n}
	for i := 0; i < len(found); i++ {
		found = append(found, lists.Filter(found[i].Parents, func(parent *project.Node) bool {
			return parent.Config.Materialized == project.Ephemeral && !slices.Contains(found, parent)
		})...)
	}
	return found
}

// SecretIn names a variable that dbt marks as secret, that the project reads, and whose value is in the text. It gives "" for none.
func (m *Manifest) SecretIn(text string) string {
	marked := secrets.MarkedVariables()
	for _, name := range slices.Sorted(maps.Keys(marked)) {
		if secrets.Of([]string{marked[name]}).Replace(text) != text && m.isRead(name) {
			return name
		}
	}
	return ""
}
