package sqlgen

import (
	"slices"
	"strings"
)

// This file finds the rows of a bridge that late rows have put out of date.

// touchedKeys is a query for the keys that have gained rows, with their column in the bridge and in a path.
type touchedKeys struct{ Keys, Column, InPath string }

// touched gives nil unless the watched tables have only gained rows. A row that has left cannot tell its key.
func (b *tableBuilder) touched(path bridgeInput, hub *Table, stale *Stale) (touched []touchedKeys) {
	if stale == nil || slices.ContainsFunc(stale.Tables, func(t *Table) bool { return !stale.HasOnlyGained(t) }) {
		return nil
	}
	add := func(t *Table, inPath string) {
		if ranges := stale.Gained[t]; len(ranges) > 0 {
			keys := "select " + t.key.Keys[0] + " from " + t.sql() + " where " + t.InRanges(ranges)
			at := slices.IndexFunc(path.Output, func(sql string) bool { return sql == inPath || strings.HasPrefix(sql, inPath+" as ") })
			touched = append(touched, touchedKeys{keys, path.Columns[at], inPath})
		}
	}
	for _, step := range path.Steps {
		key := step.Name + "." + step.link.key.Keys[0]
		add(step.link, key)
		if step.Effectivity != nil {
			add(step.dating, key)
		} else if slices.Contains(stale.Backdated, step.link) {
			return nil
		}
	}
	if path.Hub != nil {
		add(hub, path.Steps[0].Name+"."+path.Hub.Entry)
	}
	return touched
}

// unsettledInput finds the old snapshots that a link's or the hub's rows from Since on may have changed.
type unsettledInput struct {
	Bridge, Moment, Since string
	// Dating is the table that says since when a link holds: its effectivity satellite, or itself.
	Dating, DatingKey, Dated, IsDelivered string
	Link, LinkKey, Known                  string
	Hub                                   *startInput
	// OnlyEarlier says that the snapshots from Since on are seen to already.
	OnlyEarlier bool
}

// unsettled writes the statements for the rows that count from before their own load date: those of the hub,
// and those of a link that has an effectivity satellite.
func (b *tableBuilder) unsettled(path bridgeInput, in Input) (statements []string) {
	if in.Stale == nil || in.Stale.Since == nil {
		return nil
	}
	for i, step := range path.Steps {
		dated := step.dating.MomentOf("dating.")
		search := unsettledInput{
			Bridge: b.sql(), Moment: b.momentOf(path.Snapshots, path.Snapshots.SDTS), Since: b.g.Moment(*in.Stale.Since),
			Dating: step.Table, DatingKey: step.dating.key.Keys[0], Dated: dated, IsDelivered: b.g.IsDelivered(dated),
			Link: step.Table, LinkKey: step.link.key.Keys[0], Known: step.link.MomentOf("link."), OnlyEarlier: path.Touched != nil,
		}
		if i == 0 {
			search.Hub = path.Hub
		}
		if step.Effectivity != nil {
			search.Dating = step.dating.sql()
		}
		if step.Effectivity != nil || search.Hub != nil {
			statements = append(statements, render("bridge_delete_unsettled", search))
		}
	}
	return statements
}
