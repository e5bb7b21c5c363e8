package frontend

import (
	"errors"
	"sync"

	"github.com/cairn/cairn/agent"
)

// Notices are remarks that wait for a good moment to be shown.
type Notices struct {
	mu      sync.Mutex // guards waiting and made
	waiting []error
	made    map[string]bool
}

// Add queues a remark, unless it has been made before.
func (n *Notices) Add(message error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.made == nil {
		n.made = map[string]bool{}
	}
	if text := message.Error(); !n.made[text] {
		n.made[text] = true
		n.waiting = append(n.waiting, message)
	}
}

// AddText is Add for words that come from elsewhere.
func (n *Notices) AddText(text string) { n.Add(errors.New(text)) }

// Show emits the remarks that have not been shown. A run does so by itself.
func (n *Notices) Show(emit func(agent.Event)) {
	n.mu.Lock()
	waiting := n.waiting
	n.waiting = nil
	n.mu.Unlock()
	for _, message := range waiting {
		emit(agent.Notice(message))
	}
}
