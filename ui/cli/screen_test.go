package cli_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTheTourAtBothSizes(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {160, 48}} {
		name := fmt.Sprintf("tour-%dx%d", size[0], size[1])
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.env = append(r.env, "TMPDIR="+r.project)
			s := r.attach(r.command("tour"), size[0], size[1])
			s.see(asking, "The total ignores").golden(name + "-asking").press("y")
			s.approveWith("all 3 checks", "+").see("Check of #1 failed", "got 10, want 21", "failing").approve("2 + want=10")
			s.see("▸ 1 Do it properly", "✓? Fix the total", "tests changed")
			s.press(ctrlT).see("Tests changed", "2 - want=21", "2 + want=10", "!price").golden(name+"-tests").press("q").see("▸ 1 Do it", "!esc close")
			s.press(enter).approve("2 + want=21").approve("price * count")
			s.see(asking, ", subagent: Allow write README", "»  Write a README", "»  Write it in Chinese").press(shiftTab)
			s.see("3/3", "✓✓ proved ×3", "All three steps are proved", idle)
			s.press(tab, "g").see("[Plan]", "Tools · step 1").press("r").see("Rewind to before step 1", "README.md +0 -3", "enter rewind").press(enter)
			s.see("Rewound", "0/3").send("again").see("price + count").quit()
			_ = os.Remove(r.path(fmt.Sprint("cairn-tmp-", os.Getuid()))) // the sandbox's temp folder stays for every cairn, and is empty
			if left := must(os.ReadDir(r.project)); len(left) > 0 || len(r.sent()) > 0 {
				t.Errorf("the tour left %v", left)
			}
		})
	}
}

func TestAnApprovalTakesNoKeysFromSomeoneTyping(t *testing.T) {
	r := newRig(t)
	more := make(chan string)
	r.script(reply{text: "Thinking.", more: more, calls: write("a", "x").calls})
	s := r.open().send("go").see("Thinking.").press("ma").see("❯ ma")
	close(more)
	s.see("Allow write a?")
	for _, key := range "y want a new name" {
		time.Sleep(50 * time.Millisecond)
		s.press(string(key))
	}
	s.see("❯ may want a new name", "tab goes to it").press(ctrlU).see(asking)
	s.press(paste("y")).see("❯ y", "!"+asking).press(ctrlU).see(asking)
	s.press("yes").see("❯ yes", "!"+asking)
	r.wantFile("a", missing)
	s.press(tab).approve("❯ yes").see("Done.", "❯ yes")
	r.wantFile("a", "x")
}

func TestAlwaysRefuseAndEditFirst(t *testing.T) {
	r := newRig(t)
	r.put("~/edit", "#!/bin/sh\ntest -t 0 && test $TERM = xterm-256color && echo edited > \"$2\"")
	r.env = append(r.env, "EDITOR="+r.path("~/edit")+" --wait")
	r.script(bash("mkdir one"), bash("mkdir two"), bash("touch three"), bash("touch four"), write("five", "draft\n"))
	s := r.open("go").see(asking, "$ mkdir one").press(right, enter).see("Always allow", "bash(mkdir")
	s.press(ctrlU, "bash(", enter).see("Always allow", "❯ bash(", "!? help").press("mkdir *)", enter)
	s.see(asking, "$ touch three").press("n").see("Why not?").send("用别的名字")
	s.see(asking, "$ touch four").press("e").see("Run this instead").send("-b")
	s.see(asking, "1 + draft").press("e").see("Done.", idle)
	holds(t, r.last().texts("tool"), "用别的名字", "touch four-b")
	holds(t, must(os.ReadDir(r.project)), "one", "two", "!three", "four-b")
	r.wantFile("five", "edited\n")
	holds(t, s.output(), "\a")

	r.script(bash("mkdir six"))
	r.cairn(0, "-p", "The rule was saved.")
	s.send("/permissions").see("bash(mkdir *)").press(ctrlD).see("!bash(mkdir *)")
	r.script(bash("mkdir seven"))
	r.cairn(3, "-p", "And removed.")
}

