// Package words is the catalogue of all that a person reads on the screen and in --help.
//
// The English text in the code is the key, and zh.toml has its translation. A test holds that none
// is missing. Until [Use] is called everything is English, as models and scripts need it.
package words

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// The languages.
const (
	English = "en"
	Chinese = "zh"
)

// catalogue maps English to another language.
type catalogue struct {
	// Screen has the words of the screen itself, Messages those that other packages make in English,
	// and Help the lines of --help.
	Screen, Messages, Help map[string]string
}

//go:embed zh.toml
var chineseFile []byte

var chinese = sync.OnceValue(func() (c catalogue) {
	_ = toml.Unmarshal(chineseFile, &c) // a test reads the same file
	return c
})

var current catalogue

// Use chooses the language, before anything is drawn. If it is "", the locale decides.
func Use(language string) {
	locale := cmp.Or(language, os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
	current = catalogue{}
	if strings.HasPrefix(strings.ToLower(locale), Chinese) {
		current = chinese()
	}
}

// Say translates english, and formats it if there are args.
func Say(english string, args ...any) string {
	translated := cmp.Or(current.Screen[english], english)
	if len(args) == 0 {
		return translated
	}
	return fmt.Sprintf(translated, args...)
}

// Count says a number of things. Only many needs a translation.
func Count(n int, one, many string) string {
	if n == 1 && current.Screen[many] == "" {
		return fmt.Sprintf(one, n)
	}
	return Say(many, n)
}

// Later marks text in a table, which is given to [Say] when it is shown.
func Later(english string) string { return english }
