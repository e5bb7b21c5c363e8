package document

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/clip"
)

const (
	maxCells = 100_000
	// maxCellOutput keeps one long output from hiding the cells after it.
	maxCellOutput = 2000
)

type cell struct {
	Type    string `json:"cell_type"`
	Source  multiline
	Outputs []struct {
		Text       multiline
		Data       map[string]multiline
		Name       string `json:"ename"`
		ErrorValue string `json:"evalue"`
	}
}

// multiline is text that a notebook stores as a string or as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(raw []byte) error {
	var lines []string
	if json.Unmarshal(raw, &lines) != nil {
		lines = []string{""}
		_ = json.Unmarshal(raw, &lines[0]) // data of another shape has no text
	}
	*m = multiline(strings.Join(lines, ""))
	return nil
}

// Notebook returns each cell of a Jupyter notebook with its output. Pictures are only named.
func Notebook(ctx context.Context, data []byte) (string, error) { return apart(ctx, "notebook", data) }

func notebookText(data []byte, _ func()) (string, error) {
	var notebook struct{ Cells []cell }
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &notebook); err != nil {
		return "", err
	}
	if notebook.Cells == nil {
		return "", errors.New("it has no list of cells")
	}
	if len(notebook.Cells) > maxCells {
		return "", fmt.Errorf("it has over %d cells", maxCells)
	}
	var text strings.Builder
	for i, c := range notebook.Cells {
		fmt.Fprintf(&text, "--- cell %d, %s ---\n%s\n", i+1, c.Type, strings.TrimRight(string(c.Source), "\n"))
		if output := c.output(); output != "" {
			fmt.Fprintf(&text, "--- its output ---\n%s\n", output)
		}
	}
	return text.String(), nil
}

func (c cell) output() string {
	var all strings.Builder
	for _, output := range c.Outputs {
		all.WriteString(string(output.Text))
		if output.Name != "" {
			fmt.Fprintf(&all, "%s: %s\n", output.Name, output.ErrorValue)
		}
		for _, kind := range slices.Sorted(maps.Keys(output.Data)) {
			if kind == "text/plain" {
				fmt.Fprintln(&all, output.Data[kind])
			} else {
				fmt.Fprintf(&all, "[%s]\n", kind)
			}
		}
	}
	text := strings.TrimRight(all.String(), "\n")
	if len(text) > maxCellOutput {
		return clip.Join(text, "[… cut …]", text, maxCellOutput)
	}
	return text
}
