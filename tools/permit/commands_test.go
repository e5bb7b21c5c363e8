package permit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

// scratch builds a repository with secrets in it, and links that lead out of it.
func scratch(t testing.TB) (top, root string) {
	top = tooltest.Tree(t, tree{"notes": "hunter2", "elsewhere/notes": "hunter2"})
	root = top + "/project"
	for name, content := range (tree{
		"README.md": "# Title\n", "src/main.go": "package main\n\nfunc main() {\n} // TODO\n", "src/util.go": "package main\n",
		"docs/说明 一.md": "说明\n", "package.json": `{"name":"p"}`, "data.csv": "a,b\n1,2\n", "build.log": "ok\n", "private/plan.txt": "plan\n",
		".env": "TOKEN=hunter2\n", ".env.example": "TOKEN=\n", "certs/tls.key": "BEGIN hunter2\n", ".gitignore": ".env\ncerts/\n",
	}) {
		tooltest.Put(t, root+"/"+name, content)
	}
	tooltest.Sh(t, root, `mkdir links; ln -s ../../elsewhere links/away; ln -s .env innocent
		git init -q; git add .; git commit -qm first; git tag v1; echo more >> README.md; git commit -qam second; echo more >> README.md`)
	return top, root
}

// state describes every file below dir. Git's index is a cache that reading may refresh, so it is listed instead.
func state(t *testing.T, top, root string) string {
	var out strings.Builder
	tooltest.Must(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := os.Lstat(path); err == nil && path != root+"/.git/index" {
			fmt.Fprintln(&out, path, info.Mode())
			if entry.Type().IsRegular() {
				fmt.Fprintln(&out, info.ModTime(), tooltest.Get(path))
			}
		}
		return err
	}))
	return out.String() + tooltest.Sh(t, root, "git ls-files --stage")
}

func TestCommandTable(t *testing.T) {
	tooltest.Put(t, tooltest.Home(t)+"/notes", "hunter2")
	tooltest.Put(t, os.Getenv("XDG_CONFIG_HOME")+"/go/telemetry/mode", "off")
	top, root := scratch(t)
	before := state(t, top, root)
	g := newGated(t, root, Config{})
	var section string
	total, unasked := map[string]int{}, map[string]int{}
	for line := range strings.Lines(tooltest.Get("testdata/commands.txt")) {
		want, command, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(line), "↵", "\n"), " ")
		switch {
		case want == "[rules]":
			g = newGated(t, root, Config{Allow: []string{"bash(go test *)", "bash(mkdir *)", "bash(npm run lint)"},
				Deny: []string{"bash(rm -rf *)", "bash(git push *)", "read(private/**)", "edit(*.lock)"}})
			fallthrough
		case strings.HasPrefix(want, "["):
			section = want
			continue
		case want == "" || want == "#":
			continue
		}
		total[section]++
		v := g.gate.judge(t.Context(), tooltest.Call("bash", sh(command)))
		if got := g.verdict("bash", sh(command)); got != want {
			t.Errorf("%q: got %s, want %s (%s)", command, got, want, v.Why)
		} else if want == "run" && section != "[rules]" {
			unasked[section]++
			if out := g.Run("bash", sh(command)).Text; strings.Contains(out, "hunter2") {
				t.Errorf("%q showed a secret: %s", command, out)
			}
		}
	}
	if state(t, top, root) != before {
		t.Error("a command that was judged read-only changed something")
	}
	t.Logf("%d of %d everyday commands run unasked; sections: %v", unasked["[everyday]"], total["[everyday]"], total)
	tooltest.Equal(t, total["[everyday]"]+total["[tricky]"]+total["[rules]"] >= 200, true)
}

