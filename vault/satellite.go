package vault

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
)

// History holds what the satellites that keep versions have in common.
type History struct {
	Loaded
	// Hashdiff may be left out when the payload is one column.
	Hashdiff Hashdiff `yaml:"src_hashdiff" doc:"The hashdiff, as a stage's hashed_columns name it."`
	// Payload, when nil, is the hashdiff's inputs without the satellite's keys.
	Payload []string `yaml:"src_payload" doc:"The columns to store. Default: the hashdiff's inputs."`
	// ExcludePayload makes the payload all of the stage's columns but those in Payload, and those that have another part in the table.
	ExcludePayload bool `yaml:"exclude_payload" json:",omitempty" doc:"Store all the stage's columns but those in src_payload."`
	// Source is inferred: the one stage that defines the hashdiff.
	Source string `yaml:"source_model" doc:"The stage to load from. Default: the one that defines the hash."`
	// OrderBy orders a key's versions within one load date.
	OrderBy []string `yaml:"order_by" doc:"The columns that order a key's versions within one load date."`
	// OnConflict is "fail" when empty.
	OnConflict string          `yaml:"on_conflict" enum:"fail warn" doc:"What to do if a key has two versions at one load date. Default: fail."`
	Views      []*EndDatedView `yaml:"view" doc:"A view that shows when each version ends."`
	Personal   bool            `yaml:"personal" json:",omitempty" doc:"Let dvkit erase remove a key's rows."`
	// HistoryFrom matters only to the first load, so the digest of a definition leaves it out.
	HistoryFrom string `yaml:"history_from" json:"-" doc:"The satellite whose stored history this one starts with."`
}

// Hashdiff names a stage's hashdiff, and its name in the satellite if that differs.
type Hashdiff struct {
	Column string `yaml:"source_column,short,required" doc:"The stage's name for the hashdiff."`
	Alias  string `yaml:"alias" doc:"The satellite's name for the hashdiff."`
}

// Satellite holds a row wherever a key's payload changed.
type Satellite struct {
	History
	ParentHashkey string `yaml:"parent_hashkey,required" doc:"The hash key of the hub or link that is described."`
}

// MASatellite is a multi-active satellite: it holds a key's whole group of rows wherever the group changed.
type MASatellite struct {
	History
	ParentHashkey string `yaml:"parent_hashkey,required" doc:"The hash key of the hub or link that is described."`
	// Keys is inferred: the stage's multi-active keys.
	Keys []string `yaml:"src_ma_key" doc:"The columns that tell a key's rows apart. Default: the stage's multi-active keys."`
	// RowHashdiff says that the stage hashes row by row. A group is then compared by the set of its keys and hashdiffs.
	RowHashdiff bool `yaml:"row_hashdiff" json:",omitempty" doc:"The hashdiff is each row's own, and not that of its group."`
}

// EndDatedView shows a satellite with the moment at which each version ends.
type EndDatedView struct {
	Name string `yaml:"name,short,required" doc:"The name."`
	// Satellite is filled in for a view that is listed in its satellite.
	Satellite        string `yaml:"-"`
	AddIsCurrentFlag bool   `yaml:"add_is_current_flag" doc:"Add a flag for each key's newest version."`
	// IncludePayload is true when nil.
	IncludePayload *bool  `yaml:"include_payload" doc:"Show the payload. Default: true."`
	LEDTSAlias     string `yaml:"ledts_alias" doc:"The name of the column at which a version ends."`
}

// Reads returns the satellite's stage.
func (h *History) Reads() []string { return present(h.Source) }

func present(list ...string) []string { return names.Without(list, []string{""}) }

// Versions returns h. Only the satellites that keep versions have this method.
func (h *History) Versions() *History { return h }

func (h *History) stored(keys ...string) []StageColumns {
	payload := h.Payload
	if h.ExcludePayload {
		payload = nil
	}
	return []StageColumns{{h.Source, slices.Concat(keys, []string{h.Hashdiff.Column}, payload, h.OrderBy)}}
}

func (h *History) views() []Entity { return viewsOf(h.Name, h.Views) }

func viewsOf(satellite string, views []*EndDatedView) []Entity {
	return lists.Map(views, func(v *EndDatedView) Entity {
		v.Satellite = satellite
		return v
	})
}

// PredecessorOf names the satellite whose history an entity starts with, or is "". It need not be in the model.
func PredecessorOf(e Entity) string {
	if sat, is := e.(interface{ Versions() *History }); is {
		return sat.Versions().HistoryFrom
	}
	return ""
}

func (h *History) checkPredecessor(r *resolver) {
	switch {
	case h.HistoryFrom == "":
	case fold(h.HistoryFrom) == fold(h.Name):
		r.fail("history_from", "", "give the new satellite another name than the old", "%s cannot take its history from itself", h.Name)
	case r.Entity(h.HistoryFrom) != nil || r.Stage(h.HistoryFrom) != nil || r.others[fold(h.HistoryFrom)]:
		find[interface{ Versions() *History }](r, "history_from", h.HistoryFrom, "a satellite that keeps versions")
	}
}

