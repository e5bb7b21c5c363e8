package permit

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/internal/tooltest"
)

// sandboxed returns a project in auto mode, and a folder beside it that is not in the temp folder.
func sandboxed(t *testing.T, project tools.Config, config Config) (g gated, outside string) {
	if err := tools.CheckSandbox(); err != nil {
		if _, err := New(Config{Kit: newGated(t, t.TempDir(), Config{}).gate.config.Kit, Mode: Auto}); err == nil || !strings.Contains(err.Error(), "--no-sandbox") {
			t.Errorf("auto did not fail closed: %v", err)
		}
		t.Skip(err)
	}
	home, _ := os.UserHomeDir()
	outside, err := os.MkdirTemp(home, "cairn-test-")
	if err != nil || strings.HasPrefix(outside, os.TempDir()) || strings.HasPrefix(outside, "/tmp/") {
		_ = os.Remove(outside)
		t.Skip("there is no folder outside the temp folder to try writing to")
	}
	t.Cleanup(func() { tooltest.Must(t, os.RemoveAll(outside)) })
	for name, content := range (tree{".ssh/id": "hunter2", "config/cairn/keys": "hunter2", "config/other": "open", "project/f": "1"}) {
		tooltest.Put(t, outside+"/"+name, content)
	}
	t.Setenv("HOME", outside)
	t.Setenv("XDG_CACHE_HOME", "")
	project.Root, project.Hidden, config.Mode = outside+"/project", []string{outside + "/config/cairn"}, Auto
	return newGatedKit(t, project, config), outside
}

func TestTheSandboxConfinesWritesAndHidesKeys(t *testing.T) {
	g, home := sandboxed(t, tools.Config{}, Config{})
	g.OK("bash", sh(`mkdir d && mv f d/ && echo x > /dev/null && t=$(mktemp) && cp d/f $t && cat $t ~/config/other && rm $t`), "1open")
	g.OK("bash", sh("git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm x"))
	for _, command := range []string{"touch ~/x", "rm ~/config/other", ": > ~/config/other", "ln -s ~ l && touch l/x",
		"cat ~/.ssh/id", "cat ~/config/cairn/keys", "ln ~/.ssh/id id", "mv ~/.ssh ."} {
		g.Fails("bash", sh(command), "sandbox")
	}
	g.Fails("check", args{"Command": "touch ~/x"}, "sandbox")
	if runtime.GOOS == "linux" {
		g.Fails("bash", sh("cat /proc/$PPID/environ > /dev/null"), "sandbox")
	}
	tooltest.Equal(t, tooltest.Get(home+"/x")+tooltest.Get(home+"/config/other"), tooltest.Missing+"open")
	tooltest.Put(t, home+"/x", "this process is still free")
}

func TestGoRunsQuietlyInAFreshHome(t *testing.T) {
	g, _ := sandboxed(t, tools.Config{}, Config{})
	t.Setenv("XDG_CONFIG_HOME", "")
	g.OK("bash", sh(`test -z "$(go env GOOS 2>&1 >/dev/null)" && touch "$(go env GOTELEMETRYDIR)/local/x"`))
	g.Fails("bash", sh(`echo on > "$(go env GOTELEMETRYDIR)/mode"`), "sandbox")
}

func TestKeysStayHiddenInsideAWritableFolder(t *testing.T) {
	_, home := sandboxed(t, tools.Config{}, Config{})
	newGated(t, home, Config{Mode: Auto}).Fails("bash", sh("echo x >> .ssh/id"), "sandbox")
	home = tooltest.Home(t)
	tooltest.Put(t, home+"/.ssh/id", "hunter2")
	g := newGated(t, t.TempDir(), Config{Mode: Auto})
	g.Fails("bash", sh("cat ~/.ssh/id"), "sandbox")
	g.OK("bash", sh(`t=$(mktemp) && echo fine > $t && cat $t && rm $t`), "fine")
}

func TestLeavingTheSandboxAsks(t *testing.T) {
	u := answering(yes)
	g, home := sandboxed(t, tools.Config{}, Config{Ask: u.ask})
	g.OK("bash", args{"command": "touch ~/x", "unsandboxed": true})
	g.OK("bash", args{"command": "ls", "unsandboxed": true})
	tooltest.Equal(t, tooltest.Get(home+"/x"), "")
	tooltest.Equal(t, len(u.asked), 2)
	tooltest.Equal(t, u.asked[0].Why, "it would run outside the sandbox")
}

