package commit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/todo/internal/todotest"
)

// Steps and a user take turns at random. Every line that anyone writes is unique, and names its writer.
func TestCommitsHoldOnlyTheStepsLinesThatNobodyThrewAway(t *testing.T) {
	for seed := range uint64(9) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			d := &day{repo: newRepo(t, "git init -q -b main; seq 30 > f; git add .; git commit -qm start"), random: rand.New(rand.NewPCG(seed, 1))}
			for range 14 {
				d.turn(seed%3 != 0)
			}
			d.commitAndLook()
			if seed%3 == 0 { // with no user about, all is committed
				d.Want("git status --porcelain", "")
			}
		})
	}
}

type day struct {
	*repo
	random  *rand.Rand
	written int
	// thrownAway are the lines that the user has removed.
	thrownAway []string
}

func (d *day) lines() []string {
	return strings.Fields(string(todotest.Must(os.ReadFile(d.Root + "/f"))))
}

// edit returns a script that removes and adds a few lines at one place.
func (d *day) edit(writer string) string {
	lines := d.lines()
	at := d.random.IntN(len(lines) - 2)
	var added []string
	for range d.random.IntN(3) {
		d.written++
		added = append(added, fmt.Sprint(writer, d.written))
	}
	return "printf '%s\\n' " + strings.Join(slices.Replace(lines, at, at+d.random.IntN(2), added...), " ") + " > f"
}

func (d *day) turn(withUser bool) {
	scripts := []string{d.edit("user"), d.edit("user"), "git commit -qam mine --allow-empty", "git checkout -q HEAD f", "git add f",
		"git commit -qam mine --allow-empty; git revert --no-edit HEAD || true"}
	switch choice := d.random.IntN(3 * len(scripts)); {
	case choice < len(scripts) && withUser:
		before := d.lines()
		d.Sh(scripts[choice])
		after := d.lines()
		d.thrownAway = slices.DeleteFunc(slices.Concat(d.thrownAway, before), func(line string) bool { return slices.Contains(after, line) })
	case choice%4 == 0:
		d.commitAndLook()
	default:
		d.steps(d.edit("step"))
	}
}

func (d *day) commitAndLook() {
	head, working := strings.TrimSpace(d.Sh("git rev-parse HEAD")), d.lines()
	const stagedByUser = "git diff --cached | grep ^+user || true"
	staged := d.Sh(stagedByUser)
	d.commit()
	todotest.Equal(d.T, d.lines(), working)
	d.Want(stagedByUser, staged)
	for _, line := range strings.Fields(d.Sh("git log -p -U0 --format= " + head + ".. | grep '^+[^+]' | cut -c2- || true")) {
		if !strings.HasPrefix(line, "step") || slices.Contains(d.thrownAway, line) {
			d.T.Errorf("%s was committed", line)
		}
	}
	committed := strings.Fields(d.Sh("git show HEAD:f"))
	if sorted := slices.Sorted(slices.Values(committed)); len(slices.Compact(sorted)) != len(committed) {
		d.T.Errorf("a line is there twice: %v", committed)
	}
	again := d.Sh("git rev-parse HEAD")
	d.commit()
	d.Want("git rev-parse HEAD", again)
}
