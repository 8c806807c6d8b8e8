// Package vaultyaml reads stages and entities from YAML, and finds the place of a problem in it.
package vaultyaml

import (
	"github.com/dvkit/dvkit/staging"
	"github.com/dvkit/dvkit/vault"
)

// Kind is a top-level key, and the type of its entries.
type Kind struct {
	Key string
	// Doc is what an editor says of the key.
	Doc string
	// New returns a *staging.Stage or a vault.Entity.
	New func() any
}

func kind[T any](key, doc string) Kind { return Kind{key, doc, func() any { return new(T) }} }

// Kinds lists every kind of entry.
var Kinds = []Kind{
	kind[staging.Stage]("stages", "Stages add a load date, a record source and hashes to a source."),
	kind[vault.Hub]("hubs", "Hubs hold each business key once."),
	kind[vault.Link]("links", "Links hold each relationship once."),
	kind[vault.NHLink]("nh_links", "Non-historized links hold each event once, with its payload."),
	kind[vault.Satellite]("satellites", "Satellites gain a row whenever a key's payload changes."),
	kind[vault.MASatellite]("ma_satellites", "Multi-active satellites hold a key's whole group of rows whenever it changes."),
	kind[vault.NHSatellite]("nh_satellites", "Non-historized satellites hold each key's payload once."),
	kind[vault.EffSatellite]("eff_satellites", "Effectivity satellites note when a key appears, goes missing or returns."),
	kind[vault.RecordTrackingSatellite]("record_tracking_satellites", "Record tracking satellites note each delivery of a key."),
	kind[vault.ExtendedTrackingSatellite]("extended_tracking_satellites", "Extended tracking satellites note each delivered hashdiff."),
	kind[vault.ComputedSatellite]("computed_satellites", "Computed satellites keep the history of what a SQL model gives for each key."),
	kind[vault.RefHub]("ref_hubs", "Reference hubs hold each code once, unhashed."),
	kind[vault.RefSatellite]("ref_satellites", "Reference satellites describe the codes of a reference hub."),
	kind[vault.RefTable]("ref_tables", "Reference tables join a reference hub and its satellites."),
	kind[vault.SnapshotControl]("snapshot_controls", "Snapshot controls hold one snapshot a day."),
	kind[vault.SnapshotView]("snapshot_views", "Snapshot views say which snapshots are active."),
	kind[vault.EndDatedView]("end_dated_views", "End-dated views show when each version of a satellite ends."),
	kind[vault.PIT]("pits", "Point-in-time tables point to the versions in force at each snapshot."),
	kind[vault.Bridge]("bridges", "Bridges hold the paths from a hub along links at each snapshot."),
	kind[vault.Dimension]("dimensions", "Dimensions show a hub's keys with its satellites' payloads."),
}

// Keys returns the top-level keys.
func Keys() []string {
	keys := make([]string, len(Kinds))
	for i, k := range Kinds {
		keys[i] = k.Key
	}
	return keys
}