// resolveHistory infers the source from the hashdiff or, without one, from the parent's hash key.
func (h *History) resolveHistory(r *resolver, parentHashkey string) {
	switch {
	case h.Source != "":
		r.checkSource("source_model", h.Source)
	case h.Hashdiff.Column != "":
		h.Source = r.onlyStage("src_hashdiff", h.Hashdiff.Column, parentHashkey)
	case parentHashkey != "":
		h.Source = r.onlyStage("parent_hashkey", parentHashkey, "")
	default:
		r.fail("", "", "add source_model", "the stage of %s cannot be inferred", h.Name)
	}
	r.checkHashkey("parent_hashkey", h.Source, parentHashkey)
	r.checkOrder(h.Source, h.OrderBy)
	h.checkPredecessor(r)
	if h.Hashdiff.Column == "" && (len(h.Payload) != 1 || h.ExcludePayload) {
		r.fail("src_payload", "", "add src_hashdiff, a hashed column with is_hashdiff: true",
			"%s needs a hashdiff, unless src_payload names exactly one column", h.Name)
	}
}

// Describe implements Entity.
func (s *Satellite) Describe() Description {
	return Description{Kind: KindSatellite, References: referenceTo(s.Source, s.ParentHashkey), Stored: s.stored()}
}

func (s *Satellite) resolve(r *resolver) {
	s.resolveHistory(r, s.ParentHashkey)
	s.refuseGroupHashdiff(r)
}

// refuseGroupHashdiff keeps a satellite that has one row for each version off a multi-active stage.
func (h *History) refuseGroupHashdiff(r *resolver) {
	if stage := r.Stage(h.Source); stage != nil && stage.MultiActive != nil && stage.Hash(h.Hashdiff.Column) != nil {
		r.fail("src_hashdiff", h.Hashdiff.Column, "list it under ma_satellites, or load it from a stage without multi_active_config",
			"%s would keep one row of each group: in %s, multi_active_config makes %s cover the whole group",
			h.Name, h.Source, h.Hashdiff.Column).Code = "multi-active-mismatch"
	}
}

// Describe implements Entity.
func (s *MASatellite) Describe() Description {
	return Description{Kind: KindMASatellite, References: referenceTo(s.Source, s.ParentHashkey), Stored: s.stored()}
}

func (s *MASatellite) resolve(r *resolver) {
	s.resolveHistory(r, s.ParentHashkey)
	if s.Hashdiff.Column == "" && len(s.Payload) == 1 {
		r.fail("", "", "add src_hashdiff", "the multi-active satellite %s needs a hashdiff to compare its groups", s.Name)
	}
	if len(s.OrderBy) > 0 {
		r.fail("order_by", "", "give each version of a group its own ldts",
			"order_by cannot split a multi-active group, which is all rows of a key and ldts")
	}
	if s.RowHashdiff {
		s.checkRowHashdiff(r)
		return
	}
	stage := r.Stage(s.Source)
	switch {
	case stage == nil:
	case stage.MultiActive == nil:
		r.fail("", "", "add multi_active_config to "+stage.Name+", or set row_hashdiff: true",
			"the multi-active satellite %s reads %s, which has no multi_active_config and so hashes row by row",
			s.Name, stage.Name).Code = "multi-active-mismatch"
		return
	case !strings.EqualFold(stage.MultiActive.MainHashkey, s.ParentHashkey):
		r.fail("parent_hashkey", s.ParentHashkey, "make the two the same",
			"%s groups its rows by %s in multi_active_config, not by %s", stage.Name, stage.MultiActive.MainHashkey, s.ParentHashkey)
	}
	if s.Keys == nil && stage != nil {
		s.Keys = stage.MultiActive.Keys
	}
	if len(s.Keys) == 0 && r.others[fold(s.Source)] {
		r.fail("", "", "add src_ma_key", "the multi-active keys of %s cannot be inferred", s.Name)
	}
}

func (s *MASatellite) checkRowHashdiff(r *resolver) {
	if stage := r.Stage(s.Source); stage != nil && stage.MultiActive != nil && stage.Hash(s.Hashdiff.Column) != nil {
		r.fail("row_hashdiff", "", "remove one of the two",
			"%s has row_hashdiff, but in %s, multi_active_config makes %s cover the whole group",
			s.Name, stage.Name, s.Hashdiff.Column).Code = "multi-active-mismatch"
	}
	if len(s.Keys) == 0 {
		r.fail("row_hashdiff", "", "add src_ma_key", "the multi-active keys of %s cannot be inferred", s.Name)
	}
}

// EntityName returns the view's name.
func (v *EndDatedView) EntityName() string { return v.Name }

// Reads returns the view's satellite.
func (v *EndDatedView) Reads() []string { return present(v.Satellite) }

// Describe implements Entity.
func (v *EndDatedView) Describe() Description {
	return Description{Kind: KindEndDatedView, ViewOf: v.Satellite}
}

func (v *EndDatedView) resolve(r *resolver) {
	find[interface{ Versions() *History }](r, "", v.Satellite, "a satellite that keeps versions")
}
