package parallel

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/internal/todotest"
	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/tools/snapshot"
)

func TestMain(m *testing.M) { todotest.Main(m) }

type rig struct {
	*todotest.Project
	ledger *ledger.Ledger
	merger *Merger
	// duringTrial and complete, if they are set, are what happens during a check in a copy and in the project.
	duringTrial func()
	complete    func() error
	forbidden   error
}

func newRig(t *testing.T, script string) *rig {
	t.Parallel()
	r := &rig{Project: todotest.New(t, script)}
	r.ledger = ledger.New(&agent.Thread{}, r.Journal, nil)
	todotest.Check(r.ledger.Points.MarkPrompt())
	r.merger = &Merger{Ledger: r.ledger, Try: r.try}
	return r
}

func (r *rig) try(ctx context.Context, check string, tree snapshot.Tree) (proof.Trial, error) {
	if r.duringTrial != nil {
		r.duringTrial()
	}
	output, passed := r.RunOn(ctx, check, tree)
	_, wrote, _ := strings.Cut(check, "> ")
	return proof.Trial{Passed: passed, Output: output, Wrote: strings.Fields(wrote)}, nil
}

func (r *rig) terms(check string) Terms {
	return Terms{Step: todo.Step{ID: 1, Check: check}, Allowed: func() error { return r.forbidden }, Complete: func(context.Context) error {
		if r.complete != nil {
			return r.complete()
		}
		return nil
	}}
}

// deliver does work in a copy of the project as it is now.
func (r *rig) deliver(work string) (Delivery, error) {
	root := r.T.TempDir() + "/copy"
	r.Sh("cp -Rp . " + root)
	in := &todotest.Project{T: r.T, Root: root, Journal: snapshot.Open(r.State, root, root)}
	defer in.Journal.Close()
	l, start := ledger.New(&agent.Thread{}, in.Journal, nil), in.Tree()
	in.Record(work)
	d, err := Deliver(r.T.Context(), l, start, "")
	d.Step, d.Base = 1, r.ledger.Versions.Look(r.T.Context()).Version
	return d, err
}

func (r *rig) merge(d Delivery, check string) (err error) {
	r.Perform(r.ledger.Thread, &todotest.Events{}, func(ctx context.Context, run *agent.Run) { err = r.merger.Merge(ctx, run, &d, r.terms(check)) })
	todotest.Equal(r.T, len(Pending(r.ledger.Thread)), 0)
	return err
}

func sed(script string) string { return "perl -pi -e '" + script + "' f" }

func TestWorkThatFailsOnTheMergedProjectNeverReachesIt(t *testing.T) {
	r := newRig(t, "seq 9 > f")
	d := todotest.Must(r.deliver(sed("s/1/one/") + "; touch new"))
	r.Sh("touch blocker")
	todotest.Holds(t, fmt.Sprint(r.merge(d, "test ! -e blocker")), "not on the merged project")
	r.Want("ls; head -1 f", "blocker\nf\n1\n")
	todotest.Equal(t, r.Journal.Len(), 0)
}

func TestACheckThatCannotPassInACopyIsLeftToTheProject(t *testing.T) {
	r := newRig(t, "seq 9 > f")
	d := todotest.Must(r.deliver(sed("s/1/one/")))
	r.Sh("touch mine")
	todotest.Check(r.merge(d, "false"))
	r.Want("head -1 f", "one\n")
}

func TestIfTheCheckFailsInTheProjectTheFilesStay(t *testing.T) {
	r := newRig(t, "seq 9 > f")
	r.complete = func() error { r.Sh("echo mine >> f"); return errors.New("it fails") }
	err := r.merge(todotest.Must(r.deliver(sed("s/1/one/"))), "true")
	todotest.Equal(t, errors.As(err, new(AppliedError)), true)
	r.Want("grep '[a-z]' f", "one\nmine\n")
	todotest.Equal(t, r.ledger.Work.Entries(ledger.Point{Step: 1}), []int{0})
}

func TestAMergeIsWorkedOutAgainIfItsFilesChangeDuringItsCheck(t *testing.T) {
	r := newRig(t, "seq 9 > f")
	d, saves := todotest.Must(r.deliver(sed("s/1/one/"))), 0
	r.Sh("touch mine")
	r.duringTrial = func() {
		if saves++; saves < 3 {
			r.Sh("echo saved >> f")
		}
	}
	todotest.Check(r.merge(d, "grep -q one f"))
	r.Want("grep '[a-z]' f", "one\nsaved\nsaved\n")
	todotest.Equal(t, saves, 3)
}

