package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/agent"
)

// Property tests repeat themselves unless -rapid.seed says otherwise.
var _ = flag.Set("rapid.seed", "1")

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func said(texts ...string) (records []agent.Record) {
	for _, text := range texts {
		records = append(records, agent.Record{Message: &agent.Message{Role: agent.RoleUser, Text: text}})
	}
	return records
}

func texts(records []agent.Record) (all []string) {
	for _, record := range records {
		all = append(all, record.Message.Text)
	}
	return all
}

// stored returns the id of a closed conversation with one append for each text.
func stored(t testing.TB, d Dir, texts ...string) string {
	c := d.New()
	for _, text := range texts {
		check(c.Append(t.Context(), c.ID(), said(text)...))
	}
	check(c.Close())
	return c.ID()
}

func wantTexts(t *testing.T, d Dir, id string, warnings int, want ...string) {
	t.Helper()
	records, warned, err := d.Read(id)
	if err != nil || len(warned) != warnings || !slices.Equal(texts(records), want) {
		t.Errorf("got %q, %v, %v; want %q", texts(records), warned, err, want)
	}
}

func TestEveryKindOfLineIsReadAndWritten(t *testing.T) {
	want := []agent.Record{
		{Message: &agent.Message{Role: "user", Text: "Be brief.", Source: "rules"}},
		{Message: &agent.Message{Role: "user", Text: "看看\n这张图", Images: []agent.Image{{MIME: "image/png", Data: []byte("png")}}}},
		{Message: &agent.Message{Role: "assistant", Text: "Looking.", Reasoning: "hm", Native: []byte(`{"from":"gemini","field":"reasoning"}`),
			Usage: agent.Usage{Input: 10, Cached: 4, Output: 2, Cost: 0.5}, Calls: []agent.Call{
				{ID: "a", Name: "read", Args: []byte(`{"path":"<a>"}`), Native: []byte(`{"from":"gemini","extra":{"k":1}}`)},
				{ID: "b", Name: "write", Args: []byte(`{}`), Fault: "cut off"}}}},
		{Message: &agent.Message{Role: "tool", Text: "one", CallID: "a", Title: "read <a>", Metadata: map[string]any{"lines": 1.0}, Took: 1500 * time.Microsecond}},
		{Message: &agent.Message{Role: "tool", Text: "Error: cut off", CallID: "b", Failed: true}},
		{Key: "plan", Value: []byte(`{"steps":["x"]}`)},
		{Message: &agent.Message{Role: "assistant", Text: "Done."}},
	}
	if got, warnings, err := Dir("testdata").Read("version1"); !reflect.DeepEqual(got, want) || warnings != nil {
		t.Fatalf("got %s, %v, %v", must(json.Marshal(got)), warnings, err)
	}
	d := Dir(t.TempDir())
	c := d.New()
	for _, batch := range [][]agent.Record{want[:1], want[1:2], want[2:3], want[3:5], want[5:6]} {
		check(c.Append(t.Context(), c.ID(), batch...))
	}
	before := c.Position()
	check(c.Rewind(2))
	check(c.Append(t.Context(), c.ID(), agent.Record{Message: &agent.Message{Role: "assistant", Text: "A branch that was undone."}}))
	check(errors.Join(c.Return(before), c.Close(), d.Append(t.Context(), c.ID(), want[6])))
	if got := must(os.ReadFile(d.Path(c.ID()))); !bytes.Equal(got, bytes.Replace(must(os.ReadFile("testdata/version1.jsonl")), []byte("1"), []byte("2"), 1)) {
		t.Errorf("wrote %s", got)
	}
}

