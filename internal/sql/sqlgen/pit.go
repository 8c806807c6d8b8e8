package sqlgen

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

var plainWord = regexp.MustCompile(`^\w+$`)

type pitInput struct {
	Table, Tracked, Key string
	Columns, Output     []string
	Snapshots           snapshotsInput
	Spans               []spansInput
	// Covered, if set, is the condition that the mandatory satellites have a version.
	Covered string
	// IsSound says that the table is as its last load left it.
	IsSound bool
	// Since, if set, is the moment from which snapshots may lack keys, and StoredMoment that of the row "stored".
	Since, StoredMoment string
	// Known is Input.Known.
	Known string
}

type stalePITInput struct {
	spansInput
	PIT *pitInput
	// Pointer is the PIT's column for the satellite's load date.
	Pointer, Moment string
	// OwnMoment is the snapshot as PIT.Since is typed, and Since is that moment as the satellite's load date is.
	OwnMoment, Since string
}

// pit points, for each key and snapshot, to the satellites' versions then in force.
func (b *tableBuilder) pit(spec *vault.PIT) error {
	g := b.g
	tracked, err := b.tracked(spec)
	if err != nil {
		return err
	}
	b.Tracked = tracked
	in := &pitInput{Table: b.sql(), Tracked: tracked.From, Key: g.d.Ident(tracked.Key.Name)}
	in.Snapshots, err = b.snapshots(spec.Snapshots)
	if err != nil {
		return err
	}
	key, sdts := Value{"wanted." + in.Key, tracked.Key.Type}, Value{"wanted." + in.Snapshots.SDTS, in.Snapshots.column.Type}
	label := strings.TrimPrefix(spec.Type, "!")
	if spec.Type != "" {
		b.put(g.column("type", sqltype.Varchar), Computed, g.d.Text(label))
	}
	if spec.CustomRSRC != "" {
		b.put(g.column(g.model.Settings.Columns.RSRC, sqltype.Varchar), RSRC, g.d.Text(spec.CustomRSRC))
	}
	if spec.DimensionKey != "" {
		b.put(g.column(spec.DimensionKey, g.hashType()), Computed, g.DimensionKey(label, g.HashedKey(tracked, key), sdts))
	}
	b.put(tracked.Key, Key, key.SQL)
	b.put(in.Snapshots.column, LDTS, sdts.SQL)
	var stale, found []string
	var pointers []pointerTo
	for i, name := range spec.Satellites {
		sat, err := b.pointedTo(spec, spec.Pointer(i), tracked)
		if err != nil {
			return err
		}
		spans := g.spansOf(fmt.Sprint("sat_", i+1), sat)
		spans.joinAt([]string{key.SQL}, g.MomentAs("wanted."+in.Snapshots.Moment, sat.Dated))
		if sat.Ends != "" {
			spans.On = allOf(spans.On, spans.Name+"."+sat.Ends+" >= wanted."+in.Snapshots.Moment)
		}
		pointer := b.point(spec.Pointer(i), spans, sat, enabled(spec.ReferToGhostRecords))
		if spec.Requires(name) {
			found = append(found, spans.Name+"."+spans.LDTS+" is not null")
		}
		in.Spans, b.PointedTo = append(in.Spans, spans), append(b.PointedTo, sat)
		if sat.Stored == nil {
			continue
		}
		b.Watches = append(b.Watches, sat.Stored)
		stale = append(stale, render("pit_delete_stale", stalePITInput{
			spansInput: spans, PIT: in, Pointer: pointer, Moment: g.MomentAs(b.momentOf(in.Snapshots, "pit."+in.Snapshots.SDTS), sat.Dated),
		}))
		pointers = append(pointers, pointerTo{sat, spans, pointer})
	}
	if len(found) > 0 {
		operator := " and "
		if spec.MandatoryStrategy == "any" {
			operator = " or "
		}
		in.Covered = allOf("("+strings.Join(found, operator)+")", key.SQL+" <> "+g.ghostKey(g.unknown, key.Type))
	}
	in.Columns, in.Output = g.idents(b.Columns), b.output
	b.Load = func(input Input) Load {
		if input.Stale != nil && len(b.Watches) == len(b.PointedTo) && tracked.Stored != nil {
			return b.correctPIT(*in, pointers, input)
		}
		statements := append([]string{render("delete_inactive", in.Snapshots), render("pit_delete_keys", in)}, stale...)
		if len(b.Watches) < len(b.PointedTo) {
			statements = b.outdated(in.Snapshots, Input{})
		} else if input.From != nil || in.Covered != "" {
			// With mandatory satellites, a late row may call for rows that were left out without a trace.
			statements = append(b.outdated(in.Snapshots, input), render("pit_delete_keys", in))
		}
		return b.inserting(render("pit", in), statements...)
	}
	return nil
}

// pointerTo is a PIT's column for the load date of a satellite's version.
type pointerTo struct {
	satellite PITInput
	spans     spansInput
	column    string
}

// correctPIT loads a PIT that is as its last load left it. It takes out only the rows that a change has touched.
func (b *tableBuilder) correctPIT(in pitInput, pointers []pointerTo, input Input) Load {
	g, sdts := b.g, in.Snapshots.SDTS
	in.IsSound, in.Known = true, input.Known
	statements := []string{render("pit_delete_keys", in), render("delete_inactive", in.Snapshots)}
	if since := input.Stale.Since; since != nil {
		in.Since, in.StoredMoment = g.Moment(*since), b.momentOf(in.Snapshots, "stored."+sdts)
	}
	for _, p := range pointers {
		if !slices.Contains(input.Stale.Tables, p.satellite.Stored) {
			continue
		}
		moment := b.momentOf(in.Snapshots, in.Table+"."+sdts)
		stale := stalePITInput{
			spansInput: p.spans, PIT: &in, Pointer: p.column, OwnMoment: moment,
			Moment: g.MomentAs(moment, p.satellite.Dated), Since: g.MomentAs(in.Since, p.satellite.Dated),
		}
		statements = append(statements, render("pit_delete_overtaken", stale), render("pit_delete_dangling", stale))
	}
	load := b.inserting(render("pit", in), statements...)
	load.Known, load.Gaps = lookingUp("pit_known", in), render("pit_first_gap", in)
	return load
}

// point adds the two columns that point to a satellite's version, and returns the one for its load date.
func (b *tableBuilder) point(spec vault.Pointer, spans spansInput, sat PITInput, toGhost bool) string {
	g := b.g
	key, ldts := spans.Name+"."+spans.Keys[0], spans.Name+"."+spans.LDTS
	if toGhost {
		key = "coalesce(" + key + ", " + g.ghostKey(g.unknown, sat.Key.Type) + ")"
		ldts = "coalesce(" + ldts + ", " + g.MomentAs(g.ghostLDTS(g.unknown), sat.Dated) + ")"
	}
	pointer := g.column(cmp.Or(spec.LDTSAs, g.model.Settings.Columns.LDTS+"_"+spec.Name), sat.Dated)
	if sat.Dated == sqltype.Day { // a pointer is always a moment
		pointer.Type, ldts = sqltype.Moment, g.d.Cast(ldts, sqltype.Moment)
	}
	b.put(g.column(cmp.Or(spec.HashkeyAs, "hk_"+spec.Name), sat.Key.Type), Computed, key)
	b.put(pointer, Computed, ldts)
	return g.d.Ident(pointer.Name)
}
