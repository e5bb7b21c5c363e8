// Package markdown turns a web page into Markdown, in time that grows with its size alone.
package markdown

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
)

// The converter goes over text once for each element around it, and once more for each indent.
const (
	maxDepth  = 48
	maxIndent = 6
)

// FromHTML converts the page at address. It returns when ctx ends, which the converter would not.
func FromHTML(ctx context.Context, page []byte, address string) (string, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		defer func() {
			if value := recover(); value != nil {
				done <- fmt.Errorf("the page could not be converted: %v", value)
			}
		}()
		root, err := html.Parse(bytes.NewReader(page))
		if err == nil {
			simplify(root, 0, 0)
			plugins := converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin())
			text, err = converter.NewConverter(plugins).ConvertNode(root, converter.WithDomain(address))
		}
		done <- err
	}()
	select {
	case err := <-done:
		return string(text), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// simplify drops clutter, flattens what is nested too deeply, and makes each row of a table a
// line, which costs fewer tokens than a padded grid.
func simplify(node *html.Node, depth, indent int) {
	if node.Type != html.ElementNode && node.Type != html.DocumentNode {
		return
	}
	switch node.Data {
	case "nav", "svg", "img", "script", "style":
		node.Type, node.Data, node.FirstChild, node.LastChild = html.TextNode, "", nil, nil
	case "blockquote", "ul", "ol":
		indent++
	case "tr":
		node.Data = "div"
	case "td", "th":
		node.InsertBefore(&html.Node{Type: html.TextNode, Data: " | "}, node.FirstChild)
	}
	if depth <= maxDepth && indent <= maxIndent {
		for child := range node.ChildNodes() {
			simplify(child, depth+1, indent)
		}
		return
	}
	var text strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode && inner.Parent.Data != "script" && inner.Parent.Data != "style" {
			text.WriteString(inner.Data + " ")
		}
	}
	node.Type, node.Data, node.FirstChild, node.LastChild = html.TextNode, text.String(), nil, nil
}
