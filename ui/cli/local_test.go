package cli_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/term"
)

// The test binary stands in for llama-server when it is run by that name.
func init() {
	if filepath.Base(os.Args[0]) == "llama-server" {
		log.Fatal(standInForLlamaServer())
	}
}

// standInForLlamaServer passes requests on to the rig's model. Files in the home folder hold it at each stage.
func standInForLlamaServer() error {
	home := os.Getenv("HOME")
	has := func(name string) bool { _, err := os.Stat(filepath.Join(home, name)); return err == nil }
	option := func(name string) string { return os.Args[slices.Index(os.Args, name)+1] }
	// The record of this start stays locked for as long as the process lives.
	record := must(os.CreateTemp(home, "starting-"))
	defer func() { _ = record.Close() }()
	if err := syscall.Flock(int(record.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	fmt.Fprintln(record, strings.Join(os.Args[1:], " "), "window", os.Getenv("LLAMA_ARG_CTX_SIZE"))
	if err := os.Rename(record.Name(), filepath.Join(home, fmt.Sprint("server-", len(must(filepath.Glob(home+"/server-*")))))); err != nil {
		return err
	}
	if slices.Contains(os.Args, "-hf") && term.IsTerminal(1) {
		for percent := range 48 {
			fmt.Printf("\rDownloading weights.gguf ───╴    %4d%%\x1b[K\r", percent)
		}
	}
	eventually(func() bool { return !has("downloading") })
	if has("broken") {
		return fmt.Errorf("%s\x1b[31munknown model architecture\x1b[0m\x1b]0;title\x07", strings.Repeat("chatter\n", 5000))
	}
	model := httputil.NewSingleHostReverseProxy(must(url.Parse(strings.TrimSuffix(os.Getenv("OPENAI_BASE_URL"), "/v1"))))
	return http.ListenAndServe(option("--host")+":"+option("--port"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case has("loading"):
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/health":
		case r.Header.Get("Authorization") != "Bearer "+os.Getenv("LLAMA_API_KEY"):
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/props":
			fmt.Fprint(w, `{"default_generation_settings":{"n_ctx":24576}}`)
		case r.Method == http.MethodPost && has("crashing"):
			log.Fatal("out of memory")
		default:
			// Otherwise a quick reply closes the request's body under the proxy, which then cuts the reply.
			_ = http.NewResponseController(w).EnableFullDuplex()
			model.ServeHTTP(w, r)
		}
	}))
}

func newLocalRig(t *testing.T) *rig {
	r := newRig(t)
	r.put("small.gguf", "weights")
	r.ok(os.Mkdir(r.path("~/bin"), 0o755))
	r.ok(os.Symlink(must(os.Executable()), r.path("~/bin/llama-server")))
	r.env = append(r.env, "PATH="+r.path("~/bin")+":"+os.Getenv("PATH"))
	return r
}

