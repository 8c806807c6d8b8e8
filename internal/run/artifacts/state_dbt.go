package artifacts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/models/project"
)

// This file compares a node with its entry in a manifest that dbt wrote, which has no fingerprints. In doubt, it has changed.

// object is a JSON object whose values are read when they are compared.
type object map[string]json.RawMessage

// changesSinceDbt gives the parts in which a node differs.
func (m *Manifest) changesSinceDbt(earlier *State, n *project.Node, then *earlierNode) changes {
	now := toObject(m.dbtEntry(n, false))
	same := func(keys ...string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return !sameJSON(now[key], then.fields[key]) })
	}
	c := changes{macrosPart: m.macrosChanged(earlier, n, then), bodyPart: !m.sameBody(n, then)}
	c[configsPart], c[relationPart] = m.settingsChanged(n, toObject(now["config"]), then)
	c[otherPart] = n.Generic == nil && n.UnitTest == nil && !same("fqn")
	switch n.Kind {
	case graph.Source:
		c[relationPart] = !strings.EqualFold(n.Relation.Schema, then.Schema) || !strings.EqualFold(n.Relation.Name, then.Identifier)
		c[configsPart] = !sameFreshness(now, then.fields)
	case graph.Exposure:
		c[configsPart] = c[configsPart] || !same("type", "label", "url", "maturity", "description") || !sameOwner(n, then) ||
			!slices.Equal(slices.Sorted(slices.Values(m.parentIDs(n))), slices.Sorted(slices.Values(then.DependsOn.Nodes)))
	case graph.Analysis:
		c[configsPart], c[relationPart] = false, false // dbt gives it the settings of models, which mean nothing to it
	case graph.Model:
		c[otherPart] = c[otherPart] || !same("latest_version", "access")
		c[contractPart] = !sameContract(n, then)
	}
	c[descriptionsPart] = m.descriptionsChanged(n, then)
	return c
}

// toObject passes a value through JSON, which leaves it in the form that an earlier manifest has.
func toObject(value any) (o object) {
	_ = json.Unmarshal(toJSON(value), &o) // without fields, it differs
	return o
}

func toJSON(value any) json.RawMessage {
	text, _ := json.Marshal(value) // likewise
	return text
}

func sameJSON(a, b json.RawMessage) bool { return reflect.DeepEqual(plain(a), plain(b)) }

func plain(text json.RawMessage) any {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it is absent
	return essence(value)
}

// essence drops what is empty, and the types of single values. A list of one counts as its item.
func essence(value any) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		for key, item := range v {
			v[key] = essence(item)
		}
		maps.DeleteFunc(v, func(_ string, item any) bool { return item == nil })
		if len(v) == 0 {
			return nil
		}
		return v
	case []any:
		if len(v) < 2 {
			return essence(append(v, nil)[0])
		}
		return lists.Map(v, essence)
	case json.Number:
		if strings.Contains(string(v), ".") && !strings.ContainsAny(string(v), "eE") {
			return strings.TrimSuffix(strings.TrimRight(string(v), "0"), ".")
		}
	}
	text := trimmed(fmt.Sprint(value))
	if text == "True" || text == "False" {
		return strings.ToLower(text)
	}
	return text
}

