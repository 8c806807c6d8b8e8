package sqlgen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

// Role is what a column does in a table.
type Role int

// The roles. A hub's business keys are its Payload.
const (
	Key Role = iota
	ForeignKey
	Hashdiff
	LDTS
	RSRC
	Member // a multi-active key
	Payload
	Additional
	Computed
)

// shape says, by names alone, which column of each stage feeds each column of a loaded table.
type shape struct {
	slots []slot
	feeds []feedShape
	// repeatsKeys says that a delivery is likely to hold each key many times.
	repeatsKeys bool
	// unknownFate says what becomes of rows with a NULL business key, where they are not all stored.
	unknownFate string
	reach       Reach
	// loader adds the statements to a table whose columns are known.
	loader func(*tableBuilder) error
}

type slot struct {
	name, param string
	role        Role
}

type feedShape struct {
	stage   string
	columns []string // for each slot; empty where constants has it
	// constants are the slots that no column feeds.
	constants map[int]Value
	// also are further columns that the loader reads.
	also []string
	// part is as in Feed.
	part string
}

// add appends slots. from gives their names in each feed; nil says that they are the same.
func (s *shape) add(r Role, param string, columns []string, from func(feed int) []string) {
	for _, name := range columns {
		s.slots = append(s.slots, slot{name, param, r})
	}
	for i := range s.feeds {
		theirs := columns
		if from != nil {
			theirs = from(i)
		}
		s.feeds[i].columns = append(s.feeds[i].columns, theirs...)
	}
}

// addConstant appends a slot that no column feeds.
func (s *shape) addConstant(name string, of func(feed int) Value) {
	for i := range s.feeds {
		s.feeds[i].constants = map[int]Value{len(s.slots): of(i)}
	}
	s.add(Computed, "", []string{name}, func(int) []string { return []string{""} })
}

// addOnlyPayload appends the payload of a table that has one row for each key.
func (s *shape) addOnlyPayload(table, param string, payload []string, from func(feed int) []string) {
	s.add(Payload, param, payload, from)
	if len(payload) > 0 {
		s.unknownFate = table + " keeps only one row under the unknown key"
	}
}

func newShape(loader func(*tableBuilder) error, stages ...string) *shape {
	return &shape{loader: loader, feeds: lists.Map(stages, func(name string) feedShape { return feedShape{stage: name} })}
}

func (g *Generator) addSystem(s *shape, l *vault.Loaded) {
	system, entity := g.model.Settings.Columns, g.model.Entity(l.Name)
	if !vault.Omits(entity, vault.OmitLDTS) {
		s.add(LDTS, "src_ldts", []string{cmp.Or(l.SrcLDTS, system.LDTS)}, nil)
	}
	if !vault.Omits(entity, vault.OmitRSRC) {
		s.add(RSRC, "src_rsrc", []string{cmp.Or(l.SrcRSRC, system.RSRC)}, nil)
	}
}

func (s *shape) addAdditional(l *vault.Loaded) *shape {
	s.add(Additional, "additional_columns", l.AdditionalColumns, nil)
	for i := range s.feeds {
		if l.LoadWindow != nil {
			s.feeds[i].also = append(slices.Clone(s.feeds[i].also), l.LoadWindow.Column)
		}
	}
	if l.EffectiveFrom != "" {
		s.add(Additional, "effective_from", []string{l.EffectiveFrom}, nil)
	}
	return s
}

// shapeOf returns the shape of an entity that is loaded from stages, or nil for any other.
func (g *Generator) shapeOf(entity vault.Entity) *shape {
	switch e := entity.(type) {
	case *vault.Hub:
		s := newShape((*tableBuilder).firstSighting, lists.Map(e.Sources, func(s vault.HubSource) string { return s.Name })...)
		s.add(Key, "hashkey", []string{e.Hashkey}, func(i int) []string { return []string{e.Sources[i].Hashkey} })
		s.repeatsKeys = true
		s.add(Payload, "business_keys", e.BusinessKeys, func(i int) []string { return e.Sources[i].BusinessKeys })
		g.addSystem(s, &e.Loaded)
		return s.addAdditional(&e.Loaded)
	case *vault.Link:
		return g.linkShape(&e.Loaded, e.Hashkey, e.ForeignHashkeys, nil, e.Sources)
	case *vault.NHLink:
		return g.linkShape(&e.Loaded, e.Hashkey, e.ForeignHashkeys, e.Payload, e.Sources)
	case *vault.Satellite:
		return g.historyShape(&e.History, "parent_hashkey", []string{e.ParentHashkey}, nil)
	case *vault.MASatellite:
		return g.historyShape(&e.History, "parent_hashkey", []string{e.ParentHashkey}, e.Keys)
	case *vault.ComputedSatellite:
		return g.historyShape(e.Versions(), "parent_hashkey", []string{e.ParentHashkey}, nil)
	case *vault.RefSatellite:
		return g.historyShape(&e.History, "parent_ref_keys", e.ParentKeys, nil)
	case *vault.NHSatellite:
		s := newShape((*tableBuilder).firstSighting, e.Reads()...)
		s.add(Key, "parent_hashkey", []string{e.ParentHashkey}, nil)
		g.addSystem(s, &e.Loaded)
		s.addOnlyPayload(e.Name, "src_payload", e.Payload, nil)
		return s.addAdditional(&e.Loaded)
	case *vault.RefHub:
		return g.refHubShape(e)
	case *vault.EffSatellite:
		return g.effectivityShape(e)
	case *vault.RecordTrackingSatellite:
		return g.trackingShape(e)
	case *vault.ExtendedTrackingSatellite:
		return g.extendedTrackingShape(e)
	}
	return nil
}

