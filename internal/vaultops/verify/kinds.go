package verify

import (
	"context"
	"fmt"

	"github.com/dvkit/dvkit/internal/sql/sqlgen"
	"github.com/dvkit/dvkit/vault"
)

// prove runs the proof of an entity that is made from other entities. A kind that has none is an error.
func (p *proof) prove(ctx context.Context, entity vault.Entity) ([]Finding, error) {
	switch e := entity.(type) {
	case *vault.SnapshotControl:
		return p.snapshotControl(ctx, e)
	case *vault.PIT:
		return p.pit(ctx, e)
	case *vault.Bridge:
		return p.bridge(ctx, e)
	case *vault.EndDatedView:
		return p.endDated(ctx, e)
	case *vault.RefTable, *vault.SnapshotView, *vault.Dimension:
		return p.view(ctx)
	}
	return nil, noProof(entity)
}

// addRawRules writes the proof of a raw vault table. A kind that has none is an error.
func (p *proof) addRawRules(ctx context.Context, entity vault.Entity) error {
	switch e := entity.(type) {
	case *vault.Hub, *vault.Link:
		p.firstRows(ctx, firstRows{})
	case *vault.NHLink, *vault.NHSatellite:
		p.firstRows(ctx, firstRows{hasPayload: true})
	case *vault.RefHub:
		p.firstRows(ctx, firstRows{skipsNullKeys: true})
	case *vault.RecordTrackingSatellite, *vault.ExtendedTrackingSatellite:
		p.firstRows(ctx, firstRows{identity: p.t.With(sqlgen.Hashdiff, sqlgen.LDTS, sqlgen.RSRC, sqlgen.Computed), skipsGhosts: true})
	case *vault.Satellite:
		p.history(ctx, e.Versions())
	case *vault.MASatellite:
		p.history(ctx, e.Versions())
	case *vault.ComputedSatellite:
		p.history(ctx, e.Versions())
	case *vault.RefSatellite:
		p.history(ctx, e.Versions())
	case *vault.EffSatellite:
		return p.effectivity(ctx, e)
	default:
		return noProof(entity)
	}
	return nil
}

func noProof(entity vault.Entity) error {
	return fmt.Errorf("dvkit has no proof for a %s", entity.Describe().Kind)
}
