package life_test

import (
	"fmt"
	"slices"
	"strings"
)

// mart is an entity that is made from raw vault tables. One without a list is the end-dated view of the table that it needs.
type mart struct {
	name, list, yaml      string
	needs                 []string
	hasSnapshots, isTable bool
	// query gives the rows that are compared.
	query string
	// want gives the rows that it must hold, and any others that it may hold.
	want func(*life) (must, may []string)
}

const noGhostKeys = " where hk_person not like '0000000000%' and hk_person not like 'ffffffffff%'"

var snapshotControl = mart{
	name: "days", list: "snapshot_controls", isTable: true, query: "select sdts from $schema.days",
	yaml: "start_date: '2024-03-01', end_date: '$today', daily_snapshot_time: '06:00:00'",
	want: func(l *life) (must, _ []string) {
		for n := 1; n <= l.today; n++ {
			must = append(must, day(n).String())
		}
		return must, nil
	},
}

var marts = []mart{
	endDated("look_s"), endDated("feed_s"), endDated("sizes_ms"),
	pit("look_s"), pit("feed_s"), pit("sizes_ms"),
	bridge("member_es"), bridge("driven_es"), bridge(""),
	{
		name: "person_d1", list: "dimensions", yaml: "hub: person_h, satellites: [look_s]", needs: []string{"person_h", "look_s"},
		query: "select hk_person, colour from $schema.person_d1", want: currentLooks,
	},
	{
		name: "person_d2", list: "dimensions", yaml: "hub: person_h, type: 2, satellites: [look_s]", needs: []string{"person_h", "look_s"},
		query: "select hk_person, valid_from, valid_to, colour from $schema.person_d2", want: looksOverTime,
	},
	{
		name: "code_rt", list: "ref_tables", yaml: "ref_hub: code_rh, historized: snapshot", needs: []string{"code_rh", "code_rs"},
		query: "select person, sdts, colour from $schema.code_rt where person <> '(unknown)'", want: codesAtSnapshots, hasSnapshots: true,
	},
}

func (l *life) versions(name string) []version { return versionsOf(l.table(name).rows) }

// snapshots are those that the control holds, which a partial build may have left behind.
func (l *life) snapshots() (all []moment) {
	if l.columns["days"] != nil {
		for _, text := range l.Rows(snapshotControl.query) {
			all = append(all, l.parseMoment(text))
		}
	}
	return all
}

// endOf gives the last moment of a key's version.
func endOf(versions []version, key string, at moment) string {
	if i := slices.IndexFunc(versions, func(v version) bool { return v.key == key && v.at > at }); i >= 0 {
		return (versions[i].at - 1).String()
	}
	return endOfTime
}

// colourAt is the colour that a satellite gives a key at a time.
func colourAt(versions []version, key string, at moment) string {
	if v, has := inForce(versions, key, at); has {
		return strings.Split(v.values, "|")[1]
	}
	return "NULL"
}

func endDated(satellite string) mart {
	name := satellite + "_view"
	query := "select hk_person, ldts, ledts, is_current from $schema." + name + noGhostKeys
	return mart{name: name, needs: []string{satellite}, query: query, want: func(l *life) (must, _ []string) {
		for _, r := range l.table(satellite).rows {
			end := endOf(l.versions(satellite), r.key, r.at)
			must = append(must, cells(r.key, r.at.String(), end, fmt.Sprint(end == endOfTime)))
		}
		return must, nil
	}}
}

func pit(satellite string) mart {
	name := satellite + "_pit"
	return mart{
		name: name, list: "pits", yaml: "tracked_entity: person_h, sat_names: [" + satellite + "]",
		needs: []string{"person_h", satellite}, hasSnapshots: true, isTable: true,
		query: "select hk_person, sdts, ldts_" + satellite + " from $schema." + name + noGhostKeys,
		want: func(l *life) (must, _ []string) {
			for _, at := range l.snapshots() {
				for _, person := range l.table("person_h").rows {
					since := beginning
					if v, has := inForce(l.versions(satellite), person.key, at); has {
						since = v.at.String()
					}
					must = append(must, cells(person.key, at.String(), since))
				}
			}
			return must, nil
		},
	}
}

// delivered reports whether a table was ever offered a key by some time, and whether the sources still show that.
func (t *table) delivered(key string, at moment) (ever, still bool) {
	states := func(parcels []*parcel) bool {
		return slices.ContainsFunc(t.factsOf(parcels), func(f fact) bool { return f.key == key && f.at <= at })
	}
	for _, s := range t.sources {
		ever = ever || states(t.offered(s))
		still = still || states(without(s.present, t.unread(s))) && !isOf(key, s.everErased)
	}
	return ever, still
}