func (g *Generator) linkShape(l *vault.Loaded, hashkey string, foreign, payload []string, sources []vault.LinkSource) *shape {
	s := newShape((*tableBuilder).firstSighting, lists.Map(sources, func(s vault.LinkSource) string { return s.Name })...)
	s.add(Key, "link_hashkey", []string{hashkey}, func(i int) []string { return []string{sources[i].Hashkey} })
	s.add(ForeignKey, "foreign_hashkeys", foreign, func(i int) []string { return sources[i].ForeignHashkeys })
	g.addSystem(s, l)
	s.addOnlyPayload(l.Name, "payload", payload, func(i int) []string { return sources[i].Payload })
	return s.addAdditional(l)
}

func (g *Generator) historyShape(h *vault.History, param string, keys, members []string) *shape {
	s := newShape(func(b *tableBuilder) error {
		b.history(h)
		return nil
	}, h.Reads()...)
	s.reach = LaterRowsOfKeys
	s.add(Key, param, keys, nil)
	if hd := h.Hashdiff; hd.Column != "" {
		s.add(Hashdiff, "src_hashdiff", []string{cmp.Or(hd.Alias, hd.Column)}, func(int) []string { return []string{hd.Column} })
	}
	g.addSystem(s, &h.Loaded)
	s.add(Member, "src_ma_key", members, nil)
	s.add(Payload, "src_payload", names.Without(g.payloadOf(h, keys, s), members), nil)
	for i := range s.feeds {
		s.feeds[i].also = h.OrderBy
	}
	return s.addAdditional(&h.Loaded)
}

// payloadOf names a satellite's payload, given the shape of the columns before it.
func (g *Generator) payloadOf(h *vault.History, keys []string, before *shape) []string {
	if h.Payload != nil && !h.ExcludePayload {
		return h.Payload
	}
	if h.Source == "" {
		return nil
	}
	stage, _ := g.stage(h.Source)
	if stage == nil {
		return nil
	}
	if h.ExcludePayload {
		return names.Without(sqltype.Names(stage.Columns), slices.Concat(h.Payload, before.feeds[0].columns, h.Uncompared()))
	}
	hashdiff, _ := stage.Hash(h.Hashdiff.Column)
	// An input that the stage lacks is reported there.
	return slices.DeleteFunc(names.Unique(sqltype.Names(hashdiff.Inputs)), func(name string) bool {
		_, known := sqltype.Find(stage.working, name)
		return !known || names.Has(keys, name) || names.Has(h.Uncompared(), name)
	})
}

// columnsRead returns the columns of a stage that any table needs.
func (g *Generator) columnsRead(stage *Stage) []sqltype.Column {
	g.mu.Lock()
	defer g.mu.Unlock()
	read := append(stage.spec.ChangeFeed.Columns(), stage.ldts.Name)
	for _, entity := range g.readers[strings.ToLower(stage.Name)] {
		s := g.shapeOf(entity)
		if s == nil {
			continue
		}
		for _, feed := range s.feeds {
			if strings.EqualFold(feed.stage, stage.Name) {
				read = slices.Concat(read, feed.columns, feed.also, stage.Labels(feed.columns[0]))
			}
		}
	}
	columns := slices.DeleteFunc(slices.Clone(stage.Columns), func(c sqltype.Column) bool { return !names.Has(read, c.Name) })
	for _, c := range stage.erasureColumns() {
		if !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	return columns
}
