//go:build unix

package todotest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/cairn/cairn/tools/snapshot"
)

// Put writes files, given as paths and texts in turn, as the user would.
func (p *Project) Put(files ...string) {
	for i := 0; i < len(files); i += 2 {
		write(filepath.Join(p.Root, files[i]), []byte(files[i+1]), 0o644)
	}
}

func write(path string, data []byte, mode os.FileMode) {
	Check(os.MkdirAll(filepath.Dir(path), 0o755))
	Check(os.WriteFile(path, data, mode))
}

// RunOn runs a command in a folder of its own that holds a tree's files, and what the project has in dist.
func (p *Project) RunOn(ctx context.Context, command string, tree snapshot.Tree) (output string, passed bool) {
	dir := Must(os.MkdirTemp(filepath.Dir(p.Root), "copy"))
	for file := range tree.Files() {
		content, _ := tree.At(file)
		write(filepath.Join(dir, file), Must(p.Journal.Files().Read(content)), content.Type().Perm())
	}
	Check(os.Symlink(p.Root+"/dist", dir+"/dist"))
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

// Edit returns a script that replaces the first of some text in a file.
func Edit(path, old, now string) string {
	return "OLD=" + quote(old) + " NEW=" + quote(now) + ` perl -0pi -e 's/\Q$ENV{OLD}\E/$ENV{NEW}/ or die' ` + path + "\n"
}

// Append returns a script that adds text to a file, which may be new.
func Append(path, text string) string {
	return "mkdir -p " + filepath.Dir(path) + "; printf %s " + quote(text) + " >> " + path + "\n"
}

// Needs skips the test unless the programs are installed.
func (p *Project) Needs(programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			p.T.Skip(program, "is not installed")
		}
	}
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
