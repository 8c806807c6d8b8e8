package vault

import (
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/names"
)

// ComputedSatellite keeps the history of what a SQL model computes for the keys of a hub or link.
type ComputedSatellite struct {
	Name          string          `yaml:"name,required" doc:"The table's name."`
	ParentHashkey string          `yaml:"parent_hashkey,required" doc:"The hash key of the hub or link that is described."`
	Model         string          `yaml:"model,required" doc:"The SQL model that gives one row for each key."`
	Payload       []string        `yaml:"payload,required" doc:"The model's columns to store."`
	Views         []*EndDatedView `yaml:"view" doc:"A view that shows when each version ends."`
	HistoryFrom   string          `yaml:"history_from" json:"-" doc:"The satellite whose stored history this one starts with."`
	// Personal, when nil, is left to a caller that knows what the model reads.
	Personal *bool `yaml:"personal" doc:"Let dvkit erase remove a key's rows. Default: true if the model reads personal data."`

	history History
	// parent names the hub or link.
	parent string
}

// EntityName returns the table's name.
func (s *ComputedSatellite) EntityName() string { return s.Name }

// Reads returns the model.
func (s *ComputedSatellite) Reads() []string { return present(s.Model) }

// Versions returns the satellite as the loader of all satellites knows it, once it is resolved.
func (s *ComputedSatellite) Versions() *History { return &s.history }

// LoadedTable returns what it shares with the tables of the raw vault, once it is resolved.
func (s *ComputedSatellite) LoadedTable() *Loaded { return &s.history.Loaded }

// Describe implements Entity.
func (s *ComputedSatellite) Describe() Description {
	return Description{
		Kind: KindComputedSatellite, References: referenceTo(s.Model, s.ParentHashkey), Stored: []StageColumns{{s.Model, s.Payload}},
	}
}

func (s *ComputedSatellite) views() []Entity { return viewsOf(s.Name, s.Views) }

func (s *ComputedSatellite) parents(m *Model) []Parent {
	return m.parent(s.ParentHashkey, "", s.ParentHashkey)
}

func (s *ComputedSatellite) resolve(r *resolver) {
	s.history = History{
		Loaded: Loaded{Name: s.Name}, Hashdiff: Hashdiff{Column: "hd_" + s.Name}, Payload: s.Payload, Source: s.Model,
		HistoryFrom: s.HistoryFrom,
	}
	s.history.checkPredecessor(r)
	if s.Payload != nil && len(s.Payload) == 0 {
		r.fail("payload", "", "list the model's columns to store", "%s has no payload", s.Name)
	}
	if owner := r.Owner("", s.ParentHashkey); owner != nil {
		s.parent = owner.EntityName()
	} else if s.ParentHashkey != "" {
		r.fail("parent_hashkey", s.ParentHashkey, diag.DidYouMean(s.ParentHashkey, r.hashes),
			"no hub or link has the hash key %s", s.ParentHashkey)
	}
	if s.Model == "" {
		return
	}
	if !r.others[fold(s.Model)] {
		r.fail("model", s.Model, diag.DidYouMean(s.Model, r.Others), "there is no SQL model %s", s.Model)
		return
	}
	if sharing := r.computed[fold(s.Model)]; !strings.EqualFold(sharing[0].ParentHashkey, s.ParentHashkey) {
		r.fail("parent_hashkey", "", "give each key a model of its own",
			"%s cannot have one row for each %s, and one for each %s in %s",
			s.Model, s.ParentHashkey, sharing[0].ParentHashkey, sharing[0].Name)
	}
}

// ComputedFrom lists the computed satellites that read a SQL model.
func (m *Model) ComputedFrom(model string) []*ComputedSatellite { return m.computed[fold(model)] }

// checkComputedSources refuses a model in a stage's place that is also dated by the clock, for a computed satellite.
func (r *resolver) checkComputedSources() {
	if kind := r.entity.Describe().Kind; !kind.IsRaw() || kind == KindComputedSatellite {
		return
	}
	for _, source := range names.Unique(r.entity.Reads()) {
		if sharing := r.ComputedFrom(source); sharing != nil && r.others[fold(source)] {
			r.fail("", source, "give one of the two a model of its own",
				"%s cannot stand in for a stage, because the computed satellite %s reads it", source, sharing[0].Name)
		}
	}
}
