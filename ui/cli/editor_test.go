package cli_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func change(path, from, to string) reply {
	return call("edit", "path", path, "oldString", from, "newString", to)
}

func TestAnEditorSeesThePlanTheDiffAndTheVerdict(t *testing.T) {
	r := newRig(t)
	r.put("说明.txt", "one\ntwo")
	thinking := change("说明.txt", "two", "二")
	thinking.reasoning = "Let me see."
	r.script(call("todo_write", "todos", []object{{"content": "改文件", "status": "in_progress", "check": "grep 二 说明.txt"}}), thinking, complete(1), say("All done."))
	e := r.editor(object{})
	id := e.newSession()
	holds(t, e.prompt(id, "Go."), "end_turn")
	e.hears("request_permission", `"kind":"edit"`, `"oldText":"one\ntwo"`, `"newText":"one\n二"`, r.path("说明.txt"), "allow_always")
	e.hears("tool_call_update", `"completed"`, `"type":"diff"`)
	e.hears("agent_thought_chunk", "Let me see.")
	e.hears(`"plan"`, "改文件 (✓✓ proved)", `"proof":"proved"`)
	e.hears("usage_update", `"size":128000`)
	holds(t, r.last().offered(), "!question")

	e.prompt(id, "/diff 1")
	e.hears("agent_message_chunk", "+二")
	e.prompt(id, "/rewind 1")
	r.wantFile("说明.txt", "one\ntwo")
	e.prompt(id, "/rewind undo")
	r.wantFile("说明.txt", "one\n二")
}

func TestOnlyAYesFromTheEditorLetsACallRun(t *testing.T) {
	r := newRig(t)
	e := r.editor(object{})
	id := e.newSession()
	for _, option := range []string{"no", "nonsense", "always"} {
		r.wantFile("a", missing)
		e.with(func() { e.pick = func(object) string { return option } })
		r.script(bash("touch a"))
		e.prompt(id, "Go.")
	}
	r.ok(os.Remove(r.path("a")))
	r.script(bash("touch a"))
	r.cairn(0, "-p", "The rule holds in the terminal too.")
	r.wantFile("a", "")
}

func TestConversationsInOneProcessHaveTheirOwnFoldersAndServers(t *testing.T) {
	r := newRig(t)
	r.put("~/other/keep", "")
	r.respond(func(req request) reply {
		if len(req.texts("tool")) > 0 {
			return say("Done.")
		}
		return bash("touch here; until test -e ../other/here -a -e ../project/here; do sleep 0.01; done")
	})
	e := r.editor(object{}, "--mode", "auto", "--no-sandbox")
	first := e.newSession()
	second := e.result("session/new", object{"cwd": r.path("~/other"),
		"mcpServers": []object{{"type": "http", "name": "birds", "url": birdServer(t), "headers": []any{}}}})["sessionId"].(string)
	e.hears("available_commands_update", second, "birds:count")
	waiting := e.start("session/prompt", saying(first, "First."))
	e.prompt(second, "Second.")
	waiting()
	for _, req := range r.sent() {
		if strings.Contains(req.offered(), "mcp__birds") != strings.Contains(req.body, "Second.") {
			t.Errorf("%q was offered %s", req.texts("user"), req.offered())
		}
	}
	holds(t, fmt.Sprint(e.result("session/list", object{})), first, second, "First.")
	holds(t, fmt.Sprint(e.result("session/list", object{"cwd": r.project})), first, "!"+second)
	e.result("session/delete", object{"sessionId": second})
	holds(t, fmt.Sprint(e.result("session/list", object{})), "!"+second)
}

