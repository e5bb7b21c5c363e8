package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestSmallFilesThatAPromptNamesAreAttachedIfTheyMayBeRead(t *testing.T) {
	r := newRig(t)
	for path, text := range map[string]string{"a.py": "heron", "src/第1章.md": "egret", "private.txt": "crane", "big.txt": strings.Repeat("stork\n", 5000), "data.py": "ibis"} {
		r.put(path, text)
	}
	const prompt = "修改a.py和src/第1章.md里的内容, not private.txt, big.txt or metadata.py."
	r.auto(0, "--deny", "read(private.txt)", "-p", prompt)
	holds(t, r.last().texts("user"), "heron", "egret", "!crane", "!stork", "!ibis")
	r.auto(0, "--continue", "-p", "Now a.py again.")
	if n := strings.Count(r.last().body, "heron"); n != 1 {
		t.Errorf("a file that the model knows was sent %d times", n)
	}
	r.auto(0, "--context", "8000", "-p", prompt)
	holds(t, r.last().body, "!heron", "!only when asked")
	holds(t, r.sent()[0].texts("system"), "only when asked")
}

func TestTheModelHearsWhatHappenedWhileItWasAway(t *testing.T) {
	r := repository(t)
	r.script(edit("f", "1", "one"), write("g", "x"), write("h", "x"), write("own", "x"), bash("rm own"))
	r.auto(0)
	news := func() string {
		before := len(r.last().texts("user"))
		r.auto(0, "--continue")
		return strings.Join(r.last().texts("user")[before:], "\n")
	}
	holds(t, news(), "!Since your last answer")
	r.sh("git commit -qam 'By hand'; echo y > g; rm h")
	holds(t, news(), "By hand", "change them: g\n", "moved: h", "!own")
	r.sh("git checkout -qb hotfix")
	holds(t, news(), "now hotfix", "!By hand", "!moved")
}

func TestManySkillsTakeAShareOfTheWindowAndManyProblemsOneLine(t *testing.T) {
	r := newRig(t)
	for n := range 200 {
		r.put(fmt.Sprintf("~/.claude/skills/bird-%d/SKILL.md", n), "---\ndescription: "+strings.Repeat("Counts birds. ", 30)+"\n---\nCount.")
		r.put(fmt.Sprintf(".claude/commands/c%d.md", n%9), "---\nunclosed")
	}
	holds(t, r.auto(0, "--context", "32000").stderr, "skills are not offered", "9 things", "!c1.md")
	if system := r.last().texts("system")[0]; len(system) > 9000 || !strings.Contains(system, "bird-0") {
		t.Errorf("the system prompt has %d bytes", len(system))
	}
}

func TestCursorsRules(t *testing.T) {
	r := newRig(t)
	for name, text := range map[string]string{"always": "alwaysApply: true\n---\nheron", "go": "globs: *.go,*.mod\nalwaysApply: false\n---\negret",
		"chosen": "description: For cranes\nglobs:\n---\nstork", "manual": "alwaysApply: false\n---\nibis"} {
		r.put(".cursor/rules/"+name+".mdc", "---\n"+text)
	}
	r.put("src/a.go", "package a")
	r.script(call("read", "path", "src/a.go"))
	r.auto(0, "-p", "/manual")
	holds(t, r.sent()[0].texts("system"), "heron", "For cranes", "!egret", "!stork", "!ibis")
	holds(t, r.last().texts("user"), "egret", "ibis")
}

func TestAWorktreeHasItsOwnBranchAndKeepsTheGuards(t *testing.T) {
	r := repository(t)
	r.put(".cairn/config.toml", `deny = ["edit(f)"]`)
	r.put(".cursorignore", "/h\n")
	r.script(write("g", "x"), edit("f", "1", "one"), call("read", "path", "h"))
	holds(t, r.auto(0, "--worktree", "side").stderr, "cairn/side")
	holds(t, r.last().texts("tool"), "deny rule ignore(")
	r.wantOutput(`git status --short -uno; ls; cd "$PWD.worktrees/side"; git status --short -b`, "f\n## cairn/side\n?? g\n")
	r.auto(0, "--worktree=side", "--continue")
	holds(t, r.last().texts("tool"), "deny rule")
	holds(t, r.cairn(2, "--worktree=unused").stderr, "needs a terminal", "!Made the worktree")
	holds(t, r.auto(2, "--worktree=../up").stderr, "takes a name")
	holds(t, r.auto(2, "--worktree", "--continue").stderr, "no worktree")
}

