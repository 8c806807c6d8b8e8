package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

type sightingInput struct {
	keyed
	Table          string
	Columns, Order []string
	Feeds          []feedInput
	// Distinct thins out keys that a delivery repeats many times, before they are sorted.
	Distinct bool
	// MostlyUnique keeps the keys that are seen once out of the sort.
	MostlyUnique bool
	Inline       string
	// Known are the stored columns that the loader and the tests look at.
	Known []string
}

func (in sightingInput) StagedColumns() []string { return qualified("staged", in.Columns) }

// firstSighting loads each key once, from its earliest row.
func (b *tableBuilder) firstSighting() error { return b.firstSightingWhere(nil) }

// firstSightingWhere takes only the rows of a feed that pass a condition.
func (b *tableBuilder) firstSightingWhere(where func(feed) string) error {
	g := b.g
	b.Load = func(in Input) Load {
		input := sightingInput{keyed: b.identity, Table: b.sql(), Columns: g.idents(b.Columns), Order: b.sightingOrder()}
		input.Distinct = b.shape.repeatsKeys && !slices.ContainsFunc(b.Columns, func(c sqltype.Column) bool {
			return c.Type.Kind == sqltype.Other
		})
		input.MostlyUnique = !input.Distinct && b.keyIsHashed()
		if input.MostlyUnique && in.From != nil {
			input.Inline = g.d.SQL("inline")
		}
		var warnings []Check
		for i, f := range b.feeds {
			from := b.from(in, f.stage)
			if from.IsNone() {
				continue
			}
			selected := feedInput{Columns: b.selected(f), From: from.SQL()}
			if len(b.feeds) > 1 {
				selected.Columns = append(selected.Columns, as(fmt.Sprint(i+1), helperPrefix+"source"))
			}
			if !b.IsDated() {
				selected.Columns = append(selected.Columns, as(f.stage.LDTS(), helperPrefix+"seen"))
			}
			if b.keepsFirstChange() {
				selected.Columns = append(selected.Columns, as(b.changeNumber(f), helperPrefix+"step"))
			}
			conditions := []string{b.holdsKey(f)}
			if len(b.keyConditions(f.stage)) > 1 { // the rows are those that any feed of the stage takes
				conditions = append(conditions, b.hasKeys(f))
			}
			if where != nil {
				conditions = append(conditions, where(f))
			}
			selected.Where = strings.Join(names.Without(conditions, []string{""}), " and ")
			input.Feeds = append(input.Feeds, selected)
			if fate := b.shape.unknownFate; fate != "" {
				warnings = append(warnings, b.unknownRows(f, in, fate))
			}
		}
		lookup := input
		lookup.Known, lookup.Distinct = names.Unique(slices.Concat(b.identity.Keys, g.idents(b.With(LDTS)))), false
		input.Table = cmp.Or(in.Known, input.Table)
		load := b.inserting(render("first_sighting", input))
		load.Known = lookingUp("first_sighting_known", lookup)
		load.Warnings, load.Rivals = warnings, b.rivals(in)
		return load
	}
	return nil
}

// sightingOrder sorts a key's rows, so that the first is the one to store.
func (b *tableBuilder) sightingOrder() []string {
	order, rest := b.g.idents(b.With(LDTS)), b.With(ForeignKey, RSRC, Payload, Additional)
	if !b.IsDated() {
		order = []string{helperPrefix + "seen"}
	}
	if len(b.feeds) > 1 {
		if b.g.model.Settings.Ties == vault.LowestRSRC {
			order, rest = append(order, b.g.Ascending(b.With(RSRC))...), b.With(ForeignKey, Payload, Additional)
		}
		order = append(order, helperPrefix+"source")
	}
	if b.keepsFirstChange() {
		order = append(order, helperPrefix+"step")
	}
	return append(order, b.earliestEffective(rest)...)
}

// keyIsHashed reports whether every stage computes the key, which then is never NULL.
func (b *tableBuilder) keyIsHashed() bool {
	return !slices.ContainsFunc(b.shape.feeds, func(f feedShape) bool {
		return !slices.ContainsFunc(b.Hashes, func(h StoredHash) bool {
			return h.Column == b.shape.slots[0].name && strings.EqualFold(h.Stage, f.stage) && strings.EqualFold(h.Name, f.columns[0])
		})
	})
}
