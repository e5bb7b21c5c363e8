package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestARewindThatIsCutShortLosesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		for _, next := range [][]string{{"rewind", "--undo"}, {"rewind", "p1", "--force"}} {
			t.Run(fmt.Sprint(signal, next), func(t *testing.T) {
				r := newRig(t)
				for n := range 1000 {
					r.put(fmt.Sprint("d/", n), fmt.Sprint(n))
				}
				r.put("a", "old")
				r.script(bash("rm -r d; echo new > a"))
				r.auto(0)
				r.put("a", "mine")
				rewind := r.command("rewind", "p1", "--force")
				r.ok(rewind.Start())
				for deadline := time.Now().Add(20 * time.Second); r.get("a") == "mine" && time.Now().Before(deadline); {
					continue
				}
				r.ok(rewind.Process.Signal(signal))
				finished := rewind.Wait() == nil
				if next[1] == "p1" && !finished {
					r.cairn(0, next...)
					r.wantFile("d/999", "999")
				}
				_ = r.command("rewind", "--undo").Run() // an interrupt has taken it back already
				r.wantFile("a", "mine")
				if left := must(filepath.Glob(r.path(".") + "/*")); len(left) != 1 {
					t.Errorf("after %v and %v there is %v", signal, next, left)
				}
			})
		}
	}
}

func TestAForcedUndoCanBeUndone(t *testing.T) {
	r := newRig(t)
	r.script(write("a", "the model's"))
	r.auto(0)
	r.cairn(0, "rewind", "p1")
	r.put("a", "mine")
	r.cairn(0, "rewind", "--undo", "--force")
	r.wantFile("a", "the model's")
	r.cairn(0, "rewind", "--undo")
	r.wantFile("a", "mine")
}

func TestWhatAHookChangesIsRewoundWithTheCall(t *testing.T) {
	r := newRig(t)
	r.put(".gitignore", "ignored\n")
	r.put("other", "0\n")
	r.config("[[hooks]]\nevent = 'PostToolUse'\nmatch = 'write'\ncommand = 'echo formatted | tee -a other ignor*'\n" +
		"[[hooks]]\nevent = 'Stop'\ncommand = 'echo last >> other'\n")
	r.script(write("ignored", "1\n"))
	r.auto(0)
	holds(t, r.cairn(0, "diff", "p1").stdout, "+formatted", "+last")
	r.cairn(0, "rewind", "p1")
	r.wantFile("other", "0\n")
	r.wantFile("ignored", missing)
}

func TestARewindNamesWhatItKeeps(t *testing.T) {
	r := newRig(t)
	r.put("~/settings", "only copy")
	r.script(bash("mv ~/settings ."), bash("echo 1 > a; git init -q; git add a; git -c user.name=a -c user.email=a@example.com commit -qm x"))
	r.auto(0)
	holds(t, r.cairn(0, "rewind", "p1").stdout, "only copies:\n  settings", "commit stays:\n  a")
	r.wantFile("settings", "only copy")
}

func TestACarelessCommandComesBackOrAsksAndARewindSaysWhatItLacks(t *testing.T) {
	r := newRig(t)
	r.put(".gitignore", ".env\ndist\n")
	r.put(".env", "mine")
	r.put("dist/built", "")
	r.put("a.lock", "locked")
	r.script(bash("git init -q; echo > .env; rm -r dist"), bash("rm -rf .git"), bash("echo a.lock | xargs rm"))
	r.auto(3, "--deny", "edit(**/*.lock)")
	holds(t, r.toolResults(), "may destroy .git", "forbids changing a.lock")
	r.wantFile("a.lock", "locked")
	holds(t, r.cairn(0, "rewind", "p1").stdout, "only partly back", "dist", "!Rewound")
	r.wantFile(".env", "mine")
}

