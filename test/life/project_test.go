package life_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// drawProject chooses a few entities, and the forms of the sources.
func (l *life) drawProject() {
	l.hasParents = l.oneIn(5)
	if l.oneIn(3) {
		l.addMart(pick(l, marts))
	}
	for len(l.tables) < 2 {
		l.addTable(pick(l, entities).name)
	}
	if l.oneIn(3) {
		l.addPersonal()
	}
	l.drawSource("crm")
	if l.oneIn(2) && slices.ContainsFunc(l.tables, func(t *table) bool { return strings.Contains(t.yaml, "$shop") }) {
		l.drawSource("shop")
	}
	l.connectTables()
}

// addPersonal adds a personal satellite, and the hub whose keys may be erased.
func (l *life) addPersonal() {
	name := pick(l, []string{"look_s", "member_s", "feed_s", "sizes_ms", "first_ns"})
	l.addTable(name)
	for _, parent := range l.table(name).parents {
		l.addTable(parent)
	}
	l.hasPersonal, l.table(name).isPersonal = true, true
	l.tell("%s is personal", name)
}

func (l *life) connectTables() {
	for _, t := range l.tables {
		t.sources = where(l.sources, func(s *source) bool { return s.name == "crm" || strings.Contains(t.yaml, "$shop") })
		if strings.Contains(t.yaml, "[$shop") {
			slices.Reverse(t.sources)
		}
		l.totals.add("entities", t.name)
		l.tell("the vault has %s%s", t.name, map[bool]string{true: ", which fails on a conflict"}[t.isStrict])
	}
}

func (l *life) table(name string) *table {
	if i := slices.IndexFunc(l.tables, func(t *table) bool { return t.name == name }); i >= 0 {
		return l.tables[i]
	}
	return nil
}

func (l *life) addTable(name string) {
	if l.table(name) != nil {
		return
	}
	e := entities[slices.IndexFunc(entities, func(e entity) bool { return e.name == name })]
	l.tables = append(l.tables, newTable(e, strings.Contains(e.yaml, "$conflict") && l.oneIn(2)))
	for _, other := range e.needs {
		l.addTable(other)
	}
	if l.hasParents {
		for _, parent := range e.parents {
			l.addTable(parent)
		}
	}
}

func (l *life) addMart(m mart) {
	if m.hasSnapshots && !slices.ContainsFunc(l.marts, func(other *mart) bool { return other.hasSnapshots }) {
		l.addMart(snapshotControl)
	}
	for _, name := range m.needs {
		l.addTable(name)
	}
	if l.hasParents && m.list == "bridges" {
		l.addTable("club_h")
	}
	l.marts = append(l.marts, &m)
	l.totals.add("entities", m.name)
	l.tell("the vault has %s", m.name)
}

const (
	stageHashes = `hashed_columns: {hk_person: [person], hk_club: [club], hk_member: [person, club], hk_visit: [club, person],
      hd_look: {is_hashdiff: true, columns: [colour]}, hd_size: {is_hashdiff: true, columns: [size]}}`
	groupHashes = `hashed_columns: {hk_person: [person], hd_sizes: {is_hashdiff: true, columns: [club, size]}},
      multi_active_config: {multi_active_key: [club], main_hashkey_column: hk_person}`
)

type stage struct{ name, keys string }

// stagesOf gives the stages of a source that some table reads.
func (l *life) stagesOf(s *source) (stages []stage) {
	add := func(word, suffix, keys string) {
		if slices.ContainsFunc(l.tables, func(t *table) bool { return slices.Contains(t.sources, s) && strings.Contains(t.yaml, word) }) {
			stages = append(stages, stage{s.stage() + suffix, keys})
		}
	}
	add("$"+s.name, "", stageHashes)
	add("$groups", "_groups", groupHashes)
	add("$feed", "_feed", feedKeys)
	return stages
}

func (l *life) writeSettings() {
	settings := []string{"hash: {algorithm: " + l.algorithm + "}"}
	if l.engine == "duckdb" {
		settings = append(settings, "targets: {dev: {type: duckdb, settings: {threads: 1}}}")
	}
	l.Settings(settings...)
}

// writeProject writes the settings, the model and the sources as they now are.
func (l *life) writeProject() {
	l.writeSettings()
	lists := map[string][]string{}
	var declared []string
	for _, s := range l.sources {
		for _, stage := range l.stagesOf(s) {
			lists["stages"] = append(lists["stages"], s.stageYAML(stage.name, stage.keys))
		}
		l.writeSource(s)
		declared = append(declared, s.declaration())
	}
	crm := l.sources[0]
	lists["sources"] = []string{"name: src, schema: $schema, tables: [" + strings.Join(declared, ", ") + "]"}
	for _, t := range l.tables {
		keys := strings.ReplaceAll(t.yaml, "$conflict", map[bool]string{true: "fail", false: "warn"}[t.isStrict])
		if t.isPersonal {
			keys += ", personal: true"
		}
		for _, m := range l.marts {
			if m.list == "" && m.needs[0] == t.name {
				keys += ", view: {name: " + m.name + ", add_is_current_flag: true}"
			}
		}
		lists[t.list] = append(lists[t.list], "name: "+t.name+", "+keys)
	}
	for _, m := range l.marts {
		if m.list != "" {
			lists[m.list] = append(lists[m.list], "name: "+m.name+", "+m.yaml)
		}
	}
	var text strings.Builder
	for _, list := range slices.Sorted(maps.Keys(lists)) {
		fmt.Fprintf(&text, "%s:\n  - {%s}\n", list, strings.Join(lists[list], "}\n  - {"))
	}
	names := []string{
		"$crm", crm.stage(), "$groups", crm.stage() + "_groups", "$feed", crm.stage() + "_feed", "$today", day(l.today).date(),
	}
	if len(l.sources) > 1 {
		names = append(names, "$shop", l.sources[1].stage())
	} else {
		names = append(names, ", $shop", "", "$shop, ", "")
	}
	l.Write("models/vault.yml", strings.NewReplacer(names...).Replace(text.String()))
}
