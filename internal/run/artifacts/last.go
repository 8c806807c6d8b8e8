package artifacts

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/run"
)

// lastFile outlives run_results.json and sources.json, which hold only the nodes of one call.
const lastFile = "last_results.json"

// LastResult is how a node ended when it last ran.
type LastResult struct {
	Status  string    `json:"status"`
	At      time.Time `json:"at"`
	Message string    `json:"message,omitempty"`
	// Checksum is that of the node's definition at the time.
	Checksum string `json:"checksum,omitempty"`
	// Newest is the load time that a check of freshness found.
	Newest time.Time `json:"newest,omitzero"`
	// Earlier is the last result of a node that has since been skipped, or could not be run.
	Earlier *LastResult `json:"earlier,omitempty"`
}

// Skipped is the status of a node that the last command did not reach.
const Skipped = "skipped"

// after lays a result over an earlier one.
func (r LastResult) after(earlier LastResult) LastResult {
	changedNothing := func(r LastResult) bool { return r.Status == Skipped || r.Status == string(run.Errored) }
	switch {
	case earlier.At.After(r.At):
		return earlier
	case changedNothing(r) && changedNothing(earlier):
		r.Earlier = earlier.Earlier
	case changedNothing(r) && earlier.Status != "":
		r.Earlier = &earlier
	}
	return r
}

// LastResults are one target's, by the nodes' unique IDs.
type LastResults struct {
	Runs      map[string]LastResult `json:"runs"`
	Freshness map[string]LastResult `json:"freshness"`
	// Start is an error if the last command that was to run nodes stopped before the first.
	Start LastResult `json:"start,omitzero"`
}

// ID is the node's unique_id in dvkit's form, and its key in the last results of either form.
func (m *Manifest) ID(n *project.Node) string { return m.ids[n] }

// ChangedSince reports whether the node's definition is no longer the one that had this result.
func (m *Manifest) ChangedSince(n *project.Node, r LastResult) bool {
	return r.Checksum != "" && r.Checksum != m.nodes[n].Checksum.Checksum
}

// ReadLastResults gives the newest of what earlier calls on the same target have left in some folders.
func (m *Manifest) ReadLastResults(dirs ...string) LastResults {
	return m.merged(lists.Map(dirs, func(dir string) LastResults { return readLast(dir)[m.targetKey()] })...)
}

// merged lays later results over earlier ones, and forgets the nodes that are gone.
func (m *Manifest) merged(all ...LastResults) LastResults {
	merged := LastResults{Runs: map[string]LastResult{}, Freshness: map[string]LastResult{}}
	for _, from := range all {
		if from.Start.At.After(merged.Start.At) {
			merged.Start = from.Start
		}
		for _, id := range m.ids {
			if r, found := from.Runs[id]; found && r.At != merged.Runs[id].At {
				merged.Runs[id] = r.after(merged.Runs[id])
			}
			if r, found := from.Freshness[id]; found && !r.At.Before(merged.Freshness[id].At) {
				merged.Freshness[id] = r
			}
		}
	}
	return merged
}

func (m *Manifest) targetKey() string {
	t := m.project.Target
	return m.marked.Replace(strings.Join([]string{t.Name, t.Dialect.Name, t.Database(), t.Schema}, "/"))
}

// readLast takes a missing or damaged file for an empty one, which the next run replaces.
func readLast(dir string) (byTarget map[string]LastResults) {
	text, err := os.ReadFile(filepath.Join(dir, lastFile))
	if err != nil || json.Unmarshal(text, &byTarget) != nil || byTarget == nil {
		return map[string]LastResults{}
	}
	return byTarget
}

func (m *Manifest) remember(dir string, fresh LastResults) error {
	// Runs that end together take turns. Where files cannot be locked, one of them may lose its results here.
	if unlock, err := lockedfile.MutexAt(filepath.Join(dir, "."+lastFile+".lock")).Lock(); err == nil {
		defer unlock()
	}
	byTarget := readLast(dir)
	byTarget[m.targetKey()] = m.merged(byTarget[m.targetKey()], fresh)
	return write(dir, lastFile, byTarget)
}
