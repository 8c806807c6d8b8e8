package sqlgen

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/dialect"
	"github.com/dvkit/dvkit/internal/sql/layout"
	"github.com/dvkit/dvkit/staging"
)

const (
	fileColumn     = "_file"
	loadedAtColumn = "_loaded_at"
)

// landingColumns are added to a landed source. A stage may use them, and does not pass them on.
var landingColumns = []string{fileColumn, loadedAtColumn}

// SequenceColumn is what a stage calls its sequence.
const SequenceColumn = "edwSequence"

// Stage is a stage whose columns are all known.
type Stage struct {
	Name     string
	Relation dialect.Relation
	Columns  []sqltype.Column
	Hashes   []Hash
	// Stops find the rows that keep anything from being written from this stage, but for a NULL ldts.
	Stops []Check

	g      *Generator
	spec   *staging.Stage
	input  stageInput
	source stageSource
	// working are the columns before hashing, passed on or not, and passed the source's that are.
	working []sqltype.Column
	passed  []string
	// ldts and rsrc are two of them, or have no name. added is how many the stage has put in front.
	ldts, rsrc sqltype.Column
	added      int
	// first is the first column that the derived columns can read.
	first string
	// shapes are the types that derived columns are said to have.
	shapes   map[string]sqltype.Type
	isDelete string
	// within are the stages within the SQL of a model that stands in a stage's place.
	within []*Stage
	// takenOver are the hashes of such a stage that the model passes on with their inputs.
	takenOver []Hash
}

type stageBuilder struct {
	*Stage
	reporter
	source []sqltype.Column
	// computed are the derived, replaced and ranked columns.
	computed []string
}

func (g *Generator) buildStage(name string) (*Stage, error) {
	spec, from := g.model.Stage(name), staging.Relation{Name: name}
	if spec != nil {
		from = spec.SourceModel
	}
	source, err := g.columnsOf(from)
	if err != nil {
		return nil, err
	}
	if spec == nil && g.model.ComputedFrom(name) != nil {
		if spec, source, err = g.computedStage(name, source); err != nil {
			return nil, err
		}
	} else if spec == nil {
		spec = g.standIn(name, source)
	}
	b := &stageBuilder{
		Stage:    &Stage{Name: spec.Name, Relation: g.Locate(name), g: g, spec: spec, shapes: map[string]sqltype.Type{}},
		reporter: reporter{entity: spec.Name}, source: source,
	}
	if g.model.Stage(name) == nil && !b.IsComputed() {
		b.within, err = g.stagesWithin(name)
		if err != nil {
			return nil, err
		}
	}
	b.readSource()
	if b.IsComputed() {
		b.Stops = append(b.Stops, b.strayKeys())
	}
	if err := b.prejoin(); err != nil {
		return nil, err
	}
	b.derive()
	b.replaceNulls()
	b.followFeed()
	b.hash()
	b.rank()
	b.chooseColumns()
	b.takeOverHashes()
	b.checkGhosts()
	b.checkNames(b.Columns, g.d.MaxName)
	b.checkWidth()
	return b.Stage, b.problems.Err()
}

func (b *stageBuilder) checkGhosts() {
	if wanted := b.spec.EnableGhostRecords; wanted != nil && *wanted && !b.g.model.Settings.StagesHaveGhosts() {
		b.fail("enable_ghost_records", "", "remove it, or set ghost_records: all", "no stage has ghost records under ghost_records: %s",
			b.g.model.Settings.GhostRecords)
	}
}

func enabled(option *bool) bool { return option == nil || *option }

func (b *stageBuilder) addSourceColumn(sql string, c sqltype.Column) {
	b.working = append(b.working, c)
	b.input.SourceColumns = append(b.input.SourceColumns, as(sql, b.g.d.Ident(c.Name)))
}

// readSource makes the first step: ldts, rsrc, the source's columns and the missing ones.
func (b *stageBuilder) readSource() {
	g, add := b.g, b.addSourceColumn
	b.Stage.source = stageSource{
		from: g.d.Relation(g.locate(b.spec.SourceModel)), columns: b.source,
		leftOut: g.leftOutOf(b.Name, b.spec.SourceModel.String()),
	}
	used := landingColumns
	if b.spec.AddsSystemColumns() {
		b.addSystemColumns()
		used = append([]string{b.spec.LDTS, b.spec.RSRC, b.spec.Sequence}, used...)
	} else {
		b.findSystemColumns()
	}
	b.input.Source = b.sourceSQL()
	if b.spec.Sequence != "" {
		sequence := b.lookUp(b.source, b.spec.SourceModel.String(), "sequence", b.spec.Sequence)
		add(g.d.Ident(sequence.Name), g.column(SequenceColumn, sequence.Type))
	}
	own := sqltype.Names(b.working)
	for _, c := range b.source {
		if names.Has(own, c.Name) {
			b.refuseHidden(c.Name, used)
			continue
		}
		add(g.asHashed(g.ref(c)).SQL, g.column(c.Name, c.Type))
		if !names.Has(used, c.Name) || b.spec.CopyInputColumns && names.Has(used[:2], c.Name) && !names.Has(landingColumns, c.Name) {
			b.passed = append(b.passed, g.d.Fold(c.Name))
		}
	}
	for _, m := range b.spec.MissingColumns {
		if _, found := sqltype.Find(b.source, m.Name); !found {
			t := b.missingType(m)
			add(g.d.Cast("null", t), g.column(m.Name, t))
		}
	}
}

