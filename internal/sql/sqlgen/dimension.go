package sqlgen

import (
	"fmt"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

type dimensionInput struct {
	Hub, Key, LDTS, NoGhost string
	History                 bool
	Spans                   []dimensionSpans
	Output                  []string
	// MarksFirst asks for the column that tells a key's first period.
	MarksFirst bool
	// Unknown is the select list of the unknown member, or nil.
	Unknown []string
}

// dimensionSpans is a satellite of a dimension. Since is the column for the load date of its version in a period, and NoDate its NULL.
type dimensionSpans struct {
	spansInput
	Since, NoDate string
}

// dimension shows a hub's keys with its satellites' payloads: the current ones, or those of each period.
func (b *tableBuilder) dimension(spec *vault.Dimension) error {
	g := b.g
	hub, err := b.loadedInput(spec.Hub)
	if err != nil {
		return err
	}
	in := dimensionInput{Hub: hub.sql(), Key: hub.key.Keys[0], LDTS: hub.ldts()}
	in.History, in.MarksFirst = spec.Type == 2, spec.StartsAtBeginning()
	key := Value{"hub." + in.Key, hub.Columns[0].Type}
	in.NoGhost = g.isNoGhostKey(Value{in.Key, key.Type})
	const from, next = "periods." + helperPrefix + "from", "periods." + helperPrefix + "next"
	var unknown []string
	if in.History {
		b.put(g.column(spec.DimensionKey, g.hashType()), Computed, g.DimensionKey("", key, Value{from, g.ldtsType}))
		unknown = append(unknown, g.ghostKey(g.unknown, g.hashType()))
	}
	b.put(hub.Columns[0], Key, key.SQL)
	unknown = append(unknown, g.ghostKey(g.unknown, key.Type))
	for _, c := range hub.With(Payload) {
		b.put(c, Payload, "hub."+g.d.Ident(c.Name))
	}
	for i, listed := range spec.Satellites {
		sat, err := b.stored(listed.Name)
		if err != nil || len(sat.key.Keys) != 1 {
			return orUnresolved(err)
		}
		taken := b.taken(sat, "satellites", listed, Payload, Computed)
		spans := dimensionSpans{spansInput: g.spans(fmt.Sprint("sat_", i+1), sat, taken)}
		spans.joinAt([]string{key.SQL}, "")
		if in.History {
			spans.joinInPeriod(key.SQL, g.d.Cast("null", sat.With(LDTS)[0].Type))
		}
		b.passOn(spans.spansInput, "satellites", taken)
		in.Spans = append(in.Spans, spans)
	}
	for _, c := range b.With(Payload) {
		unknown = append(unknown, g.ghostValue(g.unknown, c.Type, c.Type))
	}
	if in.History {
		start, beginning := from, g.ghostLDTS(unknownGhost)
		if in.MarksFirst {
			start = "case when periods." + helperPrefix + "is_first then " + beginning + " else " + from + " end"
		}
		b.put(g.column("valid_from", g.ldtsType), LDTS, start)
		b.put(g.column("valid_to", g.ldtsType), Computed, g.endBefore(next))
		b.put(g.column(g.model.Settings.Columns.IsCurrent, sqltype.Bool), Computed, next+" is null")
		unknown = append(unknown, beginning, g.ghostLDTS(errorGhost), "true")
	}
	for i := 0; spec.UnknownMember && i < len(b.Columns); i++ {
		in.Unknown = append(in.Unknown, as(unknown[i], g.d.Ident(b.Columns[i].Name)))
	}
	in.Output = b.output
	b.View = render("dimension", in)
	return nil
}

// joinInPeriod joins a period's version by its load date. A join on the span would compare each period with each version.
func (s *dimensionSpans) joinInPeriod(key, noDate string) {
	s.Since, s.NoDate = helperPrefix+s.Name, noDate
	ldts := s.Name + "." + s.LDTS
	s.On = allOf(s.Name+"."+s.Keys[0]+" = "+key, ldts+" = periods."+s.Since, s.Name+"."+helperPrefix+"until > "+ldts)
}
