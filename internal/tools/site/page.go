package site

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html"
	"strings"
)

//go:embed assets/*.html assets/*.css assets/*.js assets/dagre/dagre.min.js assets/dagre/LICENSE
var assets embed.FS

// scripts become one, in this order, and share its scope.
var scripts = []string{"data.js", "dom.js", "routes.js", "shapes.js", "canvas.js", "vault_layout.js", "vault_view.js", "lineage_view.js",
	"sql.js", "tests_view.js", "loads_view.js", "verdict.js", "columns.js", "node_view.js", "search.js", "app.js"}

// Page writes the whole site as one HTML file.
func (s *Site) Page() ([]byte, error) {
	// Marshal writes < and > as escapes, so that no text can end the element that holds the data.
	data, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	library, _, _ := strings.Cut(asset("dagre/dagre.min.js"), "/*! For license information")
	script := "/*! dagre and graphlib\n\n" + asset("dagre/LICENSE") + "*/\n" + library + "\n(() => {\n\"use strict\";\n"
	for _, name := range scripts {
		script += asset(name)
	}
	script += "})();\n"
	style := asset("page.css") + asset("graph.css")
	policy := "default-src 'none'; script-src " + allow(script) + "; style-src " +
		allow(style) + "; img-src data:; base-uri 'none'; form-action 'none'"
	return []byte(strings.NewReplacer(
		"{{policy}}", policy, "{{title}}", html.EscapeString(s.Project), "{{style}}", style, "{{data}}", string(data), "{{script}}", script,
	).Replace(asset("page.html"))), nil
}

// asset ends lines as a browser will, before it checks the policy's hashes.
func asset(name string) string {
	text, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err) // it is embedded
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// allow names an inline script or style in a content security policy.
func allow(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
