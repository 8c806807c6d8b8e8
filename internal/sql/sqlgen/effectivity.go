package sqlgen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

type effectivityInput struct {
	Table, Key, LDTS, Active string
	Columns, Order           []string
	Feed                     feedInput
	// Ended are the values of a row that says a key has gone missing.
	Ended []string
	// State identifies a row, and Moment a delivery: its load date and any driving key.
	State, Moment, Drivers keyed
	// Link holds the driving keys of the stored rows. It is empty for full deliveries.
	Link, LinkKey string
	StoredDrivers []string
	NoMoment      string
	// Partial says that the feed has the column _dv_partial, which marks the deliveries that may have shrunk.
	Partial bool
	// Incomplete says that the feed has the column _dv_incomplete, which marks the deliveries with rejected rows.
	Incomplete bool
	// Gone lists deliveries that have left the source, and Doubtful is a condition on a load date.
	Gone, Doubtful string
	// Steps says that each row is one change to its driver. With Partial, the feed then has _dv_remnant_of in place of _dv_partial.
	Steps bool
	// Horizon is past all of a remnant's changes, IsKnown says that a row's driver is not the unknown key, and KeyText is Key as text.
	Horizon, IsKnown, KeyText string
	// StoredActive selects Active from the table. Driven says that a delivery speaks only for the driving keys in it.
	StoredActive string
	Driven       bool
	// Dates is nil for a table with a flag.
	Dates *datesInput
	// Known is Input.Known.
	Known string
}

// Changes names the step that has the changes to load.
func (in effectivityInput) Changes() string { return stepOr(in.Partial, "taken", "staged") }

func (g *Generator) effectivityShape(e *vault.EffSatellite) *shape {
	s := newShape(func(b *tableBuilder) error { return b.effectivity(e) }, e.Source)
	s.reach, s.feeds[0].also = LaterRows, slices.Concat(e.StagedDrivingKey, e.OrderBy)
	if g.model.ChangeFeed(e.Source) != nil {
		for _, key := range e.StagedDrivingKey {
			if h := g.model.Stage(e.Source).Hash(key); h != nil {
				s.feeds[0].also = append(s.feeds[0].also, h.Columns...) // they show whether a delete holds its driving key
			}
		}
	}
	s.add(Key, "tracked_hashkey", []string{e.TrackedHashkey}, nil)
	s.add(ForeignKey, "driving_key", e.StoredKeys(), nil)
	g.addSystem(s, &e.Loaded)
	if e.HasDates() {
		s.add(Payload, "start_date", []string{e.StartDate}, nil)
		s.add(Payload, "end_date", []string{e.EndDate}, nil)
		return s.addAdditional(&e.Loaded)
	}
	s.addConstant(cmp.Or(e.IsActiveAlias, g.model.Settings.Columns.IsActive), func(int) Value { return Value{"true", sqltype.Bool} })
	return s.addAdditional(&e.Loaded)
}

// effectivity loads a row wherever a key appears, goes missing or returns.
func (b *tableBuilder) effectivity(spec *vault.EffSatellite) error {
	g, f := b.g, b.feeds[0]
	base := effectivityInput{
		Table: b.sql(), Key: b.key.Keys[0], LDTS: b.ldts(), Active: g.d.Ident(b.StateColumn().Name),
		Columns: g.idents(b.Columns), Order: g.Ascending(b.With(RSRC, Additional)),
		Feed:  feedInput{Columns: b.placedStates(spec), Where: g.isNoGhost(f.stage.LDTS())},
		State: g.keyedBy(b.With(Key, LDTS)), NoMoment: g.d.Cast("null", b.With(LDTS)[0].Type),
	}
	base.Ended = []string{base.Key, base.LDTS, g.d.Text(unknownGhost.rsrc), "false"}
	for _, c := range b.With(Additional) {
		base.Ended = append(base.Ended, g.d.Cast("null", c.Type))
	}
	base.StoredActive, base.Driven = base.Active, spec.Link != ""
	adapt := b.drive
	if spec.HasDates() {
		adapt = b.dated
	}
	if err := adapt(&base, spec); err != nil {
		return err
	}
	b.identity = base.State
	if b.GoesByStep() {
		b.Load = b.stepwise(base, spec)
		return nil
	}
	b.orderDuplicates(&base)
	b.Load = func(in Input) Load {
		input, from := base, b.from(in, f.stage)
		input.Feed.From, input.Known = from.SQL(), in.Known
		if len(in.Incomplete) > 0 {
			input.Incomplete = true
			input.Feed.Columns = append(slices.Clone(input.Feed.Columns), as(f.stage.InRanges(in.Incomplete), helperPrefix+"incomplete"))
		}
		complete := input
		if len(in.Partial) > 0 {
			input.Partial = true
			input.Feed.Columns = append(slices.Clone(input.Feed.Columns), as(f.stage.InRanges(in.Partial), helperPrefix+"partial"))
		}
		load := b.inserting(render("effectivity", input))
		conflicts := render("effectivity_conflicts", input)
		load.Warnings = []Check{{
			Query: b.labelled(conflicts, from), Possible: anyOf(conflicts),
			Message: b.Name + " took a delivery for complete, and now meets other rows at its ldts",
			Hint:    "what is stored stands; load a delivery's files in one run, or give the rest a later ldts" + unloadHint,
		}}
		if len(in.Doubtful) > 0 && b.HasStageLDTS() {
			// The load may end some of those keys after all.
			complete.Doubtful, complete.Known = g.InRanges(complete.LDTS, in.Doubtful), ""
			load.Aftermaths = []Aftermath{{Check: Check{
				Query:   b.labelled(render("effectivity_unended", complete), from),
				Message: b.Name + " does not end the keys that a delivery lacks, because it may have lost rows since it was loaded",
				Hint:    "if the keys have gone, the next full delivery ends them",
			}}}
		}
		return b.withSharedChecks(load, input, in, spec)
	}
	return nil
}

