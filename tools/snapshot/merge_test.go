package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

const commitAll = "git add -A; git -c gc.auto=0 -c user.name=x -c user.email=x@example.invalid commit -qm x"

func (p *project) now() Tree { return must(p.Snapshot(context.Background())) }

func changeTo(changes []Change, path string) Change {
	if i := slices.IndexFunc(changes, func(c Change) bool { return c.Path == path }); i >= 0 {
		return changes[i]
	}
	return Change{}
}

// Each writer has lines of its own in shared files, and now and then takes another's. git says which merges conflict.
func TestMergesAreTheirStepsInOrderAndRewindGivesBackTheUsersTree(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		p := openProject(rt, t.TempDir())
		defer p.Close()
		const files, lines = 2, 9
		type cell struct{ file, line int }
		render := func(root string, cells map[cell]string) {
			for file := range files {
				text := ""
				for line := range lines {
					text += fmt.Sprintf("%d%s\r\n", line, cells[cell{file, line}])
				}
				check(os.WriteFile(filepath.Join(root, fmt.Sprint(file)), []byte(text), 0o644))
			}
		}
		cells := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) cell {
			return cell{rapid.IntRange(0, files-1).Draw(t, "file"), rapid.IntRange(0, lines-1).Draw(t, "line")}
		}), 0, 2)
		edits := func(who string) map[cell]string {
			made := map[cell]string{}
			for _, c := range cells.Draw(rt, who) {
				made[c] = who
			}
			return made
		}
		render(p.root, nil)
		base, aside := p.now(), t.TempDir()
		c := p.Checkout(aside)
		want := edits("user")
		render(p.root, want)
		users := contents(p.root)
		for step := range rapid.IntRange(1, 4).Draw(rt, "steps") {
			check(c.Fill(rt.Context(), base, Filling{}))
			made := edits(fmt.Sprint("step", step))
			journal := c.Journal("child")
			before := must(journal.Snapshot(rt.Context()))
			render(aside, made)
			own := fmt.Sprint("new/", step)
			check(errors.Join(os.Mkdir(aside+"/new", 0o755), os.WriteFile(aside+"/"+own, nil, 0o644)))
			changes := must(journal.Snapshot(rt.Context())).Since(before).Changes
			collides := false
			for file := range files {
				old, mine, theirs := changeTo(changes, fmt.Sprint(file)), p.root+fmt.Sprint("/", file), p.state+".theirs"
				check(errors.Join(os.WriteFile(p.state+".base", must(p.store.Read(old.Before)), 0o600), os.WriteFile(theirs, must(p.store.Read(old.After)), 0o600)))
				collides = collides || old.OfFile() && exec.Command("git", "merge-file", "-p", mine, p.state+".base", theirs).Run() != nil
			}
			untouched := contents(p.root)
			rebased, err := p.Rebase(changes)
			if err == nil {
				_, err = p.Apply(rt.Context(), rebased, func(int) error { return nil })
			}
			if equal(rt, errors.As(err, new(*MergeError)), collides); collides {
				p.want(untouched)
				continue
			}
			maps.Copy(want, made)
			expected := contents(p.root)
			render(p.root, want)
			p.want(expected)
			must(os.Stat(p.root + "/" + own))
		}
		must(p.restore(0, false))
		p.want(users)
	})
}
