package sqlgen

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/staging"
	"github.com/dvkit/dvkit/vault"
)

// This file stages the model of a computed satellite. That stage has no view: loads read its query.

// computedStage describes a stage that dates a model's rows by the clock, and hashes each satellite's payload.
// It returns the model's columns without those whose names the stage takes.
func (g *Generator) computedStage(model string, columns []sqltype.Column) (*staging.Stage, []sqltype.Column, error) {
	spec := &staging.Stage{Name: model, SourceModel: staging.Relation{Name: model}, LDTS: "current_timestamp", RSRC: "!" + model}
	taken := []string{g.model.Settings.Columns.LDTS, g.model.Settings.Columns.RSRC}
	var problems staging.Problems
	for _, sat := range g.model.ComputedFrom(model) {
		r, hashdiff := reporter{entity: sat.Name}, sat.Versions().Hashdiff.Column
		if len(sat.Payload) == 0 || g.model.Parents(sat)[0].Entity == nil {
			return nil, nil, ErrUnresolved
		}
		key := r.lookUp(columns, model, "parent_hashkey", sat.ParentHashkey)
		if len(r.problems) == 0 && key.Type.Kind != g.hashType().Kind {
			r.fail("parent_hashkey", "", "select it from the hub or link",
				"%s of %s is of type %s, and so is no hash key", key.Name, model, key.Type)
		}
		taken = append(taken, hashdiff)
		for _, name := range sat.Payload {
			if r.lookUp(columns, model, "payload", name); names.Has(taken, name) {
				r.fail("payload", name, "give the model's column another name", "%s has a column %s of its own", sat.Name, name)
			}
		}
		// With use_rtrim, a column that joins the payload at its end needs no rehash.
		spec.HashedColumns = append(spec.HashedColumns,
			staging.HashedColumn{Name: hashdiff, Columns: sat.Payload, IsHashdiff: true, UseTrim: new(false), UseRtrim: true})
		problems = append(problems, r.problems...)
	}
	return spec, lists.Filter(columns, func(c sqltype.Column) bool { return !names.Has(taken, c.Name) }), problems.Err()
}

// IsComputed reports whether the stage is that of a computed satellite's model.
func (s *Stage) IsComputed() bool {
	return s.g.model.Stage(s.Name) == nil && len(s.g.model.ComputedFrom(s.Name)) > 0
}

// All gives the stage's rows to a query that runs without dvkit.
func (s *Stage) All() Rows {
	if s.IsComputed() {
		return Rows{Query: s.Narrowed("", true)}
	}
	return Rows{Table: s.g.d.Relation(s.Relation)}
}

func (s *Stage) computedKey() Value {
	key, _ := sqltype.Find(s.source.columns, s.g.model.ComputedFrom(s.Name)[0].ParentHashkey)
	return s.g.ref(key)
}

// withoutGhostKeys narrows a model to the delivered keys. One that selects from a hub has its ghost records too.
func (s *Stage) withoutGhostKeys(from string) string {
	key := s.computedKey()
	return "(select * from " + from + " where " + key.SQL + " is null or " + s.g.isNoGhostKey(key) + ") as computed"
}

// strayKeys finds the model's rows that describe no key of the parent. Once stored, they would stay.
func (s *Stage) strayKeys() Check {
	g, key := s.g, s.computedKey()
	parent := g.model.Parents(g.model.ComputedFrom(s.Name)[0])[0].Entity
	held := "select 1 from " + g.d.Relation(g.Locate(parent.EntityName())) + " as parent where parent." +
		g.name(parent.Describe().Hashkey) + " = computed." + key.SQL
	return Check{
		Query:   "select " + key.SQL + " from " + s.withoutGhostKeys(s.source.from) + " where not exists (" + held + ")",
		Message: s.Name + " has rows whose key is NULL, or is not in " + parent.EntityName(),
		Hint:    "select the key from " + parent.EntityName() + ", and leave out the rows that have none",
	}
}

// computedConflict says what two versions of a key at one load date mean in a computed satellite.
func computedConflict(sat *vault.ComputedSatellite) Check {
	return Check{
		Message: sat.Model + " has several different rows for a key, and " + sat.Name + " takes one",
		Hint:    "make the model give one row for each " + sat.ParentHashkey + "; if it reads a satellite, take only the current versions",
	}
}

// isComputedKey reports whether a column of a computed satellite's model is the parent's hash key.
func (s *Stage) isComputedKey(c sqltype.Column) bool {
	return s.IsComputed() && slices.ContainsFunc(s.g.model.ComputedFrom(s.Name), func(sat *vault.ComputedSatellite) bool {
		return strings.EqualFold(sat.ParentHashkey, c.Name)
	})
}
