package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/agent"
)

// planAfter is a plan of that many steps, of which some are done.
func planAfter(steps, done int) agent.Record {
	var plan []map[string]any
	for i := range steps {
		plan = append(plan, map[string]any{"content": fmt.Sprint("第", i, "步, ", strings.Repeat("x", 60)), "done": i < done})
	}
	return agent.Record{Key: "plan", Value: must(json.Marshal(plan))}
}

func TestVersionTwoIsRead(t *testing.T) {
	got, warnings, err := Dir("testdata").Read("version2")
	if want := []agent.Record{planAfter(8, 0), planAfter(8, 1), planAfter(8, 2)}; !reflect.DeepEqual(got, want) || warnings != nil {
		t.Errorf("got %s, %v, %v", must(json.Marshal(got)), warnings, err)
	}
}

func TestAPlanTakesRoomInProportionToItsSteps(t *testing.T) {
	size := func(steps int) int {
		d := Dir(t.TempDir())
		c := d.New()
		for done := range steps {
			check(c.Append(t.Context(), c.ID(), planAfter(steps, done)))
		}
		check(c.Close())
		return len(must(os.ReadFile(d.Path(c.ID()))))
	}
	if small, large := size(50), size(200); large > 5*small {
		t.Errorf("50 steps take %d bytes, and 200 take %d", small, large)
	}
}

func TestLargeValuesComeBackAsTheyWereSaved(t *testing.T) {
	d := Dir(t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		c, words := d.New(), slices.Repeat([]string{"a long enough word"}, 60)
		var want []agent.Record
		for range rapid.IntRange(1, 20).Draw(t, "saves") {
			if len(want) > 1 && rapid.Bool().Draw(t, "rewind") {
				want = want[:len(want)-1]
				check(c.Rewind(len(want)))
			}
			words[rapid.IntRange(0, 59).Draw(t, "at")] = rapid.StringOf(rapid.SampledFrom([]rune(",\n\"\\鹭<x"))).Draw(t, "word")
			want = append(want, agent.Record{Key: "k", Value: must(json.Marshal(words))})
			check(c.Append(t.Context(), c.ID(), want[len(want)-1]))
		}
		check(c.Close())
		if got, warnings, _ := d.Read(c.ID()); !reflect.DeepEqual(got, want) || warnings != nil {
			t.Fatalf("got %s, %v", must(json.Marshal(got)), warnings)
		}
	})
}

func TestAVersionOneFileGetsNoPatches(t *testing.T) {
	d := Dir(t.TempDir())
	check(os.WriteFile(d.Path("old"), must(os.ReadFile("testdata/version1.jsonl")), 0o600))
	for _, c := range []*Conversation{must(d.Fork("old")), must(d.Open("old"))} {
		check(c.Append(t.Context(), c.ID(), planAfter(8, 0)))
		check(c.Append(t.Context(), c.ID(), planAfter(8, 1)))
		check(c.Close())
		if bytes.Contains(must(os.ReadFile(d.Path(c.ID()))), []byte(`"patch"`)) {
			t.Error("its header says version 1, which has none")
		}
	}
}
