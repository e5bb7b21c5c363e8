package model

import (
	"hash/maphash"
	"sync"

	"github.com/cairn/cairn/agent"
)

// encodings remembers the bytes of messages and tools, so that a round encodes only what is new.
type encodings struct {
	sync.Mutex
	pieces map[encodingKey][]byte
	size   int
}

type encodingKey struct {
	habits                    habits
	kind, id, text, reasoning string
	deferred                  bool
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
