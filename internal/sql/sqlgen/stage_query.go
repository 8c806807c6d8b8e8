package sqlgen

import (
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/staging"
)

// stageInput holds the steps of a stage. One that is empty is left out.
type stageInput struct {
	Source        string
	FileDates     *fileDatesInput
	SourceColumns []string
	Lookups       []lookupInput
	Extracted     []string
	Derived       []string
	Replaced      []string
	Clocked       []string
	Ignored       string
	Ranked        []string
	Filter        string
	Escaped       []string
	Quoted        []string
	Hashes        []string
	// Unquoted says that the rule puts no quotes around an input, and NullKeys that a hash key may be NULL.
	Unquoted, NullKeys bool
	// BesideHashes is nil unless a hash replaces a column. Then it lists the other columns.
	BesideHashes []string
	Groups       []groupInput
	Output       []string
	Ghosts       []ghostInput
	// Unordered tells the engine that it need not keep the ghosts behind the other rows.
	Unordered string
}

type ghostInput struct {
	Name   string
	Values []string
}

func stepOr(present bool, step, before string) string {
	if present {
		return step
	}
	return before
}

func (in stageInput) BeforeDerived() string {
	return stepOr(in.Lookups != nil, "prejoined", "source_rows")
}
func (in stageInput) Unhashed() string { return stepOr(in.Ranked != nil, "ranked", in.BeforeRanked()) }
func (in stageInput) BeforeRanked() string {
	return stepOr(in.Ignored != "", "followed", in.BeforeFollowed())
}
func (in stageInput) BeforeFollowed() string {
	return stepOr(in.Clocked != nil, "clocked", in.BeforeClocked())
}

func (in stageInput) BeforeClocked() string {
	return stepOr(in.Replaced != nil, "replaced", in.BeforeReplaced())
}
func (in stageInput) BeforeReplaced() string {
	return stepOr(in.Derived != nil, "derived", in.BeforeDerived())
}
func (in stageInput) BeforeEscaped() string {
	return stepOr(in.Filter != "", "narrowed", in.Unhashed())
}
func (in stageInput) BeforeQuoted() string {
	return stepOr(in.Escaped != nil, "escaped", in.BeforeEscaped())
}
func (in stageInput) BeforeHashed() string {
	return stepOr(in.Quoted != nil, stepOr(in.Unquoted, "prepared", "quoted"), in.BeforeQuoted())
}
func (in stageInput) Last() string { return stepOr(in.Hashes != nil, "hashed", in.BeforeQuoted()) }

// Carried lists what the step that hashes passes on.
func (in stageInput) Carried() []string {
	if in.BesideHashes == nil {
		return []string{"*"}
	}
	return in.BesideHashes
}

// Query writes the stage's view.
func (s *Stage) Query() string { return s.query(s.input, s.Columns, true) }

// Narrowed writes the columns that the vault reads, for the rows that pass filter before they
// are hashed. An empty filter takes all rows.
func (s *Stage) Narrowed(filter string, withGhosts bool) string {
	in := s.loadInput()
	in.Filter, in.Unordered = filter, s.g.d.SQL("unordered")
	return s.query(in, s.g.columnsRead(s), withGhosts)
}

func (s *Stage) query(in stageInput, columns []sqltype.Column, withGhosts bool) string {
	in.Output = s.g.idents(columns)
	for _, group := range in.Groups {
		for i, name := range in.Output {
			if slices.Contains(group.By, name) {
				in.Output[i] = "hashed." + name
			}
		}
	}
	if s.g.rule.CastsPlainly {
		for i, c := range columns {
			if cast := s.g.asForeseen(Value{in.Output[i], c.Type}).SQL; cast != in.Output[i] {
				in.Output[i] = as(cast, s.g.d.Ident(c.Name))
			}
		}
	}
	if withGhosts && s.Ghosts() > 0 {
		in.Ghosts = lists.Map(s.g.ghosts(), func(h ghost) ghostInput {
			return ghostInput{h.name, lists.Map(columns, func(c sqltype.Column) string {
				return as(s.ghostValue(h, c), s.g.d.Ident(c.Name))
			})}
		})
	}
	return render("stage", in)
}

