package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/models/project"
	"github.com/dvkit/dvkit/internal/tools/diagram"
	"github.com/dvkit/dvkit/internal/warehouse/output"
	"github.com/dvkit/dvkit/internal/workspace"
)

var diagramFormats = []string{"mermaid", "dot", "dbml", string(output.JSON)}

func (a *app) docsDiagramCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diagram", Short: "Print the vault as Mermaid, DOT or DBML", Args: noArguments,
		Example: examples("dvkit docs diagram --focus customer_h", "dvkit docs diagram --format dot | dot -Tsvg > vault.svg"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.docsDiagram(cmd.Context()) },
	}
	addProjectFlags(cmd)
	format := cmd.Flags().Lookup("format")
	format.Usage = "the diagram's `format`: " + strings.Join(diagramFormats, ", ")
	format.DefValue = diagramFormats[0]
	format.Annotations = map[string][]string{ownFormats: diagramFormats}
	_ = format.Value.Set(format.DefValue) // a string flag takes any text
	cmd.Flags().String("focus", "", "only this `hub`, its links, the satellites of both, and the hubs that the links lead to")
	return cmd
}

func (a *app) docsDiagram(ctx context.Context) error {
	w, _, err := a.selectWithoutWriting()
	if err != nil {
		return err
	}
	d, err := diagram.Of(w.Model)
	if err != nil {
		return err
	}
	if len(d) == 0 {
		return diag.Errorf(diag.Pos{}, "%s has no hubs, links or satellites to draw", w.Name).
			WithHint("dvkit docs serve shows the lineage of any project")
	}
	if hub := a.settings.get("focus"); hub != "" {
		d, err = d.Focus(hub)
		if err != nil {
			return err
		}
	}
	var text string
	switch a.settings.format {
	case output.JSON:
		return a.printEntities(d)
	case "dot":
		text = d.DOT()
	case "dbml":
		text, err = a.dbml(ctx, w, d)
		if err != nil {
			return err
		}
	default:
		text = d.Mermaid()
	}
	_, err = fmt.Fprint(a.stdout, text)
	return err
}

func (a *app) printEntities(d diagram.Diagram) error {
	rows := make([][]any, len(d))
	for i, e := range d {
		var parents []string
		for _, parent := range e.Parents {
			parents = append(parents, parent.Name)
		}
		rows[i] = []any{e.Name, e.Kind, a.list(parents)}
	}
	return output.Print(a.stdout, output.JSON, output.Columns("name", "kind", "parents"), rows)
}

// dbml is the one format that needs the columns, and thus the sources.
func (a *app) dbml(ctx context.Context, w *workspace.Workspace, d diagram.Diagram) (string, error) {
	w.Problems = nil // they are printed
	drawn := slices.DeleteFunc(slices.Clone(w.Nodes), func(n *project.Node) bool {
		return !slices.ContainsFunc(d, func(e diagram.Entity) bool { return e.Name == n.Name })
	})
	f, err := w.OpenForecast(ctx, drawn, diag.Error)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if err := a.printProblems(w); err != nil {
		return "", err
	}
	return d.DBML(f.Generator, func(entity string) string {
		n := w.Find(project.Ref{Name: entity})
		return a.manifest.AsRendered(n, n.Description)
	})
}