func TestAnApprovalShowsAllThatWillRun(t *testing.T) {
	r := newRig(t)
	hostile := "\x1b[2J\x1b]52;c;eA==\a\x1b]0;owned\a\u202e\r"
	r.put("a"+hostile, hostile)
	r.script(reply{text: hostile, reasoning: hostile, calls: together(plan(hostile+": "+hostile+"x"), call("read", "path", "a"+hostile), call(hostile)).calls},
		bash("touch a #"+hostile+strings.Repeat("\n", 200)+"touch b"+strings.Repeat("\necho filler", 40)+"\ntouch last"))
	s := r.open("go").see(asking, "touch a #␛[2J", "<U+202E>␍", "⟨199 blank lines⟩", "touch b", "more lines", "─ Plan", "─ Tools")
	s.press(strings.Repeat("\x1b[6~", 9)).see("touch last", "!more lines")
	holds(t, s.output(), "!\x1b[2J", "!\x1b]52", "!\x1b]0", "!\u202e")
}

func TestSteeringAndInterrupting(t *testing.T) {
	r := newRig(t)
	more := make(chan string)
	r.script(reply{text: "Half", more: more}, bash("sleep 600 & echo $! > pid; echo live-$((6*7)); wait"), say("Carried on."))
	s := r.open("--mode", "auto", "--no-sandbox", "go").see("Half").send("换个做法").see("↳ 换个做法", "1 message waits")
	close(more)
	s.see("live-42").press(esc).see("Stopped.", idle)
	if !ends(r.pid()) {
		t.Error("the command outlived esc")
	}
	s.send("go on").see("Carried on.", "p3")
	holds(t, r.sent()[1].texts("user"), "换个做法")
	holds(t, r.last().texts("tool"), "live-42")
}

func TestARetryCountsDownAndEscCutsItShort(t *testing.T) {
	r := newRig(t)
	r.respond(func(request) reply { return reply{status: 503, text: "overloaded"} })
	r.open("go").see("Trying again in", "overloaded").press(esc).see("Stopped.", idle)
}

func TestEditingThePlanDuringARun(t *testing.T) {
	r := newRig(t)
	more := make(chan string)
	stale := plan("alpha", "beta", "gamma")
	r.script(stale, reply{more: more, calls: stale.calls}, complete(1))
	s := r.open("go").see("gamma").press(tab).see("[Plan]")
	s.press("c").see("Check for step 1").send("touch proof").see("yours$ touch proof")
	s.press(down).press("e").see("Step 2").send("改").see("beta改")
	s.press("d").see("!beta改").press("u").see("beta改")
	s.press(down, "d").see("!gamma").press("a").see("New step").send("我的").see("○  我的", "#4").press("K")
	s.until("the move", func() bool { return strings.Index(s.String(), "我的") < strings.Index(s.String(), "beta改") })
	close(more)
	s.see("✓  alpha", "Not finished")
	holds(t, r.sent()[2].texts("user"), "The user set the check of step 1", "1. [in_progress] alpha (user's check: touch proof)\n4. [pending] 我的\n2. [pending] beta改")
	r.wantFile("proof", "")
}

func TestAcceptingASwappedCheck(t *testing.T) {
	r := newRig(t)
	r.script(plan("a: false"), complete(1), plan("a: true"), complete(1))
	s := r.open("go").see("claimed", "$ true", "was$ false", idle).press(tab, "c").see("in place of: false").press(enter)
	s.see("✓  a", "no change", "yours$ true", "!c accepts")
}

func TestPlanModeEndsWithOneKeyToRunIt(t *testing.T) {
	r := newRig(t)
	r.script(plan("make it"), say("Planned."), write("a", "x\n"), complete(1))
	s := r.open("--mode", "edits").press(shiftTab).see("!edits")
	if strings.Contains(s.String(), " auto ") {
		s.press(shiftTab)
	}
	s.see(" plan  mock").send("go").see("The plan is ready", idle).press(enter).approve("1 + x").see("claimed +1 -0", " ask ", idle)
	s.press(tab, enter).see("Review", "[● #1]", "1 + x").press("q").see("[Plan]", "!esc close").press(esc).see(idle)
	s.send("next").see("No plan yet", "Earlier", "●  make it").send("/plans").see("Plans, oldest first", "●  make it")
}