func TestRewindsAndReturnsAgreeWithAList(t *testing.T) {
	d, ctx := Dir(t.TempDir()), t.Context()
	rapid.Check(t, func(t *rapid.T) {
		c, want := d.New(), []string{"first"}
		defer func() { check(c.Close()) }()
		check(c.Append(ctx, c.ID(), said(want...)...))
		positions, states := []int{0}, [][]string{nil}
		for step := range rapid.IntRange(1, 15).Draw(t, "steps") {
			positions, states = append(positions, c.Position()), append(states, want)
			switch rapid.SampledFrom([]string{"append", "append", "rewind", "return", "fork"}).Draw(t, "do") {
			case "append":
				more := []string{fmt.Sprint(step), "and"}[:rapid.IntRange(1, 2).Draw(t, "batch")]
				want = slices.Concat(want, more)
				check(c.Append(ctx, c.ID(), said(more...)...))
			case "rewind":
				want = want[:rapid.IntRange(0, len(want)).Draw(t, "keep")]
				check(c.Rewind(len(want)))
			case "return":
				i := rapid.IntRange(0, len(positions)-1).Draw(t, "to")
				want = states[i]
				check(c.Return(positions[i]))
			case "fork":
				source := c
				c = must(d.Fork(c.ID()))
				check(source.Close())
			}
			if got := texts(must(c.Load(ctx, c.ID()))); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
		if c.Rewind(len(want)+1) == nil || c.Return(c.Position()+1) == nil {
			t.Fatal("went forward in time")
		}
	})
}

func TestACutAtAnyByteLosesOnlyThatAppend(t *testing.T) {
	d := Dir(t.TempDir())
	check(d.Append(t.Context(), "x", said("一")...))
	first := len(must(os.ReadFile(d.Path("x"))))
	check(d.Append(t.Context(), "x", said("二", "三")...))
	whole := must(os.ReadFile(d.Path("x")))
	for size := range whole {
		check(os.WriteFile(d.Path("x"), whole[:size], 0o600))
		c := must(d.Open("x"))
		check(errors.Join(c.Append(t.Context(), "x", said("more")...), c.log.close()))
		want := []string{"more"}
		if size >= len(whole)-1 {
			want = []string{"一", "二", "三", "more"}
		} else if size >= first-1 {
			want = []string{"一", "more"}
		}
		wantTexts(t, d, "x", len(c.Warnings()), want...)
		if size > first && size < len(whole)-1 && c.Warnings() == nil {
			t.Errorf("no warning of a cut at %d", size)
		}
	}
}

func TestDamageInTheMiddleLosesOnlyItselfAndMovesNoRewind(t *testing.T) {
	for _, damage := range []string{"\x00\x00\x00\n", "\x00\x00\x00", "{}\n", "\xff garbage\n"} {
		d := Dir(t.TempDir())
		c := must(d.Open(stored(t, d, "a", "b", "c", "rewound")))
		check(errors.Join(c.Rewind(3), c.Close()))
		lines := slices.Collect(bytes.Lines(must(os.ReadFile(c.log.path))))
		lines[2] = []byte(damage)
		check(os.WriteFile(c.log.path, bytes.Join(lines, nil), 0o600))
		wantTexts(t, d, c.ID(), 1, "a", "c")
	}
}

func TestAFullDiskLosesNothingStored(t *testing.T) {
	d := Dir(t.TempDir())
	c := must(d.Open(stored(t, d, "a")))
	var limit syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	err := c.Append(t.Context(), c.ID(), said("b", strings.Repeat("x", 1<<20))...)
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if !errors.Is(err, syscall.EFBIG) {
		t.Errorf("got %v", err)
	}
	check(errors.Join(c.Append(t.Context(), c.ID(), said("c")...), c.Close()))
	wantTexts(t, d, c.ID(), 0, "a", "c")
}

func TestAnOpenConversationIsLockedButCanBeReadAndForked(t *testing.T) {
	d := Dir(filepath.Join(t.TempDir(), "state"))
	c := d.New()
	if _, err := os.Stat(string(d)); !errors.Is(err, fs.ErrNotExist) || len(must(c.Load(t.Context(), c.ID()))) > 0 {
		t.Fatal("something exists before the first append")
	}
	check(c.Append(t.Context(), c.ID(), said("a")...))
	_, err := d.Open(c.ID())
	for _, err := range []error{err, d.Delete(c.ID()), d.Append(t.Context(), c.ID(), said("b")...)} {
		if !errors.Is(err, ErrLocked) {
			t.Errorf("got %v", err)
		}
	}
	fork := must(d.Fork(c.ID()))
	check(errors.Join(fork.Append(t.Context(), fork.ID(), said("b")...), fork.Close()))
	wantTexts(t, d, c.ID(), 0, "a")
	wantTexts(t, d, fork.ID(), 0, "a", "b")
	if must(os.Stat(string(d))).Mode().Perm() != 0o700 || must(os.Stat(c.log.path)).Mode().Perm() != 0o600 {
		t.Error("others can read it")
	}

	child := exec.Command("sleep", "60")
	check(child.Start())
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	check(c.log.file.Close()) // as a kill would, with no unlock
	check(d.Delete(c.ID()))
	if _, err := d.Open(c.ID()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestANewerVersionIsRefusedUntouched(t *testing.T) {
	d, content := Dir(t.TempDir()), "{\"version\":3}\n{\"half"
	check(os.WriteFile(d.Path("x"), []byte(content), 0o600))
	_, openErr := d.Open("x")
	_, forkErr := d.Fork("x")
	_, loadErr := d.Load(t.Context(), "x")
	for _, err := range []error{openErr, forkErr, loadErr, d.Append(t.Context(), "x", said("a")...)} {
		if !strings.Contains(fmt.Sprint(err), "upgrade") {
			t.Errorf("got %v", err)
		}
	}
	if string(must(os.ReadFile(d.Path("x")))) != content || !strings.Contains(must(d.List())[0].Title, "newer") {
		t.Error("it was changed, or is listed as readable")
	}
}

func TestEachProjectHasItsOwnFolder(t *testing.T) {
	root, seen := t.TempDir(), map[Dir]bool{}
	for _, name := range []string{"春天", "秋天", "a-b/c", "a/b-c", "a/b/c"} {
		check(os.MkdirAll(filepath.Join(root, name), 0o700))
		seen[must(ProjectDir("state", filepath.Join(root, name)))] = true
	}
	check(os.Symlink("春天", filepath.Join(root, "link")))
	if len(seen) != 5 || !seen[must(ProjectDir("state", filepath.Join(root, "link")))] {
		t.Errorf("got %v", seen)
	}
}

func TestListGivesTitlesNewestFirst(t *testing.T) {
	d := Dir(t.TempDir())
	check(os.WriteFile(d.Path("old"), must(os.ReadFile("testdata/version1.jsonl")), 0o600))
	check(os.Chtimes(d.Path("old"), time.Time{}, time.Now().Add(-time.Hour)))
	id := stored(t, d, "\n\x1b"+strings.Repeat("长", 500), "second")
	list := must(d.List())
	if len(list) != 2 || list[0].ID != id || list[0].Title != strings.Repeat("长", maxTitle-1) || list[1].Title != "看看 这张图" {
		t.Errorf("got %+v", list)
	}
}

func TestAnyStringIsAThreadOrAKey(t *testing.T) {
	parent := t.TempDir()
	d, ctx := Dir(filepath.Join(parent, "d")), t.Context()
	ids := []string{"", "..", "../out", "A", "a", "%41", "~", "\x00\xff", strings.Repeat("长", 200), strings.Repeat("长", 201)}
	var writers sync.WaitGroup
	for _, id := range slices.Concat(ids, ids) {
		writers.Go(func() {
			check(errors.Join(d.Append(ctx, id, said(escape(id))...), d.Put(ctx, id, must(json.Marshal(escape(id))))))
		})
	}
	writers.Wait()
	var listed []string
	for _, info := range must(d.List()) {
		listed = append(listed, info.ID)
		wantTexts(t, d, info.ID, 0, escape(info.ID), escape(info.ID))
		if got := string(must(d.Get(ctx, info.ID))); got != `"`+escape(info.ID)+`"` {
			t.Errorf("%q holds %s", info.ID, got)
		}
	}
	slices.Sort(ids)
	slices.Sort(listed)
	if !slices.Equal(listed, ids) || !slices.Equal(must(d.Keys(ctx, "")), ids) || len(must(os.ReadDir(parent))) != 1 {
		t.Errorf("listed %q", listed)
	}
	check(errors.Join(d.Put(ctx, "..", nil), d.Put(ctx, "..", nil)))
	if must(d.Get(ctx, "..")) != nil || len(must(d.Keys(ctx, ".."))) != 1 || d.Put(ctx, "a", []byte("{")) == nil {
		t.Error("a deleted key is still there, or a broken value was taken")
	}
}

func FuzzLog(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/version1.jsonl")))
	f.Add([]byte("{\"n\":9223372036854775807,\"batch\":[{},{}]}\n{\"back_to\":-1}\n\x00{\"n\":-4,\"back_to\":99}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		before, err := parseLog(data)
		if err != nil {
			return
		}
		added := fmt.Appendf(slices.Clip(data), "\n{\"n\":%d,\"key\":\"k\"}\n{\"back_to\":%d}\n", before.last+1, before.last)
		if after := must(parseLog(added)); before.last < maxNumber && !reflect.DeepEqual(after.records(), before.records()) {
			t.Errorf("an append and its undo changed %v to %v", before.records(), after.records())
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	for _, messages := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(messages), func(b *testing.B) {
			d := Dir(b.TempDir())
			id := stored(b, d, slices.Repeat([]string{strings.Repeat("\treturn load(\"配置\") // a line\n", 45)}, messages)...)
			for b.Loop() {
				c := must(d.Open(id))
				must(agent.OpenThread(b.Context(), c, id))
				check(c.Close())
			}
		})
	}
}

func BenchmarkList(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			d := Dir(b.TempDir())
			for i := range count {
				check(d.Append(b.Context(), fmt.Sprint(i), said("Fix the parser.")...))
				check(d.Append(b.Context(), fmt.Sprint(i), said(strings.Repeat("x", 50_000))...))
			}
			for b.Loop() {
				must(d.List())
			}
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	c, records := Dir(b.TempDir()).New(), said(strings.Repeat("a line of a file\n", 180))
	for b.Loop() {
		check(c.Append(b.Context(), c.ID(), records...))
	}
	check(c.Close())
}
