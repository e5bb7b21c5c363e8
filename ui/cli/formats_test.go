package cli_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// storedByVersion1 puts testdata/version1, which the releases that began those formats wrote, where they kept it,
// beside the project as it then was. Never write those files again: add a folder for a later format.
func storedByVersion1(t *testing.T) *rig {
	const from, state = "testdata/version1/", "~/.local/state/cairn/"
	r := newRig(t)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(r.project)))
	r.ok(os.CopyFS(r.path(state+"projects/project-"+hash[:20]), os.DirFS(from+"conversations")))
	for name, place := range map[string]string{"keys.json": "~/.config/cairn/keys.json", "model.json": state + "model.json",
		"rules.json": state + "rules/" + hash + ".json", "prompts.json": state + "prompts/" + hash + ".json", "trust.json": state + "trust/" + hash + ".json",
		"granted.json": state + "trust/" + hash + ".granted.json"} {
		r.put(place, string(must(os.ReadFile(from+name))))
	}
	for name, content := range map[string]string{"kept.txt": "kept\n", "egret.txt": "白鹭\n", "fish.txt": "one\n", "notes.txt": "new\r\n",
		".cairn/config.toml": "allow = [\"bash(touch trusted)\"]\n"} {
		r.put(name, content)
		r.ok(os.Chmod(r.path(name), 0o644))
	}
	r.ok(os.Chmod(r.path("notes.txt"), 0o755))
	return r
}

func TestVersion1IsListedShownAndDiffed(t *testing.T) {
	r := storedByVersion1(t)
	holds(t, r.cairn(0, "list").stdout, "s5zbcxr2", "Look after the birds.")
	shown := r.cairn(0, "show", "s5zbcxr2")
	holds(t, shown.stdout, "## Prompt p2\n\n> Feed it once.", "!Feed it again.", "3. [in_progress] Feed the heron",
		`{"command":"grep -q never notes.txt","timeout":600}`, "1|old")
	if shown.stderr != "" {
		t.Errorf("it warned: %s", shown.stderr)
	}
	holds(t, r.cairn(0, "diff", "1").stdout, "+白鹭\n", "!notes.txt")
	holds(t, r.cairn(0, "diff", "2").stdout, "-old\r\n+new\r\n", "!egret.txt")
	holds(t, r.cairn(0, "diff", "p2").stdout, "+one\n", "!notes.txt")
	holds(t, r.cairn(0, "diff").stdout, "+白鹭\n", "+new\r\n", "+one\n", "!two")
}

func TestAStoredNameIsListedAndDeleted(t *testing.T) {
	r := storedByVersion1(t)
	folder := must(filepath.Glob(r.path("~/.local/state/cairn/projects/project-*")))[0]
	r.ok(os.CopyFS(folder, os.DirFS("testdata/named")))
	holds(t, r.cairn(0, "list").stdout, "白鹭 and friends", "!Look after the birds.")
	r.cairn(0, "delete", "s5zbcxr2")
	holds(t, must(filepath.Glob(folder+"/store/*")), "!name")
}

func TestVersion1IsResumed(t *testing.T) {
	r := storedByVersion1(t)
	r.script(write("kept.txt", "it was read\n"), call("todo_write", "todos", []object{
		{"content": "Write the egret", "status": "completed"}, {"content": "Count the eggs", "status": "completed"}}))
	run := r.auto(3, "--continue", "--json") // step 2 has a check in the place of one that failed
	r.wantFile("kept.txt", "it was read\n")
	holds(t, r.sent()[0].body, "A summary.", "Look after the birds.", "Fed once.", "!They are old.", "!Fed twice.")
	plans := run.events("todos")
	holds(t, plans[len(plans)-1], "check:test -e egret.txt check_by:model content:Write the egret id:1 note: proof:", "status:completed verified:true",
		"id:2 note: replaced:grep -q never notes.txt status:completed verified:false", "content:Count the eggs id:4")
	holds(t, r.cairn(0, "show").stdout, "## Prompt p3\n\n> Do the task.")
}

func TestVersion1IsRewoundAndItsRewindUndone(t *testing.T) {
	r := storedByVersion1(t)
	r.cairn(0, "rewind", "--undo")
	r.wantFile("fish.txt", "two\n")
	holds(t, r.cairn(0, "show").stdout, "Fed twice.")

	r.cairn(0, "rewind", "2")
	r.wantFile("notes.txt", "old\r\n")
	r.wantFile("fish.txt", missing)
	r.wantFile("egret.txt", "白鹭\n")
	holds(t, r.cairn(0, "show").stdout, "2. [in_progress] Tidy the notes", "!Fed once.")
}

func TestTheChoicesSavedByVersion1StillCount(t *testing.T) {
	r := storedByVersion1(t)
	r.env = append(r.env, "CAIRN_MODEL=")
	r.config("[providers.work]\napi_key_env = 'WORK_KEY'\nbase_url = '" + r.url + "'")
	r.script(bash("touch trusted"), bash("touch saved"))
	r.cairn(0, "-p", "Touch both.")
	r.wantFile("trusted", "")
	r.wantFile("saved", "")
	holds(t, r.last().key, "not-a-real-key")
	r.open().see(idle).press("\x1b[A").see("❯ /compact")
}

func TestTrustGrantedInVersion1StillCounts(t *testing.T) {
	r := storedByVersion1(t)
	r.config("[lsp.any]\ncommand = 'sh'\nfiles = ['*.txt']")
	doctor, _ := r.command("doctor").Output()
	holds(t, string(doctor), "starts with the first file", "!trust --lsp")
}
