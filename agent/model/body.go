package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"hash/maphash"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
)

// object is a JSON object. Its keys are written in order, so the same value is always the same bytes.
type object = map[string]any

// body returns a request in pieces. The history comes last, and each message's bytes depend only on
// what precedes it, so a request extends the one before and the provider's cache hits.
func (c *Client) body(req agent.Request, h habits) [][]byte {
	c.encodings.Lock()
	defer c.encodings.Unlock()
	b := &builder{habits: h, origin: c.origin, cache: &c.encodings, pieces: make([][]byte, 0, len(req.Messages)+len(req.Tools)+8)}
	offersTools := len(req.Tools) > 0
	if h.has(textTools) {
		req = withToolsAsText(req)
	}
	fields, tool, list, history := c.chatFields, b.chatTool, `"messages":[`, b.chatHistory
	if h.has(useResponses) {
		fields, tool, list, history = c.responsesFields, b.responsesTool, `"input":[`, b.responsesHistory
	}
	head := fields(req, h)
	head["model"], head["stream"] = c.model, true
	if offersTools && h.has(textTools) && !h.has(noStop|useResponses) {
		head["stop"] = callStops
	}
	for name, value := range c.extra {
		head[name] = value
	}
	b.text(strings.TrimSuffix(string(encode(head)), "}") + ",")
	if len(req.Tools) > 0 {
		b.text(`"tools":[`)
		for _, t := range req.Tools {
			key := encodingKey{kind: "tool " + t.Name, text: t.Description, rest: maphash.Bytes(seed, t.Schema)}
			b.cached(key, func() []object { return []object{tool(t)} })
		}
		b.text("],")
	}
	b.text(list)
	history(req)
	b.text("]}")
	c.encodings.trim(length(b.pieces))
	return b.pieces
}

// builder collects the pieces of a request.
type builder struct {
	habits
	origin string
	cache  *encodings
	pieces [][]byte
	// inList is set when the next item needs its comma.
	inList bool
}

func (b *builder) text(text string) { b.pieces, b.inList = append(b.pieces, []byte(text)), false }

// cached adds the list items that build returns, which it calls only if key is new.
func (b *builder) cached(key encodingKey, build func() []object) {
	key.habits = b.habits
	piece, known := b.cache.pieces[key]
	if !known {
		for _, item := range build() {
			piece = append(append(piece, ','), encode(item)...)
		}
		b.cache.put(key, piece)
	}
	if len(piece) == 0 {
		return
	}
	if !b.inList {
		piece = piece[1:]
	}
	b.pieces, b.inList = append(b.pieces, piece), true
}

// encodings remembers the bytes of messages and tools, so that a round encodes only what is new.
type encodings struct {
	sync.Mutex
	pieces map[encodingKey][]byte
	size   int
}

type encodingKey struct {
	habits                    habits
	kind, id, text, reasoning string
	rest                      uint64
}

var seed = maphash.MakeSeed()

func keyOf(m *agent.Message) encodingKey {
	key := encodingKey{kind: string(m.Role), id: m.CallID, text: m.Text, reasoning: m.Reasoning}
	mix := func(sum uint64) { key.rest = maphash.Comparable(seed, [2]uint64{key.rest, sum}) }
	mix(maphash.Bytes(seed, m.Native))
	for _, call := range m.Calls {
		mix(maphash.Comparable(seed, [2]string{call.ID, call.Name}))
		mix(maphash.Bytes(seed, call.Args))
		mix(maphash.Bytes(seed, call.Native))
	}
	for _, image := range m.Images {
		mix(maphash.String(seed, image.MIME))
		mix(maphash.Bytes(seed, image.Data))
	}
	return key
}

func (e *encodings) put(key encodingKey, piece []byte) {
	if e.pieces == nil {
		e.pieces = map[encodingKey][]byte{}
	}
	e.pieces[key], e.size = piece, e.size+len(piece)
}

// trim forgets everything once most of it is no longer sent, as after a compaction.
func (e *encodings) trim(inUse int) {
	if e.size > 2*inUse+1<<20 {
		e.pieces, e.size = nil, 0
	}
}

func length(pieces [][]byte) (n int) {
	for _, piece := range pieces {
		n += len(piece)
	}
	return n
}

// encode returns value as JSON, or null if it holds raw JSON that is malformed.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return json.RawMessage("null")
	}
	return bytes.TrimSpace(out.Bytes())
}

// valid mends text as a round trip through JSON does, so that its bytes are the same after a resume.
func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// visible returns a message's text and images, or a note in place of images that the model cannot take.
func (b *builder) visible(m *agent.Message) (string, []agent.Image) {
	if len(m.Images) > 0 && b.has(noImages) {
		return valid(m.Text) + "\n[An image was left out here, because this model cannot see images.]", nil
	}
	return valid(m.Text), m.Images
}

func dataURL(image agent.Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// maxCallID is the longest id that OpenAI takes.
const maxCallID = 40

// callID maps an id that the server would refuse to one that it takes, the same one every time.
func (b *builder) callID(id string) string {
	nine := len(id) == 9 && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
	if nine || !b.has(strictTurns) && len(id) <= maxCallID {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:5])[:9]
}

// native is what a provider wants back of its own message or call. It is stored with the conversation.
type native struct {
	From string `json:"from"`
	// Field is the name that the reasoning came under, "think" if it came inside the text,
	// or "thinking" if as a part of the content.
	Field   string            `json:"field,omitempty"`
	Details json.RawMessage   `json:"details,omitempty"`
	Items   []json.RawMessage `json:"items,omitempty"`
	Phase   string            `json:"phase,omitempty"`
	Extra   json.RawMessage   `json:"extra,omitempty"`
	// Written is the text of a call that could not be read.
	Written string `json:"written,omitempty"`
}

// native decodes raw, unless it came from another provider or this one refuses it.
func (b *builder) native(raw json.RawMessage) native {
	var n native
	if b.has(noReasoning) || json.Unmarshal(raw, &n) != nil || n.From != b.origin {
		return native{}
	}
	return n
}
