package term

import (
	"image/color"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Background is the terminal's answer to [Terminal.AskBackground].
type Background struct{ color.Color }

const backgroundReport = "\x1b]11;"

func parseBackground(report string) (_ Background, ok bool) {
	c := ansi.XParseColor(strings.TrimRight(strings.TrimPrefix(report, backgroundReport), "\a\x1b\\"))
	return Background{c}, c != nil
}

// The modifiers of a key, as both kitty's protocol and xterm's modifyOtherKeys count them.
const (
	shift = 1 << iota
	alt
	ctrl
	capsLock, numLock = 64, 128
)

// keypad has the keys that kitty's protocol gives numbers of their own, from firstKeypad on.
var keypad = []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", ".", "/", "*", "-", "+", "\r", "=", ",",
	"\x1b[D", "\x1b[C", "\x1b[A", "\x1b[B", "\x1b[5~", "\x1b[6~", "\x1b[H", "\x1b[F", "\x1b[2~", "\x1b[3~"}

const firstKeypad = 57399

// plainKey rewrites a key of either protocol as a terminal without them sends it, since that is what
// Bubble Tea reads. There shift+enter has no name, so it becomes alt+enter. Any other sequence stays
// as it is, and a key with no plain form becomes "".
func plainKey(sequence string) string {
	if len(sequence) < 4 || !strings.HasPrefix(sequence, "\x1b[") || !unicode.IsDigit(rune(sequence[2])) {
		return sequence
	}
	final := sequence[len(sequence)-1:]
	var numbers [3]int
	for i, field := range strings.SplitN(sequence[2:len(sequence)-1], ";", len(numbers)) {
		first, _, _ := strings.Cut(field, ":")
		numbers[i], _ = strconv.Atoi(first) // one that is left out is 0
	}
	modifiers := max(numbers[1]-1, 0) &^ (capsLock | numLock)
	switch {
	case final == "u":
		return character(numbers[0], modifiers)
	case final == "~" && numbers[0] == 27:
		return character(numbers[2], modifiers)
	case numbers[1] <= capsLock:
		return sequence
	case modifiers > 0:
		return "\x1b[" + strconv.Itoa(numbers[0]) + ";" + strconv.Itoa(modifiers+1) + final
	case final == "~":
		return "\x1b[" + strconv.Itoa(numbers[0]) + final
	}
	return "\x1b[" + final
}

func character(code, modifiers int) string {
	if code >= firstKeypad && code < firstKeypad+len(keypad) {
		key := keypad[code-firstKeypad]
		if len(key) > 1 {
			return key
		}
		code = int(key[0])
	}
	if code <= 0 || code > unicode.MaxRune || unicode.Is(unicode.Co, rune(code)) || modifiers > shift|alt|ctrl {
		return ""
	}
	key := rune(code)
	switch {
	case key == '\r' && modifiers&(shift|alt) != 0:
		return "\x1b\r"
	case key == '\r' && modifiers == ctrl:
		return "\n"
	case key == '\t' && modifiers == shift:
		return "\x1b[Z"
	case key == 0x7f && modifiers == ctrl:
		return "\x1b\x7f"
	case modifiers&ctrl != 0 && key >= '@' && key <= 'z':
		key &= 0x1f
	case modifiers&ctrl != 0 && key >= ' ':
		return ""
	case modifiers&shift != 0:
		key = unicode.ToUpper(key)
	}
	if modifiers&alt != 0 {
		return "\x1b" + string(key)
	}
	return string(key)
}