func TestAClosedPipeEndsCommandsAndLosesNothing(t *testing.T) {
	r := newRig(t)
	e := r.editor(object{})
	id := e.newSession()
	e.with(func() { e.pick = func(object) string { return "" } })
	r.script(bash("touch never"))
	waiting := e.start("session/prompt", saying(id, "Remember the heron."))
	e.hears("request_permission")
	e.send(object{"method": "session/cancel", "params": object{"sessionId": id}})
	holds(t, fmt.Sprint(waiting()), "cancelled")
	r.wantFile("never", missing)

	e.with(func() { e.pick = func(object) string { return "yes" } })
	r.script(bash("echo $$ > pid; echo started; exec sleep 600"))
	e.start("session/prompt", saying(id, "And the egret."))
	e.hears("tool_call_update", "```\\nstarted")
	r.ok(e.stdin.Close())
	<-e.ended
	holds(t, e.process.ProcessState.String(), "exit status 0")
	if pid := must(strconv.Atoi(strings.TrimSpace(r.get("pid")))); syscall.Kill(pid, 0) == nil {
		t.Error("the command still runs")
	}
	holds(t, r.cairn(0, "show", id).stdout, "heron", "egret")

	e = r.editor(object{})
	e.result("session/load", object{"sessionId": id, "cwd": r.project, "mcpServers": []any{}})
	e.hears("user_message_chunk", "And the egret.")
	e.hears("tool_call_update", "failed", "started")
	r.script()
	e.prompt(id, "Go on.")
	holds(t, r.last().texts("user"), "heron")
	holds(t, r.cairn(1, "--resume", id, "-p", "Hello.").stderr, "--fork")
	e.result("session/close", object{"sessionId": id})
	r.cairn(0, "--resume", id, "-p", "Hello.")
}

func TestBadMessagesGetErrors(t *testing.T) {
	r := newRig(t)
	e := r.editor(object{})
	id := e.newSession()
	for line, code := range map[string]string{"hello": "-32700", "[]": "-32600", "{}": "-32600", `{"id":{},"method":"x"}`: "-32600"} {
		fmt.Fprintln(e.stdin, line)
		holds(t, fmt.Sprint(e.answerTo("<nil>")), code)
	}
	holds(t, e.failure("no/such", object{}), "-32601")
	holds(t, e.failure("session/new", object{"cwd": "project", "mcpServers": []any{}}), "absolute")
	holds(t, e.failure("session/load", object{"sessionId": "../x", "cwd": r.project, "mcpServers": []any{}}), "-32002")
	holds(t, e.failure("session/prompt", saying("nobody", "Hi.")), "-32002")
	holds(t, e.failure("session/prompt", saying(id, " ")), "empty")
	holds(t, e.failure("session/prompt", saying(id, strings.Repeat("x", 11<<20))), "10 MB")
	holds(t, e.failure("session/prompt", saying(id, "See.", object{"type": "image", "mimeType": "image/png", "data": "AAAA"})), "not a PNG")
	holds(t, e.failure("session/prompt", saying(id, "Many.", slices.Repeat([]object{{"type": "text", "text": "x"}}, 1000)...)), "1000 blocks")
	holds(t, e.failure("session/set_mode", object{"sessionId": id, "modeId": "wild"}), "the modes are")
	r.script(reply{status: 401, text: "bad key"})
	holds(t, e.failure("session/prompt", saying(id, "Hi.")), "bad key")
	holds(t, e.prompt(id, "Still there?"), "end_turn")
}

