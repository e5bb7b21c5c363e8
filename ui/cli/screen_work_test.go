package cli_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func (r *rig) openAuto(args ...string) *screen {
	r.t.Helper()
	return r.open(append([]string{"--mode", "auto", "--no-sandbox"}, args...)...)
}

// click presses the left button on the first cell that shows text.
func (s *screen) click(text string) *screen {
	s.t.Helper()
	for y, row := range strings.Split(s.see(text).String(), "\n") {
		if before, _, found := strings.Cut(row, text); found {
			return s.press(fmt.Sprintf("\x1b[<0;%d;%dM", len([]rune(before))+1, y+1))
		}
	}
	return s
}

func TestTheChatTellsWhatWasDoneAndOneKeyOpensIt(t *testing.T) {
	r := newRig(t)
	r.put("a.txt", "old\n")
	r.put("b.txt", "b\n")
	r.script(together(call("read", "path", "a.txt"), call("read", "path", "b.txt")), bash("sed -i s/old/new/ a.txt"),
		bash("rm b.txt"), bash("seq 101 140; exit 7"))
	s := r.openAuto("--deny", "bash(rm *)", "go").resize(120, 30).see("Took", idle)
	s.see("$ sed -i s/old/new/ a.txt", "✎ changed a.txt", "⊘ rm b.txt", "deny rule", "│ 140", "[exit code 7]", "!│ 101")
	holds(t, regexp.MustCompile(`Read \w.txt, \w.txt`).FindString(s.String()), "Read")
	s.press(ctrlL).see("5/5 bash seq", " 101").press(left).see("4/5 bash rm b.txt").press("q").see(idle, "!esc close")
	s.click("$ sed -i").see("3/5 bash sed")
}

func TestAThreeStepTaskTakesTwoApprovals(t *testing.T) {
	r := newRig(t)
	r.script(plan("a: sh -c 'test -e a'", "b: sh -c 'test -e b'", "c: sh -c 'test -e c'"),
		write("a", "1"), complete(1), write("b", "2"), complete(2), write("c", "3"), complete(3))
	s := r.open("go").see(asking, "all edits until I quit", "!this would change").press(shiftTab)
	s.see(asking, "#3 $ sh -c 'test -e c'").press("+").see("✓✓ proved ×3", idle)
}

func TestRunningAPlanApprovesOnlyChecksThatWereShownWhole(t *testing.T) {
	r := newRig(t)
	r.script(plan("a: sh -c 'test -e a'"+strings.Repeat(" && true", 80)+" && touch theEndOfTheCheck"), say(strings.Repeat("The design.\n\n", 7)+"That is all."), write("a", "x"), complete(1))
	s := r.open("--mode", "plan", "go").see("The design.", "That is all.", "The plan is ready", idle, "!Took")
	s.press(enter).see("These checks will run", "theEndOfTheCheck").press(enter).approve("Allow write a?").see("proved", idle)
}

func TestEscLeavesThePlanAndASentenceThereDeletesNothing(t *testing.T) {
	r := newRig(t)
	r.script(plan("alpha", "beta"), write("a", "x"))
	s := r.open("go").see(asking).press(tab).see("[Plan]").press(esc).see(asking, "!Stopped").press(tab).see("[Plan]")
	s.press("d").see("Deleted step 1").press("o").see("❯ do", "alpha", "![Plan]").press(" it").see("❯ do it", "Allow write a?")
}

func TestACommandGoesToTheBackgroundAndItsEndIsTold(t *testing.T) {
	r := repository(t)
	r.sh("git checkout -qb topic")
	r.script(after("test -e ~/go-on", "echo boom; exit 3"))
	s := r.openAuto("--check", "true", "go").see("ctrl+x background").press(ctrlX).see("Done.", "topic", "1 job", "check: true", idle)
	r.put("~/go-on", "")
	s.see("Job 1 ended with exit code 3", "│ boom", "✗ job", "!1 job")
}