func trimmed(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

func (m *Manifest) sameBody(n *project.Node, then *earlierNode) bool {
	switch {
	case n.Kind == graph.Seed:
		// For a file of more than 1 MiB dbt keeps no checksum.
		rows, err := fs.ReadFile(m.project.Files, path.Clean(n.Pos.File))
		text := strings.TrimPrefix(string(rows), "\ufeff")
		forms := []string{string(rows), strings.TrimSpace(string(rows)), strings.TrimSpace(text), trimmed(text)}
		return err == nil && slices.ContainsFunc(forms, func(form string) bool { return digestOf([]byte(form)) == then.Checksum.Checksum })
	case n.UnitTest != nil:
		return m.sameUnitTest(n.UnitTest, then)
	case n.Generic != nil:
		return true // its unique_id ends in a hash of its arguments
	case n.Kind == graph.Source, n.Kind == graph.Exposure:
		return n.Landing == nil
	case n.Kind == graph.Snapshot && !strings.HasSuffix(then.File, ".sql"):
		return slices.Equal(m.parentIDs(n), then.DependsOn.Nodes)
	}
	return n.RawSQL != "" && trimmed(n.RawSQL) == trimmed(then.RawCode)
}

type earlierFixture struct {
	Input string
	Rows  json.RawMessage
}

// sortedRows is needed as dbt moves a row without NULLs to the front.
func sortedRows(text json.RawMessage) []string {
	var rows []json.RawMessage
	_ = json.Unmarshal(text, &rows) // it is SQL, and has none
	return slices.Sorted(slices.Values(lists.Map(rows, func(row json.RawMessage) string { return string(toJSON(plain(row))) })))
}

func (m *Manifest) sameUnitTest(test *project.UnitTest, then *earlierNode) bool {
	sameRows := func(f project.Fixture, old earlierFixture) bool {
		if f.SQL != "" {
			return sameJSON(toJSON(f.SQL), old.Rows)
		}
		return slices.Equal(sortedRows(toJSON(lists.Map(f.Rows, m.value))), sortedRows(old.Rows))
	}
	sameInput := func(f project.Fixture, old earlierFixture) bool {
		if f.Input == nil {
			return false
		}
		name := cmp.Or(f.Input.BaseName, f.Input.Name)
		isNamed := strings.Contains(strings.ReplaceAll(old.Input, `"`, "'"), "'"+name[strings.Index(name, ".")+1:]+"'")
		return (isNamed || f.Input == test.Model) && sameRows(f, old)
	}
	o := test.Overrides
	overrides := map[string]any{"macros": m.value(o.Macros), "vars": m.value(o.Vars), "env_vars": m.value(o.EnvVars)}
	return slices.EqualFunc(test.Given, then.Given, sameInput) && sameRows(test.Expect, then.Expect) &&
		sameJSON(toJSON(overrides), then.fields["overrides"])
}

var (
	relationKeys = strings.Fields("database schema alias target_schema target_database")
	// uncomparedKeys change no result. dbt leaves them out too.
	uncomparedKeys = strings.Fields("tags group enabled")
	dbtKeys        = map[string]string{"pre_hook": "pre-hook", "post_hook": "post-hook"}
)

// settingsChanged looks at the settings that either project gives. The others have their defaults in both.
func (m *Manifest) settingsChanged(n *project.Node, now object, then *earlierNode) (configs, relation bool) {
	keys := slices.Collect(maps.Keys(then.Unrendered))
	for key := range m.object(n.Config.Raw) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		key = cmp.Or(dbtKeys[key], key)
		isOwnChoice := key == "materialized" && (n.InVault || n.Kind != graph.Model || m.isViewForVault(n, then)) ||
			key == "alias" && n.Generic != nil && n.Config.Alias == ""
		switch {
		case slices.Contains(uncomparedKeys, key), isOwnChoice:
		case sameSetting(key, now[key], then.settings[key]), m.rendersAs(key, then.Unrendered[key], now[key]):
		case slices.Contains(relationKeys, key):
			relation = true
		default:
			configs = true
		}
	}
	return configs, relation
}

// isViewForVault tells an ephemeral model that dvkit stores as a view, since a stage or entity reads it.
func (m *Manifest) isViewForVault(n *project.Node, then *earlierNode) bool {
	return n.Config.Materialized == project.View && then.Config.Materialized == string(project.Ephemeral) &&
		slices.ContainsFunc(m.project.Nodes, func(child *project.Node) bool { return child.InVault && slices.Contains(child.Parents, n) })
}

func sameSetting(key string, now, then json.RawMessage) bool {
	switch key {
	case "severity", "materialized":
		return bytes.EqualFold(now, then)
	case "snapshot_meta_column_names":
		renamed := func(text json.RawMessage) json.RawMessage {
			columns := toObject(text)
			maps.DeleteFunc(columns, func(column string, name json.RawMessage) bool { return plain(name) == column })
			return toJSON(columns)
		}
		return sameJSON(renamed(now), renamed(then))
	}
	return sameJSON(now, then)
}

