package cli_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const dummySecret = "dummy-0123456789abcdefghij"

// stored returns all that is in the state folder, unpacked.
func (r *rig) stored() string {
	var all strings.Builder
	r.ok(filepath.WalkDir(r.path("~/.local/state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data := must(os.ReadFile(path))
		if packed, err := zlib.NewReader(bytes.NewReader(data)); err == nil {
			data = must(io.ReadAll(packed))
		}
		all.Write(data)
		return nil
	}))
	return all.String()
}

func TestASecretIsNotSentShownOrStored(t *testing.T) {
	r := newRig(t)
	r.put("~/.netrc", "machine example.com login me password "+dummySecret+"\n")
	r.config("[[hooks]]\nevent = 'UserPromptSubmit'\ncommand = 'cat ~/.netrc'\n")
	r.script(bash("cat ~/.netrc; seq 20000"))
	out := r.auto(0, "--json")
	holds(t, r.last().texts("tool"), "password [secret:")
	holds(t, fmt.Sprint(r.last().texts("tool"), r.last().texts("user"), out.stdout, out.stderr, r.stored()), "!"+dummySecret)
}

func TestOnlyAKeyThatIsPassedReachesAChild(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "DEEPSEEK_API_KEY=a", "MISTRAL_API_KEY=b", "MINE=c")
	r.config("pass_env = ['MISTRAL_API_KEY']\n[providers.own]\nbase_url = 'http://localhost:1'\napi_key_env = 'MINE'\n" +
		"[[hooks]]\nevent = 'Stop'\ncommand = 'echo $DEEPSEEK_API_KEY$MISTRAL_API_KEY$MINE > hook'\n")
	r.script(bash("echo $OPENAI_API_KEY$DEEPSEEK_API_KEY$MISTRAL_API_KEY$MINE > command"))
	r.auto(0)
	r.wantFile("command", "b\n")
	r.wantFile("hook", "b\n")
}

func TestDeleteLeavesOnlyWhatOthersNeed(t *testing.T) {
	r := newRig(t)
	r.put("shared", "both need this\n")
	r.script(bash("rm shared"))
	r.auto(0)
	first := strings.Fields(r.cairn(0, "list").stdout)[0]
	r.put("shared", "both need this\n")
	r.put("notes", strings.Repeat("a private heron\n", 5000))
	r.script(bash("cat notes; rm notes shared"))
	r.auto(0)
	holds(t, r.stored(), "private heron")
	for line := range strings.Lines(r.cairn(0, "list").stdout) {
		if id := strings.Fields(line)[0]; id != first {
			r.cairn(0, "delete", id)
		}
	}
	holds(t, r.stored(), "!private heron")
	r.cairn(0, "rewind", "p1")
	r.wantFile("shared", "both need this\n")
}
