package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// maxMessage is the SDK's limit, past which it would hang up.
	maxMessage = 10<<20 - 1
	// maxKept is how much of a longer message is searched for its id.
	maxKept = 64 << 20
	// lastAnswers is how long requests that came before the end have to be answered.
	lastAnswers = time.Second
)

// wire stands between the pipes and the SDK. It answers the lines that the SDK would drop in
// silence, and knows which requests are still open.
type wire struct {
	// closed is closed once either pipe is.
	closed chan struct{}
	hangUp func()

	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// open has the method of each request that has no answer yet, by its id.
	open  map[string]string
	after map[sdk.SessionId]func()
}

type envelope struct {
	ID     json.RawMessage
	Method string
	Error  *sdk.RequestError
}

func newWire(out io.Writer) *wire {
	w := &wire{closed: make(chan struct{}), out: out, open: map[string]string{}, after: map[sdk.SessionId]func(){}}
	w.hangUp = sync.OnceFunc(func() { close(w.closed) })
	return w
}

// read passes the sound lines of in on to the SDK.
func (w *wire) read(in io.Reader, toSDK io.Writer) {
	defer w.hangUp()
	lines := bufio.NewReader(in)
	for {
		line, err := readLine(lines)
		line = bytes.TrimSpace(line)
		if len(line) > 0 {
			w.pass(line, toSDK)
		}
		if err != nil {
			return
		}
	}
}

func readLine(lines *bufio.Reader) (line []byte, err error) {
	for {
		part, err := lines.ReadSlice('\n')
		if len(line) < maxKept {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (w *wire) pass(line []byte, toSDK io.Writer) {
	const codeParse, codeInvalid = -32700, -32600
	var message envelope
	err := json.Unmarshal(line, &message)
	if len(message.ID) > 0 && !bytes.ContainsAny(message.ID[:1], `"-0123456789`) {
		message.ID, err = nil, errors.New("its id is neither a string nor a number")
	}
	switch _, unreadable := errors.AsType[*json.SyntaxError](err); {
	case len(line) > maxMessage && message.ID != nil && message.Method == "":
		refuse(toSDK, message.ID, codeInvalid, "the editor's answer is over 10 MB")
	case len(line) > maxMessage:
		refuse(w, message.ID, codeInvalid, "a message may have at most 10 MB")
	case unreadable:
		refuse(w, nil, codeParse, "a line is not JSON: "+err.Error())
	case err != nil || message.ID == nil && message.Method == "":
		refuse(w, message.ID, codeInvalid, "a message must be one JSON-RPC object, with a method or an id")
	default:
		if message.ID != nil && message.Method != "" {
			w.mu.Lock()
			w.open[string(message.ID)] = message.Method
			w.mu.Unlock()
		}
		_, _ = toSDK.Write(append(line, '\n')) // it fails only once cairn is leaving
	}
}

func refuse(to io.Writer, id json.RawMessage, code int, why string) {
	line, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": sdk.NewRequestError(code, why, nil)}) // the id came as JSON
	_, _ = fmt.Fprintf(to, "%s\n", line)
}

// Write takes one whole message.
func (w *wire) Write(line []byte) (int, error) {
	w.writing.Lock()
	n, err := w.out.Write(line)
	w.writing.Unlock()
	if err != nil {
		w.hangUp()
	}
	if !bytes.HasPrefix(line, []byte(`{"jsonrpc":"2.0","method"`)) { // a notification, as nearly all are
		w.noteAnswer(line)
	}
	return n, err
}

func (w *wire) noteAnswer(line []byte) {
	var answer struct {
		envelope
		Result struct{ SessionID sdk.SessionId }
	}
	_ = json.Unmarshal(line, &answer)
	if answer.Method != "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.open, string(answer.ID))
	if do := w.after[answer.Result.SessionID]; do != nil {
		delete(w.after, answer.Result.SessionID)
		go do()
	}
}

// afterAnswer calls do once an answer has told the editor of a conversation.
func (w *wire) afterAnswer(id sdk.SessionId, do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.after[id] = do
}

// finish waits a moment for the answers to the open requests whose methods fit.
func (w *wire) finish(fits func(method string) bool) {
	for deadline := time.Now().Add(lastAnswers); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		w.mu.Lock()
		methods := slices.Collect(maps.Values(w.open))
		w.mu.Unlock()
		if !slices.ContainsFunc(methods, fits) {
			return
		}
	}
}
