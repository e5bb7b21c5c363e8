package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestVersionOneIsReadAndWritten(t *testing.T) {
	want := log{pruned: 2, records: []record{
		{Index: 2, Skipped: []name{"huge"}, Changes: []change{
			{Path: "说明", After: state{Mode: 0o40755}}, {Path: "说明/a", After: state{0o100644, objectID("blob", []byte("1\n")), 7}}}},
		{Index: 3, Unsure: true, Changes: []change{{Path: "/tmp/\xff", Before: state{Mode: 0o120777, Blob: objectID("blob", []byte("a"))}}}},
		{Index: 4, Back: new(3)},
	}}
	if got := must(readLog("testdata/version1.journal")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	l, path := log{pruned: 2}, t.TempDir()+"/journal"
	for _, r := range want.records {
		check(l.append(path, r))
	}
	equal(t, string(must(os.ReadFile(path))), string(must(os.ReadFile("testdata/version1.journal"))))
}

func TestDamageMovesNoEntry(t *testing.T) {
	p := newProject(t, "")
	p.edit("a", "a")
	p.edit("b", "b")
	path := p.file("one", logSuffix)
	check(os.WriteFile(path, append(bytes.Replace(must(os.ReadFile(path)), []byte(`"a"`), []byte("\x00"), 1), `{"index":2,"cha`...), 0o600))
	p.restart()
	equal(t, p.edit("c", "c").Index, 2)
	p.restart()
	equal(t, len(must(p.restore(0, false)).Skipped), 1)
	p.wantPaths("a")
}

func TestAForkGoesItsOwnWay(t *testing.T) {
	p := newProject(t, "")
	p.edit("a", "a")
	check(p.Fork("../two"))
	p.edit("b", "b")
	check(p.Delete())
	equal(t, p.Len(), 0)
	must(Open(p.state, p.root, "../two").Restore(t.Context(), 0, RestoreOptions{}))
	p.wantPaths("b")
	check(filepath.WalkDir(p.state, func(path string, entry fs.DirEntry, err error) error {
		if must(entry.Info()).Mode().Perm()&0o077 != 0 {
			t.Errorf("others can read %s", path)
		}
		return err
	}))
}

func TestPruningKeepsWhatIsRecentOrInUse(t *testing.T) {
	for _, c := range []struct {
		idle   time.Duration
		limit  int64
		pruned bool
	}{{2 * day, maxKept, false}, {maxAge + day, maxKept, true}, {2 * day, 1, true}, {time.Hour, 1, false}} {
		p := newProject(t, "echo old > a; echo live > b")
		p.edit("a", "new")
		other := openProject(t, filepath.Dir(p.root))
		other.conversation = "two"
		other.command("true")
		check(filepath.WalkDir(p.state, func(path string, _ fs.DirEntry, _ error) error {
			return os.Chtimes(path, time.Time{}, time.Now().Add(-c.idle))
		}))
		check(other.prune(t.Context(), other.tree, c.limit))
		p.restart()
		_, err := p.Preview(0)
		equal(t, []any{errors.Is(err, errPruned), !p.store.has(objectID("blob", []byte("old\n"))), p.Len()}, []any{c.pruned, c.pruned, 1})
		p.command("rm b")
		must(p.restore(1, false))
		p.wantPaths("a", "b")
	}
}

func FuzzLog(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/version1.journal")))
	f.Add([]byte(`{"index":3,"back":9}` + "\n" + `{"index":0,"changes":[{"path":"../x","after":{"mode":1,"blob":"z"}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, _ := parseLog(data)
		p := planner{trails: map[name]*trail{}}
		p.follow(l.records, l.pruned)
		for i, r := range l.records {
			equal(t, r.Index, l.pruned+i)
		}
		for path, trail := range p.trails {
			if strings.HasPrefix(string(path), "../") || trail.first.opaque() {
				t.Errorf("%s would become %v", path, trail.first)
			}
		}
	})
}

// BenchmarkGoTree works on a copy of Go's own source, and times git status there for comparison.
func BenchmarkGoTree(b *testing.B) {
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	p := newProject(b, fmt.Sprintf("cp -RL '%s/src/.' .; chmod -R u+w .; sleep 1; git init -q; git add .; "+
		"git -c gc.auto=0 -c user.name=x -c user.email=x@example.invalid commit -qm x; git status", root))
	n, path := 0, p.root+"/net/http/cookie.go"
	original := must(os.ReadFile(path))
	change := func() { n++; check(os.WriteFile(path, fmt.Append(original, n), 0o644)) }
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"first snapshot", func() { check(os.RemoveAll(p.state)); p.restart(); check(p.refresh(b.Context())); p.writeCache() }},
		{"later start", func() { p.restart(); check(p.refresh(b.Context())) }},
		{"git status", func() { check(exec.Command("git", "-C", p.root, "status", "--porcelain").Run()) }},
		{"idle command", func() { must(p.Record(b.Context(), Call{Anywhere: true}, func() {})) }},
		{"changing command", func() { must(p.Record(b.Context(), Call{Anywhere: true}, change)) }},
		{"edit", func() { must(p.Record(b.Context(), Call{Paths: []string{path}}, change)) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