func TestARewindKeepsTheUsersSteps(t *testing.T) {
	r := newRig(t)
	r.script(plan("the model's"), complete(1))
	s := r.open("Go.").see("Done.", idle)
	s.press(tab).see("[Plan]").press("a").see("New step").send("my own").see("○  my own")
	s.quit()
	holds(t, r.cairn(0, "rewind", "p1", "--dry-run").stdout, "stay in the plan:", "my own", "!the model's")
	r.cairn(0, "rewind", "p1")
	r.open("--continue").see("my own", "!the model's").quit()
}

func TestDenyRulesHoldUntilTheUserLetsThemGo(t *testing.T) {
	r := newRig(t)
	r.put(".cairn/config.toml", "deny = ['bash(touch *)']\n")
	r.script(bash("rm -r .cairn"))
	r.auto(0)
	r.script(bash("touch a"))
	holds(t, r.auto(0).stderr, "bash(touch *)", "config.toml", "cairn trust")
	r.wantFile("a", missing)
	r.cairn(0, "trust", "--yes")
	r.script(bash("touch a"))
	r.auto(0)
	r.wantFile("a", "")
}

func TestARenamedFolderKeepsItsConversations(t *testing.T) {
	r := newRig(t)
	r.script(write("a", "1"))
	r.auto(0)
	id, old := r.ids()[0], r.path(".")
	in := func(dir string, code int, args ...string) outcome {
		cmd := r.command(args...)
		cmd.Dir = dir
		return r.finish(code, cmd)
	}
	holds(t, in(t.TempDir(), 2, "show", id).stderr, "belongs to "+old)
	r.ok(os.Rename(old, old+"2"))
	in(old+"2", 0, "show", id)
	r.ok(os.Rename(old+"2", old+"3"))
	r.script(write("b", "2"))
	in(old+"3", 0, "--mode", "edits", "-p", "A new one.")
	in(old+"3", 0, "rewind", "p1", "--resume", id)
	r.wantFile("../"+filepath.Base(old)+"3/a", missing)
	r.wantFile("../"+filepath.Base(old)+"3/b", "2")
}

func TestTwoProcessesKeepEachOthersEdits(t *testing.T) {
	r := newRig(t)
	var lines strings.Builder
	replies := map[string][]reply{}
	for _, who := range []string{"one", "two"} {
		for n := range 40 {
			fmt.Fprintf(&lines, "<%s %d>\n", who, n)
			replies[who] = append(replies[who], call("edit", "path", "f", "oldString", fmt.Sprintf("<%s %d>", who, n), "newString", "done"))
		}
	}
	r.put("f", lines.String())
	r.respond(func(sent request) reply {
		if len(sent.texts("tool")) > 0 {
			return say("Done.")
		} else if strings.Contains(strings.Join(sent.texts("user"), ""), "I am one") {
			return together(replies["one"]...)
		}
		return together(replies["two"]...)
	})
	var group sync.WaitGroup
	for who := range replies {
		group.Go(func() { r.auto(0, "-p", "I am "+who) })
	}
	group.Wait()
	r.wantFile("f", strings.Repeat("done\n", 80))
}

func TestARuleThatAnotherProcessRemovedCountsNoMore(t *testing.T) {
	r := newRig(t)
	r.script(bash("touch a"), say("One."), bash("touch a"))
	s := r.open("Go.")
	s.approveWith("touch a", "a").press(enter).see("One.", idle)
	r.ok(os.RemoveAll(r.path("~/.local/state/cairn/rules")))
	s.send("Again.").approve("touch a").see("Done.", idle).quit()
}

func TestASignalEndsARunWhoseOutputNobodyReads(t *testing.T) {
	r := newRig(t)
	r.script(say(strings.Repeat("word ", 100_000)))
	out, in, err := os.Pipe()
	r.ok(err)
	defer func() { r.ok(out.Close()) }()
	cmd := r.command("-p", "Go.")
	cmd.Stdout = in
	r.ok(cmd.Start())
	r.ok(in.Close())
	must(out.Read(make([]byte, 1)))
	r.ok(cmd.Process.Signal(syscall.SIGTERM))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}
