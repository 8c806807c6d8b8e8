package life_test

import (
	"encoding/json"
	"slices"

	"github.com/dvkit/dvkit/test/testproject"
)

// verdict is what verify must say of a table, and why. Its status is empty where the laws allow either.
type verdict struct{ status, reason string }

var allowedStatuses = map[string][]string{"pass": {"pass", "warn"}, "warn": {"warn", "fail"}, "fail": {"fail"}}

// verify is the second promise: dvkit verify fails exactly when a stored row is damaged or missing.
func (l *life) verify() {
	outcome := l.call("verify")
	var lines []testproject.Verified
	if err := json.Unmarshal(outcome.Output, &lines); err != nil {
		l.fail("%v", err)
	}
	hasFailure := slices.ContainsFunc(lines, func(v testproject.Verified) bool { return v.Status == "fail" })
	if want := map[bool]int{true: 1}[hasFailure]; outcome.Status != want {
		l.fail("verify exits with %d, want %d", outcome.Status, want)
	}
	compare := func(name string, want verdict) {
		i := slices.IndexFunc(lines, func(v testproject.Verified) bool { return v.Name == name })
		if i < 0 {
			l.fail("verify does not report on %s", name)
		}
		if want.status == "" {
			l.totals.add("verify", "may pass or fail: "+want.reason)
			return
		}
		if !slices.Contains(allowedStatuses[want.status], string(lines[i].Status)) {
			l.fail("verify must %s %s (%s), but says %+v", want.status, name, want.reason, lines[i])
		}
		l.totals.add("verify", "must "+want.status+": "+want.reason)
	}
	for _, t := range l.tables {
		compare(t.name, l.verdictOf(t))
	}
	for _, m := range l.marts {
		compare(m.name, l.verdictOfMart(m))
	}
}

// links names those in which a table finds its driving key, or the keys of erased people.
func (t *table) links() []string {
	if len(t.erased) > 0 && slices.Contains(t.parents, "member_l") {
		return append(slices.Clone(t.needs), "member_l")
	}
	return t.needs
}

func (l *life) verdictOf(t *table) verdict {
	switch {
	case !t.exists:
		return verdict{"fail", "the table is missing"}
	case t.isDamaged():
		return verdict{"fail", "the table is damaged"}
	case slices.ContainsFunc(t.links(), func(name string) bool { return !l.table(name).exists }):
		return verdict{"", "its link is missing"}
	case t.isMurky:
		return verdict{"", "a load has built on damaged rows"}
	}
	found := verdict{"pass", "the table is sound"}
	for _, s := range t.sources {
		if slices.ContainsFunc(s.present, func(p *parcel) bool { return p.hasFlaw }) || s.form != inTable && l.columns[s.name] == nil {
			return verdict{"", "a source cannot be read"}
		}
		for _, f := range t.unmet(t.offered(s)) {
			isUnread := len(t.unread(s)) > 0 && !t.told[f]
			switch {
			case t.touched[f.key] && f.delivery > t.acceptedUntil:
				found = verdict{"", "a load has built on damaged rows"}
			case isUnread && !slices.Contains(t.factsOf(s.present), f) && t.isHeld(s, f):
				found = verdict{"warn", "rows are held"}
			case isUnread && t.obstacle(s, f) == "" && !t.isForgotten(s, f):
				return verdict{"fail", "rows are not loaded yet"}
			case isUnread, len(t.unread(s)) > 0 && !t.hasLeft(s, f):
				found = verdict{"", "rows wait that may not be loadable"}
			}
		}
	}
	return found
}
