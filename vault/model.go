// Package vault describes the entities of a Data Vault, infers what their stages already say,
// and checks them against the rules of modelling. It knows nothing of SQL dialects or databases.
package vault

import (
	"slices"

	"github.com/dvkit/dvkit/staging"
)

// Model is a vault and its stages.
type Model struct {
	Settings Settings
	Stages   []*staging.Stage
	Entities []Entity
	// Others names the models outside the vault. An entity may read one in a stage's place.
	Others []string
	// DisabledRules are the modelling rules whose problems are not reported.
	DisabledRules []DisabledRule

	stages   map[string]*staging.Stage
	entities map[string]Entity
	// owners finds the hub or link that holds a hash key, by stage and column and by name alone.
	owners  map[[2]string]Entity
	refHubs []*RefHub
	// computed are by the name of their SQL model.
	computed map[string][]*ComputedSatellite
}

// Settings hold for the whole vault. Start from DefaultSettings.
type Settings struct {
	Hash     staging.Hashing `yaml:"hash" doc:"How values become hashes. Choose it before the first load."`
	Columns  ColumnNames     `yaml:"columns" doc:"The names of the columns that dvkit adds."`
	LDTSType string          `yaml:"ldts_type" enum:"timestamp timestamptz delivered" doc:"The load date's type."`
	// Ties is "first_stage" when empty.
	Ties string `yaml:"ties" json:",omitempty" enum:"first_stage lowest_rsrc" doc:"Which stage gives a key that several have at one ldts."`
	// KeyRules is "fail" when empty. It changes no row, so the digest of a definition leaves it out.
	KeyRules string `yaml:"key_rules" json:"-" enum:"fail warn" doc:"Whether the modelling rules about keys stop a build. Default: fail."`
	// NullKeys is "unknown" when empty, and GhostRecords "all".
	NullKeys     string `yaml:"null_keys" json:",omitempty" enum:"unknown skip" doc:"Give rows without a key the unknown key, or skip them."`
	GhostRecords string `yaml:"ghost_records" json:",omitempty" enum:"all satellites none" doc:"Which tables have ghost records."`
	GhostSource  string `yaml:"ghost_source" json:",omitempty" doc:"The record source of the unknown ghost record. Default: SYSTEM."`
}

const (
	// DeliveredType is the LDTSType under which a table's load date has the type of the stage's column.
	DeliveredType = "delivered"
	// LowestRSRC is the value of Ties that prefers the lowest record source to the stage that is listed first.
	LowestRSRC = "lowest_rsrc"
	// SkipNullKeys is the value of NullKeys under which a hash key of NULLs is NULL, and no table stores its rows.
	SkipNullKeys = "skip"
	// GhostsInSatellites and NoGhosts are the values of GhostRecords under which stages have no ghost records.
	GhostsInSatellites, NoGhosts = "satellites", "none"
)

// SkipsNullKeys reports whether rows without a key are left out.
func (s Settings) SkipsNullKeys() bool { return s.NullKeys == SkipNullKeys }

// StagesHaveGhosts reports whether the stages give every table its ghost records.
func (s Settings) StagesHaveGhosts() bool {
	return s.GhostRecords != GhostsInSatellites && s.GhostRecords != NoGhosts
}

// MomentType names the type of the load dates that dvkit computes.
func (s Settings) MomentType() string {
	if s.LDTSType == DeliveredType {
		return "timestamp"
	}
	return s.LDTSType
}

// ColumnNames are the names of the columns that dvkit adds.
type ColumnNames struct {
	LDTS      string `yaml:"ldts" doc:"The load date."`
	RSRC      string `yaml:"rsrc" doc:"The record source."`
	LEDTS     string `yaml:"ledts" doc:"The moment at which a version ends."`
	SDTS      string `yaml:"sdts" doc:"The snapshot's moment."`
	IsCurrent string `yaml:"is_current" doc:"The flag for a key's newest version."`
	IsActive  string `yaml:"is_active" doc:"The flag for an active key or snapshot."`
}

// DefaultSettings returns the settings of a project that states none.
func DefaultSettings() Settings {
	return Settings{
		Hash:     staging.DefaultHashing(),
		Columns:  ColumnNames{LDTS: "ldts", RSRC: "rsrc", LEDTS: "ledts", SDTS: "sdts", IsCurrent: "is_current", IsActive: "is_active"},
		LDTSType: "timestamp",
	}
}

// Entity is a pointer to one of this package's entity types.
type Entity interface {
	// EntityName returns the name of its table or view.
	EntityName() string
	// Reads returns the names of the stages and entities it is made from, once it is resolved.
	Reads() []string
	// Describe states its kind, its own key and its references. The lists are complete once it is resolved.
	Describe() Description
	resolve(r *resolver)
}

// Loaded holds what every table that is loaded from stages has.
type Loaded struct {
	Name string `yaml:"name,required" doc:"The table's name."`
	// AdditionalColumns are stored too, and play no part in finding changes.
	AdditionalColumns []string `yaml:"additional_columns" doc:"Columns that are stored too, and play no part in finding changes."`
	// SrcLDTS and SrcRSRC name the stage's columns that serve as the table's ldts and rsrc.
	SrcLDTS string `yaml:"src_ldts" doc:"The stage's column that serves as the load date."`
	SrcRSRC string `yaml:"src_rsrc" doc:"The stage's column that serves as the record source."`
	// EffectiveFrom is stored like an additional column. Of rows that count as one, the table takes the earliest by it.
	EffectiveFrom string      `yaml:"effective_from" json:",omitempty" doc:"The stage's column that says since when a row is true."`
	LoadWindow    *LoadWindow `yaml:"load_window" json:",omitempty" doc:"Loads only the rows of a span of time."`
	// LastColumns changes no row, so the digest of a definition leaves it out.
	LastColumns []string `yaml:"last_columns" json:"-" doc:"The columns that a new table ends with, in order."`

	_ struct{} `ignore:"disable_hwm source_is_single_batch snapshot_optimization union_strategy rsrc_static"`
}

// EntityName returns the table's name.
func (l *Loaded) EntityName() string { return l.Name }

// LoadedTable returns l. Only the entities of the raw vault have this method.
func (l *Loaded) LoadedTable() *Loaded { return l }

// Uncompared names the columns that are stored, and play no part in finding changes.
func (l *Loaded) Uncompared() []string {
	return slices.Concat(l.AdditionalColumns, present(l.EffectiveFrom))
}

// Stage returns the stage of this name in a resolved model, or nil.
func (m *Model) Stage(name string) *staging.Stage { return m.stages[fold(name)] }

// Entity returns the entity of this name in a resolved model, or nil.
func (m *Model) Entity(name string) Entity { return m.entities[fold(name)] }

// Owner returns the hub or link that holds the keys of a stage's hash key column, or nil.
func (m *Model) Owner(stage, hashkey string) Entity {
	if owner := m.owners[[2]string{fold(stage), fold(hashkey)}]; owner != nil {
		return owner
	}
	return m.owners[[2]string{"", fold(hashkey)}]
}
