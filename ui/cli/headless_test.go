package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"
)

func TestTheAnswerAloneGoesToStdout(t *testing.T) {
	r := newRig(t)
	r.script(plan("Make it: test -e a"), reply{text: "Writing.", calls: write("a", "1\n").calls}, complete(1), say("四十二\x1b]0;title\a"))
	o := r.auto(0)
	if o.stdout != "四十二␛]0;title␇\n" {
		t.Errorf("got %q", o.stdout)
	}
	holds(t, o.stderr, "Writing.", "1. Make it (p", ", +1 -0)", "model's check: test -e a", "a +1 -0", "8.0k tokens in", "!四十二")
}

func TestEventsCarryTheirStep(t *testing.T) {
	r := newRig(t)
	r.script(plan("a", "b"), together(complete(1), write("\u202eb", "x")), complete(2))
	o := r.auto(0, "--json")
	all := o.events("")
	if all[0]["type"] != "start" || all[len(all)-1]["reason"] != "finished" || len(o.events("done")) != 1 {
		t.Errorf("got %v", all)
	}
	var steps []string
	for _, e := range slices.Concat(o.events("tool_call"), o.events("usage"), o.events("files")) {
		steps = append(steps, fmt.Sprint(e["step"]))
	}
	if got := strings.Join(steps, ""); got != "0122"+"0120"+"2" {
		t.Errorf("the steps were %s", got)
	}
	holds(t, o.stdout+o.stderr, "!\u202e", `"refused":[]`, `"check_by":"","verified":false`)
}

func TestWorkLeftExits3(t *testing.T) {
	for name, c := range map[string]struct {
		replies      []reply
		flags        []string
		reason, said string
	}{
		"an open step":   {[]reply{plan("a")}, nil, "unfinished", "open or blocked"},
		"a blocked step": {[]reply{plan("a"), call("todo_update", "id", 1, "status", "blocked", "note", "no access")}, nil, "unfinished", "no access"},
		"a check":        {nil, []string{"--check", "false"}, "unfinished", "Your check fails: false"},
		"a refusal":      {[]reply{bash("touch a")}, []string{"--mode", "ask"}, "unfinished", "add: --allow"},
		"rounds":         {[]reply{bash("echo 1"), bash("echo 2")}, []string{"--max-rounds", "2"}, "max_rounds", "limit of 2 rounds"},
		"money":          {[]reply{bash("echo 1"), bash("echo 2")}, []string{"--max-cost", "0.003"}, "max_cost", "limit of $0.003"},
		"a circle":       {slices.Repeat([]reply{bash("echo 1"), bash("echo 2")}, 20), nil, "unfinished", "keeps repeating"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.config("[providers.openai.prices]\nmock = {input = 1, output = 1}")
			r.script(c.replies...)
			o := r.auto(3, append(c.flags, "--json", "--model", "openai:mock")...)
			holds(t, o.events("done"), "reason:"+c.reason)
			holds(t, o.stderr, c.said)
		})
	}
}

func TestARepeatingModelIsToldFirst(t *testing.T) {
	r := newRig(t)
	r.script(slices.Repeat([]reply{bash("true")}, 20)...)
	r.auto(3)
	if sent := r.sent(); len(sent) != 8 {
		t.Errorf("%d requests", len(sent))
	} else {
		holds(t, sent[2].body, "!You have repeated")
		holds(t, sent[3].body, "You have repeated the same calls 3 times")
	}
}

func TestTheUsersCheckNeedsNoApprovalAndOutweighsARefusal(t *testing.T) {
	r := newRig(t)
	r.script(bash("touch no"), say("Done."), write("made", ""))
	r.cairn(0, "--mode", "edits", "--check", "touch ran; test -e made", "-p", "Go.")
	holds(t, r.last().texts("user"), "the user's check `touch ran; test -e made` fails")
	r.wantFile("no", missing)
}

func TestPlanModeEndsWithOpenSteps(t *testing.T) {
	r := newRig(t)
	r.script(write("a", "x"), plan("a", "b"))
	r.cairn(0, "--mode", "plan", "-p", "Go.")
	r.wantFile("a", missing)
	holds(t, r.last().texts("user"), "Plan mode: change nothing", "!steps still open")
}

