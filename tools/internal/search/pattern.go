// Package search finds the lines of many files that match a regular expression.
package search

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNeedles = 32

// Pattern is a regular expression with the needles, one of which is in every match. Looking
// for those first is many times faster than running the expression over every line.
type Pattern struct {
	re      *regexp.Regexp
	needles []needle
	// wide says that the pattern has characters which only match in UTF-8.
	wide bool
}

// needle is a literal. A folded one is in lower case, to be sought in lowered text.
type needle struct {
	text   []byte
	folded bool
	rare   int // the index of its least common byte
}

// Compile parses an expression in Go's syntax.
func Compile(expr string) (*Pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return &Pattern{re: re, needles: required(tree), wide: isWide(tree)}, nil
}

// isWide reports whether re asks for a character beyond ASCII, however it is spelled.
func isWide(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Max(re.Rune) >= utf8.RuneSelf
	case syntax.OpCharClass: // the ends of its ranges, in order. Case folding adds K and ſ to letters.
		return slices.ContainsFunc(re.Rune, func(r rune) bool { return r > utf8.RuneSelf && r != unicode.MaxRune && r != '\u212a' && r != 'ſ' })
	}
	return slices.ContainsFunc(re.Sub, isWide)
}

// required returns needles of which every match of re holds one, or nil if it knows none.
func required(re *syntax.Regexp) []needle {
	var best []needle
	switch re.Op {
	case syntax.OpLiteral:
		return literal(string(re.Rune), re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if re.Op != syntax.OpRepeat || re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if needles := required(sub); shortest(needles) > shortest(best) {
				best = needles
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			needles := required(sub)
			best = append(best, needles...)
			if needles == nil || len(best) > maxNeedles {
				return nil
			}
		}
	}
	return best
}

// literal returns the longest part of text that can be sought byte for byte.
func literal(text string, folded bool) []needle {
	parts := strings.FieldsFunc(text, func(r rune) bool {
		// U+FFFD matches any invalid byte, and only folding within ASCII keeps offsets.
		other := unicode.SimpleFold(r)
		return r == utf8.RuneError || folded && other != r && max(r, other, unicode.SimpleFold(other)) >= utf8.RuneSelf
	})
	if len(parts) == 0 {
		return nil
	}
	n := needle{text: []byte(slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })), folded: folded}
	if folded {
		n.text = lower(nil, n.text)
	}
	// Source code's bytes, roughly from the least to the most common of those that are common.
	const common = "ERSTIA2{}:=\"1yw_kvb.()hg/x,mpfu0dcl\nsoianr\tte "
	for i, b := range n.text {
		if strings.IndexByte(common, b) <= strings.IndexByte(common, n.text[n.rare]) {
			n.rare = i
		}
	}
	return []needle{n}
}

func shortest(needles []needle) int {
	if len(needles) == 0 {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

// index returns the needle's first offset in text at or after from, or else the length of text.
func (n needle) index(text []byte, from int) int {
	for at := from + n.rare; at < len(text); at++ {
		i := bytes.IndexByte(text[at:], n.text[n.rare])
		if i < 0 {
			break
		}
		at += i
		if bytes.HasPrefix(text[at-n.rare:], n.text) {
			return at - n.rare
		}
	}
	return len(text)
}

// lower copies text into buf with ASCII in lower case.
func lower(buf, text []byte) []byte {
	buf = slices.Grow(buf[:0], len(text))[:len(text)]
	for i, b := range text {
		var shift byte
		if b-'A' < 26 {
			shift = 'a' - 'A'
		}
		buf[i] = b + shift
	}
	return buf
}