func TestNothingIsMergedOnceThatIsForbidden(t *testing.T) {
	r := newRig(t, "seq 9 > f")
	d := todotest.Must(r.deliver("touch new"))
	r.Sh("touch mine")
	r.duringTrial = func() { r.forbidden = errors.New("plan mode changes nothing") }
	todotest.Holds(t, fmt.Sprint(r.merge(d, "true")), "plan mode changes nothing")
	r.Want("ls", "f\nmine\n")
}

func TestAFileThatTheCheckWritesIsNoConflict(t *testing.T) {
	r := newRig(t, "echo 0 > report")
	d := todotest.Must(r.deliver("touch new; echo 1 > report"))
	r.Sh("echo 2 > report")
	todotest.Holds(t, fmt.Sprint(r.merge(d, "true")), "a conflict in report")
	todotest.Check(r.merge(d, "date > report"))
	r.Want("ls; cat report", "new\nreport\n2\n")
}

func TestADeliveryIsWholeOrRefused(t *testing.T) {
	r := newRig(t, "mkdir data; head -c 17000000 /dev/zero > data/big; echo 'out/' > .gitignore")
	_, err := r.deliver("mv data assets")
	todotest.Holds(t, fmt.Sprint(err), "assets/big", "cannot be merged")
	_, err = r.deliver("git init -q sub; touch sub/a")
	todotest.Holds(t, fmt.Sprint(err), "made sub a repository")
	d := todotest.Must(r.deliver("mkdir -p out/deep node_modules; echo x > out/deep/result"))
	todotest.Equal(t, d.LeftOut, []string{"node_modules"})
	todotest.Check(r.merge(d, ""))
	r.Want("cat out/deep/result", "x\n")
}

func TestAKillAroundAMergeLeavesItWholeOrPending(t *testing.T) {
	r := newRig(t, "")
	applied := todotest.Must(r.deliver("touch a"))
	waiting := Delivery{Step: 2, Child: "other", Entry: new(1)}
	applied.Entry = new(0)
	todotest.Must(r.Journal.Apply(t.Context(), applied.Changes, func(int) error { return nil }))
	todotest.Check(errors.Join(addPending(r.ledger.Thread, applied), addPending(r.ledger.Thread, waiting), Recover(r.ledger)))
	todotest.Equal(t, r.ledger.Work.Entries(ledger.Point{Step: 1}), []int{0})
	todotest.Equal(t, Pending(r.ledger.Thread)[1].Entry, nil)
}

// A user saves, commits, checks out and reverts at random moments of a merge.
func TestEveryMergeAgreesWithGitAndKeepsTheUsersBytes(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := newRig(t, "git init -q; seq 12 > f; git add f; git commit -qm start; cp f ../base"), rand.New(rand.NewPCG(seed, 2))
			edit := func(who string) string {
				return sed(fmt.Sprintf([]string{`$_ = "%s\n" if $. == %d`, `$_ .= "%s\n" if $. == %d`, `$_ = "" if "%s" && $. == %d`}[random.IntN(3)], who, 1+random.IntN(12)))
			}
			user := func() {
				r.Sh([]string{edit("user"), edit("user"), "git commit -qam mine || true", "git checkout -q f", "git commit -qam mine && git revert --no-edit HEAD || true", "echo x >> notes", ""}[random.IntN(7)])
				r.Sh("cp f ../users")
			}
			d := todotest.Must(r.deliver(edit("step")))
			theirs := r.State + ".theirs"
			todotest.Check(os.WriteFile(theirs, todotest.Must(r.Journal.Files().Read(d.Changes[0].After)), 0o600))
			user()
			r.duringTrial = user
			err := r.merge(d, "true")
			byGit, conflict := exec.Command("git", "merge-file", "-p", r.Root+"/../users", r.Root+"/../base", theirs).Output()
			if err == nil {
				todotest.Check(conflict)
				r.Want("cat f", string(byGit))
			} else {
				r.Want("cat f", r.Sh("cat ../users"))
			}
		})
	}
}

func TestWorkThatWasAppliedBeforeAKillIsNotAppliedAgain(t *testing.T) {
	r := newRig(t, "seq 9 > f")
	d := todotest.Must(r.deliver(sed("s/1/one/")))
	todotest.Check(r.merge(d, ""))
	r.Sh(sed("s/one/1/"))
	d.Entry = new(0)
	todotest.Check(r.merge(d, ""))
	r.Want("head -1 f", "1\n")
}