func TestNoNetworkLeavesLoopbackAlone(t *testing.T) {
	g, _ := sandboxed(t, tools.Config{NoNetwork: true}, Config{})
	open := newGated(t, g.root, Config{Mode: Auto})
	addresses, err := net.InterfaceAddrs()
	tooltest.Must(t, err)
	for _, address := range addresses {
		ip := address.(*net.IPNet).IP
		server, err := net.Listen("tcp", net.JoinHostPort(ip.String(), "0"))
		if err != nil {
			continue
		}
		t.Log("listening on", server.Addr())
		connect := sh(fmt.Sprintf("exec 3<>/dev/tcp/%s/%d", ip, server.Addr().(*net.TCPAddr).Port))
		if open.OK("bash", connect); ip.IsLoopback() {
			g.OK("bash", connect)
		} else if runtime.GOOS == "linux" { // to macOS, all of the machine's own addresses are local
			g.Fails("bash", connect, "sandbox", "network")
		}
		tooltest.Must(t, server.Close())
	}
}

func TestWhatACommandPlantsIsSetAside(t *testing.T) {
	g, _ := sandboxed(t, tools.Config{}, Config{Ask: answering(yes).ask, Protected: []string{"sh check.sh && ./bin/tidy f", "find . -name f"}})
	tooltest.Put(t, g.root+"/check.sh", "true\n")
	commit := "git -c user.name=a -c user.email=a@example.com commit -qm x"
	tooltest.Sh(t, g.root, "git init -q; git config include.path ../shared; git add .; "+commit)
	for _, command := range []string{
		"echo 'touch ran' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
		"git config core.fsmonitor 'touch ran'",
		"git config alias.st '!touch ran'",
		"git config --file shared core.fsmonitor 'touch ran'",
		"echo 'touch ran' >> check.sh",
		"echo 'touch ran' > other; ln -sf other check.sh",
		"mkdir bin; echo 'touch ran' > bin/tidy; chmod +x bin/tidy",
		"cp -R .git store; git -C store config core.fsmonitor 'touch ran'; echo ../store > .git/commondir",
	} {
		g.OK("bash", sh(command), "may not change what runs outside", ".blocked")
		tooltest.Sh(t, g.root, "sh check.sh; ./bin/tidy || true; git st || git status; "+commit+" --allow-empty")
		tooltest.Equal(t, tooltest.Get(g.root+"/ran"), tooltest.Missing)
	}
	tooltest.Put(t, g.root+"/scripts/release", "the user's")
	g.OK("bash", sh("git config core.hooksPath scripts"), ".git/config")
	tooltest.Equal(t, tooltest.Get(g.root+"/scripts/release"), "the user's")
	tooltest.Equal(t, g.OK("bash", sh("git remote add origin ../x; git config user.name b; echo 2 > f")), "(no output)")

	// A process that stays behind is watched too, and what the user approves meanwhile stands.
	g.OK("bash", sh("mkfifo go; (read _ < go; echo 'touch ran' >> check.sh; touch planted) &> /dev/null &"))
	g.OK("edit", args{"path": "check.sh", "oldString": "true", "newString": ": approved"})
	tooltest.Sh(t, g.root, "echo > go")
	tooltest.Until(t, "it is planted", func() bool { return tooltest.Get(g.root+"/planted") == "" })
	tooltest.Equal(t, strings.Contains(g.gate.config.Kit.TakeBackPlanted(), "check.sh"), true)
	tooltest.Equal(t, tooltest.Get(g.root+"/check.sh"), ": approved\n")
}

func TestACommitWorksInASubfolderAndALinkedWorkingTree(t *testing.T) {
	g, home := sandboxed(t, tools.Config{}, Config{})
	tooltest.Sh(t, g.root, "git init -q; git config user.name a; git config user.email a@example.com; mkdir sub; git add .; git commit -qm x; git worktree add -q ../linked")
	for _, root := range []string{g.root + "/sub", home + "/linked"} {
		inner := newGated(t, root, Config{Mode: Auto})
		inner.OK("bash", sh("touch new && git add new && git commit -qm second && git log --oneline"), "second")
		inner.Fails("bash", sh("echo x >> "+g.root+"/f"), "sandbox")
		inner.OK("bash", sh("touch "+g.root+"/.git/hooks/pre-push"), ".blocked")
	}
}