// refuseHidden reports a source column that would be lost behind the stage's own of that name.
func (b *stageBuilder) refuseHidden(name string, used []string) {
	mentions := func(sql string) bool { return strings.Contains(strings.ToLower(sql), strings.ToLower(name)) }
	if enabled(b.spec.IncludeSourceColumns) && !slices.ContainsFunc(used, mentions) {
		b.fail("source_model", "", "rename it in a model before the stage, or give dvkit's column another name under columns in dvkit.yml",
			"%s has a column %s, which the stage's own %s would hide", b.spec.SourceModel, name, name).Code = "column-collision"
	}
}

// chooseColumns decides what the stage passes on. Its hashes stand before its ranks.
func (b *stageBuilder) chooseColumns() {
	needed := slices.Concat([]string{b.ldts.Name, b.rsrc.Name}, b.computed, b.spec.ChangeFeed.Columns())
	unranked := len(b.working) - len(b.input.Ranked)
	for i, c := range b.working[:unranked] {
		_, isSource := sqltype.Find(b.source, c.Name)
		isOwn := b.spec.Sequence != "" && i == b.added || !isSource || names.Has(needed, c.Name)
		if !b.isReplacedByHash(c.Name) && (isOwn || enabled(b.spec.IncludeSourceColumns) && slices.Contains(b.passed, c.Name)) {
			b.Columns = append(b.Columns, c)
		}
	}
	for _, h := range b.Hashes {
		b.Columns = append(b.Columns, b.g.column(h.Name, b.g.hashType()))
	}
	b.Columns = append(b.Columns, b.working[unranked:]...)
	if kept := lists.Filter(b.working, func(c sqltype.Column) bool { return !b.isReplacedByHash(c.Name) }); len(kept) < len(b.working) {
		b.input.BesideHashes = append([]string{}, b.g.idents(kept)...)
	}
	if len(b.Columns) == 0 {
		b.fail("include_source_columns", "", "derive or hash a column, or include the source's", "%s would have no columns", b.Name)
	}
}

// isReplacedByHash reports whether a hash takes the place of a column. Only a stage without system columns allows that.
func (b *stageBuilder) isReplacedByHash(name string) bool {
	return !b.spec.AddsSystemColumns() && b.spec.Hash(name) != nil && !b.isDatedBy(name)
}

// expression is what a user wrote for a value: a column, "!" and a constant, or SQL.
type expression struct{ key, name, text, datatype string }

var plainName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// evaluate writes expressions over columns, and asks the engine for the types it cannot see.
func (b *stageBuilder) evaluate(columns []sqltype.Column, expressions []expression) []Value {
	values := make([]Value, len(expressions))
	var open []int
	for i, e := range expressions {
		text := strings.TrimSpace(e.text)
		if c, found := sqltype.Find(columns, text); found {
			values[i] = b.g.ref(c)
			if e.name == "" { // it reads the source itself
				values[i] = b.g.asForeseen(values[i])
			}
		} else if constant, is := strings.CutPrefix(e.text, "!"); is {
			values[i] = b.g.constant(constant)
		} else {
			if strings.Contains(text, "--") {
				text += "\n" // or the comment would swallow what follows
			}
			values[i].SQL, open = text, append(open, i)
		}
	}
	if len(open) == 0 {
		return values
	}
	// A derived column is asked for as the stage writes it, without brackets that would make a list one value.
	asked := func(i int) string {
		if expressions[i].name != "" {
			return values[i].SQL
		}
		return "(" + values[i].SQL + ")"
	}
	types, allErr := b.describe(columns, lists.Map(open, asked))
	for n, i := range open {
		e, v := expressions[i], &values[i]
		var err error
		if allErr != nil {
			types, err = b.describe(columns, []string{asked(i)})
			n = 0
		}
		if err != nil && b.g.Describer != nil && !plainName.MatchString(v.SQL) {
			types, err = nil, nil // it may be sound in its own dialect
		}
		switch {
		case err != nil:
			b.refuseExpression(columns, e, err)
		case types != nil:
			v.Type = types[n].Type
		case e.datatype != "":
			v.Type = sqltype.Parse(e.datatype)
		case e.name != "":
			b.fail(e.key, e.name, "add datatype, or list it with a data_type under the stage's columns",
				"the type of %s cannot be inferred without an engine that can read its expression", e.name)
		}
		if e.name == "" {
			*v = b.g.asForeseen(*v)
		} else {
			*v = b.g.asHashed(*v)
		}
		if e.name == "" && v.Type != sqltype.Varchar && v.Type != b.g.ldtsType {
			v.SQL = "(" + v.SQL + ")"
		}
	}
	return values
}

func (b *stageBuilder) describe(columns []sqltype.Column, expressions []string) ([]sqltype.Column, error) {
	d := cmp.Or(b.g.Describer, b.g.d)
	selected := make([]string, len(expressions))
	for i, sql := range expressions {
		selected[i] = fmt.Sprintf("%s as %s%d", sql, helperPrefix, i)
	}
	described, err := b.g.catalog.Describe("select " + layout.List(selected) + " from (" + d.NullRow(columns) + ") as source_rows")
	if described != nil && len(described) != len(expressions) {
		return nil, errors.New("it must give exactly one value")
	}
	return described, err
}
