package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/proc"
)

const (
	maxStderr = 1000
	// exitGrace is how long a server has to leave by itself once its input is closed.
	exitGrace = 100 * time.Millisecond
)

// link is the way to one server.
type link struct {
	transport sdk.Transport
	// close frees what the link holds, and adds what it knows to the error that ended it.
	close func(error) error
}

func (p *Pool) open(server Server) (link, error) {
	switch {
	case (server.Command == "") == (server.URL == ""):
		return link{}, errors.New("it needs either command or url, and not both")
	case server.URL != "":
		return dial(server)
	}
	return p.spawn(server)
}

func (p *Pool) spawn(server Server) (link, error) {
	cmd := exec.Command(server.Command, server.Args...)
	cmd.Dir, cmd.Env = p.dir, proc.Environ(p.hideEnv)
	for name, value := range server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var words lastWords
	stderr, err := proc.NewPipe(&words)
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
	return link{&sdk.IOTransport{Reader: stdout, Writer: stdin}, func(err error) error {
		_, _ = stdin.Close(), stdout.Close()
		select {
		case <-process.Exited():
			err = fmt.Errorf("%w (exit code %d)", err, process.Wait())
		case <-time.After(exitGrace):
		}
		process.Kill()
		if stderr.Finish(); strings.TrimSpace(string(words)) != "" {
			return fmt.Errorf("%w: %s", err, strings.TrimSpace(clip.Valid(string(words))))
		}
		return err
	}}, nil
}

// lastWords keeps the end of a stream.
type lastWords string

func (w *lastWords) Write(p []byte) (int, error) {
	*w = lastWords(clip.Tail(string(*w)+string(p[max(len(p)-2*maxStderr, 0):]), maxStderr))
	return len(p), nil
}

func dial(server Server) (link, error) {
	address, err := url.Parse(server.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return link{}, errors.New("its url must start with http:// or https://")
	}
	client := &http.Client{Transport: credentials{address, server.Headers}}
	endpoint := *address
	endpoint.RawQuery = ""
	return link{&sdk.StreamableClientTransport{Endpoint: endpoint.String(), HTTPClient: client, DisableStandaloneSSE: true},
		func(err error) error { return err }}, nil
}

// credentials adds the headers and the query to the requests for one server. Added this late, a key
// in them reaches neither an error message nor the target of a redirect elsewhere.
type credentials struct {
	server  *url.URL
	headers map[string]string
}

func (c credentials) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == c.server.Scheme && request.URL.Host == c.server.Host {
		request = request.Clone(request.Context())
		request.URL.RawQuery = cmp.Or(request.URL.RawQuery, c.server.RawQuery)
		for name, value := range c.headers {
			request.Header.Set(name, value)
		}
	}
	return http.DefaultTransport.RoundTrip(request)
}