func TestAnEditorOnWindowsReachesAFolderInWSL(t *testing.T) {
	r := newRig(t)
	r.put("a.txt", "heron")
	r.env = append(r.env, "WSL_DISTRO_NAME=Ubuntu")
	folder := `\\wsl$\Ubuntu` + strings.ReplaceAll(r.project, "/", `\`)
	e := r.editor(object{})
	id := e.result("session/new", object{"cwd": folder, "mcpServers": []any{}})["sessionId"].(string)
	e.prompt(id, "See @"+folder+`\a.txt`)
	holds(t, r.last().texts("user"), "1|heron")
}

func TestAnEditorAttachesImagesFilesAndSelections(t *testing.T) {
	r := newRig(t)
	r.put("a b.txt", "one\ntwo\nthree\n")
	r.put(".env", "KEY=hunter2")
	var dot bytes.Buffer
	r.ok(png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))))
	e := r.editor(object{"session": object{"notices": object{}}})
	e.with(func() { e.pick = func(object) string { return "no" } })
	e.prompt(e.newSession(), "看 @gone.md", object{"type": "image", "mimeType": "image/png", "data": base64.StdEncoding.EncodeToString(dot.Bytes())},
		object{"type": "resource_link", "name": "a", "uri": "file://" + r.project + "/a%20b.txt#L2:2"},
		object{"type": "resource_link", "name": "b", "uri": "file://" + r.path(".env")},
		object{"type": "resource", "resource": object{"uri": "untitled:1", "text": "Not saved. @.env"}})
	holds(t, r.last().body, "image/png", "2|two", "!three", "Not saved.", "!hunter2")
	e.hears(`"sessionUpdate":"notice"`, "gone.md")
}

func TestAnEditorSetsTheModeAndTheModelAndRunsThePlan(t *testing.T) {
	r := newRig(t)
	e := r.editor(object{"elicitation": object{"form": object{}}})
	id := e.newSession()
	e.hears("config_option_update", "openai:other")
	e.result("session/set_config_option", object{"sessionId": id, "configId": "model", "value": "openai:other"})
	e.result("session/set_mode", object{"sessionId": id, "modeId": "plan"})
	r.script(call("question", "question", "Which heron?", "choices", []string{"grey", "purple"}), write("early", "x"),
		call("todo_write", "todos", []object{{"content": "Make it", "status": "pending", "check": "sh made"}}))
	e.prompt(id, "Plan it.")
	r.wantFile("early", missing)
	holds(t, r.last().texts("tool"), "grey\nmostly")
	holds(t, r.last().model(), "other")
	r.script(write("made", "true"), complete(1))
	e.prompt(id, "/run")
	e.hears("current_mode_update", `"ask"`)
	if asked := e.told("request_permission", "sh made"); len(asked) != 1 {
		t.Errorf("asked about the check: %q", asked)
	}
	r.wantFile("made", "true")
}

func TestUnsavedTextIsReadKeptAndNotRewound(t *testing.T) {
	r := newRig(t)
	path := r.path("a.txt")
	r.put("a.txt", "\ufeffone\r\ntwo\r\n")
	e := r.editor(object{"fs": object{"readTextFile": true, "writeTextFile": true}})
	id := e.newSession()
	e.with(func() {
		e.buffers[path] = "one\ntwo\n我的\n"
		e.pick = func(object) string { return "no" }
	})
	r.script(call("read", "path", "a.txt"), change("a.txt", "one", "1"))
	e.prompt(id, "Refused.")
	holds(t, r.last().texts("tool"), "3|我的")
	r.wantFile("a.txt", "\ufeffone\r\ntwo\r\n")

	e.with(func() {
		e.pick = func(object) string { // the user types on while deciding
			e.buffers[path] = "one\ntwo\n我的\nmore\n"
			return "yes"
		}
	})
	r.script(change("a.txt", "one", "1"))
	e.prompt(id, "Allowed.")
	r.wantFile("a.txt", "\ufeff1\r\ntwo\r\n我的\r\nmore\r\n")
	e.with(func() {
		holds(t, e.buffers[path], "1\ntwo\n我的\nmore\n")
		e.pick = func(object) string { return "yes" }
	})
	e.prompt(id, "/rewind p2")
	r.wantFile("a.txt", "\ufeffone\r\ntwo\r\n我的\r\nmore\r\n")

	// The editor has not reloaded the file, and its old text must not come back.
	r.script(bash("printf 'new\\nlast\\n' > a.txt"), change("a.txt", "last", "end"))
	e.prompt(id, "Stale.")
	r.wantFile("a.txt", "new\nend\n")

	// Where both have changed a file, each keeps its own.
	e.with(func() { e.buffers[r.path("b.txt")] = "typed\n" })
	r.script(bash("echo made > b.txt"), change("b.txt", "made", "edited"))
	e.prompt(id, "Both.")
	r.wantFile("b.txt", "edited\n")
	e.with(func() {
		holds(t, e.buffers[r.path("b.txt")], "typed")
		e.buffers[path] += "typed\n"
	})
	r.script(change("a.txt", "typed", "seen"))
	e.prompt(id, "After an edit of cairn's own.")
	r.wantFile("a.txt", "new\nend\nseen\n")
}
