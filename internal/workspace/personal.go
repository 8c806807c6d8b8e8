package workspace

import (
	"slices"

	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/vault"
)

// inferPersonal marks the computed satellites whose models read personal data, unless they say otherwise.
func (w *Workspace) inferPersonal() {
	feedsPersonal := map[*project.Node]bool{}
	for _, n := range w.Nodes {
		if IsEntity(n) && vault.IsPersonal(w.Model.Entity(n.Name)) {
			for _, stage := range n.Parents {
				feedsPersonal[stage] = !IsEntity(stage)
			}
		}
	}
	known := map[*project.Node]bool{}
	var isPersonal func(*project.Node) bool
	isPersonal = func(n *project.Node) bool {
		if is, seen := known[n]; seen {
			return is
		}
		known[n] = false // the graph reports a cycle
		if n.Config.Materialized != Raw {
			known[n] = feedsPersonal[n] || slices.ContainsFunc(n.Parents, isPersonal)
			return known[n]
		}
		if sat, is := w.Model.Entity(n.Name).(*vault.ComputedSatellite); is && sat.Personal == nil {
			model := w.Find(project.Ref{Name: sat.Model})
			sat.Versions().Personal = model != nil && isPersonal(model)
		}
		known[n] = vault.IsPersonal(w.Model.Entity(n.Name))
		return known[n]
	}
	for _, n := range w.Nodes {
		if n.Config.Materialized == Raw {
			isPersonal(n)
		}
	}
}