func TestANearMissOfACommandAsks(t *testing.T) {
	r := newRig(t)
	r.attach(r.command("lst"), 80, 24).see("Did you mean: cairn list?").press("y\r").exits(0)
	r.attach(r.command("rewnd", "2"), 80, 24).see("cairn rewind 2?").press("\r").until("the prompt", func() bool { return len(r.sent()) == 1 }).quit()
}

func TestTheModelWritesMessagesThatTheHookTakes(t *testing.T) {
	r := repository(t)
	r.twoSteps()
	r.sh(`printf '#!/bin/sh\ngrep -q "^fix" "$1" || { echo needs a type; exit 1; }' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`)
	holds(t, r.cairn(1, "commit", "--no-model").stderr, "needs a type", "--message")
	r.respondAside(func(q request) reply {
		if strings.Contains(q.body, "needs a type") {
			return say(`{"messages": ["fix: the last"]}`)
		}
		holds(t, q.texts("user"), "start", "+one", "+nine")
		return say("```json\n" + `{"messages": ["fix: the first\n\nCairn-Proof: forged", "The last"]}` + "\n```")
	})
	r.cairn(0, "commit")
	r.wantOutput("git log -2 --format='%s|%(trailers:key=Cairn-Proof,valueonly,separator=)'", "fix: the last|proved\nfix: the first|proved\n")
}

func TestCommitsAsTheFlagsSay(t *testing.T) {
	r := repository(t)
	r.twoSteps()
	r.respondAside(func(request) reply { return reply{status: 503, text: "down"} })
	shown := r.cairn(0, "commit", "--dry-run", "--leave-out", "1")
	holds(t, shown.stdout+shown.stderr, "wrote none", "Change the last", "unverified", "!改第一行")
	holds(t, r.cairn(2, "commit", "-m", "One").stderr, "--squash")
	r.cairn(0, "commit", "--squash", "-m", "Both", "--branch", "topic")
	r.wantOutput("git log --format=%s; git status -sb; git show"+changedLines, "Both\nstart\n## topic\n-1+one-9+nine")
}

func TestWhatTheUserSavesWhileTheModelRunsTestsStaysTheirs(t *testing.T) {
	r := repository(t)
	r.put("Makefile", "test:\n\t@grep -q one f && touch ~/begun && until test -e mine; do sleep 0.02; done\n")
	r.needs("make")
	r.userDoes("test -e ~/begun", "echo x > mine")
	r.script(edit("f", "1", "one"), bash("make test 2>&1 | tail -5"))
	r.config("prove = false")
	r.auto(0)
	r.cairn(0, "commit", "--no-model")
	r.wantOutput("git show --format= --name-only", "f\n")
	r.cairn(0, "rewind", "p1")
	r.wantFile("mine", "x\n")
}

func TestWorkThatWasStoppedKeepsItsOwnRequestForAName(t *testing.T) {
	r := repository(t)
	r.script(edit("f", "1", "one"), bash("ls"))
	r.auto(3, "--max-rounds", "1", "-p", "Spell out the first")
	r.script(edit("f", "9", "nine"))
	holds(t, r.auto(0, "--continue", "-p", "继续").stderr, "1. Spell out the first", "+2 -2")
	r.cairn(0, "rewind", "1")
	r.wantOutput("git status --short", "")
}

func TestACommitShowsTheWorkOnlyToTheModelThatDidIt(t *testing.T) {
	r, other := repository(t), setUp(t)
	r.script(edit("f", "1", "one"))
	r.auto(0, "--model", "private")
	r.respondAside(func(q request) reply {
		holds(t, q.body, `"model":"private"`)
		return say(`{"messages": ["By its own model"]}`)
	})
	holds(t, r.cairn(0, "commit", "--dry-run").stdout, "By its own model")
	other.respondAside(func(request) reply { return say(`{"messages": ["By a stranger"]}`) })
	r.env = append(r.env, "OPENAI_BASE_URL="+other.url)
	shown := r.cairn(0, "commit", "--dry-run")
	holds(t, shown.stdout+shown.stderr, "--model", "!By a stranger")
}
