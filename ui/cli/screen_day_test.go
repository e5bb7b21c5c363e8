package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// sidebar returns how many columns the plan takes.
func (s *screen) sidebar() int {
	_, title, _ := strings.Cut(s.see("┬").String(), "┬")
	title, _, _ = strings.Cut(title, "\n")
	return len([]rune(title))
}

func replace(path, from, to string) reply {
	return call("edit", "path", path, "oldString", from, "newString", to)
}

func TestRoomGoesToThePaneThatHasSomethingToSay(t *testing.T) {
	r := newRig(t)
	var reads []reply
	for _, name := range strings.Fields("a b c d e f g h i j k l") {
		r.put("read-"+name, name)
		reads = append(reads, call("read", "path", "read-"+name))
	}
	r.script(together(reads...), plan("Teach the parser all the forms of a date that people really write, in both languages: sh -c 'test -e a' && touch theEndOfTheCheck"))
	s := r.open("--mode", "plan")
	if got := s.sidebar(); got > 24 {
		t.Errorf("with no plan the sidebar takes %d columns", got)
	}
	s.send("go").see("The plan is ready", "in both", "languages", "theEndOfTheCheck", idle)
	if got := strings.Count(s.String(), "✓ read"); got > 5 {
		t.Errorf("the log repeats %d calls:\n%s", got, s)
	}
	s.press(tab, tab).see("[Tools]").until("the whole log", func() bool { return strings.Count(s.String(), "✓ read") == len(reads) })
	s.press(esc).see(idle).press("?").resize(160, 48).see("/quit", "ask a second model", "!more lines", "!next_pane")
	s.press("q").see(idle).send("/keys").see("next_pane", "second_opinion")
}

func TestEditsOfOneFileAreOneSlab(t *testing.T) {
	r := newRig(t)
	r.put("a.c", "int one() {\n\treturn 1;\n}\n"+strings.Repeat("//\n", 9)+"int two() {\n\treturn 2;\n}\n")
	r.script(call("read", "path", "a.c"), replace("a.c", "return 1", "return 11"), replace("a.c", "return 2;\n", "return 2;\n}\n\nint three() {\n\treturn 3;\n"), bash("true"))
	s := r.openAuto("go").resize(100, 40).see("✎ a.c +5 -1", "nothing was checked", idle)
	chat := regexp.MustCompile(`(?m) *[│├].*$`).ReplaceAllString(s.String(), "")
	holds(t, chat, "return 11;\n    ⋮\n   16 +\n   17 + int three() {", "19 + }\n\n")
}

func TestAVerdictAppearsOnceAndOutlastsLaterEdits(t *testing.T) {
	r := repository(t)
	r.put("answer", "1\n")
	r.put("tests/run.sh", "grep -q 1 answer\n")
	r.sh("git add -A && git commit -qm tests")
	first, second := make(chan string), make(chan string)
	r.script(plan("Two: sh tests/run.sh", "Notes: true"), edit("answer", "1", "2"), edit("tests/run.sh", "-q 1", "-q 2"), complete(1),
		reply{more: first, calls: write("notes.txt", "n\n").calls}, reply{text: "Half way.", more: second, calls: complete(2).calls})
	s := r.openAuto("go").resize(120, 40).see("✓? Two")
	holds(t, s.output(), "!✓  Two")
	close(first)
	s.see("Half way.", "✓? Two")
	close(second)
	s.see("✓? Two", "✓  Notes", "#1 the check fails with", idle)
	holds(t, s.output(), "!changed since")
	r.put("notes.txt", "mine\n")
	s.press("\x1b[I").see("~  Notes", "✓? Two").press(ctrlT).see("1 + grep -q 2", "why: the check fails")
}

func TestASmallJobsCheckIsShownAsThat(t *testing.T) {
	r := repository(t)
	r.needs("python3")
	r.put("calc.py", "two = 1\n")
	r.put("test_calc.py", "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(calc.two, 2)\n")
	r.script(edit("calc.py", "1", "2"), bash("python3 -B -m unittest 2>&1 | tail"))
	r.openAuto("go").see("Check of #1 python3", "✓✓ proved · python3 -B -m unittest", idle).quit()
	s := r.openAuto("--continue").see("Check of #1 python3", "✓✓ go").resize(100, 60)
	r.script(edit("calc.py", "2", "1 + 1"), say("Spelt out."))
	s.press(ctrlR).see("two = 2").press("c").see("Comment on").send("spell it out").see("┃ spell it out").press("s").see("Spelt out.", idle, "!$ python3 -B -m unittest  ")
}

