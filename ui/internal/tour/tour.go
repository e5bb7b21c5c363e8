// Package tour is a sample project and a scripted model for it. The model is served over loopback,
// so that everything else that the user sees is the real thing.
package tour

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Prompt is the task that the tour plays.
func Prompt() string {
	return words.Say("Fix the failing test, and write a README in English and Chinese")
}

// Tour is a temporary project, with a config and a state of its own.
type Tour struct {
	Config config.Config
	root   string
	server *http.Server
}

// Start sets the tour up, with the user's settings of the screen. Close removes all of it.
func Start(screen config.Screen) (t *Tour, err error) {
	root, err := os.MkdirTemp("", "cairn-tour-")
	if err != nil {
		return nil, err
	}
	t = &Tour{root: root, server: &http.Server{Handler: http.HandlerFunc(serve), ReadHeaderTimeout: time.Minute}}
	if err := t.prepare(screen); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Tour) prepare(screen config.Screen) error {
	root, err := filepath.EvalSymlinks(t.root)
	if err != nil {
		return err
	}
	places := config.Places{Project: filepath.Join(root, "cart"), Home: root, ConfigDir: filepath.Join(root, "config"), StateDir: filepath.Join(root, "state")}
	for name, content := range project {
		path := filepath.Join(places.Project, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { _ = t.server.Serve(listener) }() // it ends with Close
	t.Config, err = config.Load(places, config.Settings{Model: "tour:scripted", Mode: "ask", Screen: screen, ReminderRounds: new(0),
		Providers: map[string]model.Provider{"tour": {BaseURL: "http://" + listener.Addr().String() + "/v1"}}})
	return err
}

// Close ends the tour.
func (t *Tour) Close() error { return errors.Join(t.server.Close(), os.RemoveAll(t.root)) }

func serve(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []openai.ChatCompletionMessage
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta openai.ChatCompletionStreamChoiceDelta) {
		chunk, _ := json.Marshal(openai.ChatCompletionStreamResponse{Choices: []openai.ChatCompletionStreamChoice{{Delta: delta}}}) // plain data
		fmt.Fprintf(w, "data: %s\n\n", chunk)
		_ = http.NewResponseController(w).Flush() // the reader may have pressed esc
	}
	say, calls := nextMove(request.Messages)
	for piece := range slices.Chunk([]rune(say), 4) {
		send(openai.ChatCompletionStreamChoiceDelta{Content: string(piece)})
		time.Sleep(12 * time.Millisecond)
	}
	if calls != nil {
		time.Sleep(200 * time.Millisecond)
		send(openai.ChatCompletionStreamChoiceDelta{ToolCalls: calls})
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