func bridge(satellite string) mart {
	m := mart{
		name: "member_bridge", list: "bridges", yaml: "hub: person_h, links: [member_l]",
		needs: []string{"person_h", "member_l"}, hasSnapshots: true, isTable: true,
	}
	if satellite != "" {
		m.name, m.needs = satellite+"_bridge", append(m.needs, satellite)
		m.yaml = "hub: person_h, links: [{name: member_l, eff_satellite: " + satellite + "}]"
	}
	m.query = "select sdts, hk_member, hk_person, hk_club from $schema." + m.name
	m.want = func(l *life) (must, may []string) {
		for _, at := range l.snapshots() {
			for _, link := range l.table("member_l").rows {
				ever, still := l.table("member_l").delivered(link.key, at)
				isShown := still || link.at <= at
				if satellite != "" {
					v, _ := inForce(l.versions(satellite), link.key, at)
					isShown, ever = strings.HasSuffix(v.values, "true"), false
				}
				_, ends, _ := strings.Cut(link.values, "|")
				if line := cells(at.String(), link.key, ends); isShown {
					must = append(must, line)
				} else if ever {
					may = append(may, line)
				}
			}
		}
		return must, may
	}
	return m
}

func currentLooks(l *life) (must, _ []string) {
	for _, person := range l.table("person_h").rows {
		must = append(must, cells(person.key, colourAt(l.versions("look_s"), person.key, l.parseMoment(endOfTime))))
	}
	return must, nil
}

func looksOverTime(l *life) (must, _ []string) {
	looks := l.versions("look_s")
	for _, person := range l.table("person_h").rows {
		starts := where(looks, func(v version) bool { return v.key == person.key })
		if len(starts) == 0 || person.at < starts[0].at {
			starts = append(starts, person.version)
		}
		for _, start := range starts {
			must = append(must,
				cells(person.key, start.at.String(), endOf(looks, person.key, start.at), colourAt(looks, person.key, start.at)))
		}
	}
	return must, nil
}

func codesAtSnapshots(l *life) (must, may []string) {
	for _, at := range l.snapshots() {
		for _, code := range l.table("code_rh").rows {
			colour := colourAt(l.versions("code_rs"), code.key, at)
			line := cells(code.key, at.String(), colour)
			if ever, _ := l.table("code_rh").delivered(code.key, at); code.at <= at || colour != "NULL" {
				must = append(must, line)
			} else if ever {
				may = append(may, line)
			}
		}
	}
	return must, may
}

// isOnFirmGround reports whether the tables of a mart hold only what loads have stored, with one version at a time.
func (l *life) isOnFirmGround(m *mart) bool {
	return !slices.ContainsFunc(m.needs, func(name string) bool {
		t := l.table(name)
		return !t.exists || t.isMurky || len(without(t.forged, without(t.forged, t.rows))) > 0
	})
}

// compareMart returns the rows that a mart lacks, and those that it must not have.
func (l *life) compareMart(m *mart) (missing, extra []string) {
	var stored []string
	for _, line := range l.Rows(m.query) {
		values := strings.Split(line, "|")
		for i, value := range values {
			values[i] = l.plain(value)
		}
		stored = append(stored, cells(values...))
	}
	must, may := m.want(l)
	return without(must, stored), without(stored, slices.Concat(must, may))
}

func (l *life) checkMart(m *mart, r report) {
	status := r.Nodes[m.name].Status
	isBlocked := l.hasBadRows() || slices.ContainsFunc(m.needs, func(name string) bool { return !r.ran(name) })
	if status != "" && !r.ran(m.name) && !isBlocked {
		l.fail("%s ends as %s, but nothing stands in its way", m.name, status)
	}
	if !r.ran(m.name) || !l.isOnFirmGround(m) {
		return
	}
	if missing, extra := l.compareMart(m); len(missing)+len(extra) > 0 {
		l.fail("%s lacks %v, and must not have %v", m.name, missing, extra)
	}
	l.totals.add("derived tables and views", "exact")
}

func (l *life) verdictOfMart(m *mart) verdict {
	if l.columns[m.name] == nil {
		return verdict{"fail", "the table is missing"}
	}
	isSound := func(name string) bool { return l.verdictOf(l.table(name)).status == "pass" }
	if !l.isOnFirmGround(m) || len(where(m.needs, isSound)) < len(m.needs) {
		return verdict{"", "it is made from a table that may fail"}
	}
	if missing, extra := l.compareMart(m); m.isTable && len(missing)+len(extra) > 0 {
		return verdict{"fail", "a derived table is out of date"}
	}
	return verdict{"pass", "the table is sound"}
}
