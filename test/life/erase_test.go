package life_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// isOf reports whether a key is a person's, or that of a link which names the person.
func isOf(key string, persons []string) bool {
	return slices.ContainsFunc(persons, func(person string) bool { return strings.Contains(key, person) })
}

func (l *life) erase() bool {
	person := pick(l, people[:3])
	if !l.hasPersonal || slices.Contains(l.erased, person) || !l.isCalm() {
		return false
	}
	l.callAll([][]string{{"erase", "person_h", "--key", person, "--reason", "it's asked for"}}, false)
	l.erased = append(l.erased, person)
	for _, s := range l.sources {
		if s.form != inTable && l.feedsPersonal(s) {
			s.erased, s.everErased = l.erased, append(s.everErased, person)
		}
	}
	for _, t := range l.tables {
		if t.isPersonal {
			t.erased = l.erased
			t.rows = where(t.rows, func(r row) bool { return !isOf(r.key, t.erased) })
			t.sealed = slices.Clone(t.rows)
		}
		if added := l.readNewRows(t); len(added) > 0 {
			l.fail("after erase, %s has %v", t.name, added)
		}
	}
	l.checkCopies()
	l.loadAll()
	return true
}

// feedsPersonal reports whether erase has a reason to clean a source.
func (l *life) feedsPersonal(s *source) bool {
	return slices.ContainsFunc(l.tables, func(t *table) bool { return t.isPersonal && slices.Contains(t.sources, s) })
}

func (l *life) liftErasure() bool {
	if len(l.erased) == 0 || !l.isCalm() {
		return false
	}
	person := pick(l, l.erased)
	l.callAll([][]string{{"erase", "person_h", "--lift", "--key", person, "--reason", "it's withdrawn"}}, false)
	l.erased = without(l.erased, []string{person})
	for _, s := range l.sources {
		s.erased = where(s.erased, func(other string) bool { return other != person })
	}
	for _, t := range where(l.tables, func(t *table) bool { return t.isPersonal }) {
		t.erased, t.lifted = l.erased, append(t.lifted, liftedKey{person, maps.Clone(t.given)})
	}
	l.loadAll()
	return true
}

// liftedKey is a person who is no longer erased, and what a table had read until then.
type liftedKey struct {
	person string
	read   map[*source][]*parcel
}

// wasErased reports whether a fact was kept out by an erasure that is lifted, and its source can no longer bring it back.
func (t *table) wasErased(s *source, f fact) bool {
	return slices.ContainsFunc(t.lifted, func(key liftedKey) bool {
		return isOf(f.key, []string{key.person}) && len(ofDelivery(key.read[s], f.delivery)) > 0 && t.hasLeft(s, f)
	})
}

// readAgain gives what the rows of persons who were once erased say of a key.
// Those rows land again after a lift, and after an unload that has taken the key out.
func (t *table) readAgain(key string) (facts []fact) {
	for _, s := range t.sources {
		wasErased := func(r record) bool {
			isLifted := slices.ContainsFunc(t.lifted, func(k liftedKey) bool { return k.person == r.person })
			return isLifted || slices.Contains(s.everErased, r.person)
		}
		for _, p := range s.present {
			facts = append(facts, t.factsOf([]*parcel{{rows: where(p.rows, wasErased)}})...)
		}
	}
	return where(facts, func(f fact) bool { return f.key == key })
}

// lastLanding asks dvkit for the _loaded_at of a file that may have no landed row left.
func (l *life) lastLanding(s *source, p *piece) (newest moment) {
	var deliveries []struct {
		File     string
		LandedAt string `json:"landed_at"`
	}
	if err := json.Unmarshal(l.Run(0, "deliveries").Output, &deliveries); err != nil {
		l.fail("%v", err)
	}
	for _, d := range deliveries {
		if strings.HasPrefix(d.File, s.name+"/") && strings.HasSuffix(d.File, "/"+p.name) && d.LandedAt != "" {
			newest = max(newest, l.parseMoment(strings.Replace(d.LandedAt, "T", " ", 1)))
		}
	}
	return newest
}

// checkCopies requires that no table which dvkit has landed or kept holds an erased person's row, unless a table has yet to read it.
func (l *life) checkCopies() {
	if len(l.erased) == 0 || !l.isCalm() {
		return
	}
	for name, columns := range l.columns {
		isLanded := slices.Contains(columns, "_loaded_at") && slices.Contains(columns, "person") &&
			slices.ContainsFunc(l.sources, func(s *source) bool { return strings.Contains(name, s.name) && l.feedsPersonal(s) })
		isKept := slices.ContainsFunc(l.tables, func(t *table) bool { return t.isPersonal && strings.HasSuffix(name, "_"+t.name) })
		if !isLanded && (!isKept || !strings.HasPrefix(name, "_dvkit_")) {
			continue
		}
		for _, line := range l.Rows("select * from $schema." + name) {
			for value := range strings.SplitSeq(line, "|") {
				if isOf(value+hashNames["md5"][value]+hashNames["sha256"][value], l.erased) {
					l.fail("%s still has the row %s", name, line)
				}
			}
		}
	}
	l.totals.add("tables", "no copy has an erased row")
}
