//go:build ignore

// Generate writes models.tsv from the version of charm.land/catwalk that its argument names.
// It reads the module's data files, so that cairn does not depend on the module or its Go version.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"strings"
)

// sources pairs cairn's providers with catwalk's files. Makers come before resellers, for FindAnywhere.
var sources = [][2]string{
	{"openai", "openai"}, {"anthropic", "anthropic"}, {"gemini", "gemini"}, {"deepseek", "deepseek"},
	{"kimi", "moonshot"}, {"kimi-coding", "kimi"}, {"glm", "zhipu"}, {"glm-coding", "zhipu-coding"},
	{"minimax", "minimax-china"}, {"qwen", "alibaba-singapore"}, {"openrouter", "openrouter"},
}

type model struct {
	ID        string
	Window    int      `json:"context_window"`
	MaxOutput int      `json:"default_max_tokens"`
	Input     float64  `json:"cost_per_1m_in"`
	Output    float64  `json:"cost_per_1m_out"`
	InCached  float64  `json:"cost_per_1m_in_cached"`
	OutCached float64  `json:"cost_per_1m_out_cached"`
	Reasons   *bool    `json:"can_reason"`
	Efforts   []string `json:"reasoning_levels"`
}

func main() {
	if err := generate("charm.land/catwalk@" + os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(module string) error {
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = os.TempDir()
	report, _ := download.Output() // it fails if the module needs a newer Go, but has fetched it by then
	var fetched struct{ Zip string }
	if json.Unmarshal(report, &fetched) != nil || fetched.Zip == "" {
		return fmt.Errorf("downloading %s: %s", module, report)
	}
	files, err := zip.OpenReader(fetched.Zip)
	if err != nil {
		return err
	}
	defer files.Close()

	var table bytes.Buffer
	fmt.Fprintf(&table, "# Generated from %s (MIT licence, copyright Charmbracelet, Inc). Do not edit: see corrections.tsv.\n", module)
	table.WriteString("# provider, model, window, output limit; prices of input, cache read, cache write and output; reasoning\n")
	for _, source := range sources {
		data, err := fs.ReadFile(files, module+"/internal/providers/configs/"+source[1]+".json")
		if err != nil {
			return err
		}
		var provider struct{ Models []model }
		if err := json.Unmarshal(data, &provider); err != nil {
			return err
		}
		for _, m := range provider.Models {
			read, write := m.cachePrices()
			fmt.Fprintf(&table, "%s\t%s\t%d\t%d\t%.6g\t%.6g\t%.6g\t%.6g\t%s\n", source[0], m.ID, m.Window, m.MaxOutput, m.Input, read, write, m.Output, m.reasoning())
		}
	}
	return os.WriteFile("models.tsv", table.Bytes(), 0o644)
}

// cachePrices tells the two apart by size, because catwalk's providers do not agree on which field is which.
func (m model) cachePrices() (read, write float64) {
	for _, price := range []float64{m.InCached, m.OutCached} {
		switch {
		case price > 0 && price < m.Input && (read == 0 || price < read):
			read = price
		case price > m.Input && price <= 2*m.Input:
			write = price
		}
	}
	return read, write
}

func (m model) reasoning() string {
	switch {
	case len(m.Efforts) > 0:
		return strings.Join(m.Efforts, ",")
	case m.Reasons == nil || *m.Reasons:
		return "yes"
	}
	return "no"
}