// rendersAs tells a setting that depends on the target, and is otherwise as it was.
func (m *Manifest) rendersAs(key string, unrendered, now json.RawMessage) bool {
	if !bytes.Contains(unrendered, []byte("{{")) && !bytes.Contains(unrendered, []byte("{%")) {
		return false
	}
	var problems diag.List
	rendered := m.project.RenderSetting(yamlfile.Parse(ManifestFile, unrendered, &problems), &problems)
	return len(problems) == 0 && sameSetting(key, now, toJSON(m.value(rendered)))
}

// macrosChanged follows the calls as they are now, and as they were, which finds a macro that has gone.
func (m *Manifest) macrosChanged(earlier *State, n *project.Node, then *earlierNode) bool {
	seen := map[string]bool{}
	for open := slices.Concat(m.nodes[n].DependsOn.Macros, then.DependsOn.Macros); len(open) > 0; open = open[1:] {
		id := open[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		now, old := m.macros.byID[id], earlier.macros[id]
		switch {
		case now == nil && old != nil && earlier.readPackages[old.Package]:
			return true
		case now == nil: // it is built in
		case old == nil || trimmed(now.SQL) != trimmed(m.AsWritten(old.SQL)):
			return true
		default:
			open = slices.Concat(open, now.DependsOn.Macros, old.DependsOn.Macros)
		}
	}
	return false
}

// sameFreshness takes no heed of a loaded_at_field without limits, since nothing reads it.
func sameFreshness(now, then object) bool {
	isChecked := plain(then["freshness"]) != nil && (plain(then["loaded_at_field"]) != nil || plain(then["loaded_at_query"]) != nil)
	if plain(now["freshness"]) == nil {
		return !isChecked
	}
	return sameJSON(now["freshness"], then["freshness"]) && sameJSON(now["loaded_at_field"], then["loaded_at_field"])
}

func sameOwner(n *project.Node, then *earlierNode) bool {
	old, owner := toObject(then.fields["owner"]), n.Exposure.Owner
	return sameJSON(toJSON(orNil(owner.Name)), old["name"]) && sameJSON(toJSON(owner.Email), old["email"])
}

type earlierColumn struct {
	Description string
	DataType    string `json:"data_type"`
	Constraints []earlierConstraint
}

type earlierConstraint struct {
	Type, Name, Expression string
	Columns                []string
	ToColumns              []string `json:"to_columns"`
}

func sameConstraints(now []project.Constraint, then []earlierConstraint) bool {
	return slices.EqualFunc(now, then, func(c project.Constraint, old earlierConstraint) bool {
		return c.Type == old.Type && c.Name == old.Name && c.Expression == old.Expression &&
			slices.Equal(c.Columns, old.Columns) && slices.Equal(c.ToColumns, old.ToColumns)
	})
}

func sameContract(n *project.Node, then *earlierNode) bool {
	if !n.Config.Contract.Enforced || !then.Contract.Enforced {
		return n.Config.Contract.Enforced == then.Contract.Enforced
	}
	differs := func(c project.Column) bool {
		old, found := then.Columns[c.Name]
		return !found || c.DataType != old.DataType || !sameConstraints(c.Constraints, old.Constraints)
	}
	return len(n.Columns) == len(then.Columns) && !slices.ContainsFunc(n.Columns, differs) &&
		sameConstraints(n.Constraints, then.Constraints)
}

func (m *Manifest) descriptionsChanged(n *project.Node, then *earlierNode) bool {
	persists := func(part string) bool {
		return plain(toJSON(m.value(n.Config.Raw.Get("persist_docs").Get(part)))) == "true"
	}
	differs := func(c project.Column) bool {
		return trimmed(c.Description) != trimmed(then.Columns[c.Name].Description)
	}
	return persists("relation") && trimmed(n.Description) != trimmed(then.Description) ||
		persists("columns") && (len(n.Columns) != len(then.Columns) || slices.ContainsFunc(n.Columns, differs))
}