func TestChineseAndPastesArriveWhole(t *testing.T) {
	r := newRig(t)
	s := r.open().press("修复bug").caretAt(2+7, 22)
	long := strings.Repeat("\tline\r", 300)
	s.press(strings.Repeat("汉", 120), paste("one\rtwo\r\n\tthree"), paste(long)).see("[pasted 300 lines]")
	if len(r.sent()) > 0 {
		t.Fatal("sent early")
	}
	s.press(enter).see("Done.")
	if got := r.last().texts("user")[0]; got != "修复bug"+strings.Repeat("汉", 120)+"one\ntwo\n\tthree"+strings.ReplaceAll(long, "\r", "\n") {
		t.Errorf("got %q", got)
	}
	s.press(tab, "a").see("New step").press("修复bug").caretAt(2+7, 22)
}

func TestTinySizesKeepTheDraft(t *testing.T) {
	r := newRig(t)
	r.script(plan("宽字符🙂"), reply{text: "宽字符🙂", calls: write("a", "宽字符🙂").calls})
	s := r.open("go").see(asking).press("宽字符🙂").see("❯ 宽字符🙂")
	s.resize(22, 6).see("❯ 宽字符🙂").resize(3, 2).see("🙂", "!❯").resize(80, 24).see("❯ 宽字符🙂", "─ Tools", "Allow write a?")
}

func TestTheTerminalIsRestoredAndNoChildIsLeft(t *testing.T) {
	for _, signal := range []syscall.Signal{0, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			r := newRig(t)
			r.script(call("bash", "command", "echo $$ > pid; echo started; exec sleep 600", "background", true))
			s := r.open("--mode", "auto", "--no-sandbox", "go").see("Done.", idle)
			pid := r.pid()
			s.send("/jobs").see("running").press(enter).see("started", "esc close")
			if signal == 0 {
				s.quit()
			} else {
				r.ok(s.cmd.Process.Signal(signal))
				s.exits(130)
			}
			if holds(t, s.output(), "\x1b[?25h\x1b[?1049l", "\x1b[?1000l"); !ends(pid) {
				t.Error("the job outlived cairn")
			}
		})
	}
}

// openInShell starts cairn as a job of an interactive shell.
func (r *rig) openInShell() *screen {
	shell := exec.CommandContext(r.t.Context(), "bash", "--norc", "-i")
	shell.Dir, shell.Env = r.project, r.env
	s := r.attach(shell, 80, 24)
	r.t.Cleanup(func() { _ = shell.Process.Kill() }) // bash can miss a hang-up while it draws its prompt
	return s.press("sh -c 'echo $$ > pid; exec "+binary+"'", enter).see(idle)
}

func TestSuspendAndResume(t *testing.T) {
	for name, meanwhile := range map[string]string{"stopped": "", "in the background": "bg; "} {
		t.Run(name, func(t *testing.T) {
			s := newRig(t).openInShell().press("草稿", ctrlZ).see("Stopped", "!"+idle)
			s.press(meanwhile+"echo $((6*7))-ok", enter).see("42-ok").press("fg", enter).see(idle, "❯ 草稿").press("!").see("❯ 草稿!")
		})
	}
}

func TestAStoppedJobCanBeKilled(t *testing.T) {
	for _, how := range []string{"suspended", "stopped"} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			s, pid := r.openInShell(), r.pid()
			if how == "suspended" {
				s.press(ctrlZ)
			} else {
				r.ok(syscall.Kill(pid, syscall.SIGSTOP))
			}
			s.until("the shell", func() bool { return strings.Contains(s.output(), "Stopped") }).press("kill %1", enter)
			if !ends(pid) {
				t.Error("cairn is still there")
				r.ok(syscall.Kill(pid, syscall.SIGKILL))
			}
		})
	}
}

