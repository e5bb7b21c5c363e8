package tools

import (
	"context"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

type (
	args = tooltest.Args
	tree = map[string]string
)

// project is a folder with a conversation going on in it.
type project struct {
	*tooltest.Conversation
	kit  *Kit
	root string
}

func newProject(t testing.TB, files tree) project {
	return open(t, Config{Root: tooltest.Tree(t, files)})
}

func open(t testing.TB, config Config, middleware ...agent.Middleware) project {
	config.Spill = t.TempDir() + "/spill"
	kit, err := New(config)
	tooltest.Must(t, err)
	t.Cleanup(kit.Close)
	return project{tooltest.New(t, kit.Tools(), append([]agent.Middleware{kit.Cap()}, middleware...)...), kit, config.Root}
}

func (p project) holds(name, want string) {
	p.T.Helper()
	tooltest.Equal(p.T, tooltest.Get(p.root+"/"+name), want)
}

var spillName = regexp.MustCompile(`/\S+/output-\d+\.log`)

func TestToolsFitTheirPromptBudget(t *testing.T) {
	var wire []any
	for _, tool := range newProject(t, nil).kit.Tools() {
		wire = append(wire, args{"type": "function", "function": args{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}})
	}
	encoded, err := json.Marshal(wire)
	tooltest.Must(t, err)
	if t.Log(len(encoded), "bytes"); len(encoded) >= 3900 || len(wire) != 8 {
		t.Errorf("%d tools take %d bytes", len(wire), len(encoded))
	}
}

func TestNewNamesAMissingFolder(t *testing.T) {
	if _, err := New(Config{Root: t.TempDir(), Dirs: []string{"no-such-folder"}}); err == nil || !strings.Contains(err.Error(), "no-such-folder") {
		t.Errorf("got %v", err)
	}
}

func TestCapKeepsHeadAndTailAndSavesTheRest(t *testing.T) {
	long := "first" + strings.Repeat("汉", 5000) + "last"
	talk := agent.NewTool("talk", "", func(context.Context, struct{}) (agent.Result, error) { return agent.Result{Output: long}, nil })
	p := open(t, Config{Root: t.TempDir(), Limit: func() int { return 2000 }}, agent.Middleware{Tools: []agent.Tool{talk}})
	out := p.OK("talk", args{}, "first汉", "汉last")
	if len(out) > 2000 || !utf8.ValidString(out) || strings.ContainsRune(out, utf8.RuneError) {
		t.Errorf("%d bytes: %q", len(out), out)
	}
	tooltest.Equal(t, tooltest.Get(spillName.FindString(out)), long)
	info, err := os.Stat(p.kit.project.Spill)
	tooltest.Must(t, err)
	tooltest.Equal(t, info.Mode().Perm(), 0o700)
}

func TestOldSpillFilesArePruned(t *testing.T) {
	dir := tooltest.Tree(t, tree{"output-1.log": "old", "output-2.log": "new", "notes": "not ours"})
	longAgo := time.Now().Add(-2 * maxSpillAge)
	tooltest.Must(t, os.Chtimes(dir+"/output-1.log", longAgo, longAgo))
	tooltest.Must(t, os.Chtimes(dir+"/notes", longAgo, longAgo))
	prune(dir)
	tooltest.Equal(t, tooltest.Sh(t, dir, "ls"), "notes\noutput-2.log\n")
}

func TestAbsFollowsLinksThatDangle(t *testing.T) {
	p := newProject(t, nil)
	tooltest.Sh(t, p.root, "mkdir -p a/b; ln -s a/b deep; ln -s deep/../new link")
	tooltest.Equal(t, p.kit.Abs("link"), p.root+"/a/new")
}
