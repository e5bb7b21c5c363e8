package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/ui/internal/config"
)

func TestWhatAPromptAttaches(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"a.py", "a", "说明.md", "my shot.png", "logo.png", "icon@2x.png", "src/b.go"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	w := &Workspace{cfg: config.Config{Places: config.Places{Project: root, Home: root}}}
	for prompt, want := range map[string]string{
		"see @a.py.":                            "[@a.py] []",
		"(@a.py, @src/b.go) @a.py":              "[@a.py @src/b.go] []",
		"@a.py:2-3 @a.py#L7 @a.py:9-8?":         "[@a.py:2-3 @a.py:7-7 @a.py:8-9] []",
		"看看@a.py里的代码":                           "[@a.py] []",
		"比较@说明.md和@src/b.go，谢谢":                 "[@说明.md @src/b.go] []",
		`@my\ shot.png`:                         "[@my shot.png] []",
		`@"my shot.png" @icon@2x.png`:           "[@my shot.png @icon@2x.png] []",
		`what is my\ shot.png about`:            "[@my shot.png] []",
		`ROOT/my\ shot.png`:                     "[@ROOT/my shot.png] []",
		`look: 'ROOT/my shot.png'`:              "[@ROOT/my shot.png] []",
		"这是什么ROOT/logo.png":                     "[@ROOT/logo.png] []",
		"file://ROOT/my%20shot.png":             "[@ROOT/my shot.png] []",
		"delete logo.png and/or me@a.py":        "[] []",
		"@a.pyc @app.route @types/node @b.py:3": "[] [@b.py:3]",
	} {
		files, missing := w.mentioned(strings.ReplaceAll(prompt, "ROOT", root))
		if got := strings.ReplaceAll(fmt.Sprint(files, missing), root, "ROOT"); got != want {
			t.Errorf("%s: got %s, want %s", prompt, got, want)
		}
	}
}