func TestWrongUsageExits2(t *testing.T) {
	r := newRig(t)
	r.put("bad.json", "{")
	for want, args := range map[string][]string{
		"unknown flag":           {"--nope"},
		"needs a terminal":       {"hello"},
		"--json needs -p":        {"--json"},
		"the prompt is empty":    {"-p", " "},
		"give the prompt once":   {"-p", "a", "b"},
		"-p took --json":         {"-p", "--json"},
		"must be above 0":        {"-p", "a", "--max-rounds", "0"},
		"yolo":                   {"-p", "a", "--mode", "yolo"},
		"bash(":                  {"-p", "a", "--allow", "bash("},
		"--schema: not a JSON":   {"-p", "a", "--schema", "bad.json"},
		"no conversation yet":    {"-p", "a", "--continue"},
		`no conversation "../x"`: {"show", "../x"},
		"neither a step's id":    {"diff", "x"},
		"name a step's id":       {"rewind"},
	} {
		holds(t, r.cairn(2, args...).stderr, want)
	}
	r.env = append(r.env, "CAIRN_MODEL=")
	holds(t, r.cairn(2, "-p", "a").stderr, "no model is set", "cairn tour")
	r.put("~/.claude/settings.json", `{"env":{"ANTHROPIC_BASE_URL":"`+r.url+`","ANTHROPIC_AUTH_TOKEN":"not-a-real-key"}}`)
	holds(t, r.cairn(2, "-p", "a").stderr, "--model anthropic:NAME", "!deepseek")
	if len(r.sent()) > 0 {
		t.Error("the model was asked")
	}
}

func TestAServersRefusalExits1(t *testing.T) {
	r := newRig(t)
	r.script(reply{status: 401, text: "secret-key was revoked"})
	o := r.auto(1, "--json")
	holds(t, o.stderr+o.stdout, "was revoked", `"reason":"error"`, "!secret-key")
}

func TestAnInterruptEndsTheCommandAndExits130(t *testing.T) {
	r := newRig(t)
	r.script(bash("sleep 600 & echo $! > pid; echo kept; wait"))
	cmd := r.command("--mode", "auto", "--no-sandbox", "-p", "Go.")
	r.ok(cmd.Start())
	pid := r.pid()
	r.ok(cmd.Process.Signal(os.Interrupt))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || !ends(pid) {
		t.Errorf("%v", cmd.ProcessState)
	}
}

// pid waits for the process id that a command writes to the file "pid".
func (r *rig) pid() (pid int) {
	r.t.Helper()
	if !eventually(func() bool { _, err := fmt.Sscanf(r.get("pid"), "%d\n", &pid); return err == nil }) {
		r.t.Fatal("the command never ran")
	}
	return pid
}

