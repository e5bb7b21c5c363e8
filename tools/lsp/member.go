package lsp

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	maxStarts = 3
	// maxWaiting is how many jobs a server may be behind. Past that, edits go unchecked.
	maxWaiting = 256
)

// member is one server of a pool, through all its runs. One goroutine talks to it, so that an edit
// never waits on a pipe.
type member struct {
	pool    *Pool
	server  Server
	program func() (string, error)
	jobs    chan *job

	mu sync.Mutex // guards the rest
	// changed is closed whenever the server says something that a job may wait for.
	changed   chan struct{}
	status    Status
	starts    int
	documents map[string]*document
	// busy has the tokens of what the server says that it is working on.
	busy     map[string]bool
	lastWord time.Time
	// editing counts, by path, the edits that have begun and that the server has not been given.
	editing map[string]int
	// tells means that the server sends errors unasked.
	tells bool
	// slow means that the last edit had no answer in time.
	slow bool
	// editor is the thread that made the last edit, and is to hear of late errors.
	editor string
}

// job is a file that was read, or one that was changed from before to after.
type job struct {
	path          string
	before, after *string
	// sent is closed once the server has the file's last text, and version then says which that is.
	sent    chan struct{}
	version int
}

func newMember(pool *Pool, name string, server Server) *member {
	return &member{pool: pool, server: server, status: Status{Name: name, State: Idle}, jobs: make(chan *job, maxWaiting),
		changed: make(chan struct{}), editing: map[string]int{},
		program: sync.OnceValues(func() (string, error) { return pool.locate(name, server.Command) })}
}

// isWanted reports whether the server is configured, or else on the PATH.
func (m *member) isWanted() bool {
	_, configured := m.pool.config.Servers[m.now().Name]
	_, err := m.program()
	return configured || err == nil
}

func (m *member) now() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.status
}

// update changes the member, and wakes those who wait.
func (m *member) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	close(m.changed)
	m.changed = make(chan struct{})
}

// submit starts the server if need be, and reports whether it will get to the job.
func (m *member) submit(j *job) (taken bool) {
	m.update(func() {
		if stopped := m.status.State == Idle || m.status.State == Failed; stopped && (m.starts == maxStarts || m.pool.ctx.Err() != nil) {
			return
		} else if stopped {
			m.starts++
			m.status.State, m.status.Error = Starting, ""
			m.documents, m.busy = map[string]*document{}, map[string]bool{}
			m.pool.running.Go(m.live)
		}
		select {
		case m.jobs <- j:
			taken = true
		default:
		}
	})
	return taken
}

// live is one run of the server.
func (m *member) live() {
	c, err := m.launch()
	if err == nil {
		err = m.supervise(c)
	}
	m.update(func() {
		m.status.State, m.status.Error, m.documents = Failed, err.Error(), nil
		for len(m.jobs) > 0 {
			m.finish(<-m.jobs)
		}
	})
}

// supervise returns why the server has ended. Closing it frees a worker that is stuck in a write.
func (m *member) supervise(c *client) error {
	var working sync.WaitGroup
	defer working.Wait()
	ctx, cancel := context.WithCancelCause(m.pool.ctx)
	defer cancel(nil)
	working.Go(func() { cancel(m.serve(ctx, c)) })
	select {
	case <-c.conn.DisconnectNotify():
		cancel(errors.New("it broke the connection"))
	case <-ctx.Done():
	}
	return c.close(context.Cause(ctx))
}

func (m *member) serve(ctx context.Context, c *client) error {
	if err := c.initialize(ctx, m.pool.root); err != nil {
		return err
	}
	m.update(func() { m.status.State = Ready })
	w := &worker{member: m, client: c}
	for {
		select {
		case j := <-m.jobs:
			w.do(ctx, j)
			m.update(func() { m.finish(j) })
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// finish needs the lock.
func (m *member) finish(j *job) {
	if j.after != nil {
		m.endEdit(j.path)
	}
	close(j.sent)
}

// endEdit needs the lock.
func (m *member) endEdit(path string) {
	m.editing[path]--
	if m.editing[path] == 0 {
		delete(m.editing, path)
	}
}

func (m *member) progressed(token, kind string) {
	m.update(func() {
		m.lastWord = time.Now()
		if kind == "end" {
			delete(m.busy, token)
		} else {
			m.busy[token] = true
		}
	})
}

// await returns once done holds and the server has then said nothing for quiet, or when ctx ends.
// done is called with the lock held.
func (m *member) await(ctx context.Context, quiet time.Duration, done func() bool) {
	for ctx.Err() == nil {
		m.mu.Lock()
		holds, changed, left, failed := done(), m.changed, quiet-time.Since(m.lastWord), m.status.State == Failed
		m.mu.Unlock()
		var rested <-chan time.Time
		if failed || holds && left <= 0 {
			return
		} else if holds {
			rested = time.After(left)
		}
		select {
		case <-changed:
		case <-rested:
		case <-ctx.Done():
		}
	}
}
