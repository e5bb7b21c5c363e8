package term

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

// decode feeds chunks, and returns what the model and Bubble Tea got, with runs of text joined.
func decode(chunks ...[]byte) (got []string) {
	in := newInput(nil, func(msg tea.Msg) {
		if key, isText := msg.(tea.KeyMsg); !isText {
			got = append(got, fmt.Sprintf("%T %v", msg, msg))
		} else if n := len(got) - 1; n >= 0 && strings.HasPrefix(got[n], "text ") {
			got[n] += string(key.Runes)
		} else {
			got = append(got, "text "+string(key.Runes))
		}
	})
	go func() {
		for _, chunk := range append(chunks, []byte{0}) {
			in.chunks <- slices.Clone(chunk)
		}
	}()
	for buffer := make([]byte, 256); ; {
		n, _ := in.Read(buffer)
		if buffer[0] == 0 {
			return got
		}
		got = append(got, string(buffer[:n]))
	}
}

func TestInputMeansTheSameWhereverItIsSplit(t *testing.T) {
	typed := []byte("汉 🙂\uFFFD\x1b[A\x1b[<64;10;5M\x1b[200~one\rtwo\r\n\t三\x1b[A\x1b[201~\r\x1b\r\x1bOP\x1b[Ix")
	want := []string{"text 汉 🙂\uFFFD", "\x1b[A", "\x1b[<64;10;5M", "term.Paste one\ntwo\n\t三\x1b[A", "\r", "\x1b\r", "\x1bOP", "\x1b[I", "text x"}
	for size := 1; size <= len(typed); size++ {
		if got := decode(slices.Collect(slices.Chunk(typed, size))...); !slices.Equal(got, want) {
			t.Fatalf("in chunks of %d: %q", size, got)
		}
	}
}

func TestAPastePastTheLimitIsDroppedWhole(t *testing.T) {
	typed := []byte(pasteStart + strings.Repeat("\r", MaxPaste+20_000) + pasteEnd + "ok")
	if got := decode(slices.Collect(slices.Chunk(typed, 4096))...); !slices.Equal(got, []string{"term.PasteTooLong {}", "text ok"}) {
		t.Errorf("got %.80q", got)
	}
}

func FuzzEveryTokenMakesProgress(f *testing.F) {
	f.Add([]byte("\x1b[<0;1\xe6\xb1\x1b\x1b[M"))
	f.Fuzz(func(t *testing.T, b []byte) {
		for len(b) > 0 {
			size, _ := firstToken(b)
			if size < 1 || size > len(b) {
				t.Fatalf("%q gave %d", b, size)
			}
			b = b[size:]
		}
	})
}

func TestBothKeyboardProtocolsGiveThePlainKeys(t *testing.T) {
	for sequence, want := range map[string]string{
		"\x1b[13;2u": "\x1b\r", "\x1b[27;2;13~": "\x1b\r", "\x1b[13;130u": "\x1b\r", "\x1b[13;5u": "\n", "\x1b[57414u": "\r",
		"\x1b[27u": "\x1b", "\x1b[99;5u": "\x03", "\x1b[27;5;99~": "\x03", "\x1b[98;3u": "\x1bb", "\x1b[9;2u": "\x1b[Z",
		"\x1b[32;2u": "text  ", "\x1b[1;129A": "\x1b[A", "\x1b[1;133C": "\x1b[1;5C", "\x1b[5;65~": "\x1b[5~", "\x1b[1;2A": "\x1b[1;2A",
		"\x1b[57441;2u": "", "\x1b[99;9u": "", "\x1b]x": "\x1b]text x",
		"\x1b]11;rgb:ffff/ffff/ffff\x1b\\": "term.Background {{255 255 255 255}}",
	} {
		if got := strings.Join(decode([]byte(sequence)), ""); got != want {
			t.Errorf("%q gave %q, want %q", sequence, got, want)
		}
	}
}

func TestAPasteWithoutMarkersIsNotSentLineByLine(t *testing.T) {
	for want, chunks := range map[string][]string{
		"term.Paste one\n\ttwo\nthree\n": {"one\r\ttwo\r", "three\r"},
		"term.Paste one\ntwo":            {"one\r", "two"},
		"text one|\r":                    {"one\r"},
		"text one|\r|text two":           {"one", "\r", "two"},
	} {
		var sent [][]byte
		for _, chunk := range chunks {
			sent = append(sent, []byte(chunk))
		}
		if got := strings.Join(decode(sent...), "|"); got != want {
			t.Errorf("%q gave %q", chunks, got)
		}
	}
}
