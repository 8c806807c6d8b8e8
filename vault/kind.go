package vault

// Kind is one of this package's entity types.
type Kind int

// The kinds. Zero is none of them.
const (
	KindHub Kind = iota + 1
	KindLink
	KindNHLink
	KindSatellite
	KindMASatellite
	KindNHSatellite
	KindEffSatellite
	KindRecordTrackingSatellite
	KindRefHub
	KindRefSatellite
	KindRefTable
	KindSnapshotControl
	KindSnapshotView
	KindEndDatedView
	KindPIT
	KindBridge
	KindDimension
	KindExtendedTrackingSatellite
	KindComputedSatellite
	endOfKinds
)

// Loader is the way in which an entity gets its rows.
type Loader int

// The loaders. The first three load the raw vault from stages.
const (
	// ByFirstSighting stores each key once, from its earliest row.
	ByFirstSighting Loader = iota + 1
	// ByHistory stores a key's row, or group of rows, whenever it changes.
	ByHistory
	// ByEffectivity stores a row whenever a key appears, goes missing or returns.
	ByEffectivity
	// ByDerivation fills a table from other entities, or from the calendar.
	ByDerivation
	// AsView stores nothing.
	AsView
)

// traits is what all entities of a kind have in common.
type traits struct {
	name       string
	loader     Loader
	naturalKey bool
}

var traitsOf = [endOfKinds]traits{
	KindHub:                     {name: "hub", loader: ByFirstSighting},
	KindLink:                    {name: "link", loader: ByFirstSighting},
	KindNHLink:                  {name: "non-historized link", loader: ByFirstSighting},
	KindSatellite:               {name: "satellite", loader: ByHistory},
	KindMASatellite:             {name: "multi-active satellite", loader: ByHistory},
	KindNHSatellite:             {name: "non-historized satellite", loader: ByFirstSighting},
	KindEffSatellite:            {name: "effectivity satellite", loader: ByEffectivity},
	KindRecordTrackingSatellite: {name: "record-tracking satellite", loader: ByFirstSighting},
	KindRefHub:                  {name: "reference hub", loader: ByFirstSighting, naturalKey: true},
	KindRefSatellite:            {name: "reference satellite", loader: ByHistory, naturalKey: true},
	KindRefTable:                {name: "reference table", loader: AsView, naturalKey: true},
	KindSnapshotControl:         {name: "snapshot control", loader: ByDerivation},
	KindSnapshotView:            {name: "snapshot view", loader: AsView},
	KindEndDatedView:            {name: "end-dated view", loader: AsView},
	KindPIT:                     {name: "PIT", loader: ByDerivation},
	KindBridge:                  {name: "bridge", loader: ByDerivation},
	KindDimension:               {name: "dimension", loader: AsView},

	KindExtendedTrackingSatellite: {name: "extended tracking satellite", loader: ByFirstSighting},
	KindComputedSatellite:         {name: "computed satellite", loader: ByHistory},
}

// Kinds lists every kind.
func Kinds() []Kind {
	var kinds []Kind
	for k := KindHub; k < endOfKinds; k++ {
		kinds = append(kinds, k)
	}
	return kinds
}

// String returns the name that people read, such as "multi-active satellite".
func (k Kind) String() string { return traitsOf[k].name }

// Loader returns the way in which entities of this kind get their rows.
func (k Kind) Loader() Loader { return traitsOf[k].loader }

// IsRaw reports whether the kind is loaded from stages, so that its rows cannot be computed again from other tables.
func (k Kind) IsRaw() bool {
	loader := k.Loader()
	return loader == ByFirstSighting || loader == ByHistory || loader == ByEffectivity
}

// HasNaturalKey reports whether the kind's key is stored as delivered, and not as a hash.
func (k Kind) HasNaturalKey() bool { return traitsOf[k].naturalKey }

// TracksDeliveries reports whether the kind gains rows with each delivery of a key, whatever came before.
func (k Kind) TracksDeliveries() bool {
	return k == KindRecordTrackingSatellite || k == KindExtendedTrackingSatellite
}

// Description is what an entity says of itself, so that other code need not know its type.
type Description struct {
	Kind Kind
	// Hashkey is the hash key that the entity is the home of. Only hubs and links have one.
	Hashkey string
	// References are the keys by which it points to its parents.
	References []Reference
	// Stored names, for each stage, the other columns that the entity states and reads.
	Stored []StageColumns
	// ViewOf names the table that an end-dated view or a snapshot view shows.
	ViewOf string
}

// Reference is a stage's column that an entity stores, under the name As, to point to a parent.
type Reference struct{ Stage, Column, As string }

// StageColumns names some columns of a stage.
type StageColumns struct {
	Stage   string
	Columns []string
}

func referenceTo(stage, hashkey string) []Reference { return []Reference{{stage, hashkey, hashkey}} }