// withSharedChecks adds the checks that every effectivity satellite has.
func (b *tableBuilder) withSharedChecks(load Load, input effectivityInput, in Input, spec *vault.EffSatellite) Load {
	from := b.from(in, b.feeds[0].stage)
	if input.Link != "" {
		unlinked := b.unlinked(input, from, spec.Link)
		if link, err := b.g.Table(spec.Link); err == nil && in.Growth(spec.Link).HasKnown() {
			recent := input
			recent.Link = link.recentKeys(in.Growth(spec.Link))
			unlinked.Possible = anyOf(b.unlinked(recent, from, spec.Link).Query)
		}
		load.Stops = []Check{unlinked}
	}
	if len(input.Drivers.Keys) > 0 {
		load.Known = lookingUp("effectivity_known", input)
	}
	if input.Dates != nil {
		load = b.withDateChecks(load, input, from)
	}
	if len(in.Gone) > 0 {
		input.Gone = b.g.rangeRows(in.Gone)
		load.Warnings = append(load.Warnings, b.lateRows(render("effectivity_late", input), from))
	}
	return b.watchEndings(load, input, in, spec)
}

// drive adds the driving key: from the stage for delivered rows, and from the link for stored ones.
func (b *tableBuilder) drive(in *effectivityInput, spec *vault.EffSatellite) error {
	g, stage := b.g, b.feeds[0].stage
	var drivers, unhashed []sqltype.Column
	if spec.Link != "" {
		link, err := b.input(spec.Link)
		if err != nil {
			return err
		}
		in.Link, in.LinkKey = link.sql(), link.key.Keys[0]
		for i, name := range spec.DrivingKey {
			stored := b.lookUp(link.Columns, link.Name, "driving_key", name)
			staged := b.lookUp(stage.Columns, stage.Name, "driving_key", spec.StagedDrivingKey[i])
			driver := g.column(fmt.Sprint(helperPrefix, "driver_", i+1), stored.Type)
			in.Feed.Columns = append(in.Feed.Columns, as(g.Convert(g.ref(staged), stored.Type), driver.Name))
			in.StoredDrivers = append(in.StoredDrivers, as("link."+g.d.Ident(stored.Name), driver.Name))
			drivers = append(drivers, driver)
			if _, hashed := stage.Hash(staged.Name); !hashed {
				unhashed = append(unhashed, driver)
			}
		}
	}
	if spec.Link == "" && b.GoesByStep() {
		driver := g.column(helperPrefix+"driver_1", b.Columns[0].Type)
		in.Feed.Columns = append(in.Feed.Columns, as(b.feeds[0].values[0].SQL, driver.Name))
		in.StoredDrivers, drivers = []string{as("sat."+in.Key, driver.Name)}, []sqltype.Column{driver}
	}
	in.Drivers, in.Moment = g.keyedBy(drivers, unhashed...), g.keyedBy(slices.Concat(drivers, b.With(LDTS)), unhashed...)
	return nil
}

// unlinked finds delivered keys that the link lacks. Stored without it, they could never be ended.
func (b *tableBuilder) unlinked(in effectivityInput, from Rows, link string) Check {
	if isDelete := b.feeds[0].stage.isDelete; isDelete != "" {
		in.Feed.Where += " and not " + isDelete
	}
	return Check{
		Query:   render("effectivity_unlinked", unlinkedInput{in, b.feeds[0].values[0].SQL, from.as("staged")}),
		Message: b.Name + " reads its driving key from " + link + ", which lacks some delivered keys",
		Hint:    "load " + link + " first, or select both",
	}
}

type unlinkedInput struct {
	effectivityInput
	StagedKey, Staged string
}