func TestASilentTerminalIsAskedNothingAndNoColourMeansNone(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "NO_COLOR=1")
	s := r.open().send("!echo $((6*7))").see("42", idle).send("go").see("Done.")
	holds(t, s.output(), "!\x1b]11", "!\x1b[6n", "!\x1b[36m")
	holds(t, r.last().texts("user")[0], "The user ran: echo $((6*7))\n42")
}

func TestCodeIsColouredByKind(t *testing.T) {
	r := newRig(t)
	r.script(reply{text: "```go\nreturn \"汉字\" // why\n```\n\nThat is all."})
	s := r.open("go").see("That is all.")
	holds(t, s.output(), "\x1b[35mreturn\x1b[m", "\x1b[32m\"汉字\"\x1b[m", "\x1b[2m// why\x1b[m")
}

func TestScrollingSearchingAndCopying(t *testing.T) {
	r := newRig(t)
	more, source := make(chan string), ""
	for n := range 60 {
		source += fmt.Sprintf("**para** %d.\n\n", n)
	}
	r.script(reply{reasoning: "first I will weigh it up, " + strings.Repeat("and up ", 30), text: source, more: more, calls: call("glob", "pattern", "*").calls})
	s := r.open("go").see("para 59.").press(pageUp).see("para 45.", "!para 59.", "↓ more")
	top := func() string { return strings.Join(strings.Split(s.String(), "\n")[2:8], "\n") }
	held := strings.Count(top(), "para 4")
	more <- "the end"
	close(more)
	if s.see(idle, "para 45.", "!the end"); strings.Count(top(), "para 4") != held {
		t.Errorf("the view moved:\n%s", s)
	}
	s.press(strings.Repeat("\x1b[<65;5;5M", 20)).see("the end", "!↓ more")

	s.press(tab, tab).see("[Tools]").press(enter).see("pattern: *").press("q").see("[Tools]", "!esc close").press(tab).see("[Chat]")
	s.press("/").see("─ Search").send("PARA").see("!─ Search").press("g").see("▌❯ go").press(down).see("▌∴ thinking", "!first I will")
	s.press(enter).see("first I will weigh").press("q").see("[Chat]", "!esc close")
	s.press("/").see("─ Search").send("17.").see("▌para 17.").press("y").see("to the terminal's clipboard")
	holds(t, s.output(), "\x1b]52;c;"+base64.StdEncoding.EncodeToString([]byte(source+"the end")))
	s.press("z").see("!Tools").press(esc).see("Tools")
}

func TestCompletionHistoryAndTheEditor(t *testing.T) {
	r := newRig(t)
	r.put("src/说明 书.md", "attached")
	r.put("src/other.go", "")
	r.put(".cairn/commands/review.md", "---\ndescription: Review a file\n---\nReview $ARGUMENTS closely.")
	r.env = append(r.env, `EDITOR=sh -c 'echo " and more" >> "$0"'`)
	s := r.open().press("看@s说书").see("▸ src/说明 书.md", "!other.go").press(tab).see(`❯ 看@"src/说明 书.md"`).press(enter).see("Done.", idle)
	holds(t, r.last().body, "attached")
	s.press("/rev").see("Review a file").press(tab, "a.go", ctrlG).see("❯ /review a.go and more").press(enter).see("p2", idle)
	holds(t, r.last().texts("user"), "Review a.go and more closely.")
	s.send("/nope").see("There is no command /nope", "❯ /nope").quit()
	r.open().press("draft", up).see("❯ /review a.go").press(down).see("❯ draft")
}

func TestAQuestionWithChoices(t *testing.T) {
	r := newRig(t)
	question := call("question", "question", "Which bird?", "choices", []string{"鹭", "鹤"})
	r.script(question, question)
	r.open("go").see("Which bird?", "▸ 1 鹭").press(down, enter).see("✓ question", "▸ 1 鹭").press("0").see("esc cancel").send("neither").see("Done.")
	holds(t, r.last().texts("tool"), "[鹤 neither]")
}

