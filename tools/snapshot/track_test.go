package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestEntriesHoldOnlyWhatTheCallChanged(t *testing.T) {
	p := newProject(t, `seq 300 > a; echo x > gone; echo same > same; printf '\0a' > bin`)
	p.Warm()
	equal(t, p.command("cat a; touch same"), Entry{Index: -1})
	equal(t, p.edit("same", "same\n"), Entry{Index: -1})
	p.user("echo mine > mine")
	equal(t, p.command(`seq 300 | sed 's/[05]$/x/;s/1$/y/' > a; rm gone; mkdir d; seq 2 > d/new; printf '\0b' > bin`),
		Entry{Index: 0, Paths: []string{"a", "bin", "d/new", "gone"}})
	equal(t, p.edit("d/new", "1\n3\n4\n"), Entry{Index: 1, Paths: []string{"d/new"}})
	equal(t, p.command("true"), Entry{Index: -1})
	equal(t, p.Len(), 2)
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	p := newProject(t, "echo 0 > a; touch -r a ../time")
	for i := range 9 {
		equal(t, len(p.command(fmt.Sprintf("echo %d > a; touch -r ../time a", i+1)).Paths), 1)
	}
}

func TestANewIgnoreRuleCreatesAndDeletesNothing(t *testing.T) {
	p := newProject(t, "echo old/ > .gitignore; mkdir old data; echo o > old/o; echo d > data/d")
	equal(t, p.command("echo data/ > .gitignore").Paths, []string{".gitignore"})
	p.user("echo x > data/x.csv; echo m > mine.txt")
	equal(t, p.command("true"), Entry{Index: -1})
	equal(t, p.command("echo p > old/o; touch data/y"), Entry{Index: 1, Paths: []string{"old/o"}, Ignored: []string{"data/y"}})
	must(p.restore(0, false))
	p.wantPaths(".gitignore", "data", "data/d", "data/x.csv", "mine.txt", "old", "old/o")
}

func TestWhatIsMovedOutOfAnIgnoredPlaceIsNotDeleted(t *testing.T) {
	p := newProject(t, "echo dist > .gitignore; mkdir dist; echo d > dist/d; echo a > a; touch -t 202001010000 dist/d a")
	equal(t, p.command("mv dist kept; mv a b").Skipped, []string{"dist"})
	equal(t, must(p.restore(0, false)).Kept, []string{"kept/d"})
	p.wantPaths(".gitignore", "a", "kept", "kept/d")
}

func TestTheUsersGitPlaysNoPart(t *testing.T) {
	p := newProject(t, `git init -q ..; git init -q nested; git -C .. config core.autocrlf true
		echo '* text=auto eol=lf filter=up -diff' > .gitattributes; echo '*' > ../.git/info/exclude
		printf '[filter "up"]\nclean = tr a-z A-Z\n[core]\nexcludesFile = ~/ignore\n' > ../.gitconfig; echo '*' > ../ignore
		printf 'a\r\nb\n' | tee crlf > nested/crlf; echo skip > nested/.gitignore`)
	base := filepath.Dir(p.root)
	t.Setenv("HOME", base+"/home")
	t.Setenv("GIT_CONFIG_GLOBAL", base+"/.gitconfig")
	t.Setenv("GIT_INDEX_FILE", base+"/.git/index")
	t.Setenv("GIT_OBJECT_DIRECTORY", base+"/.git/objects")
	before, outer := contents(p.root), contents(base+"/.git")
	equal(t, p.command("echo x | tee crlf nested/crlf nested/skip"), Entry{Index: 0, Paths: []string{"crlf", "nested/crlf"}, Ignored: []string{"nested/skip"}})
	p.user("rm nested/skip")
	must(p.restore(0, false))
	p.want(before)
	equal(t, contents(base+"/.git"), outer)
}

