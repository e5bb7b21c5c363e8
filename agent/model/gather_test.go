package model

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/cairn/cairn/agent"
)

// drip is a connection on which size bytes arrive every gap, on synctest's clock.
type drip struct {
	begun                    time.Time
	gap                      time.Duration
	size, total, read, reads int
}

func (d *drip) Read(p []byte) (int, error) {
	if d.read == d.total {
		return 0, io.EOF
	}
	time.Sleep(time.Until(d.begun.Add(time.Duration(d.read/d.size+1) * d.gap)))
	n := min(len(p), min(int(time.Since(d.begun)/d.gap)*d.size, d.total)-d.read)
	d.read, d.reads = d.read+n, d.reads+1
	return n, nil
}

func TestOnlyALongFastStreamIsGathered(t *testing.T) {
	for name, c := range map[string]struct {
		gap                     time.Duration
		size, pieces, mostReads int
		mostDelay               time.Duration
	}{
		"fast":    {time.Millisecond, 200, 1000, 250, 2 * fastGap},
		"short":   {time.Millisecond, 200, freeReads, freeReads, 0},
		"slow":    {20 * time.Millisecond, 200, 1000, 1000, 0},
		"backlog": {time.Millisecond, 1 << 20, 10, 10 << 10, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := &drip{begun: time.Now(), gap: c.gap, size: c.size, total: c.size * c.pieces}
			n, err := io.Copy(io.Discard, &gatherer{source: d})
			delay := time.Since(d.begun) - time.Duration(c.pieces)*c.gap
			if int(n) != d.total || err != nil || d.reads > c.mostReads || delay > c.mostDelay {
				t.Errorf("%s: %d bytes in %d reads, %v late: %v", name, n, d.reads, delay, err)
			}
		})
	}
}

func TestABacklogOfSmallRecordsIsReadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begun := time.Now()
		_, err := io.Copy(io.Discard, &gatherer{source: iotest.OneByteReader(strings.NewReader(strings.Repeat("a", 1000)))})
		if took := time.Since(begun); err != nil || took > 0 {
			t.Errorf("took %v: %v", took, err)
		}
	})
}

func TestDeltasThatComeTogetherAreOneEventAndNoneWaitsForTheNext(t *testing.T) {
	events, seen := []agent.Event{}, make(chan struct{})
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, data(delta(`"reasoning":"a"`), delta(`"reasoning":"b"`), delta(`"content":"c"`), delta(`"content":"d"`)))
		w.(http.Flusher).Flush()
		<-seen
		fmt.Fprint(w, data(delta(`"content":"e"`), delta(`"reasoning":"f"`), "[DONE]"))
	})
	_, err := s.open(t, "test:m").Generate(t.Context(), agent.Request{Messages: []agent.Message{user("Hello.")}, Round: 7, Emit: func(e agent.Event) {
		events = append(events, e)
		if len(events) == 2 {
			close(seen)
		}
	}})
	want := []agent.Event{agent.ReasoningEvent{Text: "ab", Round: 7}, agent.TextEvent{Text: "cd", Round: 7},
		agent.TextEvent{Text: "e", Round: 7}, agent.ReasoningEvent{Text: "f", Round: 7}}
	if err != nil || !slices.Equal(events, want) {
		t.Errorf("got %v, %v", events, err)
	}
}
