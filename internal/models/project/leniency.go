package project

import (
	"reflect"
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
)

// This file tells dbt's YAML, which is read as leniently as dbt reads it, from dvkit's own, in which every slip is an error.

// openTypes are the entries in which dbt passes over a key that it does not know. It refuses one anywhere else.
var openTypes = []reflect.Type{
	reflect.TypeFor[modelProperties](), reflect.TypeFor[tableProperties](), reflect.TypeFor[Column](), reflect.TypeFor[Constraint](),
}

// landingKeys are the keys of a source table that only dvkit has.
var landingKeys = append(keysOf(extractKeys{}, doorKeys{}), "path", "history", "csv", "sheet", "append_only")

// isLenient reports whether a file is dbt's.
func (p *Project) isLenient(file string) bool {
	return p.isDbt && file != SettingsFile && !p.ownFiles[file]
}

// passOver reports a problem as a warning in dbt's files, and as an error in dvkit's.
func (p *Project) passOver(problem *diag.Diagnostic) {
	if p.isLenient(problem.File) {
		problem.Severity = diag.Warning
	}
	p.Problems = append(p.Problems, problem)
}

// readPropertiesFile takes a file for dvkit's own if it has a key of the vault or of a landed source, even a misspelt one.
func (p *Project) readPropertiesFile(file string, sections, vaultKeys []string) *yamlfile.Node {
	known := len(p.Problems)
	root := p.readYAML(file)
	if !p.isLenient(file) {
		return root
	}
	if !hasKeyLike(root, vaultKeys, sections) && !landsSource(root) {
		p.renderEarly(root, false)
		return root
	}
	p.Problems, p.ownFiles[file] = p.Problems[:known], true
	return p.readYAML(file)
}

func landsSource(root *yamlfile.Node) bool {
	tableKeys := slices.Concat(keysOf(tableProperties{}), yamlfile.ShapeOf(reflect.TypeFor[tableProperties]()).Ignored)
	isLanded := func(table *yamlfile.Node) bool { return hasKeyLike(table, landingKeys, tableKeys) }
	return slices.ContainsFunc(itemsOf(root.Get("sources")), func(source *yamlfile.Node) bool {
		return source.Get("dsn") != nil || slices.ContainsFunc(itemsOf(source.Get("tables")), isLanded)
	})
}

// hasKeyLike reports whether a map has a key that is closer to one of the wanted than to any other of all.
func hasKeyLike(n *yamlfile.Node, wanted, all []string) bool {
	return slices.ContainsFunc(pairsOf(n), func(pair yamlfile.Pair) bool {
		return slices.Contains(wanted, diag.Closest(pair.Key.Text, all))
	})
}
