// Package local runs llama-server for one model, for as long as cairn uses it.
package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/tools/program"
)

const (
	serverName = "llama-server"
	loopback   = "127.0.0.1"
	// defaultWindow leaves room to work, where a model's whole window could take all the memory.
	defaultWindow = "32768"
	pollGap       = 100 * time.Millisecond
)

// Server is not safe for concurrent use.
type Server struct {
	// Source is the repository or the file, and Name its last part.
	Source, Name string
	// URL is the base URL, and Key what keeps other programs and web pages from using it.
	URL, Key string

	args    []string
	process *process
	ready   bool
}

// Installed reports whether llama-server is on the PATH.
func Installed() bool {
	_, err := program.Find(serverName)
	return err == nil
}

// New checks a source that [Resolve] returned, and starts nothing. A window of zero is the default.
func New(source string, window int) (*Server, error) {
	if _, err := program.Find(serverName); errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%w: install llama.cpp", err)
	} else if err != nil {
		return nil, err
	}
	args, err := sourceArgs(source)
	if err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, fmt.Errorf("finding a port for %s: %w", serverName, err)
	}
	args = append(args, "--host", loopback, "--port", strconv.Itoa(free.Addr().(*net.TCPAddr).Port), "--jinja")
	if window > 0 {
		args = append(args, "-c", strconv.Itoa(window))
	}
	return &Server{Source: source, Name: filepath.Base(source), URL: "http://" + free.Addr().String() + "/v1", Key: rand.Text(), args: args}, free.Close()
}

// Start returns at once. It does nothing if the server has been started and has not been seen to fail.
func (s *Server) Start() (err error) {
	if s.process != nil {
		return nil
	}
	cmd := program.Command(context.Background(), serverName, s.args...)
	// The last value counts, so the user's own window wins, and the user's own key does not.
	cmd.Env = slices.Concat([]string{"LLAMA_ARG_CTX_SIZE=" + defaultWindow}, os.Environ(), []string{"LLAMA_API_KEY=" + s.Key})
	s.process, err = launch(cmd)
	return err
}

// Wait returns once the server takes requests, and reports each stage on the way.
// It starts a server that has died again. One that is still starting when ctx ends goes on.
func (s *Server) Wait(ctx context.Context, report func(string)) error {
	if s.ready && s.process.running() {
		return nil
	} else if s.ready {
		s.Stop()
	}
	if err := s.Start(); err != nil {
		return err
	}
	reported := map[string]bool{"": true}
	for stage := fmt.Sprintf("Starting %s for %s.", serverName, s.Name); ; {
		switch s.health(ctx) {
		case http.StatusOK:
			s.ready = true
			return nil
		case http.StatusServiceUnavailable:
			stage = fmt.Sprintf("Loading %s.", s.Name)
		}
		if !reported[stage] {
			reported[stage] = true
			report(stage)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.process.exited:
			return s.Failure()
		case <-time.After(pollGap):
			stage = s.process.download()
		}
	}
}

// health returns the status of the server's health page, or zero.
func (s *Server) health(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(s.URL, "v1")+"health", nil) // the URL is our own
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	_ = resp.Body.Close()
	return resp.StatusCode
}

// Failure returns the last words of a server that has exited, once, and otherwise nil.
func (s *Server) Failure() error {
	if s.process == nil || s.process.running() {
		return nil
	}
	defer s.Stop()
	return s.process.lastWords()
}

// Stop kills the server, which has nothing to save, and does not wait for it.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.cmd.Process.Kill() // it may have exited
	}
	s.process, s.ready = nil, false
}
