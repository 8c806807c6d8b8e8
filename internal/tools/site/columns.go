package site

import (
	"cmp"
	"context"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/tools/lineage"
	"github.com/dvkit/dvkit/internal/workspace"
	"github.com/dvkit/dvkit/vault"
)

// addColumns gives a node its columns, with the ways between them and those of other nodes.
func (b *builder) addColumns(n *project.Node, out *node) {
	t := b.lineage.Table(n)
	if t == nil {
		return
	}
	if t.Unlisted != nil {
		out.Notices = append(out.Notices, "Columns may be missing here: "+b.firstLine(t.Unlisted))
	}
	for _, c := range t.Columns {
		shown := column{
			Name: b.Manifest.AsWritten(c.Name), Type: c.Type, Role: c.Role, Tags: c.Tags, Hash: c.Hash, Personal: b.personal[c],
			Description: b.prose(cmp.Or(c.DescribedAt, c).Node, c.Description),
			From:        lists.Map(c.From, b.referenceTo), Doubts: lists.Map(c.Doubts, b.hide),
			Steps: lists.Map(c.Steps, func(step string) string { return b.Manifest.AsRendered(n, step) }),
		}
		if c.DescribedAt != nil {
			shown.DescribedAt = new(b.referenceTo(c.DescribedAt))
		}
		out.Columns = append(out.Columns, shown)
	}
}

func (b *builder) referenceTo(c *lineage.Column) reference {
	return reference{b.nodes[c.Node].ID, b.Manifest.AsWritten(c.Name)}
}

// traceColumns works out the lineage, and which columns hold personal data.
func (b *builder) traceColumns(ctx context.Context) (err error) {
	b.lineage, err = lineage.Build(ctx, b.Forecast, b.Warehouse, b.Compile != nil)
	if err != nil {
		return err
	}
	b.personal = b.lineage.Personal(lists.Filter(b.Project.Nodes, func(n *project.Node) bool {
		return workspace.IsEntity(n) && vault.IsPersonal(b.Forecast.Model.Entity(n.Name))
	}))
	return nil
}