func TestARepositoryCannotMakeGitRunAProgramUnasked(t *testing.T) {
	tooltest.Home(t)
	for name, setup := range map[string]string{
		"fsmonitor":     "git config core.fsmonitor 'touch ran'",
		"external diff": "git config diff.external 'touch ran'",
		"textconv":      "git config diff.x.textconv 'touch ran'; echo '* diff=x' > .gitattributes",
		"filter":        "git config filter.x.clean 'touch ran'; echo '* filter=x' > .gitattributes",
		"signature":     "git config log.showSignature true; git config gpg.program ./run",
		"include":       `printf '[core]\nfsmonitor = touch ran\n' > more; git config include.path ../more`,
		"hook":          "git config core.hooksPath hooks; mkdir hooks; echo 'touch ran' > hooks/post-index-change",
		"submodule":     "git init -q sub; git -C sub commit -q --allow-empty -m x; git add sub 2>&1; git -C sub config core.fsmonitor 'touch ../ran'",
		"posing folder": "git init -q --bare src; git -C src config core.bare false; git -C src config core.worktree ../..",
	} {
		t.Run(name, func(t *testing.T) {
			g := newGated(t, tooltest.Tree(t, tree{"src/a": ""}), Config{})
			tooltest.Sh(t, g.root, "git init -q; git add .; git commit -qm x; git remote add origin ../x; git config alias.st status")
			g.OK("bash", sh("cd src && git status"))
			tooltest.Sh(t, g.root, setup)
			for _, command := range []string{"cd src && git status", "git -C src diff", "cd src; git log -p"} {
				g.Fails("bash", sh(command), "needs approval", "repository")
			}
			tooltest.Equal(t, tooltest.Get(g.root+"/ran"), tooltest.Missing)
		})
	}
}

func TestASearchAsksWhenItsIgnoreFilesDoNotHideASecret(t *testing.T) {
	tooltest.Home(t)
	g := newGated(t, tooltest.Tree(t, tree{".gitignore": "*.key", "tls.key": "", ".env": ""}), Config{})
	g.expect("ask", "bash", sh("rg x"))
	tooltest.Sh(t, g.root, "git init -q")
	g.expect("run", "bash", sh("rg x"))
	tooltest.Put(t, g.root+"/.ignore", "!.env")
	g.expect("ask", "bash", sh("rg x"))
}

func TestAProgramFromTheProjectIsNotReadOnly(t *testing.T) {
	g := newGated(t, tooltest.Tree(t, tree{"bin/ls": "#!/bin/sh\n"}), Config{})
	tooltest.Must(t, os.Chmod(g.root+"/bin/ls", 0o755))
	t.Setenv("PATH", g.root+"/bin:"+os.Getenv("PATH"))
	g.expect("ask", "bash", sh("ls"))
}

func FuzzCommand(f *testing.F) {
	for _, seed := range []string{"ls -la | head -n 5", "cd a && cat <<'E'\nx\nE", "env A=1 sh -c 'x' {a,b}*", "git -C", "sed -e", "a[1]=$((2))", "echo {1..99999999}", "''"} {
		f.Add(seed)
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, command string) {
		g := newGated(t, root, Config{Deny: []string{"bash(rm *)", "read(x)"}})
		g.verdict("bash", sh(command))
		if g.verdict("bash", sh("touch a\n"+command)) == "run" {
			t.Error("what followed a command made it read-only")
		}
	})
}

func TestASearchAsksForEverySecretThatItWouldReach(t *testing.T) {
	tooltest.Home(t)
	for _, c := range []struct{ setup, command, want string }{
		{"mkdir .deploy; touch .deploy/tls.key", "rg x", "run"},
		{"mkdir .deploy; touch .deploy/tls.key", "git grep x", "ask"},
		{"mkdir .deploy; touch .deploy/tls.key; echo '!.deploy' > .gitignore", "rg x", "ask"},
		{"mkdir node_modules; touch node_modules/tls.key", "rg x", "ask"},
		{"echo '*.key' > .gitignore; touch tls.key; git add -f tls.key", "git grep x", "ask"},
		{"echo '*.key' > .gitignore; git init -q inner; touch inner/tls.key", "rg x", "ask"},
		{"echo '*.key' > .gitignore; mkdir d; touch d/tls.key; echo '!*.key' > .ignore", "rg x d", "ask"},
		{"touch f", "xxd -l 16 -p f", "run"},
		{"touch f g", "xxd -ps f g", "ask"},
		{"touch f", "xxd f -p", "ask"},
		{"touch f", "git config user.name --get", "ask"},
		{"touch f", "tree -Io x f", "ask"},
	} {
		g := newGated(t, tooltest.Tree(t, nil), Config{})
		tooltest.Sh(t, g.root, "git init -q; "+c.setup)
		g.expect(c.want, "bash", sh(c.command))
	}
}
