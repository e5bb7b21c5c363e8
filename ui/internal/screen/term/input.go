package term

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/cancelreader"
)

const (
	// MaxPaste is the most bytes that one paste may hold.
	MaxPaste = 8 << 20

	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	esc                  = 0x1b

	escapeWait   = 40 * time.Millisecond  // a lone esc is the key, unless more follows this soon
	sequenceWait = 500 * time.Millisecond // for the rest of a sequence or a character
	pasteWait    = 2 * time.Second        // for the rest of a paste, whose end marker may be lost
	burstWait    = 20 * time.Millisecond  // for more of a paste that has no markers
	longestKey   = 64
)

// Paste is pasted text, with line feeds for line ends. It is never a key.
type Paste string

// PasteTooLong stands for a paste of more than MaxPaste bytes, which is dropped.
type PasteTooLong struct{}

// input is what Bubble Tea reads: one whole key sequence at a time. Text and pastes go straight to
// the model instead, from the same goroutine and so in order.
type input struct {
	file    *os.File
	send    func(tea.Msg)
	chunks  chan []byte
	pending []byte
	stop    func()
}

func newInput(file *os.File, send func(tea.Msg)) *input {
	return &input{file: file, send: send, chunks: make(chan []byte), stop: func() {}}
}

// start reads the terminal until stop is called.
func (in *input) start() error {
	reader, err := cancelreader.NewReader(in.file)
	if err != nil {
		return err
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	in.stop = func() {
		close(stopping)
		if reader.Cancel() {
			<-stopped
		}
		_ = reader.Close() // it holds only the pipe that cancels it
		in.stop = func() {}
	}
	go func() {
		defer close(stopped)
		for buffer := make([]byte, 16<<10); ; {
			n, err := reader.Read(buffer)
			if err != nil {
				if !errors.Is(err, cancelreader.ErrCanceled) {
					go in.send(fatal{ErrSignalled})
				}
				return
			}
			select {
			case in.chunks <- bytes.Clone(buffer[:n]):
			case <-stopping:
				return
			}
		}
	}()
	return nil
}

func (in *input) Read(p []byte) (int, error) {
	for {
		if len(in.pending) == 0 {
			in.pending = <-in.chunks
			continue
		}
		if paste, found := in.barePaste(); found {
			in.send(paste)
			continue
		}
		size, wait := firstToken(in.pending)
		if wait > 0 && in.more(wait) {
			continue
		}
		token := plainKey(string(in.pending[:size]))
		in.pending = in.pending[size:]
		switch {
		case token == "":
		case token == pasteStart:
			in.send(in.paste())
		case strings.HasPrefix(token, backgroundReport):
			if background, ok := parseBackground(token); ok {
				in.send(background)
			}
		case !isControl(token[0]):
			in.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(token)})
		case wait == 0 || size <= 2: // a longer sequence that never ended is dropped
			return copy(p, token), nil
		}
	}
}

// barePaste takes a paste from a terminal that does not mark one. It is known by text after a line
// end in the same burst, which no hand can type.
func (in *input) barePaste() (_ tea.Msg, found bool) {
	end := textEnd(in.pending, 0)
	endsLine := end == len(in.pending) && end > 1 && isLineEnd(in.pending[end-1])
	if endsLine && !hasSecondLine(in.pending) && in.more(burstWait) {
		end = textEnd(in.pending, end)
	}
	if !hasSecondLine(in.pending[:end]) {
		return nil, false
	}
	tooLong := false
	for end == len(in.pending) && in.more(burstWait) {
		if end > MaxPaste {
			tooLong, in.pending, end = true, in.pending[end:], 0
		}
		end = textEnd(in.pending, end)
	}
	return in.takePaste(end, tooLong), true
}

func isLineEnd(b byte) bool { return b == '\r' || b == '\n' }

// textEnd returns where the text that goes on at from ends. Tabs and line ends are text.
func textEnd(b []byte, from int) int {
	for from < len(b) && (!isControl(b[from]) || b[from] == '\t' || isLineEnd(b[from])) {
		from++
	}
	return from
}

func hasSecondLine(text []byte) bool {
	return bytes.ContainsAny(bytes.TrimRight(text, "\r\n\t"), "\r\n")
}

func (in *input) more(wait time.Duration) bool {
	select {
	case chunk := <-in.chunks:
		in.pending = append(in.pending, chunk...)
		return true
	case <-time.After(wait):
		return false
	}
}

func (in *input) paste() tea.Msg {
	tooLong, end := false, -1
	for searched := 0; ; {
		if i := bytes.Index(in.pending[searched:], []byte(pasteEnd)); i >= 0 {
			end = searched + i
			break
		}
		searched = max(0, len(in.pending)-len(pasteEnd))
		if searched > MaxPaste {
			tooLong, in.pending, searched = true, in.pending[searched:], 0
		}
		if !in.more(pasteWait) {
			end = len(in.pending)
			break
		}
	}
	msg := in.takePaste(end, tooLong)
	in.pending = bytes.TrimPrefix(in.pending, []byte(pasteEnd))
	return msg
}

func (in *input) takePaste(end int, tooLong bool) tea.Msg {
	text := string(in.pending[:end])
	in.pending = bytes.Clone(in.pending[end:])
	if tooLong || end > MaxPaste {
		return PasteTooLong{}
	}
	return Paste(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}

func isControl(b byte) bool { return b < ' ' || b == 0x7f }

// firstToken measures the run of text, control key or escape sequence that b starts with.
// If more bytes may belong to it, wait says how long they could take.
func firstToken(b []byte) (size int, wait time.Duration) {
	switch {
	case !isControl(b[0]):
		for size < len(b) && !isControl(b[size]) && utf8.FullRune(b[size:]) {
			_, n := utf8.DecodeRune(b[size:])
			size += n
		}
		if size == 0 {
			return len(b), sequenceWait
		}
		return size, 0
	case b[0] != esc:
		return 1, 0
	case len(b) == 1:
		return 1, escapeWait
	case b[1] == '[' || b[1] == 'O':
		return sequence(b)
	case b[1] == ']':
		return report(b)
	case b[1] == esc || b[1] >= utf8.RuneSelf:
		return 1, 0
	}
	return 2, 0 // alt and a key
}

func sequence(b []byte) (size int, wait time.Duration) {
	const oldMouseReport = len("\x1b[Mbxy")
	if bytes.HasPrefix(b, []byte("\x1b[M")) {
		if len(b) < oldMouseReport {
			return len(b), sequenceWait
		}
		return oldMouseReport, 0
	}
	for size = 2; size < min(len(b), longestKey); size++ {
		if isControl(b[size]) {
			return size, 0
		}
		if b[size] >= '@' {
			return size + 1, 0
		}
	}
	return size, sequenceWait
}

// report measures the terminal's report of its background. Anything else that starts so is alt+].
func report(b []byte) (size int, wait time.Duration) {
	if bytes.HasPrefix([]byte(backgroundReport), b) {
		return 2, escapeWait
	}
	if !bytes.HasPrefix(b, []byte(backgroundReport)) {
		return 2, 0
	}
	for size = len(backgroundReport); size < min(len(b), longestKey); size++ {
		if b[size] == '\a' || b[size] == '\\' {
			return size + 1, 0
		}
	}
	return size, sequenceWait
}
