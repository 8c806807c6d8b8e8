package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/vault"
)

type bridgeInput struct {
	Table           string
	Columns, Output []string
	Snapshots       snapshotsInput
	Steps           []stepInput
	// Hub is nil unless it must hold the key at which a path starts.
	Hub *startInput
	// Touched, if set, has the only keys whose paths may differ in the stored snapshots, from the moment Since on.
	Touched             []touchedKeys
	Since, StoredMoment string
}

type pathsInput struct {
	bridgeInput
	Moments string
}

// From gives the input of bridge_paths, for some snapshots.
func (in bridgeInput) From(snapshots string) pathsInput { return pathsInput{in, snapshots} }

// startInput is a bridge's hub. Entry is the first link's column for its key.
type startInput struct{ Table, Key, LDTS, Entry string }

// stepInput is one link of a bridge's path.
type stepInput struct {
	Name, Table, On string
	Effectivity     *spansInput

	link, dating *Table
	entry        sqltype.Column
}

// bridge holds, for each active snapshot, the paths along links that were known and effective then.
func (b *tableBuilder) bridge(spec *vault.Bridge) error {
	hub, err := b.loadedInput(spec.Hub)
	if err != nil || len(spec.Links) == 0 {
		return orUnresolved(err)
	}
	in := bridgeInput{Table: b.sql()}
	in.Snapshots, err = b.snapshots(spec.Snapshots, b.g.activeFlags()...)
	if err != nil {
		return err
	}
	for _, listed := range spec.Links {
		step, err := b.step(in, listed)
		if err != nil {
			return err
		}
		in.Steps = append(in.Steps, step)
	}
	if spec.RequireHubKey {
		in.Hub = &startInput{hub.sql(), hub.key.Keys[0], hub.MomentOf("hub."), b.g.d.Ident(in.Steps[0].entry.Name)}
		b.Watches = append(b.Watches, hub)
	}
	b.putPath(spec, hub, in)
	in.Columns, in.Output = b.g.idents(b.Columns), b.output
	b.Load = func(input Input) Load {
		path := in
		path.Steps = slices.Clone(in.Steps)
		for i, step := range path.Steps {
			if step.Effectivity == nil {
				path.Steps[i].Table = step.link.backdated(input)
			}
		}
		outdated := b.outdated(in.Snapshots, input)
		if path.Touched = b.touched(path, hub, input.Stale); path.Touched != nil {
			path.Since, path.StoredMoment = b.g.Moment(*input.Stale.Since), b.momentOf(in.Snapshots, in.Snapshots.SDTS)
			outdated = []string{render("delete_inactive", in.Snapshots), render("bridge_delete_touched", path)}
		}
		load := b.inserting(render("bridge", path), slices.Concat(outdated, b.unsettled(path, input))...)
		if input.Stale != nil {
			load.Gaps = render("bridge_first_gap", path)
		}
		return load
	}
	return nil
}

// step joins a link to the path so far.
func (b *tableBuilder) step(path bridgeInput, listed vault.BridgeLink) (step stepInput, err error) {
	g, moment, n := b.g, "new_snapshots."+path.Snapshots.Moment, len(path.Steps)
	link, err := b.loadedInput(listed.Name)
	if err != nil {
		return step, err
	}
	entry, found := sqltype.Find(link.Columns, listed.From)
	if !found || listed.After >= n {
		return step, ErrUnresolved
	}
	step = stepInput{Name: fmt.Sprint("link_", n+1), Table: link.sql(), link: link, dating: link, entry: entry}
	b.Watches = append(b.Watches, link)
	var conditions []string
	if own := step.Name + "." + g.d.Ident(entry.Name); n > 0 {
		reached := path.Steps[0].Name + "." + g.d.Ident(path.Steps[0].entry.Name)
		if listed.After >= 0 {
			reached = path.Steps[listed.After].Name + "." + g.name(listed.AfterColumn)
		}
		// Two NULL business keys are not the same thing, so no path leads through the unknown key.
		conditions = []string{own + " = " + reached, own + " <> " + g.ghostKey(g.unknown, entry.Type)}
	}
	known := link.MomentOf(step.Name + ".")
	isNoGhost := known + " > " + g.ghostLDTS(g.unknown)
	if listed.EffSatellite == "" {
		step.On = allOf(append(conditions, known+" <= "+moment, isNoGhost)...)
		return step, nil
	}
	// The satellite alone says since when, because a late delivery corrects it, and not the link's load date.
	step.On = allOf(append(conditions, isNoGhost)...)
	sat, err := b.loadedInput(listed.EffSatellite)
	if _, fits := g.model.Entity(listed.EffSatellite).(*vault.EffSatellite); err != nil || !fits {
		return step, orUnresolved(err)
	}
	spans := g.spans(fmt.Sprint("effectivity_", n+1), sat, []sqltype.Column{sat.StateColumn()})
	spans.joinAt([]string{step.Name + "." + link.key.Keys[0]}, g.MomentAs(moment, sat.With(LDTS)[0].Type))
	spans.On = allOf(spans.On, sat.IsActive(spans.Name+"."))
	step.Effectivity, step.dating, b.Watches = &spans, sat, append(b.Watches, sat)
	return step, nil
}

// putPath adds a bridge's columns.
func (b *tableBuilder) putPath(spec *vault.Bridge, hub *Table, path bridgeInput) {
	first, snapshots := path.Steps[0], path.Snapshots
	if !spec.LinkKeysOnly {
		b.put(snapshots.column, LDTS, "new_snapshots."+snapshots.SDTS)
	}
	b.put(hub.Columns[0], ForeignKey, first.Name+"."+b.g.d.Ident(first.entry.Name))
	if spec.LinkKeysOnly {
		b.put(snapshots.column, LDTS, "new_snapshots."+snapshots.SDTS)
	}
	for i, step := range path.Steps {
		b.putKeys(step, spec.Links[i].HashkeyAs, spec.LinkKeysOnly)
	}
}

// putKeys adds a link's own key and those that it leads to. A name that the path has already gets the link's as a suffix.
func (b *tableBuilder) putKeys(step stepInput, hashkeyAs string, ownOnly bool) {
	for i, c := range step.link.Columns {
		r := step.link.roles[i]
		if r != Key && (ownOnly || r != ForeignKey) || strings.EqualFold(c.Name, step.entry.Name) {
			continue
		}
		name := c.Name
		for n := 1; ; n++ {
			if _, taken := sqltype.Find(b.Columns, name); !taken {
				break
			}
			name = c.Name + "_" + step.link.Name
			if n > 1 {
				name = fmt.Sprint(name, "_", n)
			}
		}
		if r == Key {
			name = cmp.Or(hashkeyAs, name)
		}
		b.put(b.g.column(name, c.Type), r, step.Name+"."+b.g.d.Ident(c.Name))
	}
}
