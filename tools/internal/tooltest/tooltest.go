// Package tooltest runs tools through a real agent, for tests.
package tooltest

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/agent"
)

// Args are a call's arguments.
type Args = map[string]any

// Conversation is an agent whose model makes the calls that it is handed.
type Conversation struct {
	T      testing.TB
	Thread *agent.Thread
	// Events are those of the latest prompt.
	Events []agent.Event
	Agent  *agent.Agent
	calls  []agent.Call
}

// New returns a conversation with tools and middleware.
func New(t testing.TB, tools []agent.Tool, middleware ...agent.Middleware) *Conversation {
	c := &Conversation{T: t, Thread: &agent.Thread{}}
	model := agent.ModelFunc(func(context.Context, agent.Request) (agent.Message, error) {
		reply := agent.Message{Text: "Done.", Calls: c.calls}
		c.calls = nil
		return reply, nil
	})
	var err error
	c.Agent, err = agent.New(agent.Config{Model: model, Tools: tools, Middleware: middleware})
	Must(t, err)
	return c
}

// Call returns a call of the named tool.
func Call(name string, args Args) agent.Call {
	raw, _ := json.Marshal(args)
	return agent.Call{Name: name, Args: raw}
}

// Prompt has the model answer prompt with calls, all in one reply, and returns the results.
func (c *Conversation) Prompt(ctx context.Context, prompt string, calls ...agent.Call) (results []agent.Message, err error) {
	c.calls, c.Events = calls, nil
	before := len(c.Thread.Messages())
	for event, eventErr := range c.Agent.Stream(ctx, prompt, agent.WithThread(c.Thread)) {
		c.Events, err = append(c.Events, event), eventErr
	}
	for _, message := range c.Thread.Messages()[before:] {
		if message.Role == agent.RoleTool {
			results = append(results, message)
		}
	}
	return results, err
}

// Run returns the result of one call.
func (c *Conversation) Run(name string, args Args) agent.Message {
	c.T.Helper()
	results, err := c.Prompt(c.T.Context(), "Go on.", Call(name, args))
	Must(c.T, err)
	return results[0]
}

// OK returns the output of a call that must succeed, and must hold each of parts.
func (c *Conversation) OK(name string, args Args, parts ...string) string {
	c.T.Helper()
	return c.expect(false, name, args, parts)
}

// Fails returns the output of a call that must fail, and must hold each of parts.
func (c *Conversation) Fails(name string, args Args, parts ...string) string {
	c.T.Helper()
	return c.expect(true, name, args, parts)
}

func (c *Conversation) expect(failed bool, name string, args Args, parts []string) string {
	c.T.Helper()
	result := c.Run(name, args)
	if result.Failed != failed {
		c.T.Fatalf("%s %.200v: failed is %v: %.500s", name, args, result.Failed, result.Text)
	}
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			c.T.Fatalf("%s %.200v: no %q in %.1000q", name, args, part, result.Text)
		}
	}
	return result.Text
}

// Events returns the events of one type from the latest prompt.
func Events[E agent.Event](c *Conversation) (found []E) {
	for _, event := range c.Events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

// Tree returns a new folder, resolved, that holds files.
func Tree(t testing.TB, files map[string]string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	for name, content := range files {
		Put(t, dir+"/"+name, content)
	}
	return dir
}

// Put writes a file, and makes its folders.
func Put(t testing.TB, path, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(content), 0o644))
}

// Missing is what [Get] gives for a file that is not there.
const Missing = "(missing)"

// Get returns a file's content.
func Get(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return Missing
	}
	return string(data)
}

// Home gives the test an empty home folder, and so none of the user's git config.
func Home(t testing.TB) string {
	home := Tree(t, map[string]string{".gitconfig": "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"})
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home+"/.config")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

// Sh runs a script that must succeed, and returns its output.
func Sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// Until waits for something to become true.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

// Alive reports whether the process with the given id is running, which a zombie is not.
func Alive(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}
