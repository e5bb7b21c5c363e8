// Package catalog knows the windows, output limits, prices and effort levels of hosted models.
// Its table is text that is searched when a model is opened, so it costs nothing at the start.
package catalog

import (
	_ "embed"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:generate go run generate.go 1.11.0 v0.52.86

//go:embed models.tsv
var table string

// Model is one row. A figure that is not known is zero.
type Model struct {
	Provider, Name string
	Window, Output int
	// Efforts is empty for a model that does not reason.
	Efforts []string
	// Tiers has the usual prices first.
	Tiers []Tier
}

// Tier has the prices, in US dollars for a million tokens, of a request with more than Above tokens of input.
type Tier struct {
	Above                             int
	Input, Cached, CacheWrite, Output float64
}

// Find returns a provider's model. A name may leave out the date that the provider's own ends with.
func Find(provider, name string) (Model, bool) { return find(provider+"\t", name) }

// FindAnywhere returns the model of that name from its maker, or else from a provider that resells it.
func FindAnywhere(name string) (Model, bool) { return find("", name) }

func find(prefix, name string) (Model, bool) {
	for listed, row := range rows(prefix) {
		date, dated := strings.CutPrefix(listed, name+"-20")
		if strings.EqualFold(listed, name) || dated && len(date) == len("251225") {
			return parse(row), true
		}
	}
	return Model{}, false
}

var (
	version = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+(?:[.-]\d\b)?`) })
	// openWeights is a size or a file in a name. Such a model may be served with any window.
	openWeights = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\db\b|gguf`) })
)

// Predecessor returns the newest model of the name's family that is no newer than the name.
func Predecessor(name string) (Model, bool) {
	family, newest := familyOf(name[strings.LastIndexByte(name, '/')+1:])
	if family == "" || openWeights().MatchString(name) {
		return Model{}, false
	}
	var best Model
	var bestVersion float64
	for listed, row := range rows("") {
		if len(listed) <= len(family) || !strings.EqualFold(listed[:len(family)], family) {
			continue
		}
		if its, v := familyOf(listed); its == family && v <= newest && v > bestVersion {
			best, bestVersion = parse(row), v
		}
	}
	return best, best.Name != ""
}

// familyOf splits claude-opus-5-6 into "claude-opus-" and 5.6.
func familyOf(name string) (family string, number float64) {
	at := strings.IndexAny(name, "0123456789")
	if at < 0 {
		return "", 0
	}
	number, _ = strconv.ParseFloat(strings.ReplaceAll(version().FindString(name[at:]), "-", "."), 64) // the pattern takes only numbers
	return strings.ToLower(name[:at]), number
}

// Names returns the names of a provider's models, sorted.
func Names(provider string) (names []string) {
	for name := range rows(provider + "\t") {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// rows yields the name and the text of each row that starts with prefix.
func rows(prefix string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for row := range strings.Lines(table) {
			_, rest, _ := strings.Cut(row, "\t")
			name, _, _ := strings.Cut(rest, "\t")
			if row[0] != '#' && strings.HasPrefix(row, prefix) && !yield(name, row) {
				return
			}
		}
	}
}

func parse(row string) Model {
	number := func(cell string) float64 {
		n, _ := strconv.ParseFloat(cell, 64) // a test reads every row
		return n
	}
	cells := strings.Split(strings.TrimSpace(row), "\t")
	m := Model{Provider: cells[0], Name: cells[1], Window: int(number(cells[2])), Output: int(number(cells[3]))}
	if cells[4] != "" {
		m.Efforts = strings.Split(cells[4], ",")
	}
	for _, cell := range cells[5:] {
		n := strings.Split(cell, ",")
		m.Tiers = append(m.Tiers, Tier{int(number(n[0])), number(n[1]), number(n[2]), number(n[3]), number(n[4])})
	}
	return m
}
