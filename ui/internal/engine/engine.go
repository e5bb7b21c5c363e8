// Package engine holds what lives as long as the process: the models, and the one meter of cost.
package engine

import (
	"sync"

	"github.com/cairn/cairn/ui/internal/local"
)

// Engine serves any number of conversations at once. The zero value is ready.
type Engine struct {
	Meter Meter

	mu sync.Mutex
	// servers are the llama-servers that cairn runs, by the model that they hold.
	servers map[string]*sharedServer
}

// sharedServer is a local server, which stops when the last model that uses it is released.
type sharedServer struct {
	// turn is held by whoever is using the server's methods.
	turn chan struct{}
	*local.Server
	users int
}

func (e *Engine) useServer(source string, window int) (*sharedServer, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.servers[source] == nil {
		server, err := local.New(source, window)
		if err != nil {
			return nil, err
		}
		_ = server.Start() // a head start: the first wait tries again, and reports
		if e.servers == nil {
			e.servers = map[string]*sharedServer{}
		}
		e.servers[source] = &sharedServer{turn: make(chan struct{}, 1), Server: server}
	}
	e.servers[source].users++
	return e.servers[source], nil
}

func (e *Engine) releaseServer(s *sharedServer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s.users--
	if s.users == 0 {
		s.turn <- struct{}{}
		s.Stop()
		<-s.turn
		delete(e.servers, s.Source)
	}
}
