package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// run records a command together with its text.
func (p *project) run(script string) Entry {
	return must(p.Record(context.Background(), Call{Anywhere: true, Command: script}, func() { p.user(script) }))
}

func TestAnOnlyCopyStays(t *testing.T) {
	const setup = `printf 'data/\n.env\n' > .gitignore; mkdir -p data/raw ../out; echo deep > data/raw/d; echo env > .env; echo out > ../out/o
		echo old > a; tar cf ../out/t.tar -C .. out/o --mtime=2020-01-01; touch -t 202001010000 data/raw/d ../out/o; touch -t 202101010000 a`
	for script, kept := range map[string]string{
		"mv data/raw/d .":                           "[]",
		"mv ../out/o .":                             "[o]",
		"cp -p ../out/o o; rm ../out/o":             "[o]",
		"mv ../out/o a":                             "[a.kept]",
		"rm a; mkdir a; mv ../out/o a":              "[a.kept]",
		"mv .env config; echo more >> config":       "[]",
		"cat .env >> a; rm .env":                    "[]",
		"gzip -c .env > e.gz; rm .env":              "[e.gz]",
		"tar czf d.tgz data/raw/d && rm data/raw/d": "[d.tgz]",
		"gzip a":                            "[]",
		"mv a b; echo more >> b":            "[]",
		"tar xf ../out/t.tar":               "[]",
		"echo new > b; echo log > data/log": "[]",
	} {
		t.Run(script, func(t *testing.T) {
			p := newProject(t, setup)
			p.run(script)
			arrived := fileContents(p.root)
			p.run("for f in d o config; do if [ -f $f ]; then mv $f later; echo x >> later; fi; done")
			plan := must(p.restore(0, false))
			equal(t, plan.Kept, kept)
			now := fileContents(p.root)
			for _, path := range plan.Kept {
				equal(t, slices.Contains(slices.Collect(maps.Values(arrived)), now[path]), true)
				delete(now, path)
			}
			maps.DeleteFunc(now, func(path, _ string) bool { return path[0] == '.' || strings.HasPrefix(path, "data/") })
			equal(t, now, map[string]string{"a": "old\n"})
		})
	}
}

func TestAMovedRepositoryStaysWhole(t *testing.T) {
	p := newProject(t, "git init -q --template= lib; echo x > lib/f")
	before := contents(p.root)
	p.run("mv lib lib2; touch other")
	moved := contents(p.root)
	if plan, err := p.restore(0, false); !errors.Is(err, ErrConflict) || !strings.Contains(plan.Conflicts[0], "move it back to lib") {
		t.Fatalf("got %v, %v", plan, err)
	}
	must(p.restore(0, true))
	delete(moved, "other")
	p.want(moved)
	must(p.restore(1, false))
	p.user("mv lib2 lib")
	must(p.restore(0, false))
	p.want(before)
}

func TestTheRepositoryDecidesWhatIsCovered(t *testing.T) {
	p := newProject(t, `git init -q ..; printf 'target/\nbuild/\n' > ../.gitignore; mkdir -p target build/scripts
		echo 0 | tee target/o build/scripts/ci.sh build/late > a; git add -f build/scripts a`)
	equal(t, p.run("echo 1 | tee target/p build/scripts/ci.sh > a"), Entry{Index: 0, Paths: []string{"a", "build/scripts/ci.sh"}, Skipped: []string{"target"}})
	p.user("git add -f build/late a; git -c user.name=a -c user.email=a@example.com commit -qm x")
	equal(t, p.run("echo 1 > build/late").Paths, []string{"build/late"})
	equal(t, p.run("mkdir .pytest_cache __pycache__; echo '*' > .pytest_cache/.gitignore"), Entry{Index: -1})
	equal(t, must(p.Preview(0)).Committed, []string{"a"})
}

