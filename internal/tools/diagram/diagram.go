// Package diagram reduces a vault to its picture, and prints that as Mermaid, DOT or DBML.
package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/vault"
)

// Shape is how an entity is drawn.
type Shape string

// The shapes.
const (
	Hub       Shape = "hub"
	Link      Shape = "link"
	Satellite Shape = "satellite"
	Assistant Shape = "assistant" // a PIT or bridge
	// notDrawn is for views and snapshot controls, which add nothing to the picture of a vault.
	notDrawn Shape = ""
)

// shapes must list every kind.
var shapes = map[vault.Kind]Shape{
	vault.KindHub:                       Hub,
	vault.KindRefHub:                    Hub,
	vault.KindLink:                      Link,
	vault.KindNHLink:                    Link,
	vault.KindSatellite:                 Satellite,
	vault.KindMASatellite:               Satellite,
	vault.KindNHSatellite:               Satellite,
	vault.KindEffSatellite:              Satellite,
	vault.KindRecordTrackingSatellite:   Satellite,
	vault.KindExtendedTrackingSatellite: Satellite,
	vault.KindComputedSatellite:         Satellite,
	vault.KindRefSatellite:              Satellite,
	vault.KindPIT:                       Assistant,
	vault.KindBridge:                    Assistant,
	vault.KindDimension:                 notDrawn,
	vault.KindRefTable:                  notDrawn,
	vault.KindEndDatedView:              notDrawn,
	vault.KindSnapshotControl:           notDrawn,
	vault.KindSnapshotView:              notDrawn,
}

// colours are the same in every format, and close to the site's.
var colours = map[Shape]struct{ fill, line string }{
	Hub: {"#dbeafe", "#2563eb"}, Link: {"#d1fae5", "#047857"}, Satellite: {"#fef3c7", "#b45309"}, Assistant: {"#ede9fe", "#7c3aed"},
}

// Diagram is a vault's entities, in the model's order.
type Diagram []Entity

// Entity is one shape of a diagram.
type Entity struct {
	Name, Kind string
	Shape      Shape
	Parents    []Parent
}

// Parent is the hub or link whose key some columns hold. A link may have the same one twice.
type Parent struct {
	Name string
	// Columns is empty for a PIT or bridge.
	Columns []string
}

// ShapeOf returns the shape of a kind, which is empty if the kind is not drawn.
func ShapeOf(kind vault.Kind) Shape { return shapes[kind] }

// Of draws a resolved model.
func Of(m *vault.Model) (d Diagram, err error) {
	for _, e := range m.Entities {
		kind := e.Describe().Kind
		shape, listed := shapes[kind]
		if !listed {
			return nil, fmt.Errorf("cannot draw %s: dvkit has no shape for a %s", e.EntityName(), kind)
		}
		if shape != notDrawn {
			d = append(d, Entity{Name: e.EntityName(), Kind: kind.String(), Shape: shape, Parents: parentsOf(m, e)})
		}
	}
	return d, nil
}

func parentsOf(m *vault.Model, entity vault.Entity) (parents []Parent) {
	var found []vault.Parent
	switch e := entity.(type) {
	case *vault.PIT:
		found = []vault.Parent{{Entity: m.Entity(e.TrackedEntity)}}
	case *vault.Bridge:
		found = []vault.Parent{{Entity: m.Entity(e.Hub)}}
	default:
		found = m.Parents(e)
	}
	for _, p := range found {
		if p.Entity != nil {
			parents = append(parents, Parent{p.Entity.EntityName(), p.Columns})
		}
	}
	return parents
}

// Focus keeps a hub, its links, all that hangs from either, and the hubs at the links' other ends.
func (d Diagram) Focus(hub string) (Diagram, error) {
	var hubs []string
	for _, e := range d {
		if e.Shape == Hub {
			hubs = append(hubs, e.Name)
		}
	}
	at := slices.IndexFunc(hubs, func(name string) bool { return strings.EqualFold(name, hub) })
	if at < 0 {
		return nil, diag.Errorf(diag.Pos{}, "there is no hub %s", hub).WithHint(diag.DidYouMean(hub, hubs))
	}
	centre := map[string]bool{hubs[at]: true} // the hub and its links
	kept := map[string]bool{hubs[at]: true}   // those, and the other hubs of the links
	for _, e := range d {
		if e.Shape == Link && slices.ContainsFunc(e.Parents, func(p Parent) bool { return p.Name == hubs[at] }) {
			centre[e.Name], kept[e.Name] = true, true
			for _, p := range e.Parents {
				kept[p.Name] = true
			}
		}
	}
	var focused Diagram
	for _, e := range d {
		if kept[e.Name] || e.Shape != Link && len(e.Parents) > 0 && centre[e.Parents[0].Name] {
			e.Parents = slices.DeleteFunc(slices.Clone(e.Parents), func(p Parent) bool { return !kept[p.Name] })
			focused = append(focused, e)
		}
	}
	return focused, nil
}

// role tells apart the lines of a link that meets one hub several times.
func (e Entity) role(p Parent) string {
	if slices.ContainsFunc(e.Parents, func(other Parent) bool { return other.Name == p.Name && !slices.Equal(other.Columns, p.Columns) }) {
		return strings.Join(p.Columns, ", ")
	}
	return ""
}