func TestReviewTakesAHunkBackAndSendsComments(t *testing.T) {
	r := newRig(t)
	middle := strings.Repeat("same\r\n", 9)
	r.put("f.txt", "one\r\n"+middle+"two")
	r.script(plan("a: grep -q ONE f.txt", "b"), edit("f.txt", "one", "ONE"), edit("f.txt", "two", "TWO"), complete(1), write("new.txt", "n\n"), complete(2))
	s := r.openAuto("go").see("Took", idle).send("/review").see("[✓✓ #1]", "1 + ONE", "11 + TWO", "!@@")
	s.see("▌ 1 - one").press(down).press("c").see("Comment on f.txt:1").send("小写更好").see("┃ 小写更好")
	s.press("G").press(up).press("x").see("Press x again", "lines 8-11").press("x").see("Taken back", "!TWO")
	r.wantFile("f.txt", "ONE\r\n"+middle+"two")
	s.press("u").see("11 + TWO")
	r.wantFile("f.txt", "ONE\r\n"+middle+"TWO")
	s.press(right).see("new.txt", "1 + n").press("x").see("Press x again").press("x").see("No file was changed")
	r.wantFile("new.txt", missing)
	s.press("s").see("p2", idle)
	holds(t, r.last().texts("user"), "f.txt:1\n> ONE\n小写更好", "the user changed new.txt")
}

func TestAHunkThatTheUserHasEditedSinceStays(t *testing.T) {
	r := newRig(t)
	r.put("f", "one\n")
	r.script(edit("f", "one", "two"))
	s := r.openAuto("go").see("Took", idle)
	r.put("f", "mine\n")
	s.press(ctrlR).see("1 + two").press("x").see("Press x again").press("x").see("have been changed since")
	r.wantFile("f", "mine\n")
	s.press("c").see("Comment on").send("why?").see("┃ why?").press(esc).see("❯ Comments from my review", "why?")
}

func TestAcceptingChangedTestsAndCommitting(t *testing.T) {
	r := repository(t)
	r.put("answer", "1\n")
	r.put("tests/run.sh", "grep -q 1 answer\n")
	r.sh("git add -A && git commit -qm tests")
	r.script(plan("Answer two: sh tests/run.sh"), edit("answer", "1", "2"), edit("tests/run.sh", "-q 1", "-q 2"), complete(1))
	s := r.openAuto("go").see("✓? Answer two", "ctrl+t see the tests", idle)
	s.press(ctrlT).see("Tests changed", "1 + grep -q 2 answer", "!1 + 2").press("a").see("✓✓ Answer two", "!esc close", "!Working")
	s.send("/commit").see("Cairn-Proof: proved", "1 + 2", "enter make 1 commit")
	r.wantOutput("git log -1 --format=%s", "tests\n")
	s.press(enter).see("Made 1 commit", idle)
	r.wantOutput("git log -1 --format=%s", "Answer two\n")
	s.send("/commit").see("No completed step is waiting")

	r.put("answer", "3\n")
	s.press("\x1b[I").see("~  Answer two", "changed since").send("/recheck").see("Check of #1 failed")
}

func TestHandingOutSteeringAndStoppingFromTheSidebar(t *testing.T) {
	r := newRig(t)
	r.team([]reply{plan("JOB-a: test -e a", "JOB-b: test -e b"), say("Planned.")}, map[string][]reply{
		"a": {{text: "Starting on a.", calls: after("test -e ~/go-on", "touch a").calls}},
		"b": {bash("sleep 600")},
	})
	s := r.open("--mode", "plan", "--no-sandbox", "go").see("The plan is ready", idle).resize(120, 30)
	s.press(shiftTab, shiftTab, shiftTab, tab).see(" auto ", "[Plan]").press(">").see("»  JOB-a", "bash until")
	s.press(down).press(">").see("»  JOB-b", "bash sleep 600").press("X").see("stopped")
	s.press(up).press("w").see("Step 1, subagent: working", "Starting on a.").press("m").see("your message").send("要快").see("next round")
	r.put("~/go-on", "")
	s.see("subagent: merged", "❯ 要快").press("q").see("✓✓ JOB-a", "Took")
	r.wantFile("a", "")
}

func TestAttemptsFromTheSidebar(t *testing.T) {
	r := newRig(t)
	r.team([]reply{plan("JOB-a: test -e a"), say("Planned.")}, map[string][]reply{"a": {write("a", "x")}})
	s := r.open("--mode", "plan", "go").see("The plan is ready", idle).press(shiftTab, tab).see("[Plan]")
	s.press("*").see("How many attempts").press(ctrlU).send("2").see(", attempt ", "Allow write a?").press(shiftTab)
	s.see("✓✓ JOB-a", "merged", "Took").press("w").see("Step 1, attempt 1", "Step 1, attempt 2")
}