func TestASmallJobsCheckKeepsItsFolder(t *testing.T) {
	r := repository(t)
	r.needs("python3")
	r.put("api/calc.py", "two = 1\n")
	r.put("api/test_calc.py", "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(calc.two, 2)\n")
	r.script(edit("api/calc.py", "1", "2"), call("bash", "command", "python3 -B -m unittest", "cwd", "api"))
	plans := r.auto(0, "--json").events("todos")
	holds(t, plans[len(plans)-1], "check:cd ./api && python3 -B -m unittest", "proof:proved")
}

func TestAnOpenReviewShowsAVerdictThatArrives(t *testing.T) {
	r := newRig(t)
	r.script(plan("Make a: test -e a || { until test -e "+r.path("~/go-on")+"; do sleep 0.05; done; false; }"), write("a", "x\n"), complete(1))
	s := r.openAuto("go").see("Took", "proving…", "!passed", idle).press(ctrlR).see("[◌ #1]")
	r.put("~/go-on", "")
	s.see("[✓✓ #1]", "(proved)")
}

func TestAProofThatWasCutShortGoesOnWhenItsConversationOpens(t *testing.T) {
	for name, prompts := range map[string]int{"in the plan": 0, "in an earlier plan": 1} {
		t.Run(name, func(t *testing.T) {
			r := repository(t)
			r.script(plan("Make a: test -e a || { until test -e "+r.path("~/go-on")+"; do sleep 0.05; done; false; }"), write("a", "x\n"), complete(1))
			s := r.openAuto("go").see("Took", "proving…", idle)
			for range prompts {
				s.send("hello").see("Earlier", idle)
			}
			s.quit()
			r.put("~/go-on", "")
			r.openAuto("--continue").see("✓✓ Make a").send("/commit").see("Cairn-Proof: proved")
		})
	}
}

// twoJobs has two prompts each change one line of f, with no plan.
func twoJobs(t *testing.T) (*rig, *screen) {
	r := repository(t)
	r.put("f", "a\n"+strings.Repeat("-\n", 9)+"b\n")
	r.sh("git add f && git commit -qm f")
	r.script(edit("f", "a", "AAA"), say("One."), edit("f", "b", "BBB"), say("Two."))
	return r, r.openAuto("Raise a").see("One.", idle).send("Raise b").see("Two.", "Earlier", idle)
}

func TestACommentOnAllChangesReopensTheStepOfItsLine(t *testing.T) {
	for _, key := range []string{"s", esc} {
		t.Run(key, func(t *testing.T) {
			r, s := twoJobs(t)
			r.script(edit("f", "AAA", "Aaa"), complete(1), say("Mended."))
			s.press(ctrlR).see("● #1 [● #2]", "BBB").press(right).see("[all]", "▌ 1 - a").press(down, "c").see("Comment on f:1").send("too loud").see("┃ too loud").press(key)
			if key == esc {
				s.see("❯ Comments from my review").press(enter)
			}
			s.see("Mended.", idle).send("/commit").see("make 2 commits").press(enter).see("Made 2 commits")
			holds(t, r.sh("git log -p -1 --grep 'Raise a'"), "+Aaa", "!BBB")
		})
	}
}

func TestASecondOpinionComesAsComments(t *testing.T) {
	r, s := twoJobs(t)
	r.respondAside(func(request) reply { return reply{more: make(chan string)} })
	s.press(ctrlR).see("BBB").press("o").see("Asking mock for a second opinion", "esc stop").press(esc).see("o second opinion", "BBB")
	r.respondAside(func(request) reply { return say("I like it.") })
	s.press("o").see("in the form asked for")
	r.respondAside(func(request) reply {
		return say(`{"findings": [{"path": "f", "line": 11, "text": "shouts"}, {"path": "f", "line": 10, "text": "a quibble"}, {"path": "README", "line": 3, "text": "not told"}]}`)
	})
	s.press("o").see("has 3 comments", "▌  ┃ README:3 · mock · not told", "BBB\n   ┃ mock · shouts", "!in the form")
	s.press("n").see("▌  ┃ mock · a quibble").press("d").see("!a quibble").press("n").see("▌  ┃ mock · shouts").press("c").see("❯ shouts").send(" a lot")
	s.see("┃ shouts a lot").press("s").see("p3", idle)
	holds(t, r.last().texts("user"), "f:11\n> BBB\nshouts a lot", "README:3\nnot told", "!quibble")
}

