package vault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/staging"
)

func fold(name string) string { return strings.ToLower(name) }

// Resolve fills in what was left to be inferred, adds each entity's views to Entities, and
// reports every error that shows without the sources' columns. It may be called again.
func (m *Model) Resolve() staging.Problems {
	r := &resolver{Model: m, definers: map[string][]string{}, others: map[string]bool{}}
	r.index()
	for _, s := range m.Stages {
		r.problems = append(r.problems, s.Validate()...)
	}
	ordered := slices.Clone(m.Entities)
	slices.SortStableFunc(ordered, func(a, b Entity) int { return layer(a) - layer(b) })
	for _, e := range ordered {
		r.entity = e
		e.resolve(r)
		r.takeSystemColumns()
		r.checkLoadWindow()
		r.checkPersonal()
		r.checkComputedSources()
		if parents := m.Parents(e); layer(e) == satelliteLayer && parents[0].Entity != nil {
			r.satellites[parents[0].Entity] = append(r.satellites[parents[0].Entity], e)
		}
	}
	return m.Enabled(append(r.problems, m.keyErrors()...))
}

const satelliteLayer = 1

// layer orders the entities so that each is resolved after those it looks at.
func layer(e Entity) int {
	switch e.(type) {
	case keyed:
		return 0
	case *ExtendedTrackingSatellite:
		return 2
	case interface{ parents(*Model) []Parent }:
		return satelliteLayer
	case *RefHub:
		return 2
	}
	return 3
}

type resolver struct {
	*Model
	entity     Entity
	problems   staging.Problems
	definers   map[string][]string // the stages that define a hashed column
	hashes     []string
	others     map[string]bool
	satellites map[Entity][]Entity // of each hub or link
	controls   []*SnapshotControl
}

func (r *resolver) index() {
	r.stages, r.entities, r.owners = map[string]*staging.Stage{}, map[string]Entity{}, map[[2]string]Entity{}
	r.satellites, r.refHubs, r.computed = map[Entity][]Entity{}, nil, map[string][]*ComputedSatellite{}
	for _, name := range r.Others {
		r.others[fold(name)] = true
	}
	isNew := func(name string) bool {
		taken := r.Stage(name) != nil || r.Entity(name) != nil
		if taken {
			r.problems = append(r.problems, staging.Problem{Entity: name, Key: "name",
				Message: fmt.Sprintf("the name %s is used twice", name), Hint: "rename one of the two"})
		}
		return !taken
	}
	for _, s := range r.Stages {
		if isNew(s.Name) {
			r.stages[fold(s.Name)] = s
		}
		for _, h := range s.HashedColumns {
			if r.definers[fold(h.Name)] == nil {
				r.hashes = append(r.hashes, h.Name)
			}
			r.definers[fold(h.Name)] = append(r.definers[fold(h.Name)], s.Name)
		}
	}
	listed := map[Entity]bool{}
	for _, e := range r.Entities {
		listed[e] = true
	}
	for i := 0; i < len(r.Entities); i++ {
		e := r.Entities[i]
		if isNew(e.EntityName()) {
			r.entities[fold(e.EntityName())] = e
		}
		switch e := e.(type) {
		case *RefHub:
			r.refHubs = append(r.refHubs, e)
		case *ComputedSatellite:
			r.computed[fold(e.Model)] = append(r.computed[fold(e.Model)], e)
		case *SnapshotControl:
			r.controls = append(r.controls, e)
		}
		if parent, ok := e.(interface{ views() []Entity }); ok {
			r.Entities = append(r.Entities, slices.DeleteFunc(parent.views(), func(view Entity) bool { return listed[view] })...)
		}
	}
}

// fail reports an error in the entity being resolved.
func (r *resolver) fail(key, value, hint, format string, args ...any) *staging.Problem {
	r.problems = append(r.problems, staging.Problem{
		Entity: r.entity.EntityName(), Key: key, Value: value, Hint: hint, Message: fmt.Sprintf(format, args...),
	})
	return &r.problems[len(r.problems)-1]
}

// stagesDefining infers an entity's sources from a hashed column that it names.
func (r *resolver) stagesDefining(key, hash string) []string {
	found := r.definers[fold(hash)]
	if found == nil && hash != "" {
		r.fail(key, hash, diag.DidYouMean(hash, r.hashes), "no stage defines the hashed column %s", hash)
	}
	return found
}

// onlyStage infers an entity's one source: the stage that defines hash and, if several do, also other.
func (r *resolver) onlyStage(key, hash, other string) string {
	found := r.stagesDefining(key, hash)
	if both := slices.DeleteFunc(slices.Clone(found), func(s string) bool { return r.hash(s, other) == nil }); len(both) > 0 {
		found = both
	}
	if len(found) > 1 {
		r.fail(key, hash, "add source_model to say which", "%s could be loaded from %s", r.entity.EntityName(), strings.Join(found, " or "))
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// sourceOf returns an entity's one source: the given one, else the stage that defines its hash key.
func (r *resolver) sourceOf(given, key, hashkey string) string {
	r.checkSource("source_model", given)
	if given == "" {
		given = r.onlyStage(key, hashkey, "")
	}
	r.checkHashkey(key, given, hashkey)
	return given
}

// checkSource makes sure that a named source is a stage, or a model that stands in for one.
func (r *resolver) checkSource(key, name string) {
	if name == "" || r.Stage(name) != nil || r.others[fold(name)] {
		return
	}
	stages := make([]string, len(r.Stages))
	for i, s := range r.Stages {
		stages[i] = s.Name
	}
	r.fail(key, name, diag.DidYouMean(name, stages), "there is no stage %s", name)
}

// hash returns a stage's hashed column, or nil.
func (r *resolver) hash(stage, name string) *staging.HashedColumn {
	if s := r.Stage(stage); s != nil {
		return s.Hash(name)
	}
	return nil
}

// checkHashkey refuses a hashdiff in a hash key's place.
func (r *resolver) checkHashkey(key, stage, name string) {
	if h := r.hash(stage, name); h != nil && h.IsHashdiff {
		r.fail(key, name, "name a hash key here", "%s is a hashdiff in %s", name, stage)
	}
}

// own records that the entity being resolved holds the keys of a stage's column.
func (r *resolver) own(stage, column, hashkey string) {
	for _, key := range [][2]string{{fold(stage), fold(column)}, {"", fold(hashkey)}} {
		if r.owners[key] == nil {
			r.owners[key] = r.entity
		}
	}
}

// mapped returns a source's columns for the entity's, which they match by position.
func (r *resolver) mapped(key, stage string, given, own []string) []string {
	if given == nil {
		return own
	}
	if len(given) != len(own) {
		r.fail("source_models", stage, "they pair up by position with "+names.List(own),
			"%s of %s has %d columns, but %s has %d", key, stage, len(given), r.entity.EntityName(), len(own))
	}
	return given
}

// find returns the entity of this name if it is a T, and else reports what was expected.
func find[T any](r *resolver, key, name, expected string) (T, bool) {
	found, ok := r.Entity(name).(T)
	if !ok && name != "" {
		var choices []string
		for _, e := range r.Entities {
			if _, fits := e.(T); fits {
				choices = append(choices, e.EntityName())
			}
		}
		r.fail(key, name, diag.DidYouMean(name, choices), "%s is not %s", name, expected)
	}
	return found, ok
}
