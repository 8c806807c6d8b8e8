package vault

import (
	"cmp"

	"github.com/dvkit/dvkit/internal/base/names"
)

// Dimension is a view of a hub's keys and its satellites' payloads.
type Dimension struct {
	Name string `yaml:"name,required" doc:"The name."`
	Hub  string `yaml:"hub,required" doc:"The hub to start from."`
	// Satellites is inferred: the hub's satellites that have one row for each version.
	Satellites []SatelliteColumns `yaml:"satellites" doc:"The satellites to show. Default: the hub's that have one row for each version."`
	// Type is 1 for the current row of each key, and 2 for its history. It is 1 when zero.
	Type int `yaml:"type" enum:"1 2" doc:"1 for each key's current row, 2 for its history. Default: 1."`
	// DimensionKey is for type 2, and is "dimension_key" when empty.
	DimensionKey string `yaml:"dimension_key" doc:"The name of the row's key. Default: dimension_key."`
	// FirstVersionFrom is for type 2, and is "load" when empty.
	FirstVersionFrom string `yaml:"first_version_from" json:",omitempty" enum:"load beginning" doc:"When a key's first row starts."`
	UnknownMember    bool   `yaml:"unknown_member" json:",omitempty" doc:"Add a row for the unknown key."`
}

// StartsAtBeginning reports whether each key's first row holds since the beginning of time.
func (d *Dimension) StartsAtBeginning() bool { return d.FirstVersionFrom == "beginning" }

// EntityName returns the view's name.
func (d *Dimension) EntityName() string { return d.Name }

// Reads returns the hub and the satellites.
func (d *Dimension) Reads() []string {
	return names.Unique(present(append([]string{d.Hub}, satelliteNames(d.Satellites)...)...))
}

// Describe implements Entity.
func (d *Dimension) Describe() Description { return Description{Kind: KindDimension} }

func (d *Dimension) resolve(r *resolver) {
	if d.Type == 2 {
		d.DimensionKey = cmp.Or(d.DimensionKey, defaultDimensionKey)
	} else if d.DimensionKey != "" {
		r.fail("dimension_key", "", "add type: 2, or remove it", "a dimension of type 1 has the hub's hash key as its key")
	}
	if d.Type != 2 && d.FirstVersionFrom != "" {
		r.fail("first_version_from", "", "add type: 2, or remove it", "a dimension of type 1 has no versions")
	}
	hub, known := find[*Hub](r, "hub", d.Hub, "a hub")
	if !known {
		return
	}
	if d.Satellites == nil {
		for _, s := range r.satellites[hub] {
			switch s.(type) {
			case *Satellite, *NHSatellite, *ComputedSatellite:
				d.Satellites = append(d.Satellites, SatelliteColumns{Name: s.EntityName()})
			}
		}
	}
	for _, listed := range d.Satellites {
		listed.check(r, "satellites")
		switch r.Stored(listed.Name).(type) {
		case *MASatellite, *RecordTrackingSatellite, *ExtendedTrackingSatellite:
			r.fail("satellites", listed.Name, "join it in a SQL model instead",
				"%s can have several rows for a key at once, which would multiply the dimension's rows", listed.Name)
		default:
			r.satelliteOf("satellites", listed.Name, hub, "")
		}
	}
}
