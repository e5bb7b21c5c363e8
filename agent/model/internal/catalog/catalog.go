// Package catalog knows the windows, output limits, prices and effort levels of hosted models.
// Its tables are text that is searched when a model is opened, so they cost nothing at the start.
package catalog

import (
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"
)

//go:generate go run generate.go v0.52.86

var (
	//go:embed models.tsv
	generated string
	//go:embed corrections.tsv
	corrections string
)

// Model is one row. A figure that is not known is zero.
type Model struct {
	Provider, Name string
	Window, Output int
	// The prices are in US dollars for a million tokens.
	InputPrice, CachedPrice, CacheWritePrice, OutputPrice float64
	Reasons                                               bool
	Efforts                                               []string
}

// Find returns a provider's model. A name may leave out the date that the provider's own ends with.
func Find(provider, name string) (Model, bool) {
	for row := range rows(provider + "\t" + name) {
		if m := parse(row); m.is(name) {
			return m, true
		}
	}
	return Model{}, false
}

// FindAnywhere returns the model of that name from its maker, or else from a provider that resells it.
func FindAnywhere(name string) (Model, bool) {
	for row := range rows("") {
		if !strings.Contains(row, "\t"+name) {
			continue
		}
		if m := parse(row); m.is(name) {
			return m, true
		}
	}
	return Model{}, false
}

// Names returns the names of a provider's models, sorted.
func Names(provider string) (names []string) {
	for row := range rows(provider + "\t") {
		names = append(names, parse(row).Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (m Model) is(name string) bool {
	date, dated := strings.CutPrefix(m.Name, name+"-20")
	return m.Name == name || dated && len(date) == len("251225")
}

// rows yields the rows that start with prefix, corrections first.
func rows(prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, table := range []string{corrections, generated} {
			for row := range strings.Lines(table) {
				if row[0] != '#' && strings.HasPrefix(row, prefix) && !yield(row) {
					return
				}
			}
		}
	}
}

func parse(row string) Model {
	cells := strings.Split(strings.TrimSpace(row), "\t")
	number := func(i int) float64 {
		n, _ := strconv.ParseFloat(cells[i], 64) // a test reads every row
		return n
	}
	m := Model{Provider: cells[0], Name: cells[1], Window: int(number(2)), Output: int(number(3)),
		InputPrice: number(4), CachedPrice: number(5), CacheWritePrice: number(6), OutputPrice: number(7), Reasons: cells[8] != "no"}
	if m.Reasons && cells[8] != "yes" {
		m.Efforts = strings.Split(cells[8], ",")
	}
	return m
}
