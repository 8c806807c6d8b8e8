package lineage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/sql/origins"
	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/internal/tools/diagram"
	"github.com/dvkit/dvkit/internal/tools/sqltrace"
	"github.com/dvkit/dvkit/internal/workspace"
	"github.com/dvkit/dvkit/staging"
	"github.com/dvkit/dvkit/vault"
)

// This file follows the columns of stages and entities, by their definitions.

func (b *builder) traceVault(t *Table) {
	g := b.forecast.Generator
	if t.Node.Config.Materialized != workspace.Stage {
		if table, err := g.Table(t.Node.Name); err == nil {
			b.traceStored(table, t)
		}
	} else if stage, err := g.Stage(t.Node.Name); err == nil {
		for _, c := range t.Columns {
			b.traceStaged(stage, c)
		}
	}
}

// references finds those of the columns that a relation has.
func (b *builder) references(r staging.Relation, columns ...string) (found []*Column) {
	n := b.project.NodeOf(r)
	if n == nil {
		return nil
	}
	for _, name := range columns {
		if c := b.table(n).Find(name); c != nil {
			found = append(found, c)
		}
	}
	return found
}

// traceStaged says how a stage's column is made, and from which columns of its source or a prejoined relation.
func (b *builder) traceStaged(stage *sqlgen.Stage, c *Column) {
	settings := b.forecast.Model.Settings
	spec := b.forecast.Model.Stage(stage.Name)
	own := map[string]string{}
	if spec.AddsSystemColumns() {
		own[strings.ToLower(settings.Columns.LDTS)], own[strings.ToLower(settings.Columns.RSRC)] = spec.LDTS, spec.RSRC
	}
	if spec.Sequence != "" {
		own[strings.ToLower(sqlgen.SequenceColumn)] = spec.Sequence
	}
	inputs := []string{c.Name}
	if h, hashed := stage.Hash(c.Name); hashed {
		inputs, c.Role = sqltype.Names(h.Inputs), "hash key"
		c.Hash = &Hash{Inputs: inputs, Group: sqltype.Names(h.GroupKeys), Method: method(settings.Hash, h)}
		if h.IsHashdiff {
			c.Role = "hashdiff"
		}
	} else if value := cmp.Or(origins.Derivation(spec, c.Name), own[strings.ToLower(c.Name)]); value != "" {
		c.Role = "derived"
		if b.references(spec.SourceModel, strings.TrimSpace(value)) == nil { // else it is only renamed
			c.Steps = []string{value}
		}
	}
	for _, origin := range origins.Origins(spec, inputs...) {
		relation, name := origins.Lookup(spec, origin)
		read := []string{name}
		if value := own[strings.ToLower(origin)]; value != "" {
			read = append(origins.Columns(value), value) // a column's name need not read as SQL
		}
		c.comesFrom(b.references(relation, read...)...)
	}
	if len(c.From) == 0 {
		c.comesFrom(b.references(spec.SourceModel, origins.Derivation(spec, c.Name))...)
	}
	switch {
	case strings.EqualFold(c.Name, stage.LDTSColumn()):
		c.Role = roles[sqlgen.LDTS]
	case strings.EqualFold(c.Name, stage.RSRCColumn()):
		c.Role = roles[sqlgen.RSRC]
	}
}

func method(settings staging.Hashing, h sqlgen.Hash) string {
	parts := []string{strings.ToUpper(settings.Algorithm), settings.Encoding}
	for _, constant := range h.Constants {
		parts = append(parts, fmt.Sprintf("the constant '%s' as input %d", constant.Text, constant.At+1))
	}
	if h.Trim || h.Rtrim {
		parts = append(parts, "trimmed")
	}
	if h.UpperCase {
		parts = append(parts, "in upper case")
	}
	return strings.Join(append(parts, "rule "+settings.Rule), ", ")
}

const businessKey = "business key"

var roles = [...]string{
	sqlgen.Key: "key", sqlgen.ForeignKey: "foreign key", sqlgen.Hashdiff: "hashdiff",
	sqlgen.LDTS: "load date", sqlgen.RSRC: "record source",
	sqlgen.Member: "multi-active key", sqlgen.Payload: "", sqlgen.Additional: "", sqlgen.Computed: "computed",
}

// traceStored gives an entity's columns their roles, and the columns that feed them.
func (b *builder) traceStored(t *sqlgen.Table, out *Table) {
	all := sqltype.Names(t.Columns)
	raw := len(t.Feeds()) > 0
	for role, name := range roles {
		for _, stored := range t.With(sqlgen.Role(role)) {
			c := out.Columns[slices.Index(all, stored.Name)]
			c.Role = name
			if diagram.ShapeOf(t.Kind) == diagram.Hub && sqlgen.Role(role) == sqlgen.Payload {
				c.Role = businessKey
			} else if !raw && sqlgen.Role(role) == sqlgen.LDTS {
				c.Role = "moment"
			}
			if !raw {
				c.comesFrom(b.takenFrom(b.forecast.Model.Entity(t.Name), c.Name, sqlgen.Role(role))...)
			}
		}
	}
	for _, feed := range t.Feeds() {
		for i, name := range feed.Columns {
			c, read := out.Columns[i], []string{name}
			if h, isHashed := feed.Stage.Hash(name); isHashed && feed.Stage.IsComputed() { // its stage is no node
				read = sqltype.Names(h.Inputs)
				c.Hash = &Hash{Inputs: read, Method: method(b.forecast.Model.Settings.Hash, h)}
			}
			c.comesFrom(b.references(staging.Relation{Name: feed.Stage.Name}, read...)...)
		}
	}
	if !raw {
		b.traceComputed(t, out)
	}
}

// traceComputed reads the generated SQL for the columns that a view, PIT or bridge does not take under the same name.
func (b *builder) traceComputed(t *sqlgen.Table, out *Table) {
	sql := t.View
	if sql == "" {
		sql = t.Load(sqlgen.Input{}).NewRows
	}
	traced := b.trace(out.Node, sql)
	for i, c := range out.Columns {
		if len(c.From) > 0 || len(traced.Columns) != len(out.Columns) {
			continue
		}
		// Its expressions are over working columns, which would tell the reader nothing.
		v := sqltrace.Value{From: traced.Columns[i].From}
		if len(traced.Columns[i].Steps) > 0 {
			v.Steps = []string{"computed by the " + t.Kind.String()}
		}
		b.take(c, v)
	}
}

// takenFrom finds the entity from which a view, PIT or bridge takes a column under the same name.
func (b *builder) takenFrom(entity vault.Entity, name string, role sqlgen.Role) []*Column {
	var narrowed []vault.SatelliteColumns
	switch e := entity.(type) {
	case *vault.EndDatedView:
		return b.references(staging.Relation{Name: e.Satellite}, name)
	case *vault.Dimension:
		narrowed = e.Satellites
	case *vault.RefTable:
		narrowed = e.Satellites
	}
	if role != sqlgen.Key && role != sqlgen.ForeignKey && role != sqlgen.Payload {
		return nil
	}
	for _, read := range entity.Reads() {
		leftOut := slices.ContainsFunc(narrowed, func(s vault.SatelliteColumns) bool {
			return b.forecast.Model.Stored(s.Name) == b.forecast.Model.Stored(read) &&
				(names.Has(s.Exclude, name) || s.Include != nil && !names.Has(s.Include, name))
		})
		if found := b.references(staging.Relation{Name: read}, name); found != nil && !leftOut {
			return found
		}
	}
	return nil
}
