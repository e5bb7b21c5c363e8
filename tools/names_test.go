package tools

import (
	"testing"

	"github.com/cairn/cairn/tools/internal/tooltest"
)

func TestAChangeNeverGoesToASimilarName(t *testing.T) {
	p := newProject(t, tree{"第1章.md": "one", "文档v2/a.md": "", "ab.md": ""})
	p.OK("read", args{"path": "第 1 章.md"}, "one")
	p.Fails("write", args{"path": "第 1 章.md", "content": "new"}, "slip for 第1章.md")
	p.Fails("edit", edit("第 1 章.md", "one", "new"), "but 第1章.md does")
	p.Fails("write", args{"path": "文档 v2/b.md", "content": "new"}, "slip for 文档v2/b.md")
	p.holds("第1章.md", "one")
	p.OK("bash", args{"command": "touch '第 1 章.md'"})
	for _, name := range []string{"第 1 章.md", "第 2 章.md", "a b.md"} {
		p.OK("write", args{"path": name, "content": "new"})
		p.holds(name, "new")
	}
}

func TestAMissingFileIsToldFromItsLookalike(t *testing.T) {
	p := newProject(t, tree{"Shot 9.41\u202fAM.png": ""})
	p.Fails("read", args{"path": "Shot 9.41 AM.png"}, "but Shot 9.41\u202fAM.png does", `\u202f`)
	p.Fails("read", args{"path": "Shot 9.42 AM.png"}, "glob")
}

func TestWindowsPathsWorkOnlyUnderWSL(t *testing.T) {
	p := newProject(t, tree{"src/a.py": "one"})
	t.Setenv("WSL_DISTRO_NAME", "")
	p.Fails("write", args{"path": `C:\work\a.py`, "content": "x"}, "path of Windows")
	t.Setenv("WSL_DISTRO_NAME", "Ubuntu")
	p.Fails("write", args{"path": "Q:/work/a.py", "content": "x"}, "no drive Q:")
	p.OK("edit", edit(`\\wsl.localhost\Ubuntu`+p.root+`\src\a.py`, "one", "two"))
	p.OK("read", args{"path": `src\a.py`}, "two")
	p.OK("bash", args{"command": "ls", "cwd": `.\src`}, "a.py")
	tooltest.Equal(t, p.OK("read", args{"path": "."}), "src/")
}