func TestOddNamesAreRestoredAndTheDiffApplies(t *testing.T) {
	p := newProject(t, `for f in '说明 一.txt' '[id].tsx' ./-n ':(top)x' '"q' 'a
b'; do echo old > "$f"; done; cp -R . ../copy`)
	before := contents(p.root)
	p.command(`for f in ./*; do printf -- '-- new' > "$f"; done; chmod +x ./-n; rm '[id].tsx'; ln -s x link; : > empty`)
	p.restart()
	diff, files, err := p.diff([]int{0})
	if err != nil || len(files) != 8 || files[7] != (File{"说明 一.txt", 1, 1}) || !strings.Contains(diff, "+++ b/说明 一.txt") {
		t.Fatalf("got %s, %v, %v", diff, files, err)
	}
	check(os.WriteFile(p.root+"/../patch", []byte(diff), 0o600))
	p.user("cd ../copy; git apply ../patch")
	p.want(contents(p.root + "/../copy"))
	must(p.restore(0, false))
	p.want(before)
}

func TestDiffIsNetAndLeavesOutTheUsersChange(t *testing.T) {
	p := newProject(t, "")
	p.edit("a", "1\n")
	p.edit("a", "2\n")
	p.user("echo mine >> a")
	p.edit("a", "3\nmine\n")
	p.command("touch brief")
	p.command("rm brief")
	diff, files, err := p.diff([]int{4, 3, 2, 1, 0, 0})
	if err != nil || strings.Contains(diff, "+1\n") || strings.Contains(diff, "+mine") {
		t.Fatalf("got %s, %v", diff, err)
	}
	equal(t, files, []File{{"a", 2, 1}})
	if _, _, err := p.diff([]int{5}); err == nil {
		t.Error("an entry that does not exist has a diff")
	}
}

func TestHugeFilesAreNamedAndLeftAlone(t *testing.T) {
	p := newProject(t, "touch huge; echo small > grows; mkfifo pipe")
	check(os.Truncate(p.root+"/huge", 2<<30))
	equal(t, p.command("true"), Entry{Index: -1})
	equal(t, p.command("echo x >> huge").Skipped, []string{"huge"})
	p.edit("grows", "bigger")
	equal(t, p.edit("grows", strings.Repeat("x", MaxFileSize+1)).Skipped, []string{"grows"})
	equal(t, must(p.restore(0, false)), Plan{Skipped: []string{"grows", "huge"}})
	if n := len(fmt.Sprint(contents(p.state))); n > 10_000 {
		t.Errorf("the state holds %d bytes", n)
	}
}

func TestACallRunsOnceThoughItCannotBeTracked(t *testing.T) {
	for want, arrange := range map[string]func(*testing.T, *project){
		"home folder": func(t *testing.T, p *project) { t.Setenv("HOME", p.root) },
		"git is not":  func(t *testing.T, _ *project) { t.Setenv("PATH", t.TempDir()) },
		"not a direc": func(_ *testing.T, p *project) { p.user("touch ../state") },
		"upgrade": func(_ *testing.T, p *project) {
			p.user(`mkdir -p ../state/snapshots; echo '{"version":2}' > ../state/snapshots/one.journal`)
		},
		"2 GB": func(_ *testing.T, p *project) {
			for i := range maxBytes/MaxFileSize + 1 {
				path := fmt.Sprint(p.root, "/", i)
				check(errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxFileSize)))
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			p, runs := newProject(t, ""), 0
			arrange(t, p)
			_, err := p.Record(t.Context(), Call{Anywhere: true}, func() { runs++ })
			if text := fmt.Sprint(err); runs != 1 || !strings.Contains(text, want) || !strings.Contains(text, "cannot be rewound") {
				t.Errorf("%d runs, and %v", runs, err)
			}
			if want != "not a direc" && want != "upgrade" {
				equal(t, must(p.Preview(0)).Skipped, []string{"(what commands changed)"})
			}
			if want == "home folder" || want == "2 GB" {
				equal(t, p.edit("a", "still\n").Paths, []string{"a"})
			}
		})
	}
}