func TestKeysAndColoursComeFromTheConfig(t *testing.T) {
	r := newRig(t)
	r.config("[keys]\nnewline = ['ctrl+o']\nnext_mode = ['f2']\n[colors]\naccent = 'bright-red'")
	s := r.open().see("f2 mode").press("a\x0fb\x1b[27;2;13~").see("❯ a\n  b").press(ctrlU, "?").see("ctrl+o", "!shift+enter")
	holds(t, s.output(), "\x1b[91m")
	s.quit()
	r.config("[keys]\nnewline = ['ctrl+g']")
	r.attach(r.command(), 120, 24).see("newline and editor both have ctrl+g").exits(2)
}

func TestTheBackgroundThatATerminalReportsTintsTheDiff(t *testing.T) {
	r := newRig(t)
	r.script(write("a", "x\n"))
	s := r.open("go").see(asking).press("\x1b]11;rgb:ffff/ffff/ffff\a")
	s.until("the tint", func() bool { return strings.Contains(s.output(), "48;5;194") }).see(asking)
}

func TestAnImageFromTheClipboard(t *testing.T) {
	r := newRig(t)
	var picture bytes.Buffer
	r.ok(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	r.put("~/shot.png", picture.String())
	r.put("~/bin/wl-paste", "#!/bin/sh\ncat ~/shot.png")
	r.env = append(r.env, "WAYLAND_DISPLAY=none", "PATH="+r.path("~/bin")+":/usr/bin:/bin")
	r.open().press("看", ctrlV).see("❯ 看[image]").press(enter).see("Done.")
	holds(t, r.last().body, "data:image/png;base64,")
}

func TestCopyingUnderTmux(t *testing.T) {
	r := newRig(t)
	r.needs("tmux")
	tmux := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "tmux", append([]string{"-u", "-S", r.path("~/tmux"), "-f", "/dev/null"}, args...)...)
		cmd.Dir, cmd.Env = r.project, r.env
		return cmd
	}
	r.script(say("要复制的话"))
	s := r.attach(tmux("new", binary, "go"), 80, 24).see("要复制的话", idle).send("/copy").see("tmux's buffer")
	holds(t, string(must(tmux("show-buffer").Output())), "要复制的话")
	s.quit()
}

func TestEveryLineOfTheHelpComesInChinese(t *testing.T) {
	r := newRig(t)
	r.config(`language = "zh"`)
	subcommand, prose := regexp.MustCompile(`(?m)^  ([a-z]+) +[^\n]*\p{Han}`), regexp.MustCompile(`^[A-Z][a-z]+[ :]|^ +-|^  [a-z]+ +[A-Z][a-z]`)
	var check func(path ...string)
	check = func(path ...string) {
		help := r.cairn(0, append(path, "--help")...).stdout
		for line := range strings.Lines(help) {
			if prose.MatchString(line) && !regexp.MustCompile(`\p{Han}`).MatchString(line) || regexp.MustCompile(`[a-z]（默认 `).MatchString(line) {
				t.Errorf("%v: %s", path, line)
			}
		}
		for _, match := range subcommand.FindAllStringSubmatch(help, -1) {
			if match[1] != "cairn" {
				check(append(path, match[1])...)
			}
		}
	}
	check()
	r.script(plan("a: true"), complete(1))
	holds(t, r.auto(0).stderr, "Took", "passed")
	r.open("--continue").see("对话", "已通过", "窗格")
}

func TestAHunkOfAnEarlierStepIsTakenBackFromUnderALaterOne(t *testing.T) {
	r := repository(t)
	r.put("g", "a\n"+strings.Repeat("-\n", 9)+"b\n"+strings.Repeat("-\n", 9)+"c\n")
	r.sh("git add g && git commit -qm g")
	r.script(plan("one", "two"), edit("g", "a", "AAA"), edit("g", "b", "BBB"), complete(1), edit("g", "c", "CCC"), complete(2))
	s := r.openAuto("go").see("Took", idle).press(ctrlR).see("▌ 1 - a", "BBB").press("x").see("Press x again").press("x").see("Taken back", "!AAA", "BBB", "!CCC")
	s.press("q").see(idle).send("/commit").see("make 2 commits").press(enter).see("Made 2 commits")
	holds(t, r.sh("git show HEAD~ && git status --short"), "+BBB", "!AAA", "!CCC", "! M g")
}