// wantServers waits until the servers that were ever started are, in order, alive or not.
func (r *rig) wantServers(want ...bool) {
	r.t.Helper()
	var alive []bool
	if !eventually(func() bool {
		alive = nil
		for _, name := range must(filepath.Glob(r.path("~/server-*"))) {
			record := must(os.Open(name))
			alive = append(alive, syscall.Flock(int(record.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil)
			r.ok(record.Close())
		}
		return slices.Equal(alive, want)
	}) {
		r.t.Fatalf("servers alive: %v, want %v", alive, want)
	}
}

func TestALocalModelRunsHeadless(t *testing.T) {
	r := newLocalRig(t)
	r.config("[providers.local]\nextra_body = { top_k = 7 }")
	r.script(write("a.txt", "a"))
	out := r.auto(0, "--model", "local:small.gguf", "--json")
	r.wantFile("a.txt", "a")
	holds(t, out.events("context")[0]["window"], "24576")
	holds(t, r.last().body+r.last().key, `"top_k":7`, "!secret-key")
	holds(t, r.get("~/server-0"), "-m "+r.path("small.gguf"), "--host 127.0.0.1", "--jinja", "window 32768", "!-c ")
	r.auto(0, "--model", "local:owner/repo-GGUF:Q4_K_M", "--context", "9000")
	holds(t, r.get("~/server-1"), "-hf owner/repo-GGUF:Q4_K_M", "-c 9000")
	r.wantServers(false, false)
}

func TestAWrongLocalModelStartsNothing(t *testing.T) {
	r := newLocalRig(t)
	for source, want := range map[string]string{"": "OWNER/NAME", "gone.gguf": "no such file", "models/gone.gguf": "no such file",
		"--version": "no such file", "~/bin": "not a file"} {
		holds(t, r.auto(2, "--model", "local:"+source).stderr, want)
	}
	r.env = append(r.env, "PATH="+r.project)
	holds(t, r.auto(2, "--model", "local:small.gguf").stderr, "llama-server is not on the PATH")
	r.wantServers()
}

func TestAProviderCalledLocalStaysTheUsers(t *testing.T) {
	r := newLocalRig(t)
	r.config("[providers.local]\nbase_url = '" + r.url + "'")
	r.auto(0, "--model", "local:mine")
	holds(t, r.last().body, `"model":"mine"`)
	r.wantServers()
}

func TestALocalServersLastWordsAreShown(t *testing.T) {
	r := newLocalRig(t)
	r.put("~/crashing", "")
	holds(t, r.auto(1, "--model", "local:small.gguf").stderr, "llama-server stopped (exit status 1)", "out of memory")
	r.put("~/broken", "")
	said := r.auto(1, "--model", "local:owner/repo").stderr
	holds(t, said, "llama-server stopped", "unknown model architecture", "!\x1b", "!"+strings.Repeat("  chatter\n", 10))
	holds(t, r.cairn(1, "doctor", "--model", "local:small.gguf").stdout, "unknown model architecture")
}

func TestDoctorTriesALocalModel(t *testing.T) {
	r := newLocalRig(t)
	r.script(call("echo", "word", "cairn"))
	holds(t, r.cairn(0, "doctor", "--model", "local:small.gguf").stdout, "small.gguf called a tool", "24576 tokens")
	r.wantServers(false)
}

func TestALocalServerDiesWithCairn(t *testing.T) {
	r := newLocalRig(t)
	r.put("~/loading", "")
	// nohup has cairn ignore the very signal that must end the server.
	cmd := exec.CommandContext(t.Context(), "nohup", binary, "--model", "local:small.gguf", "-p", "Hello.")
	cmd.Dir, cmd.Env = r.project, r.env
	r.ok(cmd.Start())
	r.wantServers(true)
	r.ok(cmd.Process.Kill())
	_ = cmd.Wait()
	r.wantServers(false)
}

func TestALocalModelOnScreen(t *testing.T) {
	r := newLocalRig(t)
	r.put("~/downloading", "")
	r.put("~/loading", "")
	r.respond(func(req request) reply { return say(fmt.Sprint("Heard ", req.texts("user"))) })
	s := r.open("--model", "local:owner/repo", "one").see("Downloading weights.gguf: 40%").press(esc).see(idle)
	r.ok(os.Remove(r.path("~/downloading")))
	s.send("two").see("Loading repo.")
	r.ok(os.Remove(r.path("~/loading")))
	s.see("Heard [one two]", idle).send("/effort high").send("three").see("Heard [one two three]", idle)
	holds(t, r.last().body, `"reasoning_effort":"high"`)
	s.send("/model local:gone.gguf").see("no such file")
	r.wantServers(true)

	s.send("/model local:small.gguf").see("The model is ready.", idle)
	r.wantServers(false, true)
	r.put("~/crashing", "")
	s.send("four").see("out of memory", idle)
	r.ok(os.Remove(r.path("~/crashing")))
	s.send("five").see("four five]", idle).quit()
	r.wantServers(false, false, false)

	// The choice was saved, and holds in another folder.
	r.env = append(r.env, "CAIRN_MODEL=")
	r.put("~/other/a", "")
	r.project = r.path("~/other")
	r.script(call("echo", "word", "cairn"))
	s = r.open()
	r.wantServers(false, false, false, true)
	s.send("/model mock").see("Using mock")
	r.wantServers(false, false, false, false)
	s.quit()
}
