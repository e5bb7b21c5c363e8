package main

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/cairn/cairn"

// layers is the architecture: a package imports only its own layer and those before it.
var layers = []string{
	"agent", "agent/*", "todo", "tools/program", "tools/internal/*", "tools", "tools/*",
	"ui/internal/textfile", "ui/internal/config", "ui/internal/*", "ui", "ui/cli", "",
}

func layer(pkg string) int {
	if pkg == "ui/internal/term/noquery" {
		pkg = "ui/internal/term"
	}
	return slices.IndexFunc(layers, func(pattern string) bool { ok, _ := path.Match(pattern, pkg); return ok })
}

func TestPackagesImportOnlyWhatIsBelowThem(t *testing.T) {
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	inModule := func(pkg string) (string, bool) {
		rest, ours := strings.CutPrefix(pkg, module)
		return strings.TrimPrefix(rest, "/"), ours
	}
	for line := range strings.Lines(string(listed)) {
		fields := strings.Fields(line)
		pkg, _ := inModule(fields[0])
		if layer(pkg) < 0 {
			t.Errorf("%s has no place in the layers", pkg)
		}
		for _, dependency := range fields[1:] {
			if imported, ours := inModule(dependency); ours && layer(imported) > layer(pkg) {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
			if strings.Contains(dependency, "charmbracelet") && pkg != "" && !strings.HasPrefix(pkg, "ui") {
				t.Errorf("%s brings in terminal code: %s", pkg, dependency)
			}
		}
	}
}

// Each Go block in the docs is a program, and must compile.
func TestTheDocsGoExamplesBuild(t *testing.T) {
	doc, err := os.ReadFile("docs/library.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(doc), "```go\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("there are no examples")
	}
	for _, block := range blocks {
		source, _, _ := strings.Cut(block, "```")
		file := t.TempDir() + "/main.go"
		if err := os.WriteFile(file, []byte(source), 0o644); err != nil {
			t.Fatal(err)
		}
		if output, err := exec.Command("go", "vet", file).CombinedOutput(); err != nil {
			t.Errorf("%s\n%s", output, source)
		}
	}
}
