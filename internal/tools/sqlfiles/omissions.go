package sqlfiles

import (
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/workspace"
	"github.com/dvkit/dvkit/vault"
)

// Omissions warns, once for each kind, of what dvkit build does and the files do not.
func Omissions(w *workspace.Workspace) diag.List {
	return Warn(w, "the generated SQL", []Omission{
		{isSeed, "load seeds", "run dvkit seed first"},
		{isSnapshot, "take snapshots", "build them first, with dvkit build --select +resource_type:snapshot"},
		{isIncremental, "add to incremental models that exist", "use dvkit build for that"},
		{hasContract, "enforce contracts", "use dvkit build for that"},
		{hasExtras, "apply grants, indexes, comments or a sql_header", "use dvkit build for that"},
		{HasHooks, "run hooks", "use dvkit build for that"},
	})
}

// Omission is something that generated files do not do for some nodes.
type Omission struct {
	Applies    func(*project.Node) bool
	What, Hint string
}

// Warn names the first node that each omission affects.
func Warn(w *workspace.Workspace, subject string, omissions []Omission) (warnings diag.List) {
	if w.Model.Settings.Hash.Algorithm == "blake3" {
		warnings.Warnf(diag.Pos{}, "the generated SQL calls blake3(), which dvkit adds to its own connections and other clients lack").
			WithHint("load with dvkit build; or, for a vault that is not loaded yet, set hash.algorithm to md5, sha1 or sha256")
	}
	inherits := func(n *project.Node) bool {
		return workspace.IsEntity(n) && vault.PredecessorOf(w.Model.Entity(n.Name)) != ""
	}
	omissions = append(slices.Clone(omissions), Omission{inherits, "carry out history_from", "load that satellite once with dvkit build"})
	for _, omission := range omissions {
		nodes := slices.Concat(w.Nodes, w.OnRunStart, w.OnRunEnd)
		if i := slices.IndexFunc(nodes, omission.Applies); i >= 0 {
			warnings.Warnf(nodes[i].Pos, "%s does not %s; this affects %s", subject, omission.What, nodes[i].Name).
				WithHint(omission.Hint)
		}
	}
	return warnings
}

func isSeed(n *project.Node) bool        { return n.Kind == graph.Seed }
func isSnapshot(n *project.Node) bool    { return n.Kind == graph.Snapshot }
func isIncremental(n *project.Node) bool { return n.Config.Materialized == project.Incremental }
func hasContract(n *project.Node) bool   { return n.Config.Contract.Enforced }

// HasHooks reports whether a node is a hook or has one.
func HasHooks(n *project.Node) bool {
	return n.Kind == graph.Operation || len(n.Config.PreHooks)+len(n.Config.PostHooks) > 0
}

func hasExtras(n *project.Node) bool {
	c := n.Config
	return len(c.Grants)+len(c.Indexes) > 0 || c.SQLHeader != "" || c.PersistDocs.Relation || c.PersistDocs.Columns
}
