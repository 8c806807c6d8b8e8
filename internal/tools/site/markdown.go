package site

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/internal/models/project"
)

// markdown has no parser for raw HTML, which therefore stays text.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Strikethrough, extension.Linkify,
	),
)

func without[T comparable](parsers []util.PrioritizedValue, unwanted T) []util.PrioritizedValue {
	return lists.Filter(parsers, func(p util.PrioritizedValue) bool { return p.Value != any(unwanted) })
}

// longestMarkdown bounds the parser's work. A longer description is shown as plain text.
const longestMarkdown = 50_000

// prose masks a description, and notes its HTML for the page.
func (b *builder) prose(n *project.Node, description string) string {
	description = strings.TrimSpace(b.Manifest.AsRendered(n, description))
	if _, isDone := b.html[description]; isDone || description == "" || len(description) > longestMarkdown {
		return description
	}
	source := []byte(description)
	document := markdown.Parser().Parse(text.NewReader(source))
	fitToPage(document)
	var rendered strings.Builder
	if markdown.Renderer().Render(&rendered, source, document) == nil {
		b.html[description] = strings.TrimSpace(rendered.String())
	}
	return description
}

// fitToPage puts headings below the page's own, and turns images into links, since the page fetches nothing.
func fitToPage(parent ast.Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		fitToPage(child)
		switch part := child.(type) {
		case *ast.Heading:
			part.Level = min(6, part.Level+2)
		case *ast.Image:
			link := ast.NewLink()
			link.Destination = part.Destination
			link.AppendChild(link, ast.NewString([]byte("Image: ")))
			for part.HasChildren() {
				link.AppendChild(link, part.FirstChild())
			}
			parent.ReplaceChild(parent, part, link)
			child = link
		}
	}
}
