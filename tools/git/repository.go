package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/agent/notice"
)

// Repository is the working tree that a folder lies in. Its git runs at the top, as the user.
type Repository struct {
	Runner
	// Top is the working tree, and Dir its git directory.
	Top, Dir string
	// Prefix is the folder's path from the top. It is empty, or ends in a slash.
	Prefix string

	// noID stands for an object that does not exist.
	noID string
}

// Open finds the repository that dir lies in.
func Open(ctx context.Context, dir string) (*Repository, error) {
	out, err := AsUser(dir).Output(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix", "--show-object-format")
	places := strings.Split(out, "\n")
	if err != nil || len(places) != 5 {
		return nil, notice.New("this folder is in no git repository that can be used: %w", cmp.Or(err, errors.ErrUnsupported))
	}
	digits := 40
	if places[3] == "sha256" {
		digits = 64
	}
	return &Repository{Runner: AsUser(places[0]), Top: places[0], Dir: places[1], Prefix: places[2], noID: strings.Repeat("0", digits)}, nil
}

// pathOf returns where git keeps something of the repository's, such as "index" or "hooks".
func (r *Repository) pathOf(ctx context.Context, name string) (string, error) {
	path, err := r.Line(ctx, "rev-parse", "--git-path", name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Top, path)
	}
	return path, err
}

// Resolve returns the object that a name such as HEAD stands for, or "" if there is none.
func (r Runner) Resolve(ctx context.Context, name string) (string, error) {
	id, err := r.Line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name)
	if exitCode(err) == 1 {
		return "", nil
	}
	return id, err
}

// Branch returns the current branch, the short name of the commit if there is none, or "" outside a repository.
func (r Runner) Branch(ctx context.Context) string {
	name, err := r.Line(ctx, "symbolic-ref", "--short", "HEAD")
	if err != nil {
		name, _ = r.Line(ctx, "rev-parse", "--short", "HEAD")
	}
	return name
}

// Unfinished names the operation that a commit would end, such as "merge", or returns "".
func (r Runner) Unfinished(ctx context.Context) (string, error) {
	for _, operation := range []string{"merge", "cherry-pick", "revert"} {
		head := strings.ToUpper(strings.ReplaceAll(operation, "-", "_")) + "_HEAD"
		if id, err := r.Resolve(ctx, head); id != "" || err != nil {
			return operation, err
		}
	}
	return "", nil
}

// IsSet returns a setting that is true or false, or byDefault if there is none.
func (r Runner) IsSet(ctx context.Context, name string, byDefault bool) (bool, error) {
	value, err := r.Line(ctx, "config", "--type=bool", fmt.Sprint("--default=", byDefault), name)
	return value == "true", err
}

// CommitTree makes a commit that is on no branch yet. parent is "" for a first one.
func (r Runner) CommitTree(ctx context.Context, tree, parent, message string, signed bool) (string, error) {
	args := []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	if signed {
		args = append(args, "--gpg-sign")
	}
	hash, err := r.Feed(ctx, message, args...)
	return strings.TrimSpace(hash), err
}

// MoveHead moves the current branch to a commit, but only from the one given, which is "" if the branch
// has none. Nobody else can move it while meanwhile runs. If that fails, or cairn dies, it stays.
func (r *Repository) MoveHead(ctx context.Context, from, to, reason string, meanwhile func() error) error {
	cmd := r.Command(ctx, "update-ref", "-m", reason, "--stdin")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	orders, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	fmt.Fprintf(orders, "start\nupdate HEAD %s %s\nprepare\n", to, cmp.Or(from, r.noID))
	var refusal error
	for answers := bufio.NewScanner(out); answers.Scan(); {
		if answers.Text() != "prepare: ok" {
			continue
		}
		if refusal = meanwhile(); refusal == nil {
			fmt.Fprint(orders, "commit\n")
		}
		_ = orders.Close()
	}
	err := cmd.Wait()
	return cmp.Or(refusal, failure("update-ref", stderr.String(), err))
}
