package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/cairn/cairn/agent"
)

// syncDelay bounds what a power cut can take, without making any append wait for the disk.
const syncDelay = 2 * time.Second

// Conversation is one conversation, locked until Close. It is the [agent.Checkpointer] of the thread with its ID.
type Conversation struct {
	id       string
	warnings []string

	mu     sync.Mutex
	log    logFile
	last   int
	closed bool
	// opened is the log as Open read it, until the first Load takes it.
	opened *tree
	flush  *time.Timer
	// large has the last large value of each key, to store the next as a patch of it.
	large map[string]written
}

// ID returns the conversation's id.
func (c *Conversation) ID() string { return c.id }

// Warnings tells of the damage that was found on opening.
func (c *Conversation) Warnings() []string { return c.warnings }

// Load implements [agent.Checkpointer].
func (c *Conversation) Load(_ context.Context, thread string) ([]agent.Record, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.serves(thread); err != nil {
		return nil, err
	}
	t, err := c.tree()
	if err != nil {
		return nil, err
	}
	return t.records(), nil
}

// Append implements [agent.Checkpointer].
func (c *Conversation) Append(_ context.Context, thread string, records ...agent.Record) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.serves(thread); err != nil || len(records) == 0 {
		return err
	}
	if len(records) == 1 && records[0].Message == nil && records[0].Key != "" && len(records[0].Value) > smallValue && !c.log.old {
		return c.appendLarge(records[0])
	}
	return c.append(lineOf(c.last+1, records), len(records))
}

func (c *Conversation) appendLarge(record agent.Record) error {
	if c.large == nil {
		c.large = map[string]written{}
	}
	l, now := c.large[record.Key].shorten(c.last+1, record)
	if err := c.append(l, 1); err != nil {
		return err
	}
	c.large[record.Key] = now
	return nil
}

// Position returns a token for the conversation as it is now. It stays good after a restart, and in a fork.
func (c *Conversation) Position() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last
}

// Rewind makes Load return only the first keep of the records that it returns now, and those
// appended later. Open the thread again afterwards.
func (c *Conversation) Rewind(keep int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, err := c.tree()
	if err != nil {
		return err
	}
	branch, position := t.current(), 0
	if keep < 0 || keep > len(branch) {
		return about(c.id, fmt.Errorf("cannot keep %d of its %d records", keep, len(branch)))
	} else if keep > 0 {
		position = branch[keep-1].n
	}
	return c.append(line{N: c.last + 1, BackTo: &position}, 1)
}

// Return makes the conversation what it was at an earlier [Conversation.Position], across any rewinds.
func (c *Conversation) Return(position int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if position < 0 || position > c.last {
		return about(c.id, fmt.Errorf("it has no position %d", position))
	}
	return c.append(line{N: c.last + 1, BackTo: &position}, 1)
}

// Close flushes the conversation to disk and unlocks it.
func (c *Conversation) Close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.flush != nil {
		c.flush.Stop()
		err = c.log.file.Sync()
	}
	c.closed, c.flush, c.opened = true, nil, nil
	return about(c.id, errors.Join(err, c.log.close()))
}

func (c *Conversation) serves(thread string) error {
	if thread != c.id {
		return about(c.id, fmt.Errorf("it cannot hold the thread %q", thread))
	}
	return nil
}

func (c *Conversation) tree() (*tree, error) {
	if t := c.opened; t != nil {
		c.opened = nil
		return t, nil
	}
	if c.last == 0 {
		return &tree{}, nil
	}
	t, err := readLog(c.log.path)
	return t, about(c.id, err)
}

// append writes a line that uses up count numbers.
func (c *Conversation) append(l line, count int) error {
	if c.closed {
		return about(c.id, os.ErrClosed)
	}
	if c.log.file == nil {
		if err := c.log.open(os.O_CREATE | os.O_EXCL); err != nil {
			return about(c.id, err)
		}
	}
	if err := c.log.append(l); err != nil {
		return about(c.id, err)
	}
	c.last, c.opened = c.last+count, nil
	if file := c.log.file; c.flush == nil {
		c.flush = time.AfterFunc(syncDelay, func() {
			c.mu.Lock()
			c.flush = nil
			c.mu.Unlock()
			_ = file.Sync() // a disk that fails here will fail the next append too
		})
	}
	return nil
}
