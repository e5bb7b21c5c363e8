// Package secret knows which files and values are secret, masks those values in text, and keeps
// providers' keys from child processes.
package secret

import (
	"fmt"
	"hash/maphash"
	"os"
	"strings"
	"sync"
)

// maxValues bounds what a filter remembers. Past it, only a secret's form gives it away.
const maxValues = 20_000

// Filter masks secrets. It never forgets one, so a key that was replaced stays masked. It is safe for concurrent use.
type Filter struct {
	files watched

	mu     sync.Mutex // guards the rest. Take it after files.mu.
	values map[value]bool
	// scanner is nil while it lacks some of values.
	scanner *scanner
}

// New returns a filter for the environment, the user's logins, and the files of secrets in and above
// the given folders. It reads none of them until [Filter.Refresh].
func New(folders ...string) *Filter {
	return &Filter{files: watched{roots: folders}, values: map[value]bool{}}
}

// Add makes the value of a variable or a setting known, if its name or its form says that it is secret.
func (f *Filter) Add(name, text string) { f.learn(valuesOf(name, name+"=", strings.TrimSpace(text))) }

func (f *Filter) addEnviron() {
	for _, variable := range os.Environ() {
		name, text, _ := strings.Cut(variable, "=")
		f.Add(name, text)
	}
	for name, text := range withheld.Range {
		f.Add(name.(string)+"_KEY", text.(string)) // it is one, whatever it is called
	}
}

func (f *Filter) learn(values []value) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, v := range values {
		if !f.values[v] && len(f.values) < maxValues {
			f.values[v] = true
			f.scanner = nil
		}
	}
}

func (f *Filter) find(text string) []span {
	f.mu.Lock()
	if f.scanner == nil {
		f.scanner = newScanner(f.values)
	}
	s := f.scanner
	f.mu.Unlock()
	return s.find(text)
}

// seed makes a mask tell secrets apart, and say nothing of them.
var seed = maphash.MakeSeed()

var maskPattern = lazyPattern(`\[secret:[0-9a-f]{8}\]`)

func maskOf(text string) string {
	return fmt.Sprintf("[secret:%08x]", maphash.String(seed, text)>>32)
}

// Mask returns text with a mask in place of each secret.
func (f *Filter) Mask(text string) string {
	new(diffReader).learn(f, text)
	return masked(text, f.find(text))
}

func masked(text string, secrets []span) string {
	if len(secrets) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range secrets {
		out.WriteString(text[done:s.start])
		out.WriteString(maskOf(text[s.start:s.end]))
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// Masks returns the masks that text has.
func Masks(text string) []string { return maskPattern().FindAllString(text, -1) }

// Behind returns the secrets that text has, by their masks.
func (f *Filter) Behind(text string) map[string]string {
	secrets := map[string]string{}
	for _, s := range f.find(text) {
		secrets[maskOf(text[s.start:s.end])] = text[s.start:s.end]
	}
	return secrets
}
