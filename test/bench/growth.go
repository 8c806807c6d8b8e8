package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// This file grows one thing at a time, to find work that grows faster than its input.

// growth is a project with one source table, of which one thing has a size.
type growth struct {
	// name has a place for the size, which is for the usual number of rows.
	name string
	size int
	// shape gives the project at a size.
	shape func(n int) shape
	// command is timed, after the first rows are built and the next are delivered.
	command string
}

// shape has the rows of raw.events as a range of i from 1, with the minute of each.
type shape struct {
	first, next        int
	minute, key, other string
	// values is the number of payload columns, and satellites the number of satellites, which share them out.
	values, satellites int
	entities           string
}

const (
	drivenYAML = `links: [{name: l, link_hashkey: hk_pair, foreign_hashkeys: [hk_key, hk_other]}]
eff_satellites: [{name: es, tracked_hashkey: hk_pair, driving_key: [hk_key]}]`
	exportedYAML  = `eff_satellites: [{name: es, tracked_hashkey: hk_key}]`
	dimensionYAML = `dimensions: [{name: dim, hub: key_h, type: 2}]`
	snapshotsYAML = `snapshot_controls: [{name: days, start_date: '2024-01-01', end_date: '2024-01-%02d', daily_snapshot_time: '07:00:00'}]
pits: [{name: pit, tracked_entity: key_h, snapshot_relation: days}]`
)

// daysOf is n keys a day, which are the same each day.
func daysOf(keys, days, moreDays int, entities string) shape {
	return shape{
		first: keys * days, next: keys * moreDays, minute: fmt.Sprintf("floor((i - 1) / %d) * 1440", keys),
		key: fmt.Sprintf("i %% %d", keys), other: "i",
		values: 1, satellites: 1, entities: entities,
	}
}

var growths = []growth{
	{"%d rows a day with a driving key", 9000, func(n int) shape { return daysOf(n, 1, 1, drivenYAML) }, "build"},
	{"%d partners of a driving key", 20000, func(n int) shape { return versionsOf(n, 1, drivenYAML) }, "build"},
	{"%d versions of a key in a dimension", 50000, func(n int) shape { return versionsOf(n, 0, dimensionYAML) }, "build"},
	{"`verify` after %d exports", 400, func(n int) shape { return daysOf(1000, n, 0, exportedYAML) }, "verify"},
	{"An export after %d others", 400, func(n int) shape { return daysOf(1000, n, 1, exportedYAML) }, "build"},
	{"%d columns, 100 rows a day", 1000, func(n int) shape {
		s := daysOf(100, 1, 1, "")
		s.values = n
		return s
	}, "build"},
	{"A PIT over %d satellites, nothing new", 100, func(n int) shape { return pitOver(n, 0) }, "build"},
	{"A PIT over %d satellites, a new day", 100, func(n int) shape { return pitOver(n, 1) }, "build"},
	{"A PIT over %d keys, a new day", 100000, func(n int) shape { return daysOf(n, 2, 1, fmt.Sprintf(snapshotsYAML, 3)) }, "build"},
}

// versionsOf is one key that changes every minute.
func versionsOf(versions, more int, entities string) shape {
	s := daysOf(1, versions, more, entities)
	s.minute = "i"
	return s
}

func pitOver(satellites, moreDays int) shape {
	s := daysOf(100, 2, moreDays, fmt.Sprintf(snapshotsYAML, 10))
	s.values, s.satellites = satellites, satellites
	return s
}

func (s shape) rows(from, to int) string {
	var values strings.Builder
	for i := range s.values {
		fmt.Fprintf(&values, ", (i + %d) %% 7 as v%[1]d", i)
	}
	return fmt.Sprintf("select timestamp '2024-01-01' + (%s)::integer * interval '1 minute' as sent_at, %s as key_no, %s as other_no%s "+
		"from generate_series(%d, %d) g(i)", s.minute, s.key, s.other, &values, from, to)
}

func (s shape) yaml() string {
	var hashes, satellites strings.Builder
	for sat := range s.satellites {
		var columns []string
		for i := sat; i < s.values; i += s.satellites {
			columns = append(columns, fmt.Sprint("v", i))
		}
		fmt.Fprintf(&hashes, "      hd_%d: {is_hashdiff: true, columns: [%s]}\n", sat, strings.Join(columns, ", "))
		fmt.Fprintf(&satellites, "  - {name: s_%d, parent_hashkey: hk_key, src_hashdiff: hd_%[1]d}\n", sat)
	}
	return `sources: [{name: raw, tables: [{name: events}]}]
stages:
  - name: stg
    source_model: {raw: events}
    ldts: sent_at
    rsrc: '!raw'
    hashed_columns:
      hk_key: [key_no]
      hk_other: [other_no]
      hk_pair: [key_no, other_no]
` + hashes.String() + `hubs: [{name: key_h, hashkey: hk_key}, {name: other_h, hashkey: hk_other}]
satellites:
` + satellites.String() + s.entities + "\n"
}

func (p *project) grow(w work, s shape, command string) {
	p.write("models/vault.yml", s.yaml())
	p.exec(untimed, "create schema raw; create table raw.events as "+s.rows(1, s.first)+"; analyze raw.events")
	p.time(untimed, "build", "--schema", vaultSchema)
	p.exec(untimed, "insert into raw.events "+s.rows(s.first+1, s.first+s.next))
	p.time(w, command, "--schema", vaultSchema)
	p.expect("select count(*) from "+vaultSchema+".other_h", strconv.Itoa(s.first+s.next+ghosts))
}

// growing times each project at its size and at a quarter of that.
func (b *bench) growing() error {
	return b.onEngine(func(prefix string, within place) error {
		for _, g := range growths {
			large := max(4, g.size*b.rows/usualRows)
			small := work{name: prefix + fmt.Sprintf(g.name, large/4), anyHeap: true}
			grown := work{name: prefix + fmt.Sprintf(g.name, large), yardstick: small.name, goal: 6, anyHeap: true}
			err := errors.Join(
				within(func(p *project) { p.grow(small, g.shape(large/4), g.command) }),
				within(func(p *project) { p.grow(grown, g.shape(large), g.command) }))
			if err != nil {
				return fmt.Errorf("%s: %w", grown.name, err)
			}
		}
		return nil
	})
}
