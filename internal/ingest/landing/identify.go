package landing

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// This file tells a file that comes back, moves or is copied from a new delivery.

// identifier finds the delivery of each file.
type identifier struct {
	*plan
	prober *prober
	// byName has the deliveries of each base name, and claimed those for which a file has been found.
	byName  map[string][]*delivery
	claimed map[*delivery]bool
	// strays are the rows that no file has been found for. The journal lacks them, or the digest of their file.
	strays []rowsOf
	// unloaded are the deliveries whose content is passed over.
	unloaded []*delivery
}

func (p *plan) identify(ctx context.Context, db *engine.DB) error {
	p.of, p.stats, p.unproven = map[*files.File]*delivery{}, map[*files.File]stat{}, map[*files.File]rowsOf{}
	id := identifier{
		plan: p, prober: &prober{plan: p, db: db}, strays: p.unknown(), byName: map[string][]*delivery{}, claimed: map[*delivery]bool{},
	}
	for _, d := range p.before.inOrder() {
		if d.Unloaded {
			id.unloaded = append(id.unloaded, d)
			continue
		}
		id.byName[path.Base(d.File)] = append(id.byName[path.Base(d.File)], d)
	}
	for _, namesakes := range id.byName {
		if last := namesakes[len(namesakes)-1]; last.Digest == "" && p.counts[last.rows()] > 0 {
			id.strays = append(id.strays, last.rows())
		}
	}
	if p.HasCursor() {
		id.strays = nil // its extracts are compared with the table row by row
	}
	digests := map[*files.File]string{}
	for _, f := range p.set.Files {
		p.stats[f] = statOf(f)
		digest, err := p.before.digestOf(f)
		if err != nil {
			return err
		}
		digests[f] = digest
		id.findInPlace(f, digest)
	}
	for _, f := range p.set.Files {
		if p.of[f] == nil && !id.isUnloaded(ctx, f, digests[f]) {
			id.findElsewhere(ctx, f, digests[f])
		}
	}
	for f, d := range p.of {
		f.LandedAs = d.File
	}
	for d := range id.claimed {
		id.welcome(d)
	}
	return ctx.Err()
}

// findInPlace looks at what the file's own path last had.
func (id *identifier) findInPlace(f *files.File, digest string) {
	last := id.before.lastAt(f.Name)
	i := slices.IndexFunc(id.strays, func(rows rowsOf) bool { return rows.file == f.Name })
	switch {
	case i >= 0 && (last == nil || id.strays[i].loadedAt.After(last.LoadedAt)):
		id.compareWithStray(f, digest, i)
	case last != nil && last.Digest == digest:
		id.of[f], id.claimed[last] = last, true
		if last.Left != 0 {
			id.result.Repeated++
		}
	}
}

// mostProbes bounds the work for a name that has had the same content in many folders.
const mostProbes = 3

// findElsewhere looks at the deliveries of the same name and content under other paths.
func (id *identifier) findElsewhere(ctx context.Context, f *files.File, digest string) {
	name := path.Base(f.Name)
	twins := lists.Filter(id.byName[name], func(d *delivery) bool { return d.Digest == digest && !id.isSuperseded(d, f) })
	slices.SortStableFunc(twins, func(a, b *delivery) int { return cmp.Compare(id.likeness(b, f), id.likeness(a, f)) })
	for _, d := range twins[:min(len(twins), mostProbes)] {
		if id.isSame(ctx, d, f) {
			id.of[f], id.claimed[d] = d, true
			id.result.Repeated++
			return
		}
	}
	i := slices.IndexFunc(id.strays, func(rows rowsOf) bool { return path.Base(rows.file) == name && !id.isThere(rows.file) })
	if i >= 0 && id.isSame(ctx, &delivery{File: id.strays[i].file, LoadedAt: id.strays[i].loadedAt}, f) {
		id.compareWithStray(f, digest, i)
		return
	}
	id.add(f, digest)
}

func (id *identifier) compareWithStray(f *files.File, digest string, i int) {
	id.unproven[f] = id.strays[i]
	id.strays = slices.Delete(id.strays, i, i+1)
	id.add(f, digest)
}

// add takes a file for a new delivery.
func (id *identifier) add(f *files.File, digest string) {
	d, name := &delivery{File: f.Name, Digest: digest, Arrived: id.turn}, path.Base(f.Name)
	id.of[f], id.claimed[d], id.byName[name] = d, true, append(id.byName[name], d)
}

// isSuperseded reports whether other content has been landed under a delivery's name in the meantime.
// For a file that left, that is since it left. For a copy, it is since the original was landed.
func (id *identifier) isSuperseded(d *delivery, f *files.File) bool {
	if d.LoadedAt.IsZero() {
		return false
	}
	if last := id.before.lastAt(f.Name); last != nil && last.LoadedAt.After(d.LoadedAt) {
		return true
	}
	since := cmp.Or(d.Left, Now)
	if id.claimed[d] {
		since = Turn(d.LoadedAt.UnixMicro())
	}
	return slices.ContainsFunc(id.byName[path.Base(d.File)], func(other *delivery) bool {
		return other.Digest != d.Digest && Turn(other.LoadedAt.UnixMicro()) >= since
	})
}

// likeness ranks twins: first by the folders that end both paths, then one whose file has only just gone.
func (id *identifier) likeness(d *delivery, f *files.File) (score int) {
	for a, b := d.File, f.Name; a != "." && b != "." && a != "/" && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
		score += 4
	}
	if !id.claimed[d] {
		score += 2
	}
	if d.Left == 0 {
		score++
	}
	return score
}

// isSame reports whether a file is its twin again, in spite of its other path.
func (id *identifier) isSame(ctx context.Context, twin *delivery, f *files.File) bool {
	isCopy, arePartitions := id.claimed[twin], arePartitions(twin.File, f.Name)
	sideBySide := twin.LoadedAt.IsZero() && strings.Count(twin.File, "/") == strings.Count(f.Name, "/")
	if id.PathEffect == nil || sideBySide || isCopy && arePartitions {
		return false
	}
	switch id.prober.effect(ctx, twin.File, f) {
	case NoEffect:
		return true
	case OtherHashes:
		return !isCopy && !arePartitions
	default:
		return false
	}
}

var partitionValue = regexp.MustCompile(`=[^/]*|[0-9]+`)

// arePartitions reports whether two paths differ only in numbers, or in the values of folders such as region=eu.
func arePartitions(a, b string) bool {
	return a != b && partitionValue.ReplaceAllString(a, "0") == partitionValue.ReplaceAllString(b, "0")
}

// welcome notes that a delivery's file is there. Rows that enter the table again may be news to some vault table.
func (id *identifier) welcome(d *delivery) {
	isHeld := id.backlog.state.Copies[d.key()] != ""
	if d.Left != 0 && id.counts[d.rows()] == 0 && !isHeld {
		d.Arrived = id.turn
	}
	d.Left, d.SetAside = 0, ""
}