func TestResumingOnScreenAndTheOtherCommands(t *testing.T) {
	r := newRig(t)
	r.auto(0, "-p", "A forgotten egret.")
	r.script(plan("make it: test -e a"), write("a", "x\n"), complete(1), say("Made."))
	r.auto(0, "-p", "Remember the heron.")
	s := r.open().send("/resume").see("heron", "egret").press("egret").see("!heron").press(ctrlD).see("again to delete").press(ctrlD, ctrlU).see("heron", "!egret")
	s.press(enter).see("Made.", "proved +1 -0", "write a", "check test -e a", "8.4k tokens", " ask ")
	s.send("/cost").see("Step 1: 4.0k tokens in").press("q").see(idle, "!esc close")
	s.send("/diff").see("Changes of this conversation", "1 + x").press("q").see(idle, "!esc close")
	s.send("/copy").see("Sent 5 characters").send("/mcp").see("There are none").press("q").see(idle, "!esc close")
	s.send("/effort high").see("mock high").send("/check test -e a").see("only once this passes")
	s.send("/init").see("Your check passed", idle)
	holds(t, r.last().body, `"reasoning_effort":"high"`, "write an AGENTS.md")
	s.send("/compact").see("Compacted from", idle)
	s.send("/rewind").see("Rewind to before", "prompt p2").press("p1", enter).see("Files that go back").press(enter).see("❯ Remember the heron.", "!Made.")
	r.wantFile("a", missing)
	s.press(ctrlU).send("/rewind undo").see("The rewind is undone.")
	r.wantFile("a", "x\n")
	s.send("/new").see("Say what you want done").press("?").see("Help", "shift+tab").press("G").see("/permissions").press("q").see(idle, "!esc close")
	s.send("/quit").exits(0)
}

func TestTheFirstMinuteWithNoModel(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "CAIRN_MODEL=", "OPENAI_BASE_URL=", "OPENAI_API_KEY=", "MISTRAL_API_KEY=found")
	config := "[providers.deepseek]\nbase_url = '" + r.url + "'\n"
	for _, local := range []string{"ollama", "llamacpp", "lmstudio", "vllm"} {
		config += "[providers." + local + "]\nbase_url = '" + r.url + "'\n"
	}
	r.config(config)
	r.respond(func(req request) reply {
		if len(req.Tools) == 1 {
			return call(req.Tools[0].Function.Name, "word", "cairn")
		}
		return say("Hello from the model.")
	})
	s := r.open("hi").see("cairn needs a model", "found MISTRAL_API_KEY", "running here, with 2 models", "Take the tour")
	s.send("deepseek").see("The key for deepseek").press(paste("sk-pasted\n")).see("••••", "!sk-pasted").press(enter)
	s.see("Models at deepseek", "other").press(down, enter).see("Using deepseek:other", "❯ hi").press(enter).see("Hello from the model.").quit()
	if mode := must(os.Stat(r.path("~/.config/cairn/keys.json"))).Mode(); mode != 0o600 {
		t.Errorf("the key is stored as %v", mode)
	}
	r.cairn(0, "-p", "The choice was saved.")
	holds(t, r.last().key+r.last().body, "Bearer sk-pasted", `"model":"other"`)
}

func TestTrustingForksOnce(t *testing.T) {
	r := newRig(t)
	r.auto(0)
	r.put(".cairn/config.toml", "mode = 'edits'")
	s := r.open("--fork").see("Trust this project's config?")
	time.Sleep(time.Second)
	s.press("y").see(" edits ", "Done.").quit()
	if ids := r.ids(); len(ids) != 2 {
		t.Errorf("stored %v", ids)
	}
}

func TestTrustingOnScreen(t *testing.T) {
	r := newRig(t)
	r.put(".cairn/config.toml", "mode = 'edits'")
	r.open().see("Trust this project's config?", "mode = 'edits'").press("n").see(" ask ", "cairn trust").quit()
	s := r.open("go").see("Trust this project's config?")
	time.Sleep(time.Second)
	s.press("y").see(" edits ", "Done.", "!cairn trust")
}