func TestAnotherConversationsWorkIsNotACommandsOwn(t *testing.T) {
	p := newProject(t, "")
	other := Open(p.state, p.root, "two")
	defer other.Close()
	must(p.Record(t.Context(), Call{Anywhere: true}, func() {
		p.user("echo 1 > own")
		must(other.Record(t.Context(), Call{Paths: []string{p.root + "/edited"}}, func() { p.user("echo 2 > edited") }))
		must(other.Record(t.Context(), Call{Anywhere: true}, func() { p.user("echo 3 > unclear") }))
	}))
	plan := must(p.restore(0, true))
	equal(t, plan.Conflicts, []string{"unclear"})
	p.wantPaths("edited")
}

func TestAChangeDuringARestoreIsNotOverwritten(t *testing.T) {
	p := newProject(t, "echo 0 | tee a > b")
	p.run("echo 1 | tee a > b")
	_, err := p.Restore(t.Context(), 0, RestoreOptions{Progress: func(int, int) { p.user("echo mine > b") }})
	equal(t, errors.Is(err, errChangedNow), true)
	equal(t, fileContents(p.root), map[string]string{"a": "1\n", "b": "mine\n"})
}

func TestAChangeWhileItsReplacementIsWrittenIsNotOverwritten(t *testing.T) {
	p := newProject(t, "echo 0 > a")
	p.run("echo 1 > a")
	p.fault = func() error {
		if len(must(filepath.Glob(p.root+"/.cairn-*"))) > 0 {
			p.user("echo mine >> a")
		}
		return nil
	}
	_, err := p.restore(0, false)
	equal(t, fileContents(p.root), map[string]string{"a": "1\nmine\n"})
	equal(t, errors.Is(err, errChangedNow), true)
}

func TestAnyStartClearsTheCopyOfAKilledEdit(t *testing.T) {
	p := newProject(t, "mkdir d; touch d/.cairn-notes")
	announced := must(p.announce(pending{Seen: must(p.lookAt([]string{p.root + "/d/a"}))}))
	p.user("touch d/.cairn-ABCDEFGH2345")
	next := Open(p.state, p.root, "two")
	check(next.Recover())
	p.wantPaths("d", "d/.cairn-ABCDEFGH2345", "d/.cairn-notes")
	check(announced.file.Close())
	check(next.Recover())
	p.wantPaths("d", "d/.cairn-notes")
}

// fileContents returns the text of each file under root, or the size of a large one.
func fileContents(root string) map[string]string {
	all := map[string]string{}
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		name := must(filepath.Rel(root, path))
		if size := must(entry.Info()).Size(); size > MaxFileSize {
			all[name] = fmt.Sprint("large ", size)
		} else {
			all[name] = string(must(os.ReadFile(path)))
		}
		return nil
	}))
	return all
}

// killed stands for kill -9, as a panic: no step of the transaction is deferred, so none of them runs.
type killed struct{}

// restoreFailing makes the nth write of a forced restore fail, in one of four ways, and reports whether it got that far.
func (p *project) restoreFailing(position, n int, way string) (reached bool) {
	defer func() {
		if value := recover(); value != nil && value != (killed{}) {
			panic(value)
		}
		p.restart()
		check(Open(p.state, p.root, "another").Recover())
	}()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	p.fault = func() error {
		n--
		reached = n < 0
		switch {
		case n == -1 && way == "interrupt":
			cancel()
		case n == -1 && way == "kill":
			panic(killed{})
		case n == -1, n < 0 && way == "full disk":
			return errors.New("no space left")
		}
		return nil
	}
	_, _ = p.Restore(ctx, position, RestoreOptions{Force: true})
	return reached
}

