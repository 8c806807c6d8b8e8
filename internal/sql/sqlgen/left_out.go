package sqlgen

import (
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/vault"
)

// LeftOut is a stage's rows of one load date that dvkit unload has taken out. The stage hides them until
// its source has a correction. The journal stores it.
type LeftOut struct {
	Stage string `json:"stage"`
	// Source is what the stage read, by which it is known under a new name.
	Source string `json:"source"`
	// Readers are the tables that read it then. They tell it from other stages of that source.
	Readers []string  `json:"readers,omitempty"`
	LDTS    time.Time `json:"ldts"`
	// Digests is a table with the count of each digest of the rows, which covers Columns.
	Digests dialect.Relation `json:"digests"`
	Columns []string         `json:"columns"`
	// HasLanded says that Digests also has the newest _loaded_at of each digest.
	HasLanded bool `json:"has_landed,omitempty"`
}

// stageSource is what a stage reads, before any row is left out.
type stageSource struct {
	from, ldts string
	columns    []sqltype.Column
	leftOut    []LeftOut
}

func (g *Generator) leftOutOf(stage, source string) []LeftOut {
	return lists.Filter(g.LeftOut, func(l LeftOut) bool {
		mayBeRenamed := g.model.Stage(l.Stage) == nil && strings.EqualFold(l.Source, source)
		return strings.EqualFold(l.Stage, stage) || mayBeRenamed && g.takesPlaceOf(l, stage)
	})
}

// takesPlaceOf reports whether a stage of the same source may be the one that has left the model.
// It is not if that one's tables now read another.
func (g *Generator) takesPlaceOf(l LeftOut, stage string) bool {
	var successors []string
	for _, s := range g.model.Stages {
		isRead := slices.ContainsFunc(g.readersOf(s.Name), func(table string) bool { return names.Has(l.Readers, table) })
		if isRead && strings.EqualFold(s.SourceModel.String(), l.Source) {
			successors = append(successors, s.Name)
		}
	}
	return len(successors) == 0 || names.Has(successors, stage)
}

func (g *Generator) readersOf(stage string) []string {
	return names.Unique(lists.Map(g.readers[strings.ToLower(stage)], vault.Entity.EntityName))
}

type leftOutInput struct {
	From  string
	Loads []leftOutLoad
}

type leftOutLoad struct{ From, Digests, Digest, IsAt, LoadedAt string }

// sourceSQL writes the source for a FROM clause, without the rows that are left out.
func (s *Stage) sourceSQL() string {
	if s.IsComputed() {
		return s.withoutGhostKeys(s.source.from)
	}
	if len(s.source.leftOut) == 0 {
		return s.source.from
	}
	in := leftOutInput{From: s.source.from, Loads: lists.Map(s.source.leftOut, s.leftOutLoad)}
	return layout.Subquery(render("left_out", in)) + " as source_model"
}

func (s *Stage) leftOutLoad(l LeftOut) leftOutLoad {
	g := s.g
	load := leftOutLoad{From: s.source.from, Digests: g.d.Relation(l.Digests), IsAt: s.source.ldts + " = " + g.Moment(l.LDTS)}
	if c, found := sqltype.Find(s.source.columns, loadedAtColumn); found && l.HasLanded {
		load.LoadedAt = g.ref(c).SQL
	}
	var parts []string
	for _, name := range l.Columns {
		c, found := sqltype.Find(s.source.columns, name)
		if !found {
			return load // the rows can no longer be told apart, so all of that load date stay out
		}
		parts = append(parts, `coalesce('"' || replace(`+g.Text(g.ref(c))+`, '"', '""') || '"', '')`)
	}
	load.Digest = g.d.SQL("hex_digest", g.joined(append(parts, "''"), ","), "md5")
	return load
}

// ToLeaveOut describes the source's rows of a load date, and writes the query for their digests.
func (s *Stage) ToLeaveOut(ldts time.Time, digests dialect.Relation) (l LeftOut, query string) {
	l = LeftOut{
		Stage: s.Name, Source: s.spec.SourceModel.String(), Readers: s.g.readersOf(s.Name), LDTS: ldts, Digests: digests,
		Columns: names.Without(sqltype.Names(s.source.columns), landingColumns),
	}
	_, l.HasLanded = sqltype.Find(s.source.columns, loadedAtColumn)
	return l, render("left_out_digests", s.leftOutLoad(l))
}

// Shrunk is a query that counts more than 0 if the source holds only some of the rows that were unloaded at a load date.
type Shrunk struct {
	LDTS  time.Time
	Query string
}

// ShrunkLeftOut writes such a query for each load date whose rows can be told apart.
func (s *Stage) ShrunkLeftOut() (queries []Shrunk) {
	for _, l := range s.source.leftOut {
		if load := s.leftOutLoad(l); load.Digest != "" {
			queries = append(queries, Shrunk{l.LDTS, render("left_out_shrunk", load)})
		}
	}
	return queries
}

// LeavingOut returns the stage with further rows left out.
func (s *Stage) LeavingOut(l LeftOut) *Stage {
	return s.withLeftOut(append(slices.Clone(s.source.leftOut), l))
}

// TakingBack returns the stage with rows that were left out.
func (s *Stage) TakingBack(l LeftOut) *Stage {
	return s.withLeftOut(lists.Filter(s.source.leftOut, func(other LeftOut) bool { return other.Digests != l.Digests }))
}

func (s *Stage) withLeftOut(leftOut []LeftOut) *Stage {
	other := *s
	other.source.leftOut = leftOut
	other.input.Source = other.sourceSQL()
	return &other
}