func (s *Stage) ghostValue(h ghost, c sqltype.Column) string {
	if _, hashed := s.Hash(c.Name); hashed || s.g.isPassedOnHash(c) || s.isComputedKey(c) {
		return s.g.ghostKey(h, c.Type)
	}
	if c.Name == s.rsrc.Name {
		return s.g.d.Text(h.rsrc)
	}
	if shaped, said := s.shapes[c.Name]; said && shaped.Kind != sqltype.Other {
		return s.g.ghostValue(h, shaped, c.Type)
	}
	return s.g.ghostValue(h, c.Type, c.Type)
}

func (s *Stage) unhashed(output []string, filter string) string {
	in := s.loadInput()
	in.Output, in.Filter = output, filter
	return render("stage_unhashed", in)
}

// NullLDTS finds the rows without a load date.
func (s *Stage) NullLDTS() Check {
	if pattern, found := s.spec.FilePattern(); found {
		return s.undatedFiles(pattern)
	}
	return Check{
		Query:   s.shownRows(s.LDTS() + " is null"),
		Message: "the ldts of " + s.Name + " (" + layout.Comment(s.Spec().LDTS) + ") is NULL in some rows",
		Hint:    "give these rows a load date in the source, or a fallback with coalesce in ldts",
	}
}

// ReservedLDTS finds the rows whose load date is that of a ghost record, or beyond it.
func (s *Stage) ReservedLDTS() Check {
	filter := "not " + s.g.IsDelivered(s.LDTS())
	if s.spec.SourceModel.Source == "" || s.Ghosts() == 0 {
		filter += " and " + s.g.isNoGhost(s.LDTS()) // the source may pass on ghost records of its own
	}
	return Check{
		Query:   s.shownRows(filter),
		Message: "the ldts of " + s.Name + " (" + layout.Comment(s.Spec().LDTS) + ") is at or beyond that of a ghost record in some rows",
		Hint:    s.g.reservedHint(),
	}
}

func (g *Generator) reservedHint() string {
	return "a load date must be after " + g.unknown.date + " and before " + errorGhost.date +
		"; correct these rows, or give them another ldts with an expression"
}

// shownRows writes a query for the first few columns of the rows that pass a filter.
func (s *Stage) shownRows(filter string) string {
	shown := s.working[s.added:]
	if file, landed := sqltype.Find(shown, fileColumn); landed {
		shown = append([]sqltype.Column{file}, shown...)
	}
	shown = slices.Clone(shown[:min(len(shown), 6)])
	if s.ldts.Name != "" {
		shown = append(shown, s.ldts)
	}
	return s.unhashed(names.Unique(s.g.idents(shown)), filter)
}

// Over returns the stage with a query in the place of its source. An empty query leaves the source.
func (s *Stage) Over(query string) *Stage {
	other := *s
	if query != "" {
		other.source.from = "(\n" + query + "\n) as source_model"
		other.input.Source = other.sourceSQL()
	}
	return &other
}

// SharesKey writes a filter for the rows whose key is also that of a row that passes among.
// It compares what would be hashed, so that no hash is computed for the others.
func (s *Stage) SharesKey(keys []string, among string) string {
	g := s.g
	var parts []string
	for _, key := range keys {
		h, hashed := s.Hash(key)
		if !hashed {
			c, _ := sqltype.Find(s.working, key)
			h = g.hashOf(staging.HashedColumn{}, []sqltype.Column{c})
		}
		parts = append(parts, "coalesce("+g.rowInput(h, g.parts(h, lists.Map(h.Inputs, g.ref)))+", '')")
	}
	text := strings.Join(parts, " || ")
	return text + " in " + layout.Subquery(s.unhashed([]string{as(text, helperPrefix+"key")}, among))
}

// Labels returns the columns that show people which key a column holds: a hash key's inputs
// where the stage passes them on, else the column itself.
func (s *Stage) Labels(key string) []string {
	if h, hashed := s.Hash(key); hashed {
		if inputs := sqltype.Names(h.Inputs); len(inputs) > 0 && len(names.Without(inputs, sqltype.Names(s.Columns))) == 0 {
			return inputs
		}
	}
	return []string{key}
}

// Ghosts returns the number of the stage's ghost records.
func (s *Stage) Ghosts() int64 {
	if s.g.model.Settings.StagesHaveGhosts() && s.spec.AddsSystemColumns() && enabled(s.spec.EnableGhostRecords) {
		return int64(len(s.g.ghosts()))
	}
	return 0
}