func TestAReviewShowsAFileInItsEncoding(t *testing.T) {
	const old = "\xbe\xc9\xb5\xc4\n" // 旧的 in GBK
	r := repository(t)
	r.put("named.txt", old)
	r.put("declared.py", "# coding: gbk\n# "+old)
	r.sh("git add -A && git commit -qm gbk")
	r.script(call("read", "path", "named.txt", "encoding", "gbk"), call("edit", "path", "named.txt", "oldString", "旧的", "newString", "新的"),
		call("edit", "path", "declared.py", "oldString", "旧的", "newString", "注释"))
	r.respondAside(func(q request) reply {
		holds(t, q.texts("user"), "-旧的", "+新的", "+# 注释")
		return say(`{"findings": [{"path": "named.txt", "line": "1", "text": "vague"}]}`)
	})
	s := r.openAuto("go").resize(100, 40).see("Took", idle).send("/commit").see("make 1 commit", "+ 新的", "+ # 注释").press(esc).see(idle)
	s.press(ctrlR).see("- 旧的", "+ 新的", "+ # 注释").press("o").see("+ 新的\n", "mock · vague").press("k").see("▌1 + 新的").press("x").see("again to take back").press("x").see("Taken back")
	r.wantFile("named.txt", old)
	r.sh("echo 'x = 1' >> declared.py")
	holds(t, r.prove(0, "--lines", "--markdown", "--check", "true").stdout, "# 注释")
}

func TestTheLinesThatNoTestHoldsAreMarkedAndSentBack(t *testing.T) {
	r := repository(t)
	r.needs("python3")
	middle := strings.Repeat("\n", 9)
	r.put("calc.py", "def add(a, b):\n    return a - b\n"+middle+"def adult(age):\n    return False\n")
	r.sh("git add -A && git commit -qm calc")
	r.script(plan("Mend: python3 -B -c 'import calc; assert calc.add(2, 3) == 5 and calc.adult(30) and not calc.adult(3)'", "Head"),
		edit("calc.py", "a - b", "a + b"), edit("calc.py", "False", "age >= 18"), complete(1), edit("calc.py", "def add", "# one\n# two\ndef add"), complete(2))
	s := r.openAuto("go").resize(100, 40).see("✓✓ Mend", "Took", idle).press(ctrlR).see("age >= 18").press(right).see("# one").press("l").see("step 2 has no check")
	s.press(left).see("[✓✓ #1]", "age >= 18").press("l").see("does not hold 1 part", " ! 13 +     return age >= 18", "with this mutation", "    2 +     return a + b")
	s.press("t").see("p2", "Add a test that holds this")
	s.until("the request", func() bool { return strings.Contains(r.last().body, "calc.py:13") })
	holds(t, r.last().body, "The user reopened step 1")
}

func TestTryingTheLinesCanBeStoppedAndOutlivesNothing(t *testing.T) {
	r := newRig(t)
	runs := func(marker string) bool { return exec.CommandContext(t.Context(), "pgrep", "-f", marker).Run() == nil }
	r.needs("pgrep")
	gate := r.path("~/hang")
	r.script(plan("Make a: while test -e "+gate+"; do sleep 0.05; done; test -e a.py"), write("a.py", "x = 1\nif x > 0:\n    x = 2\n"), complete(1))
	s := r.openAuto("go").see("✓✓ proved", idle)
	r.put("~/hang", "")
	s.press(ctrlR).see("[✓✓ #1]").press("l").see("esc stop").until("the check", func() bool { return runs(gate) })
	s.press(esc).see("l try lines").until("its end", func() bool { return !runs(gate) })
	s.press("l").until("the check", func() bool { return runs(gate) }).quit()
	if runs(gate) {
		t.Error("the check outlived cairn")
	}
}

