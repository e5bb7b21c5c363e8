package model

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
)

// object is a JSON object. Its keys are written in order, so the same value is always the same bytes.
type object = map[string]any

// settings are what may change between the attempts at one request.
type settings struct {
	habits
	// limit is the output limit in tokens, or zero to leave it to the server.
	limit int
	// withheld has the marks of the images and texts that the server has refused.
	withheld []string
}

// builder holds what every wire needs to compose a request, and collects its lists.
type builder struct {
	settings
	model, origin, effort string
	tools                 []agent.Tool
	// stops are the texts at which the server should end the reply.
	stops []string
	// deferred are the tools that the server learns of from a search's result, and not from the list.
	deferred map[string]bool
	// firstFresh is the first message whose reasoning the server still takes back.
	firstFresh int

	cache  *encodings
	pieces [][]byte
	// inList is set when the next item needs its comma.
	inList bool
}

func (c *Client) compose(req agent.Request, s settings) payload {
	c.encodings.Lock()
	defer c.encodings.Unlock()
	b := &builder{settings: s, model: c.model, origin: c.origin, effort: c.options.Effort, tools: req.Tools, cache: &c.encodings,
		pieces: make([][]byte, 0, len(req.Messages)+len(req.Tools)+8)}
	req.Messages = c.withhold(req.Messages, s.withheld)
	if s.has(textTools) {
		if len(req.Tools) > 0 && !s.has(noStop) {
			b.stops = callStops
		}
		req = withToolsAsText(req)
	}
	b.firstFresh = b.findFresh(req.Messages)
	p := s.wire().compose(b, req)
	c.encodings.trim(length(p.lists))
	return p
}

func (b *builder) open(text string) {
	b.pieces = append(b.pieces, []byte(text))
	b.inList = false
}

func (b *builder) close(text string) {
	b.pieces = append(b.pieces, []byte(text))
	b.inList = true
}

// add adds encoded items, each of which starts with a comma, to the open list.
func (b *builder) add(items []byte) {
	if len(items) == 0 {
		return
	}
	if !b.inList {
		items = items[1:]
	}
	b.pieces = append(b.pieces, items)
	b.inList = true
}

// encoded returns the items that build gives, which it calls only if key is new.
func (b *builder) encoded(key encodingKey, build func() []any) []byte {
	key.habits = b.habits
	items, known := b.cache.pieces[key]
	if !known {
		for _, item := range build() {
			items = append(append(items, ','), encode(item)...)
		}
		b.cache.put(key, items)
	}
	return items
}

// encodedMessage returns the items for history[i], without its reasoning if that is stale.
func (b *builder) encodedMessage(history []agent.Message, i int, build func(*agent.Message) []any) []byte {
	m := &history[i]
	if i < b.firstFresh && m.Role == agent.RoleAssistant {
		m = withoutReasoning(*m)
	}
	return b.encoded(keyOf(m), func() []any { return build(m) })
}

func (b *builder) addTools(tools []agent.Tool, build func(agent.Tool) any) {
	if len(tools) == 0 {
		return
	}
	b.open(`"tools":[`)
	for _, t := range tools {
		key := encodingKey{kind: "tool " + t.Name, deferred: b.deferred[t.Name], text: t.Description, rest: maphash.Bytes(seed, t.Schema)}
		b.add(b.encoded(key, func() []any { return []any{build(t)} }))
	}
	b.close("],")
}

// cacheKey sends a conversation's requests to the same machine at the provider, where its cache is.
func (b *builder) cacheKey(req agent.Request) string {
	if b.has(noCacheKey) || len(req.Messages) == 0 {
		return ""
	}
	const enough = 4 << 10
	first := req.Messages[0].Text
	return digest(req.System + valid(first[:min(len(first), enough)]))[:32]
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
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

// valid corrects text as a round trip through JSON does, so that its bytes are the same after a resume.
func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

func dataURL(image agent.Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// The longest id and name of a call that OpenAI takes.
const maxCallID, maxCallName = 40, 64

func notAlphanumeric(r rune) bool {
	return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

func notInName(r rune) bool { return notAlphanumeric(r) && r != '_' && r != '-' }

// callID maps an id that the server would refuse to one that it takes, the same one every time.
func (b *builder) callID(id string) string {
	fits := len(id) <= maxCallID && (b.has(ownCallIDs) && !b.has(useMessages) || !strings.ContainsFunc(id, notInName))
	if b.has(strictTurns) {
		fits = len(id) == 9 && !strings.ContainsFunc(id, notAlphanumeric)
	}
	if fits {
		return id
	}
	return digest(id)[:9]
}

// callName makes a name that a model invented one that servers take back. Otherwise it would fail every later request.
func (b *builder) callName(name string) string {
	if slices.ContainsFunc(b.tools, func(t agent.Tool) bool { return t.Name == name }) {
		return name
	}
	name = strings.Map(func(r rune) rune {
		if notInName(r) {
			return '_'
		}
		return r
	}, name)
	return cmp.Or(name[:min(len(name), maxCallName)], "unnamed")
}
