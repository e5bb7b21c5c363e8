package compact

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
)

// layout says how a history is sent. It is stored in the thread, so it is resumed, forked and rewound with it.
// The indexes split the history into four: summarised, stubbed, clipped, and whole.
type layout struct {
	Summarised int `json:"summarised,omitempty"`
	Stubbed    int `json:"stubbed,omitempty"`
	Clipped    int `json:"clipped,omitempty"`

	// Pinned are the summarised messages that are sent all the same.
	Pinned  []int  `json:"pinned,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Kept is what Config.Keep gave. It follows the stubs.
	Kept string `json:"kept,omitempty"`
	// Request is the user's latest request at the time, which nothing shortens.
	Request int `json:"request"`
	// Limit is the tokens that each part of a clipped message may take.
	Limit int `json:"limit,omitempty"`

	// Scale is the server's count over ours, and Left the tokens that remained, both at the time.
	Scale float64 `json:"scale,omitempty"`
	Left  int     `json:"left,omitempty"`
}

// sent returns history[i] as it is sent, or false if it is not.
func (l *layout) sent(history []agent.Message, i int) (agent.Message, bool) {
	m := history[i]
	switch {
	case i < l.Summarised && (m.Role != agent.RoleUser || !slices.Contains(l.Pinned, i)):
		return m, false
	case i >= l.Clipped, m.Role == agent.RoleUser && (i == l.Request || m.Source == rulesSource):
		return m, true
	}
	if !utf8.ValidString(m.Text) {
		m.Text = string([]rune(m.Text)) // as storage will mend it, so that it is cut alike after a resume
	}
	if i < l.Stubbed {
		return stub(m), true
	}
	return shorten(m, l.Limit), true
}

// live returns the indexes of the messages that are still sent, in order. Nothing looks at the others again,
// so what has been summarised costs later rounds no time.
func (l *layout) live(history []agent.Message) (indexes []int) {
	summarised := min(l.Summarised, len(history))
	for _, i := range l.Pinned {
		if i >= 0 && i < summarised {
			indexes = append(indexes, i)
		}
	}
	for i := summarised; i < len(history); i++ {
		indexes = append(indexes, i)
	}
	return indexes
}

// notes returns the messages of our own that go before history[i].
func (l *layout) notes(i int) (notes []agent.Message) {
	add := func(text string) {
		notes = append(notes, agent.Message{Role: agent.RoleUser, Source: stateKey, Text: text})
	}
	if i == l.Summarised && i > 0 {
		add("<summary>\nYour notes on the earlier work, whose messages were removed to save room:\n" + l.Summary + "\n</summary>")
	}
	if i == l.Stubbed && l.Kept != "" {
		add(l.Kept)
	}
	return notes
}

// align moves the boundaries off results, where they can land if a damaged log has lost a message.
func (l *layout) align(history []agent.Message) {
	for _, boundary := range []*int{&l.Summarised, &l.Stubbed} {
		*boundary = max(0, min(*boundary, len(history)))
		for *boundary < len(history) && history[*boundary].Role == agent.RoleTool {
			*boundary++
		}
	}
	l.Clipped = min(l.Clipped, len(history))
}

// view is a history as a layout sends it, kept up to date at the cost of only what is new.
type view struct {
	layout
	source, messages []agent.Message
	overhead, size   int
	// scale turns our estimate into the server's count, and reported is the last such count.
	scale    float64
	reported int
}

func (v *view) tokens() int { return int(float64(v.overhead+v.size) * v.scale) }

// follow brings the view up to req.
func (v *view) follow(req agent.Request) {
	history := req.Messages
	v.overhead = overhead(req)
	if v.source == nil || !extends(history, v.source, v.Summarised) {
		v.align(history)
		v.messages, v.size = nil, 0
		v.scale, v.reported = cmp.Or(v.Scale, 1), 0
		v.source = history[:v.Summarised]
		for _, i := range v.live(v.source) {
			if m, sent := v.sent(history, i); sent {
				v.add(m)
			}
		}
		v.add(v.notes(v.Summarised)...)
	}
	for i := len(v.source); i < len(history); i++ {
		if i >= v.Clipped && history[i].Role == agent.RoleAssistant {
			v.calibrate(history[i].Usage.Input)
		}
		if m, sent := v.sent(history, i); sent {
			v.add(m)
		}
		v.add(v.notes(i + 1)...)
	}
	v.source = history
}

func (v *view) add(messages ...agent.Message) {
	v.messages, v.size = append(v.messages, messages...), v.size+cost(messages...)
}

// calibrate believes a reported count that is near our own and, like the request, has grown.
func (v *view) calibrate(reported int) {
	const least, most = 0.55, 2.5
	ratio := float64(reported) / float64(v.overhead+v.size)
	switch {
	case reported == 0:
		return
	case ratio < least || ratio > most || reported == v.reported:
		v.scale = 1
	case reported > v.reported && v.reported > 0:
		v.scale = ratio
	}
	v.reported = reported
}

// extends reports whether history starts with earlier, from that index on. It always does, unless other middleware edits requests.
func extends(history, earlier []agent.Message, from int) bool {
	if len(history) < len(earlier) {
		return false
	}
	for i := from; i < len(earlier); i++ {
		if a, b := &history[i], &earlier[i]; a != b && (a.Role != b.Role || a.Text != b.Text || a.Reasoning != b.Reasoning ||
			!sameSlice(a.Calls, b.Calls) || !sameSlice(a.Images, b.Images)) {
			return false
		}
	}
	return true
}

func sameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
