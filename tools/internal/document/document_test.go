package document

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// pdfOf returns a PDF whose tree of pages has kids. Object 3 is a page that draws content.
func pdfOf(kids, content string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[" + kids + "]/Count 1>>",
		"<</Type/Page/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content)}
	file, table := "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%s%strailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(file))
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

func TestPagesAreWalkedWithinLimits(t *testing.T) {
	const heron = "BT /F 12 Tf (heron) Tj ET"
	text, err := PDF(t.Context(), pdfOf(strings.Repeat("3 0 R ", 300), heron))
	if err != nil || !strings.HasSuffix(text, "--- page 300 ---\nheron\n") {
		t.Errorf("got %.80q, %v", text, err)
	}
	_, err = PDF(t.Context(), pdfOf("2 0 R", heron))
	wantError(t, err, "nested too deeply")
	_, err = PDF(t.Context(), pdfOf(strings.Repeat("3 0 R ", maxPages+1), heron))
	wantError(t, err, "over 5000 pages")
}

func TestAParserThatSpinsCanBeStopped(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := PDF(ctx, pdfOf("3 0 R", "BT /F 12 Tf <4142 ")); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestAParserThatFillsTheMemoryIsEnded(t *testing.T) {
	_, err := PDF(t.Context(), pdfOf("3 0 R", "BT /F 12 Tf ("+strings.Repeat("a", 8<<20)+") Tj ET"))
	wantError(t, err, "to read") // a slow machine meets the limit on time first
}

func TestANotebookOfTooManyCellsIsRefused(t *testing.T) {
	_, err := Notebook(t.Context(), []byte(`{"cells":[{}`+strings.Repeat(",{}", maxCells)+"]}"))
	wantError(t, err, "cells")
}

func FuzzNotebook(f *testing.F) {
	f.Add([]byte(`{"cells":[{"cell_type":"code","source":["a\n",1],"outputs":[{"text":"汉","data":{"text/plain":["b"],"x":{}}}]}]}`))
	f.Add([]byte("\ufeff" + `{"cells":[null,{"source":"\ud800"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := notebookText(data, nil); err == nil && !utf8.ValidString(text) {
			t.Errorf("got %q", text)
		}
	})
}
