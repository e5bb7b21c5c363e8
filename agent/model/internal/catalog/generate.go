//go:build ignore

// Generate writes models.tsv. Its arguments are a version of npm's @earendil-works/pi-ai, which has
// today's models, and one of charm.land/catwalk, which adds older ones and Alibaba's prices.
// It reads their data files, so that cairn depends on neither.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// source names a provider in cairn and in the two sources.
type source struct {
	own, pi, catwalk string
	// hasSwitch says that thinking is turned on and off apart from its level.
	hasSwitch bool
}

// Makers come before resellers, for FindAnywhere.
var sources = []source{
	{"openai", "openai", "openai", false}, {"anthropic", "anthropic", "anthropic", false}, {"gemini", "google", "gemini", false},
	{"deepseek", "deepseek", "deepseek", true}, {"kimi", "moonshotai", "moonshot", true}, {"kimi-coding", "kimi-coding", "kimi", true},
	{"glm", "zai", "zhipu", true}, {"glm-coding", "zai-coding-cn", "zhipu-coding", true}, {"minimax", "minimax", "minimax-china", false},
	{"mistral", "mistral", "", false}, {"qwen", "qwen-token-plan-cn", "alibaba-singapore", true}, {"openrouter", "openrouter", "", false},
}

type prices struct{ Input, CacheRead, CacheWrite, Output float64 }

func (p prices) String() string {
	return fmt.Sprintf("%.6g,%.6g,%.6g,%.6g", p.Input, p.CacheRead, p.CacheWrite, p.Output)
}

type tier struct {
	InputTokensAbove int
	prices
}

type row struct {
	window, output int
	tiers          []tier
	efforts        []string
}

func main() {
	pi, catwalk := "@earendil-works/pi-ai@"+os.Args[1], "charm.land/catwalk@"+os.Args[2]
	folder := must(os.MkdirTemp("", "catalog"))
	defer os.RemoveAll(folder)
	run(folder, "tar", "xzf", strings.TrimSpace(string(run(folder, "npm", "pack", "--silent", pi))))
	var module struct{ Zip string }
	decode(run(folder, "go", "mod", "download", "-json", catwalk), &module)
	older := must(zip.OpenReader(module.Zip))

	var table bytes.Buffer
	fmt.Fprintf(&table, "# Generated from %s (MIT licence, copyright Mario Zechner) and %s (MIT licence, copyright Charmbracelet, Inc).\n", pi, catwalk)
	table.WriteString("# provider, model, window, output limit, efforts; then each tier as input tokens above which it holds, and prices of input, cache read, cache write and output\n")
	for _, s := range sources {
		rows := map[string]row{}
		if s.catwalk != "" {
			s.readCatwalk(must(fs.ReadFile(older, catwalk+"/internal/providers/configs/"+s.catwalk+".json")), rows)
		}
		s.readPi(must(os.ReadFile(filepath.Join(folder, "package/dist/providers/data", s.pi+".json"))), rows)
		if flash, has := rows["deepseek-flash"]; has && s.own == "deepseek" {
			rows["deepseek-v4-flash"] = flash // its older name, which catwalk has at an older price
		}
		for _, name := range slices.Sorted(maps.Keys(rows)) {
			r := rows[name]
			fmt.Fprintf(&table, "%s\t%s\t%d\t%d\t%s", s.own, name, r.window, r.output, strings.Join(r.efforts, ","))
			for _, t := range r.tiers {
				fmt.Fprintf(&table, "\t%d,%s", t.InputTokensAbove, t.prices)
			}
			table.WriteString("\n")
		}
	}
	must(0, os.WriteFile("models.tsv", table.Bytes(), 0o644))
}

func (s source) readPi(data []byte, rows map[string]row) {
	var byAPI map[string]map[string]struct {
		ID, Type                 string
		ContextWindow, MaxTokens int
		Reasoning                bool
		// A level that is null does not work.
		ThinkingLevelMap map[string]*string
		Cost             struct {
			prices
			Tiers []tier
		}
	}
	decode(data, &byAPI)
	for _, api := range slices.Sorted(maps.Keys(byAPI)) {
		for _, m := range byAPI[api] {
			if m.Type != "chat" || m.Cost.Input < 0 {
				continue
			}
			r := row{window: m.ContextWindow, output: m.MaxTokens, tiers: append([]tier{{0, m.Cost.prices}}, m.Cost.Tiers...)}
			if old, has := rows[m.ID]; has && m.Cost.Input == 0 { // a plan's list has no prices
				r.tiers = old.tiers
			}
			onlySwitch := s.hasSwitch && len(m.ThinkingLevelMap) <= 1
			for _, level := range []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"} {
				spelled, listed := m.ThinkingLevelMap[level]
				switch {
				case !m.Reasoning, listed && spelled == nil, onlySwitch && level != "off" && level != "high":
				case level == "off":
					r.efforts = append(r.efforts, "none")
				case listed:
					r.efforts = append(r.efforts, strings.ToLower(*spelled))
				case level != "xhigh" && level != "max" && (level != "minimal" || s.own != "anthropic"):
					r.efforts = append(r.efforts, level)
				}
			}
			r.efforts = slices.Compact(r.efforts)
			rows[m.ID] = r
		}
	}
}

func (s source) readCatwalk(data []byte, rows map[string]row) {
	var provider struct {
		Models []struct {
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
	}
	decode(data, &provider)
	for _, m := range provider.Models {
		p := prices{Input: m.Input, Output: m.Output}
		for _, price := range []float64{m.InCached, m.OutCached} { // its providers do not agree on which is which
			switch {
			case price > 0 && price < m.Input && (p.CacheRead == 0 || price < p.CacheRead):
				p.CacheRead = price
			case price > m.Input && price <= 2*m.Input:
				p.CacheWrite = price
			}
		}
		switch {
		case len(m.Efforts) > 0, m.Reasons != nil && !*m.Reasons:
		case s.hasSwitch:
			m.Efforts = []string{"none", "high"}
		default:
			m.Efforts = []string{"low", "medium", "high"}
		}
		rows[m.ID] = row{m.Window, m.MaxOutput, []tier{{0, p}}, m.Efforts}
	}
}

// run ignores the exit code: go mod download fails for a module that needs a newer Go, but has fetched it by then.
func run(folder string, words ...string) []byte {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = folder, os.Stderr
	out, _ := cmd.Output()
	return out
}

func decode(data []byte, value any) { must(0, json.Unmarshal(data, value)) }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
