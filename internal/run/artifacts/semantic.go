package artifacts

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/yamlfile"
)

// addSemanticLayer lists the semantic models, metrics and saved queries, and puts them into the maps of parents and children.
func (m *Manifest) addSemanticLayer(d *manifestDocument) {
	d.SemanticModels, d.Metrics, d.SavedQueries = section{}, section{}, section{}
	var ids []string
	for key, into := range map[string]section{"semantic_models": d.SemanticModels, "metrics": d.Metrics, "saved_queries": d.SavedQueries} {
		for _, facts := range m.project.SemanticFacts(key) {
			id, entry, parents := facts.Get("unique_id").Text, m.object(facts), []string{}
			for _, parent := range facts.Get("depends_on").Get("nodes").Items {
				parents = append(parents, m.writtenParent(parent))
			}
			entry["depends_on"] = dependencies{Macros: []string{}, Nodes: parents}
			into[id], d.ParentMap[id], d.ChildMap[id], ids = entry, parents, []string{}, append(ids, id)
		}
	}
	slices.SortFunc(ids, strings.Compare)
	for _, id := range ids {
		for _, parent := range d.ParentMap[id] {
			d.ChildMap[parent] = append(d.ChildMap[parent], id)
		}
	}
}

func (m *Manifest) writtenParent(id *yamlfile.Node) string {
	if n := m.NodeOf(id.Text); n != nil {
		return m.WrittenID(n)
	}
	return id.Text
}
