package files

import (
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestWalkIgnoresWhatGitIgnores(t *testing.T) {
	tooltest.Put(t, tooltest.Home(t)+"/.config/git/ignore", "*.swp\n")
	tree := map[string]string{
		".gitignore":     "\uFEFF*.log\r\n!keep.log\r\n# comment\n/top\nbuild/\ndocs/**/*.tmp\ngen/**\n!gen/kept\n\\#hash\nspace\\ \ntrail  \n{a,b}\n[0-9].txt\n",
		"sub/.gitignore": "!x.log\n/only\ndeep/name\n",
	}
	for name := range strings.SplitSeq("a.log,keep.log,top,sub/top,build/x,sub/build,docs/a.tmp,docs/b/c.tmp,a.tmp,gen/x,gen/kept,#hash,space ,trail,a,1.txt,"+
		"sub/x.log,sub/y.log,sub/only,sub/in/only,sub/deep/name,sub/in/deep/name,x.swp,excluded,sub/excluded,说明.txt", ",") {
		tree[name] = ""
	}
	root := tooltest.Tree(t, tree)
	tooltest.Sh(t, root, "git init -q; mkdir -p .git/info; echo excluded > .git/info/exclude")
	for _, dir := range []string{root, root + "/sub"} {
		want := strings.Split(strings.TrimSuffix(tooltest.Sh(t, dir, "git ls-files -zo --exclude-standard"), "\x00"), "\x00")
		var got []string
		project := Project{Root: dir}
		for path := range project.Walk(t.Context(), dir) {
			got = append(got, project.Name(path))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	root := tooltest.Tree(t, map[string]string{"plain": "old", "linked": "old"})
	tooltest.Sh(t, root, "ln linked other")
	// A limit on file size fails a write part of the way through, as a full disk does.
	const limit = 1 << 20
	var was syscall.Rlimit
	tooltest.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &was))
	signal.Ignore(syscall.SIGXFSZ)
	tooltest.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: was.Max}))
	defer func() { tooltest.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &was)) }()
	for _, name := range []string{"plain", "linked", "new"} {
		c, err := BeginChange(root+"/"+name, Said{})
		tooltest.Must(t, err)
		tooltest.Must(t, c.Set(strings.Repeat("x", 2*limit)))
		if c.Apply() == nil {
			t.Error("no error for", name)
		}
	}
	tooltest.Equal(t, tooltest.Sh(t, root, "ls -A; cat plain linked"), "linked\nother\nplain\noldold")
}

func TestSecrets(t *testing.T) {
	for path, want := range map[string]bool{
		"/p/.env": true, "/p/.ENV.local": true, "/p/prod.env": true, "/p/tls.key": true, "/h/.ssh": true, "/h/.ssh/config": true, "/p/id_ed25519": true,
		"/p/.env.example": false, "/p/id_rsa.pub": false, "/p/env.go": false, "/p/key.go": false, "/p/.env/lib/site.py": false,
	} {
		if (Project{}).IsSecret(path) != want {
			t.Errorf("IsSecret(%q) is %v", path, !want)
		}
	}
}

func FuzzIgnore(f *testing.F) {
	for _, seed := range []string{"*.log\n!a.log", "/", "!", "a/**/", "\\", "[", "a\\ ", "{a,b}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parseIgnore("/p", text).match("/p/a/b.log", true)
		if parseIgnore("/p", text+"\n!*").match("/p/a/b.log", false) {
			t.Error("the last rule did not decide")
		}
	})
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\nb\nc\r\n", "a\nx\nc\n")
	f.Add("\r\r\n", "")
	f.Fuzz(func(t *testing.T, text, to string) {
		lines := NewLines(text)
		if same := lines.Replace([]int{0}, lines.Plain, lines.Plain); same != text {
			t.Errorf("replacing %q with itself gave %q", text, same)
		}
		got := lines.Replace([]int{0}, lines.Plain, to)
		if strings.ReplaceAll(got, "\r", "") != strings.ReplaceAll(to, "\r", "") {
			t.Errorf("got %q", got)
		}
	})
}

func TestWalkSeesHiddenFoldersAndAllThatGitTracks(t *testing.T) {
	tooltest.Home(t)
	root := tooltest.Tree(t, map[string]string{".gitignore": "build/\n*.log\n", ".github/ci.yml": "", "build/scripts/ci.sh": "", "build/out": "",
		"kept.log": "", "other.log": "", ".venv/x": "", "node_modules/x": "", ".pytest_cache/x": "", "nested/own.log": ""})
	tooltest.Sh(t, root, "git init -q; git init -q nested; git add -f build/scripts kept.log; git config core.fsmonitor 'touch ran'")
	var got []string
	project := Project{Root: root}
	for path := range project.Walk(t.Context(), root) {
		got = append(got, project.Name(path))
	}
	tooltest.Equal(t, strings.Join(got, " "), ".github/ci.yml .gitignore build/scripts/ci.sh kept.log nested/own.log")
	tooltest.Equal(t, tooltest.Get(root+"/ran"), tooltest.Missing)
}

func TestOnlyARepositoryCanVouchForItsGitDirectory(t *testing.T) {
	tooltest.Home(t)
	base := tooltest.Tree(t, map[string]string{"main/sub/a": "", "posing/.git": "gitdir: ../main/.git", "thief/.git": "gitdir: ../main/.git/worktrees/linked"})
	tooltest.Sh(t, base+"/main", "git init -q; git add .; git commit -qm x; git worktree add -q ../linked")
	for dir, want := range map[string]string{"main/sub": base + "/main/.git", "linked/sub": base + "/main/.git", "posing": "", "thief": ""} {
		tooltest.Equal(t, OuterGitDir(base+"/"+dir), want)
	}
}
