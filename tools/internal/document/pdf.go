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
	maxText  = 32 << 20
)

// IsPDF reports whether a file starts as a PDF does.
func IsPDF(start []byte) bool { return bytes.HasPrefix(start, []byte("%PDF-")) }

// PDF returns the text of each page, under a line that numbers it.
func PDF(ctx context.Context, data []byte) (text string, err error) {
	defer func() {
		if value := recover(); value != nil { // the library reports damage by panicking
			err = fmt.Errorf("%v", value)
		}
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("the PDF's text cannot be read (%w). Try the command pdftotext, or pdftoppm for pictures of its pages", err)
		}
	}()
	reader, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	if reader.NumPage() > maxPages {
		return "", fmt.Errorf("it has over %d pages", maxPages)
	}
	var all strings.Builder
	readable, garbled := 0, 0
	for number := 1; number <= reader.NumPage(); number++ {
		page := pageText(reader.Page(number))
		for _, r := range page {
			if r == unicode.ReplacementChar || unicode.IsControl(r) && r != '\n' && r != '\t' {
				garbled++
			} else if !unicode.IsSpace(r) {
				readable++
			}
		}
		fmt.Fprintf(&all, "--- page %d ---\n%s\n", number, page)
		if all.Len() > maxText {
			return "", fmt.Errorf("it has over %d MB of text", maxText>>20)
		}
		if err := ctx.Err(); err != nil {
			return "", err
		}
	}
	if garbled*4 >= readable {
		return "", errors.New("it is scanned, or its fonts do not say which letters they draw")
	}
	return all.String(), nil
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
