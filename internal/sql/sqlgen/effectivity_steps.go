package sqlgen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/vault"
)

// An effectivity satellite goes step by step where each row is one change to a driver: in a change feed, or with order_by
// and a driving key. The driver is the driving key, or else the tracked key itself.

// FarthestShift is more than order_by can add to a load date in practice.
const FarthestShift = time.Minute

// GoesByStep reports whether the table is an effectivity satellite that takes each row for one change.
func (t *Table) GoesByStep() bool {
	e, is := t.g.model.Entity(t.Name).(*vault.EffSatellite)
	return is && (t.g.model.ChangeFeed(e.Source) != nil || len(e.OrderBy) > 0 && len(e.DrivingKey) > 0)
}

// DriverColumns names the stage's columns of an effectivity satellite's driver.
func DriverColumns(spec *vault.EffSatellite) []string {
	if len(spec.StagedDrivingKey) > 0 {
		return spec.StagedDrivingKey
	}
	return []string{spec.TrackedHashkey}
}

func (g *Generator) horizon(ldts string) string {
	return g.AddMicroseconds(ldts, strconv.FormatInt(FarthestShift.Microseconds(), 10))
}

// stepwise makes the loader of a satellite that goes step by step.
func (b *tableBuilder) stepwise(base effectivityInput, spec *vault.EffSatellite) func(Input) Load {
	g, f := b.g, b.feeds[0]
	delivered := f.values[slices.Index(b.roles, LDTS)].SQL
	base.Steps, base.IsKnown, base.KeyText = true, "true", g.Text(g.ref(b.Columns[0]))
	base.Horizon = g.horizon("staged." + helperPrefix + "remnant_of")
	var lacksKey []string
	for i, name := range DriverColumns(spec) {
		lacksKey = append(lacksKey, b.nullParts(name)...)
		if _, hashed := f.stage.Hash(name); hashed {
			unknown := g.ghostKey(g.unknown, g.hashType())
			lacksKey = append(lacksKey, g.name(name)+" = "+unknown)
			base.IsKnown += " and " + base.Drivers.Keys[i] + " <> " + unknown
		}
	}
	base.IsKnown = strings.TrimPrefix(base.IsKnown, "true and ")
	base.Feed.Columns = append(base.Feed.Columns, as(cmp.Or(f.stage.isDelete, "false"), helperPrefix+"deleted"))
	with := func(in effectivityInput, sql, name string) effectivityInput {
		in.Feed.Columns = append(slices.Clone(in.Feed.Columns), as(sql, helperPrefix+name))
		return in
	}
	remnants := func(in effectivityInput, partial []Range) effectivityInput {
		return with(in, "case when "+f.stage.InRanges(partial)+" then "+delivered+" end", "remnant_of")
	}
	return func(in Input) Load {
		input, from := base, b.from(in, f.stage)
		input.Feed.From, input.Known = from.SQL(), in.Known
		complete := input
		if len(in.Partial) > 0 && len(b.OrderedBy()) > 0 {
			input = remnants(input, in.Partial)
			input.Partial = true
		}
		load := b.inserting(render("effectivity", input))
		rivals := render("effectivity_rivals", input)
		load.Guards = []Check{{
			Query: b.labelled(rivals, from), Possible: anyOf(rivals),
			Message: b.Name + " has two different changes to a key at one ldts",
			Hint: "order the changes with an order_by that is never equal or NULL for them, and deliver a key's changes in that order; " +
				"or give the later one a later or finer ldts; dvkit unload takes a wrong delivery out",
		}}
		// ofDeletes adds a warning about the deletes that meet a condition.
		ofDeletes := func(template, condition string, check Check) {
			suspect := f.stage.isDelete + " and (" + condition + ")"
			check.Query = b.labelled(render(template, with(input, suspect, "suspect")), from)
			check.Possible = "select 1 from " + from.SQL() + " where " + suspect + " limit 1"
			load.Warnings = append(load.Warnings, check)
		}
		if f.stage.isDelete != "" {
			ofDeletes("effectivity_keyless", strings.Join(lacksKey, " or "), Check{
				Message: "deletes in " + f.stage.Name + " end nothing in " + b.Name + ", because they lack a part of their key",
				Hint:    "a delete must hold the whole tracked key, or the whole driving_key if the satellite has one",
			})
		}
		if f.stage.isDelete != "" && input.Link != "" {
			ofDeletes("effectivity_misnamed", "not ("+strings.Join(b.nullParts(spec.TrackedHashkey), " or ")+")", Check{
				Message: "deletes in " + f.stage.Name + " name a former partner, and end the present one in " + b.Name,
				Hint:    "if the feed deletes each old relationship by its whole key, the satellite needs no driving_key",
			})
		}
		if input.Partial && len(in.Doubtful) > 0 {
			complete = remnants(complete, in.Doubtful)
			load.Warnings = append(load.Warnings, b.skipped(b.labelled(render("effectivity_skipped", complete), from)))
		}
		return b.withSharedChecks(load, input, in, spec)
	}
}

// nullParts writes, for each business key column behind a stage's key, the condition that it is NULL.
func (b *tableBuilder) nullParts(key string) []string {
	return lists.Map(b.g.names(b.feeds[0].stage.Labels(key)), func(label string) string { return label + " is null" })
}

// placedByDriver writes the load date at which a row's change is stored.
func (b *tableBuilder) placedByDriver(spec *vault.EffSatellite) string {
	f := b.feeds[0]
	delivered := f.values[slices.Index(b.roles, LDTS)].SQL
	if !b.GoesByStep() || len(b.OrderedBy()) == 0 {
		return delivered
	}
	return b.g.AddMicroseconds(delivered, b.position(f.stage, append(b.g.names(DriverColumns(spec)), delivered), b.OrderedBy()))
}

// placedStates writes the feed's columns, with the load dates at which the states are stored.
func (b *tableBuilder) placedStates(spec *vault.EffSatellite) []string {
	columns := b.selected(b.feeds[0])
	if b.GoesByStep() {
		columns[slices.Index(b.roles, LDTS)] = as(b.placedByDriver(spec), b.ldts())
	}
	return columns
}

// orderDuplicates lets order_by pick which of a key's rows in a full delivery is stored.
func (b *tableBuilder) orderDuplicates(in *effectivityInput) {
	if len(b.OrderedBy()) == 0 {
		return
	}
	f, step := b.feeds[0], helperPrefix+"step"
	shared := append(b.keysOf(f), f.values[slices.Index(b.roles, LDTS)].SQL)
	in.Feed.Columns = append(in.Feed.Columns, as(b.position(f.stage, shared, b.OrderedBy()), step))
	in.Order = append([]string{step}, in.Order...)
}
