package run

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/vault"
)

// This file lets a table with several stages load from the healthy ones. What is made from it still waits for all.

// waitingStages gives the failed node above each of a table's stages that it cannot read.
type waitingStages map[*project.Node]*project.Node

// block passes the failure at or above a task on to one that waits for it.
func (r *runner) block(next, failed *task) {
	if next.blocker == nil {
		next.blocker = failed.blocker
	}
	if !isRaw(next.node) {
		return
	}
	stages := lists.Filter(next.node.Parents, func(stage *project.Node) bool {
		isTested := func(tested *project.Node) bool { return reads(stage, tested) }
		return stage == failed.node || failed.node.Kind == graph.Test && slices.ContainsFunc(failed.node.Parents, isTested)
	})
	if len(stages) == 0 {
		stages = next.node.Parents
	}
	if r.waiting[next.node.Index] == nil {
		r.waiting[next.node.Index] = waitingStages{}
	}
	for _, stage := range stages {
		r.waiting[next.node.Index][stage] = failed.blocker
	}
}

// hasHealthyStage reports whether a node is a raw vault table that can read some stage. A satellite has only one,
// whatever else it waits for.
func (r *runner) hasHealthyStage(n *project.Node) bool {
	return isRaw(n) && r.project.Model.Entity(n.Name).Describe().Kind.Loader() != vault.ByHistory &&
		slices.ContainsFunc(n.Parents, func(stage *project.Node) bool { return r.waiting[n.Index][stage] == nil })
}

// waitingFor names the stages that a table cannot read, and says why in a note.
func (r *runner) waitingFor(n *project.Node) (stages []string, note string) {
	var notes []string
	for _, stage := range n.Parents {
		blocker := r.waiting[n.Index][stage]
		if blocker == nil {
			continue
		}
		reason := "it"
		if blocker != stage {
			reason = blocker.Name
		}
		stages, notes = append(stages, stage.Name), append(notes, stage.Name+" waits, as "+reason+r.trouble(blocker))
	}
	return stages, strings.Join(notes, ", ")
}

// tableOf works out an entity. It leaves out the waiting stages if their columns are not known, as in a first build.
func (r *runner) tableOf(n *project.Node) (*sqlgen.Table, error) {
	table, err := r.generator.Table(n.Name)
	waiting, _ := r.waitingFor(n)
	if err == nil || len(waiting) == 0 {
		return table, err
	}
	if foreseen := r.stepOf[n].foreseen; foreseen != nil {
		return r.generator.TableWithout(n.Name, waiting, foreseen.Columns)
	}
	if stored := r.warehouse.Catalog.Find(n.Relation); stored != nil {
		return r.generator.TableWithout(n.Name, waiting, stored.Columns)
	}
	return r.generator.TableWithout(n.Name, waiting, nil)
}
