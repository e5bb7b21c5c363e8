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

// layers reads the order of the packages from the table in docs/architecture.md. Each row is a layer.
func layers(t *testing.T) (rows [][]string) {
	doc, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(doc), "| Package | Its job |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for row := range strings.Lines(table) {
		rows = append(rows, strings.Fields(strings.NewReplacer("`", "", ",", "").Replace(strings.Split(row, "|")[1])))
	}
	return append(rows, []string{""})
}

// layerOf returns the row that names pkg, or else the folder that it is in.
func layerOf(rows [][]string, pkg string) int {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if i := slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, pkg) }); i >= 0 {
			return i
		}
	}
	return -1
}

func TestPackagesImportOnlyWhatTheArchitecturePageAllows(t *testing.T) {
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	rows := layers(t)
	firstWithTerminal := layerOf(rows, "ui/internal/command") + 1
	inModule := func(pkg string) (string, bool) {
		rest, ours := strings.CutPrefix(pkg, module)
		return strings.TrimPrefix(rest, "/"), ours
	}
	for line := range strings.Lines(string(listed)) {
		fields := strings.Fields(line)
		pkg, _ := inModule(fields[0])
		layer := layerOf(rows, pkg)
		if layer < 0 || pkg != "ui" && layer == layerOf(rows, "ui") {
			t.Errorf("%s has no row in docs/architecture.md", pkg)
		}
		for _, dependency := range fields[1:] {
			if imported, ours := inModule(dependency); ours && layerOf(rows, imported) > layer {
				t.Errorf("%s imports %s, which comes after it", pkg, imported)
			}
			if strings.Contains(dependency, "charmbracelet") && layer < firstWithTerminal {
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

func output(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

func TestTheVersionNamesTheCommitOfACloneAndOfASourceArchive(t *testing.T) {
	if source, err := os.ReadFile("ui/cli/version.go"); err == nil && !strings.Contains(string(source), "%H") {
		t.Skip("this source came from an archive, so its commit is filled in already")
	}
	source, built := t.TempDir(), t.TempDir()
	output(t, source, "git", "init")
	output(t, ".", "git", "--git-dir", source+"/.git", "--work-tree", ".", "add", "--all")
	output(t, source, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "All")
	output(t, source, "git", "reset", "--hard")
	output(t, source, "git", "tag", "v1.2.3")
	commit := output(t, source, "git", "rev-parse", "HEAD")[:12]
	expect := func(version string) {
		t.Helper()
		output(t, source, "go", "build", "-buildvcs=auto", "-o", built+"/cairn", ".")
		want := "cairn version " + version + " (commit " + commit + ")"
		if got := output(t, built, built+"/cairn", "--version"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("v1.2.3")

	// Unpacked in the same folder, so that Go compiles only what differs.
	output(t, source, "git", "archive", "-o", built+"/source.tar", "HEAD")
	if err := os.RemoveAll(source + "/.git"); err != nil {
		t.Fatal(err)
	}
	output(t, source, "tar", "-xf", built+"/source.tar")
	expect("(devel)")
}