func ends(pid int) bool {
	return eventually(func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // in a container, nobody may reap it
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestStdinJoinsThePromptHoweverLateUnlessItIsASilentSocket(t *testing.T) {
	r := newRig(t)
	cmd := r.command("-p", "Explain.")
	cmd.Stdin = strings.NewReader("\ufeff日志\n")
	r.finish(0, cmd)
	holds(t, r.last().texts("user"), "Explain.\n\n日志\n")

	slow := r.command("-p", "Explain.")
	pipe, stderr := must(slow.StdinPipe()), must(slow.StderrPipe())
	r.ok(slow.Start())

	ends := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	silent, keptOpen := os.NewFile(uintptr(ends[0]), "silent"), os.NewFile(uintptr(ends[1]), "kept open")
	defer func() { r.ok(errors.Join(silent.Close(), keptOpen.Close())) }()
	cmd = r.command("-p", "Explain.")
	cmd.Stdin = silent
	holds(t, r.finish(0, cmd).stderr, "Nothing came on stdin")

	holds(t, must(bufio.NewReader(stderr).ReadString('\n')), "Waiting for stdin")
	must(pipe.Write([]byte("late")))
	r.ok(pipe.Close())
	r.ok(slow.Wait())
	holds(t, r.last().texts("user"), "Explain.\n\nlate")
}

// savedForms returns text as editors save it.
func savedForms(text string) []string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, big := []byte{0xff, 0xfe}, []byte{0xfe, 0xff}
	for _, unit := range utf16.Encode([]rune(crlf)) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	return []string{text, "\ufeff" + crlf, string(little), string(big)}
}

func TestSchemaConfigAndRulesAsEditorsSaveThem(t *testing.T) {
	r := newRig(t)
	for i, schema := range savedForms("{\"type\":\"object\",\n\"properties\":{\"数\":{\"type\":\"integer\"}},\"required\":[\"数\"]}\n") {
		r.put("s.json", schema)
		r.config(savedForms("# 配置\ndeny = [\"bash(echo *)\"]\n")[i])
		r.put("AGENTS.md", savedForms("喂\n鹭\n")[i])
		r.script(bash("echo hi"), call("extract-answer", "数", "many"), call("extract-answer", "数", 387))
		if o := r.auto(0, "--schema", "s.json"); o.stdout != "{\"数\":387}\n" {
			t.Errorf("got %q", o.stdout)
		}
		holds(t, r.last().texts("tool")[0], "Error:")
		holds(t, r.last().texts("system"), "AGENTS.md:\n喂\n鹭")
	}
}

func TestAHookOfSeveralLinesSurvivesWindowsLineEndings(t *testing.T) {
	r := newRig(t)
	r.config("[[hooks]]\r\nevent = 'Stop'\r\ncommand = '''\r\ntouch stopped\r\n'''\r\n")
	r.auto(0)
	r.wantFile("stopped", "")
}

func TestConfigErrorsNameTheFileAndTheLine(t *testing.T) {
	r := newRig(t)
	for toml, want := range map[string]string{
		"\nengine = 'x'":                        "config.toml:2: unknown key engine",
		"[providers.a]\n\nbase_uri = 'x'":       "config.toml:3: unknown key providers.a.base_uri",
		"model = 'a'\nreminder_rounds = 'x'":    "config.toml:2: reminder_rounds: wrong type (string): it takes a whole number",
		"allow = 'x'":                           "it takes a list",
		"sandbox = true":                        "it takes a table",
		"[sandbox]\nnetwork = 'no'":             "it takes true or false",
		"add_dirs = ['nowhere']":                "names nowhere, which is not a folder",
		"model = “a”":                           "config.toml:1: model",
		"\n\nmode = 'yolo'":                     "config.toml: ",
		"idle_timeout = -1":                     "idle_timeout is -1",
		"# \xc4\xe3\xba\xc3":                    "config.toml: the text is not UTF-8",
		"[[hooks]]\nevent = 'x'\ncommand = 'y'": `config.toml: unknown hook event "x"`,
	} {
		r.config(toml)
		holds(t, r.auto(2).stderr, want)
	}
}

func TestAProjectsConfigCountsOnlyOnceTrusted(t *testing.T) {
	r := newRig(t)
	config := "deny = ['edit(a)']\nallow = ['bash(touch *)']\n[[hooks]]\nevent = 'UserPromptSubmit'\ncommand = 'touch hooked'\n"
	try := func(code int, want string) outcome {
		t.Helper()
		_, _ = os.Remove(r.path("hooked")), os.Remove(r.path("b"))
		r.script(write("a", ""), bash("touch b"))
		o := r.cairn(code, "--mode", "edits", "-p", "Go.")
		r.wantFile("a", missing)
		r.wantFile("b", want)
		r.wantFile("hooked", want)
		return o
	}
	r.put(".cairn/config.toml", config)
	holds(t, try(3, missing).stderr, "cairn trust")
	holds(t, r.cairn(2, "trust").stdout, "touch hooked")
	r.cairn(0, "trust", "--yes")
	holds(t, try(0, "").stderr, "!cairn trust")
	r.put(".cairn/config.toml", config+"# changed")
	try(3, missing)
}

func TestRulesAndSkillsReachTheModelWhenTheyApply(t *testing.T) {
	r := newRig(t)
	r.put("~/.config/cairn/AGENTS.md", "user-rule")
	r.put("~/.git/HEAD", "")
	r.put("~/AGENTS.md", "root-rule")
	r.put("~/CLAUDE.md", "shadowed-rule")
	r.put("CLAUDE.md", "project-rule")
	r.put("pkg/AGENTS.md", "nested-rule")
	r.put("pkg/deep/a.txt", "a")
	r.put("pkg/deep/.env", "private")
	r.ok(os.Symlink(".env", r.path("pkg/deep/AGENTS.md")))
	r.put("~/.claude/skills/birds/SKILL.md", "---\r\nname: birds\r\ndescription: >\r\n  Knows every\r\n  egret.\r\n---\r\nskill-body")
	read := call("read", "path", "pkg/deep/a.txt")
	r.script(together(read, read), call("read", "path", r.path("~/.claude/skills/birds/SKILL.md")))
	holds(t, r.cairn(0, "-p", "Go.").stderr, "pkg/deep/AGENTS.md is left out")
	first := r.sent()[0].body
	holds(t, first, "birds: Knows every egret.", "!skill-body", "!nested-rule", "!shadowed-rule")
	if user, root, project := strings.Index(first, "user-rule"), strings.Index(first, "root-rule"), strings.Index(first, "project-rule"); user < 0 || root < user || project < root {
		t.Errorf("the rules are out of order: %s", first)
	}
	if last := r.last().body; strings.Count(last, "nested-rule") != 1 {
		t.Errorf("got %s", last)
	}
	holds(t, r.last().body, "skill-body", "!private")
}

func TestMentionsAttachFilesAndImages(t *testing.T) {
	r := newRig(t)
	r.put("说明.txt", "attached-text")
	r.put("a b.gif", "GIF89a\x01\x00\x01\x00\x00\x00\x00;")
	r.put("example.com", "not-a-mention")
	r.cairn(0, "-p", `看看@说明.txt，还有 @"a b.gif" and me@example.com @nobody`)
	holds(t, r.last().body, "attached-text", "data:image/gif;base64,", "!not-a-mention")
}

func TestSubagentsWorkUnderTheSameRulesAndStep(t *testing.T) {
	r := newRig(t)
	main := []reply{plan("a"), together(call("task", "prompt", "one"), call("task", "prompt", "two")), complete(1), say("Done.")}
	r.respond(func(req request) (next reply) {
		switch job := req.texts("user")[0]; {
		case job == "Do the task.":
			next, main = main[0], main[1:]
			return next
		case len(req.Messages) == 2:
			return write(job, "x\n")
		default:
			return say("report of " + job + ": " + req.texts("tool")[0])
		}
	})
	o := r.auto(0, "--json", "--deny", "edit(two)")
	holds(t, r.last().texts("tool")[1:3], "report of one", "report of two: Error:")
	holds(t, o.events("tool_call"), "name:write parent:call_1_0 step:1")
	holds(t, r.cairn(0, "diff", "1").stdout, "+++ b/one")
	holds(t, r.sent()[0].Tools, "task", "!question")
	r.wantFile("two", missing)
}

func TestABrokenMCPServerIsReportedAndHoldsNothingUp(t *testing.T) {
	r := newRig(t)
	r.config("[mcp.broken]\ncommand = 'sh'\nargs = ['-c', 'echo no licence >&2']")
	holds(t, r.auto(0).stderr, "MCP server broken", "no licence")
}

func TestEveryRequestExtendsTheOneBefore(t *testing.T) {
	r := newRig(t)
	r.script(plan("a <&> b"), bash("echo '<1>'"), bash("echo 2"), bash("echo 3"), say("Early."), complete(1))
	r.auto(0)
	sent := r.sent()
	r.script()
	r.auto(0, "--continue")
	sent = append(sent, r.sent()...)
	for i := range sent[1:] {
		if before := fmt.Sprint(sent[i].Messages); !strings.HasPrefix(fmt.Sprint(sent[i+1].Messages), before[:len(before)-1]) {
			t.Errorf("request %d is no extension of the one before", i+1)
		}
	}
}

func TestDoctorSaysWhatIsWrong(t *testing.T) {
	r := newRig(t)
	r.respond(func(request) reply { return reply{status: 500, text: "tools param requires --jinja flag"} })
	holds(t, r.cairn(1, "doctor").stdout, "✓ git", "✗", "--jinja")
	holds(t, r.cairn(1, "doctor", "--model", "deepseek:any").stdout, "DEEPSEEK_API_KEY")
}
