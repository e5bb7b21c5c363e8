package frontend

import (
	"sync"

	"github.com/cairn/cairn/agent"
)

// Notices are remarks that wait for a good moment to be shown.
type Notices struct {
	mu      sync.Mutex // guards waiting and made
	waiting []string
	made    map[string]bool
}

// Add queues a remark, unless it has been made before.
func (n *Notices) Add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.made == nil {
		n.made = map[string]bool{}
	}
	if !n.made[text] {
		n.made[text] = true
		n.waiting = append(n.waiting, text)
	}
}

// Show emits the remarks that have not been shown. A run does so by itself.
func (n *Notices) Show(emit func(agent.Event)) {
	n.mu.Lock()
	waiting := n.waiting
	n.waiting = nil
	n.mu.Unlock()
	for _, text := range waiting {
		emit(agent.NoticeEvent{Text: text})
	}
}
