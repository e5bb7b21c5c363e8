package tools

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
	"github.com/cairn/cairn/tools/secret"
)

const dummy = `dummy"0123456789abcdefghij`

func TestNoResultOrLogHasASecret(t *testing.T) {
	p := newProject(t, tree{".env": "TOKEN=" + dummy + "\n", "app.conf": "use " + dummy + "\n"})
	for _, command := range []string{"cat .env", "head -c 12 .env; sleep 0.05; tail -c +13 .env", "cat .env; seq 20000; cat .env",
		"yes | head -c 34000000; cat .env", "echo B_KEY=0123456789-new > .env.new; cut -d= -f2 .env.new"} {
		out := p.OK("bash", args{"command": command}, "[secret:")
		if strings.Contains(out+tooltest.Get(spillName.FindString(out)), "0123456789") {
			t.Errorf("%s shows or stores the secret", command)
		}
	}
	if all := p.OK("read", args{"path": "app.conf"}) + p.OK("grep", args{"pattern": "use"}) +
		p.Run("edit", args{"path": "app.conf", "oldString": "use", "newString": "take"}).Metadata["diff"].(string); strings.Contains(all, "0123456789") {
		t.Error(all)
	}
}

func TestAMaskIsNeverSaved(t *testing.T) {
	p := newProject(t, tree{".env": "TOKEN=" + dummy + "\n", "app.conf": "use " + dummy + "\n"})
	mask := secret.Masks(p.OK("read", args{"path": "app.conf"}))[0]
	p.OK("edit", args{"path": "app.conf", "oldString": "use " + mask, "newString": "take " + mask})
	p.holds("app.conf", "take "+dummy+"\n")
	p.OK("write", args{"path": "app.conf", "content": "keep " + mask + "\n"})
	p.holds("app.conf", "keep "+dummy+"\n")
	p.Fails("write", args{"path": "other", "content": mask}, "is a mask")
	p.Fails("bash", args{"command": "echo '" + mask + "' > other"}, "is a mask")
	p.holds("other", tooltest.Missing)
}

func TestSecretsThatAreInNoFileOfTheProjectAreMaskedToo(t *testing.T) {
	const commit = "git add -A && git -c user.name=x -c user.email=x@example.invalid commit -qm 'Keep port 8080' && "
	for name, command := range map[string]string{
		"an old value in a diff": "git diff",
		"a long history":         "git diff; seq 20000; git log -p",
		"a file of a commit":     "git show HEAD:.env",
		"another project's":      "cat ../api/.env*",
		"another agent's":        "cat .claude/settings.local.json",
		"several lines":          "tail -n 2 deep/.env",
	} {
		t.Run(name, func(t *testing.T) {
			top := tooltest.Tree(t, tree{"api/.env": "DB_PASS=heron!77-api\n", "web/.env": "DB_PASS=heron!77-old\nSMTP_PASSWORD=\"a heron 2!\"\n",
				"web/.claude/settings.local.json": `{"env": {"ANTHROPIC_AUTH_TOKEN": "heron.77-relay"}}`, "web/deep/.env": "A_KEY=\"heron!77-one\nheron!77-two\"\n"})
			setup := exec.Command("sh", "-ec", "git init -q && "+commit+"echo PORT=8080 > .env")
			setup.Dir = top + "/web"
			tooltest.Must(t, setup.Run())
			out := open(t, Config{Root: setup.Dir}).OK("bash", args{"command": command}, "[secret:")
			if all := out + tooltest.Get(spillName.FindString(out)); strings.Contains(all, "heron") {
				t.Errorf("%.2000s", out)
			}
		})
	}
}
