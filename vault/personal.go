package vault

import (
	"cmp"
	"strings"
)

// IsPersonal reports whether an entity is marked as one that holds personal data.
func IsPersonal(e Entity) bool {
	switch e := e.(type) {
	case *Hub:
		return e.Personal
	case *ComputedSatellite:
		return *cmp.Or(e.Personal, &e.history.Personal)
	case *NHSatellite:
		return e.Personal
	case *ExtendedTrackingSatellite:
		return e.Personal
	case interface{ Versions() *History }:
		return e.Versions().Personal
	}
	return false
}

// Route is a way from a table's rows to a hub's keys.
type Route struct {
	// Link is nil if the table's own key is the hub's.
	Link Entity
	// Column is the link's column that holds the hub's key.
	Column string
}

// RoutesTo lists the ways in which a hub, or a satellite with a payload, is about the keys of a hub.
func (m *Model) RoutesTo(hub *Hub, e Entity) (routes []Route) {
	if e == Entity(hub) {
		return []Route{{}}
	}
	switch e.(type) {
	case *Satellite, *MASatellite, *NHSatellite, *ExtendedTrackingSatellite, *ComputedSatellite:
	default:
		return nil
	}
	parent := m.Parents(e)[0].Entity
	if hub.holdsKeysOf(parent) {
		return []Route{{}}
	}
	for _, column := range m.ColumnsNaming(hub, parent) {
		routes = append(routes, Route{Link: parent, Column: column})
	}
	return routes
}

// holdsKeysOf reports whether an entity is the hub, or another table with the same keys.
func (h *Hub) holdsKeysOf(e Entity) bool {
	other, is := e.(*Hub)
	return is && strings.EqualFold(other.Hashkey, h.Hashkey)
}

// ColumnsNaming lists a link's columns that hold the keys of a hub. Any other entity has none.
func (m *Model) ColumnsNaming(hub *Hub, e Entity) (columns []string) {
	if _, is := e.(link); !is {
		return nil
	}
	for _, parent := range m.Parents(e) {
		if hub.holdsKeysOf(parent.Entity) {
			columns = append(columns, parent.Columns[0])
		}
	}
	return columns
}

// checkPersonal refuses a personal satellite that dvkit erase could never reach.
func (r *resolver) checkPersonal() {
	if !IsPersonal(r.entity) {
		return
	}
	for _, e := range r.Entities {
		if hub, is := e.(*Hub); is && len(r.RoutesTo(hub, r.entity)) > 0 {
			return
		}
	}
	r.fail("personal", "", "remove personal, or add the hub",
		"%s cannot be personal: dvkit erase reaches only the satellites of a hub, and of a link that names a hub", r.entity.EntityName())
}