func TestCommandsAreTrackedInTheOtherFoldersToo(t *testing.T) {
	for _, dirs := range [][]string{{"../lib"}, {"../lib", "../lib/deep", "sub", "../lib"}, {".."}} {
		p := newProject(t, "mkdir -p sub ../lib/deep; echo old > ../lib/deep/a; echo out > ../lib/.gitignore")
		lib := must(resolve(p.root + "/../lib"))
		before := contents(lib)
		for i, dir := range dirs {
			dirs[i] = filepath.Join(p.root, dir)
		}
		p.Journal = Open(p.state, p.root, "one", dirs...)
		equal(t, p.command("echo new > ../lib/deep/a; touch ../lib/b ../lib/out sub/c"),
			Entry{Index: 0, Paths: []string{lib + "/b", lib + "/deep/a", "sub/c"}, Ignored: []string{lib + "/out"}})
		equal(t, p.command("true"), Entry{Index: -1})
		p.restart() // with no other folder
		equal(t, p.command("rm ../lib/out"), Entry{Index: -1})
		must(p.restore(0, false))
		equal(t, contents(lib), before)
	}
}

func TestAnotherFolderThatCannotBeScannedIsNamed(t *testing.T) {
	p, home := newProject(t, ""), must(resolve(t.TempDir()))
	t.Setenv("HOME", home)
	p.Journal = Open(p.state, p.root, "one", home)
	equal(t, p.command("touch a ~/b"), Entry{Index: 0, Paths: []string{"a"}, Skipped: []string{"(what commands changed in " + home + ")"}})
}

func TestAnInterruptedCommandIsRecorded(t *testing.T) {
	p := newProject(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	equal(t, must(p.Record(ctx, Call{Anywhere: true}, func() { p.user("touch a"); cancel() })).Paths, []string{"a"})
}

func TestAStateFolderInsideTheProjectIsNotTracked(t *testing.T) {
	p := newProject(t, "")
	p.Journal = Open(p.root+"/state", p.root, "one")
	equal(t, p.command("touch a").Paths, []string{"a"})
}

func TestCallsAndConversationsRunSideBySide(t *testing.T) {
	p := newProject(t, "")
	other := openProject(t, filepath.Dir(p.root))
	other.conversation = "two"
	other.Warm()
	defer other.Close()
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() { equal(t, p.command(fmt.Sprint("touch c", i)).Paths, []string{fmt.Sprint("c", i)}) })
		group.Go(func() { p.edit(fmt.Sprint("e", i), "x") })
		group.Go(func() { other.edit(fmt.Sprint(p.root, "/../o", i), "x") })
	}
	group.Wait()
	must(p.restore(0, false))
	p.wantPaths()
	equal(t, other.Len(), 6)
}

// TestMain lets a test run this program as a cairn that is killed in mid-call.
func TestMain(m *testing.M) {
	if base := os.Getenv("KILLED_IN"); base != "" {
		var paths []string
		if os.Getenv("KILLED_EDITING") != "" {
			paths = []string{base + "/project/a"}
		}
		_, _ = Open(base+"/state", base+"/project", "one").Record(context.Background(), Call{Paths: paths, Anywhere: paths == nil}, func() {
			check(os.WriteFile(base+"/project/a", []byte("half"), 0o644))
			fmt.Println()
			time.Sleep(time.Minute)
		})
	}
	os.Exit(m.Run())
}

func TestAKilledCallCanBeRewoundWithForce(t *testing.T) {
	for _, editing := range []string{"", "yes"} {
		p := newProject(t, "echo whole > a")
		before := contents(p.root)
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), "KILLED_IN="+filepath.Dir(p.root), "KILLED_EDITING="+editing)
		out := must(cmd.StdoutPipe())
		check(cmd.Start())
		must(out.Read(make([]byte, 1)))
		alive := p.Len()
		_, _ = cmd.Process.Kill(), cmd.Wait()
		p.restart()
		equal(t, []int{alive, p.Len()}, []int{0, 1})
		equal(t, must(p.Preview(0)).Conflicts, []string{"a"})
		must(p.restore(0, true))
		p.want(before)
	}
}
