package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/proc"
)

const (
	maxStderr  = 1000
	maxMessage = 64 << 20
	// exitGrace is how long a server has to leave by itself once its input is closed.
	exitGrace = 100 * time.Millisecond
)

// link is the way to one server.
type link struct {
	transport sdk.Transport
	// close frees what the link holds, and adds what it knows to the error that ended it.
	close func(error) error
}

func (p *Pool) spawn(server Server) (link, error) {
	cmd := exec.Command(server.Command, server.Args...)
	cmd.Dir, cmd.Env = files.Abs(p.dir, server.Dir), slices.Concat(os.Environ(), p.env, []string{"CLAUDE_PROJECT_DIR=" + p.dir})
	for name, value := range server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	words := clip.NewLast(maxStderr)
	stderr, err := proc.NewPipe(words)
	if err != nil {
		return link{}, err
	}
	// Not StdoutPipe, which would lose an answer that comes just before the server exits.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		stderr.Finish()
		return link{}, err
	}
	defer theirs.Close() //nolint:errcheck // the server has its own copy
	cmd.Stdout, cmd.Stderr = theirs, stderr.File
	stdin, err := cmd.StdinPipe()
	var process *proc.Process
	if err == nil {
		process, err = p.keeper.Start(cmd, (*exec.Cmd).Start)
	}
	if err != nil {
		stderr.Finish()
		return link{}, errors.Join(err, stdout.Close())
	}
	return link{&sdk.IOTransport{Reader: onlyMessages(stdout, words), Writer: stdin, MaxLineLength: maxMessage}, func(err error) error {
		_, _ = stdin.Close(), stdout.Close()
		select {
		case <-process.Exited():
			err = fmt.Errorf("%w (exit code %d)", err, process.Wait())
		case <-time.After(exitGrace):
		}
		process.Kill()
		stderr.Finish()
		if words.String() != "" {
			return fmt.Errorf("%w: %s", err, words.String())
		}
		return err
	}}, nil
}

// messages reads a server's output without the banners and logs that some mix into it.
type messages struct {
	io.Closer
	lines   *bufio.Scanner
	stray   io.Writer
	pending []byte
}

func onlyMessages(stdout io.ReadCloser, stray io.Writer) io.ReadCloser {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessage)
	return &messages{Closer: stdout, lines: lines, stray: stray}
}

func (m *messages) Read(p []byte) (int, error) {
	for len(m.pending) == 0 {
		if !m.lines.Scan() {
			if errors.Is(m.lines.Err(), bufio.ErrTooLong) {
				return 0, fmt.Errorf("it sent a message of more than %d MB", maxMessage>>20)
			}
			return 0, cmp.Or(m.lines.Err(), io.EOF)
		}
		line := slices.Concat(m.lines.Bytes(), []byte("\n"))
		m.pending = messageIn(line)
		if m.pending == nil {
			_, _ = m.stray.Write(line)
		}
	}
	n := copy(p, m.pending)
	m.pending = m.pending[n:]
	return n, nil
}

// messageIn also finds a message that follows a log with no line end of its own.
func messageIn(line []byte) []byte {
	const mostTries = 8
	for range mostTries {
		start := bytes.Index(line, []byte(`{"`))
		if brace := bytes.IndexByte(line, '{'); brace == 0 || start < 0 {
			start = brace
		}
		if start < 0 {
			break
		}
		line = line[start:]
		if _, err := jsonrpc.DecodeMessage(line); err == nil && json.Valid(line) {
			return line
		} else if id := answeredID(line); id != nil {
			failure, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": map[string]any{ // the id came as JSON
				"code": jsonrpc.CodeParseError, "message": "the server's answer is malformed, or nested too deeply"}})
			return append(failure, '\n')
		}
		line = line[1:]
	}
	return nil
}

// answeredID returns the id of a whole answer that the SDK cannot read, or nil if line is something else.
// Its call would otherwise wait until it timed out.
func answeredID(line []byte) any {
	tokens := json.NewDecoder(bytes.NewReader(line))
	tokens.UseNumber()
	fields, depth := map[json.Token]json.Token{}, 0
	var key json.Token
	for {
		token, err := tokens.Token() // which takes any depth
		if err != nil {
			return nil
		}
		if depth == 1 && key == nil {
			key = token
		} else if depth == 1 {
			fields[key], key = token, nil
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth == 0 {
			break
		}
	}
	number, _ := fields["id"].(json.Number) // as the SDK's own ids are
	id, err := number.Int64()
	if err != nil || tokens.More() || fields["jsonrpc"] != "2.0" || fields["method"] != nil {
		return nil
	}
	return id
}
