package tools

import (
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