// history plays the user, commands, edits, hooks and a second conversation, and returns the contents
// that were the user's own and that the commands only moved about.
func (p *project) history(t *rapid.T) (precious []string) {
	other := Open(p.state, p.root, "two")
	defer other.Close()
	p.user("echo ignored/ > .gitignore; mkdir -p ignored/deep ../outside")
	for step := range rapid.IntRange(1, 4).Draw(t, "steps") {
		text := fmt.Sprint("the user's ", step)
		target := p.root + rapid.SampledFrom([]string{"/a", "/b", "/c"}).Draw(t, "target")
		if info, err := os.Lstat(target); err == nil && !info.Mode().IsRegular() {
			target = p.root + "/c"
		}
		switch rapid.SampledFrom([]string{"command", "command", "in", "in", "out", "large", "hook", "second", "user"}).Draw(t, "step") {
		case "command":
			must(p.Record(context.Background(), Call{Anywhere: true}, func() { mutate(t, p.root, "a", "b"); mutate(t, p.root, "a", "b") }))
		case "in":
			source := rapid.SampledFrom([]string{"../outside/f", "ignored/f", "ignored/deep/f"}).Draw(t, "source") + fmt.Sprint(step)
			p.user(fmt.Sprintf("printf %%s %q > %s; touch -t 20200101000%d %[2]s", text, source, step))
			p.run("mv " + source + " " + target)
			precious = append(precious, text)
		case "out":
			p.run(fmt.Sprintf("if [ -f %s ]; then mv %[1]s %s%d; fi", target, rapid.SampledFrom([]string{"../outside/", "ignored/"}).Draw(t, "to"), step))
		case "large":
			large := fmt.Sprint(p.root, "/large", step)
			check(errors.Join(os.WriteFile(large, nil, 0o644), os.Truncate(large, MaxFileSize+1+int64(step))))
			p.run(fmt.Sprint("mv ", large, " ", large, ".moved"))
			precious = append(precious, fmt.Sprint("large ", MaxFileSize+1+step))
		case "hook":
			p.edit(target, "x=1")
			must(p.Record(context.Background(), Call{Anywhere: true, Paths: []string{target}}, func() { p.user("printf 'x = 1' > " + target) }))
		case "second":
			theirs := fmt.Sprint(p.root, "/theirs", step)
			must(p.Record(context.Background(), Call{Anywhere: true}, func() {
				must(other.Record(context.Background(), Call{Paths: []string{theirs}}, func() { check(os.WriteFile(theirs, []byte(text), 0o644)) }))
			}))
			precious = append(precious, text)
		case "user":
			check(os.WriteFile(target, []byte(text), 0o644))
		}
	}
	return precious
}

// The promise: every byte that the user had is afterwards in the project, or comes back with an
// undo, and whatever left the project was named. That holds wherever the rewind fails.
func TestARewindLosesNothingWhereverItFails(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := openProject(t, must(os.MkdirTemp(base, "")))
		mutate(t, p.root, "a", "b")
		precious := p.history(t)
		last, had, position := contents(p.root), fileContents(p.root), rapid.IntRange(0, p.Len()).Draw(t, "to")
		way := rapid.SampledFrom([]string{"error", "full disk", "interrupt", "kill"}).Draw(t, "way")
		for n, reached := 0, true; reached; n++ {
			start := p.Len()
			reached = p.restoreFailing(position, n, way)
			if p.Len() == start {
				p.want(last)
			}
			must(p.restore(start, false))
			p.want(last)
		}

		end, plan := p.Len(), must(p.restore(position, true))
		has := slices.Collect(maps.Values(fileContents(p.root)))
		for path, content := range had {
			named := slices.ContainsFunc(plan.Files, func(f File) bool { return f.Path == path })
			if !slices.Contains(has, content) && (!named || slices.Contains(precious, content)) {
				t.Fatalf("%s, which held %q, left the project: %+v", path, content, plan)
			}
		}
		must(p.restore(end, false))
		p.want(last)
	})
}

func BenchmarkRestoreManyFiles(b *testing.B) {
	p := newProject(b, "")
	for i := range 100_000 {
		check(os.MkdirAll(fmt.Sprint(p.root, "/d/", i/100), 0o755))
		check(os.WriteFile(fmt.Sprint(p.root, "/d/", i/100, "/", i), fmt.Append(nil, i), 0o644))
	}
	for b.Loop() {
		b.StopTimer()
		position := p.Len()
		p.run("rm -r d")
		b.StartTimer()
		must(p.restore(position, false))
	}
}