func TestASecondOpinionNamesWhatItWasNotShown(t *testing.T) {
	r := newRig(t)
	r.config("review_model = 'other'")
	r.script(bash("echo open > a.txt; echo closed > private.txt"))
	r.respondAside(func(req request) reply {
		holds(t, req.body, `"model":"other"`, "+open", "!+closed")
		return say(`{"findings": []}`)
	})
	s := r.openAuto("--deny", "read(private.txt)", "go").see("Took", idle)
	s.press(ctrlR).see("[● #1]").press("o").see("found nothing", "It was not shown: private.txt")
}

func TestThePreviewOfCommitsCanBeEdited(t *testing.T) {
	r := repository(t)
	r.script(plan("one", "two", "three", "four"), write("a", "a\n"), complete(1), write("b", "b\n"), complete(2), write("c", "c\n"), complete(3), write("d", "d\n"), complete(4))
	r.put(".git/hooks/commit-msg", "#!/bin/sh\ngrep -q '^feat: ' \"$1\" || { echo 'start with feat:'; exit 1; }\n")
	r.respondAside(func(request) reply { return reply{more: make(chan string)} })
	s := r.openAuto("go").see("Took", idle).send("/commit").see("Asking mock for the messages").press(esc).see(idle)
	s.send("/commit").see("Asking mock for the messages").press("n").see("make 4 commits", "!canceled")
	s.press("e").see("❯ one").press(ctrlU).send("feat: 甲").see("feat: 甲", "make 4 commits")
	s.press(right).see("[● #2]").press("d").see("make 3 commits", "Step 2 is left out").press(right).see("[● #4]").press("s").see("[● #3 + ● #4]")
	s.press("b").see("new branch's name").send("a b").see("git does not take", "❯ a b").press(ctrlU).send("topic").see("on the new branch topic")
	s.press(enter).see("start with feat:", "make 1 commit", "on the new branch topic", "Step 2 is left out")
	s.press("e").see("❯ three").press(ctrlU).send("feat: 丙").see("feat: 丙", "make 1 commit").press(enter).see("feat: 甲", "feat: 丙", "· topic", idle)
	r.wantOutput("git log -2 --format=%s --name-only topic && git status --short", "feat: 丙\n\nc\nd\nfeat: 甲\n\na\n?? b\n")
}

func TestEverydayCommands(t *testing.T) {
	r, s := twoJobs(t)
	s.send("、context").see("The last request took", "the results of tools").press("q").see(idle)
	s.send("／rename 大写 字母").see("now called 大写 字母")
	holds(t, r.cairn(0, "list").stdout, "大写 字母", "!Raise")
	s.send("/export f").see("exists already").send("/export 记录.md").see("Saved the conversation")
	holds(t, r.get("记录.md"), "> Raise b", "Two.")
	holds(t, r.get("f"), "AAA")
	r.ok(os.Remove(r.path("记录.md")))
	s.send("/undo").see("Rewind to before prompt p2", "enter rewind").press(enter).see("❯ Raise b", "!Two.")
	holds(t, r.get("f"), "AAA", "!BBB")
	s.press(ctrlU, "、cle").see("▸ /clear").press(enter).see("Say what you want done")
	s.send("、nope").see("There is no command /nope", "❯ 、nope").press(ctrlU).send("、还有这一句").see("Done.")
	holds(t, r.last().texts("user"), "[、还有这一句]")
}

func TestAResumedConversationShowsHowFullItIs(t *testing.T) {
	r := newRig(t)
	r.auto(0)
	r.openAuto("--continue", "--context", "20000").see("context 10%").send("/context").see("estimates in tokens", "2.0k  the rest", "!B  the results")
}

func TestAWaitingMessageCanBeWithdrawn(t *testing.T) {
	r := newRig(t)
	more := make(chan string)
	r.script(reply{text: "Half", more: more})
	s := r.open("go").see("Half").send("keep this").see("↳ keep this").send("不要这句").see("↳ 不要这句", "2 messages wait")
	s.press(up).see("❯ 不要这句", "1 message waits").press(ctrlU)
	close(more)
	s.see("Done.", "!waits", idle)
	holds(t, r.last().texts("user"), "keep this", "!不要这句")
}
