package revision

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/tools/git"
)

func TestMain(m *testing.M) { todotest.Main(m) }

const start = `git init -q -b main; commit() { git add -A; git commit -qm "$1"; }
echo 1 > a; echo built > .gitignore; commit first
`

// load describes each change in a line: its subject, what it does to each file, and what is left out.
func load(p *todotest.Project, name string) (string, error) {
	ctx := p.T.Context()
	repository := todotest.Must(git.Open(ctx, p.Root))
	changes, err := List(ctx, repository, name)
	trees := todotest.Must(NewTrees(ctx, repository, p.Journal))
	var lines []string
	for _, c := range changes {
		loaded, line := todotest.Must(trees.Load(ctx, c)), c.Subject+":"
		for _, change := range loaded.Changes {
			before, after, _ := p.Journal.Files().Texts(change)
			if now, _ := loaded.After.At(change.Path); change.OfFile() && now == change.After {
				line += fmt.Sprintf(" %s %q>%q", change.Path, strings.TrimSuffix(before, "\n"), strings.TrimSuffix(after, "\n"))
			}
		}
		lines = append(lines, strings.Join(append([]string{line}, loaded.LeftOut...), " !"))
	}
	return strings.Join(lines, "\n"), err
}

func TestChanges(t *testing.T) {
	const fork = "git checkout -qb fix; echo 2 > a; commit two; echo 3 > a; commit 三; git checkout -q main; echo b > b; commit other\n"
	const submodule = "git init -q sub; git -C sub commit -qm x --allow-empty; commit sub 2>/dev/null\n"
	for name, c := range map[string]struct{ script, name, want string }{
		"staged, unstaged and new": {"echo 2 > a; git add a; echo 3 > a; mkdir 新; echo n > 新/b; echo x > built", "", `: a "1">"3" 新/b "">"n"`},
		"before any commit":        {"git update-ref -d HEAD; rm .gitignore", "", `: a "">"1"`},
		"a first commit":           {"echo dirty > a; echo u > u", "HEAD", `first: .gitignore "">"built" a "">"1"`},
		"a range":                  {fork, "main..fix", "two: a \"1\">\"2\"\n三: a \"2\">\"3\""},
		"a branch":                 {fork, "...fix", `...fix: a "1">"3"`},
		"a merge":                  {fork + "git merge -q -m merge fix", "HEAD", `merge: a "1">"3"`},
		"a file becomes a folder":  {"mv a b; mkdir a; mv b a; commit move; git rm -qr a; commit gone", "HEAD~", `move: a "1">"" a/b "">"1"`},
		"a link and a binary file": {"ln -s a l; printf '\\0' > z; commit odd; rm l z", "HEAD", `odd: l "">"a" z "">"\x00"`},
		"line endings":             {"git config core.autocrlf true; printf '2\\r\\n' > a", "", `: a "1\r">"2\r"`},
		"a submodule":              {submodule, "HEAD", "sub: !sub"},
		"a submodule that moved":   {submodule + "git -C sub commit -qm y --allow-empty", "", ": !sub"},
		"what is ignored today":    {"echo 1 > built; git add -f built; commit in; git rm -q --cached built; commit out", "HEAD~", "in: !built"},
	} {
		t.Run(name, func(t *testing.T) {
			p := todotest.New(t, start+c.script)
			const state = "cksum .git/index; find .git -type f | sort"
			before := p.Sh(state)
			todotest.Equal(t, todotest.Must(load(p, c.name)), c.want)
			p.Want(state, before)
		})
	}
}

func TestBadNames(t *testing.T) {
	p := todotest.New(t, start+"echo 2 > a; commit two; git checkout -q --orphan other; commit lone; git rev-parse main > .git/shallow")
	for name, want := range map[string]string{
		"nope": "no commit nope", "--all": "no commit --all", "main:a": "no commit main:a", "^main": "no commit", "main..nope": "no commit nope",
		"main..main": "has no commits", "main...other": "no commit in common", "main": "is missing. This clone is shallow",
	} {
		_, err := load(p, name)
		todotest.Holds(t, fmt.Sprint(err), want)
	}
}
