// Package document turns PDFs and notebooks into the text that a reader sees in them.
package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/ledongthuc/pdf"
)

const (
	maxPages = 5000
	// maxNesting bounds the tree of pages, which may also lead into itself.
	maxNesting = 64
)

// IsPDF reports whether a file starts as a PDF does.
func IsPDF(start []byte) bool { return bytes.HasPrefix(start, []byte("%PDF-")) }

// PDF returns the text of each page, under a line that numbers it.
func PDF(ctx context.Context, data []byte) (string, error) {
	text, err := apart(ctx, "pdf", data)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the PDF's text cannot be read (%w). Try the command pdftotext, or pdftoppm for pictures of its pages", err)
	}
	return text, err
}

func pdfText(data []byte, progressed func()) (string, error) {
	reader, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	pages, err := appendPages(nil, reader.Trailer().Key("Root").Key("Pages"), 0)
	if err != nil {
		return "", err
	}
	var all strings.Builder
	readable, garbled := 0, 0
	for i := range pages {
		progressed()
		page := pageText(pages[i])
		for _, r := range page {
			if r == unicode.ReplacementChar || unicode.IsControl(r) && r != '\n' && r != '\t' {
				garbled++
			} else if !unicode.IsSpace(r) {
				readable++
			}
		}
		fmt.Fprintf(&all, "--- page %d ---\n%s\n", i+1, page)
	}
	if garbled*4 >= readable {
		return "", errors.New("it is scanned, or its fonts do not say which letters they draw")
	}
	return all.String(), nil
}

// appendPages walks the tree of pages once. The library would walk it again for each page.
func appendPages(pages []pdf.Page, node pdf.Value, depth int) (_ []pdf.Page, err error) {
	switch {
	case depth > maxNesting:
		return nil, errors.New("its pages are nested too deeply")
	case node.Key("Type").Name() != "Page":
	case len(pages) == maxPages:
		return nil, fmt.Errorf("it has over %d pages", maxPages)
	default:
		return append(pages, pdf.Page{V: node}), nil
	}
	kids := node.Key("Kids")
	for i := 0; i < kids.Len() && err == nil; i++ {
		pages, err = appendPages(pages, kids.Index(i), depth+1)
	}
	return pages, err
}

// pageText joins the letters of a page in the order they are drawn. Gaps become spaces and line breaks.
func pageText(page pdf.Page) string {
	var text strings.Builder
	var last pdf.Text
	for _, letter := range page.Content().Text {
		size := max(math.Abs(letter.FontSize), 1)
		switch {
		case letter.S == "\n":
			continue
		case text.Len() == 0:
		case math.Abs(letter.Y-last.Y) > size/2:
			text.WriteByte('\n')
		case last.W > 0 && letter.X-last.X-last.W > size/5 && last.S != " " && letter.S != " ":
			text.WriteByte(' ')
		}
		text.WriteString(letter.S)
		last = letter
	}
	return text.String()
}
