package ledger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/snapshot"
)

const (
	// byChecksKey has the entries that were made while a check ran. They are nobody's work.
	byChecksKey Key[spans] = "by-checks"
	// steplessKey has the work that was done while no step was in progress, until a step adopts it.
	steplessKey Key[spans] = "stepless"
)

func ownedKey(p Point) Key[spans] { return Key[spans]("changes:" + p.name()) }

// Work knows which entries of the journal are whose.
type Work struct {
	thread  *agent.Thread
	journal *snapshot.Journal
	points  *Points
}

// Assign gives an entry to the current prompt, and to a step unless that is 0.
func (w *Work) Assign(index, step int) (err error) {
	keys := []Key[spans]{steplessKey}
	if step != 0 {
		keys[0] = ownedKey(Point{Step: step})
	}
	if prompt := w.points.Prompts(); prompt != 0 {
		keys = append(keys, ownedKey(Point{Prompt: prompt}))
	}
	for _, key := range keys {
		err = errors.Join(err, key.Change(w.thread, func(owned spans) spans { return owned.with(index) }))
	}
	return err
}

func (w *Work) addToChecks(index int) error {
	return byChecksKey.Change(w.thread, func(made spans) spans { return made.with(index) })
}

// Stepless returns the standing entries of work that belongs to no step yet.
func (w *Work) Stepless() []int { return w.standingAmong(steplessKey.Get(w.thread)) }

// Adopt gives a step all the work that belongs to none, such as what the model did just before it made its plan.
func (w *Work) Adopt(step int) error {
	stepless := steplessKey.Get(w.thread)
	if len(stepless) == 0 {
		return nil
	}
	err := ownedKey(Point{Step: step}).Change(w.thread, func(owned spans) spans { return owned.with(stepless.indexes()...) })
	return errors.Join(err, steplessKey.Set(w.thread, spans{}))
}

// Has reports whether a point has changed any file, even if that has been rewound.
func (w *Work) Has(p Point) bool { return len(ownedKey(p).Get(w.thread)) > 0 }

// Entries returns a point's entries that no rewind has taken back.
func (w *Work) Entries(p Point) []int {
	byChecks := byChecksKey.Get(w.thread) // older ledgers also list these with their steps
	return slices.DeleteFunc(w.standingAmong(ownedKey(p).Get(w.thread)), byChecks.has)
}

// Between returns the standing entries of anyone's work, from one position of the journal up to another.
func (w *Work) Between(from, to int) []int {
	return slices.DeleteFunc(w.standingAmong(spans{{from, to - 1}}), byChecksKey.Get(w.thread).has)
}

// ByChecks returns the standing entries that were made while a check ran.
func (w *Work) ByChecks() []int { return w.standingAmong(byChecksKey.Get(w.thread)) }

func (w *Work) standingAmong(among spans) []int {
	if len(among) == 0 {
		return nil
	}
	return slices.DeleteFunc(w.journal.Standing(), func(index int) bool { return !among.has(index) })
}

// Changes returns the net change of a point's standing work.
func (w *Work) Changes(p Point) ([]snapshot.Change, error) { return w.journal.Changes(w.Entries(p)) }

// Diff returns the net change of some points together, even if their files have been rewound.
func (w *Work) Diff(points ...Point) (string, []snapshot.File, error) {
	changes, err := w.shown(points)
	if err != nil {
		return "", nil, err
	}
	return w.journal.Files().Show(changes)
}

func (w *Work) shown(points []Point) ([]snapshot.Change, error) {
	indexes, err := w.everOwned(points)
	if len(indexes) == 0 {
		return nil, err
	}
	changes, err := w.journal.Changes(indexes)
	return withoutReversed(w.journal.Files(), changes), err
}

// LeftOut names what a point changed, or may have, that its diff lacks.
func (w *Work) LeftOut(p Point) []string {
	indexes, _ := w.everOwned([]Point{p}) // Diff reports a point that does not exist
	return w.journal.Skipped(indexes)
}

// StepChange returns a step's net change, and whether the snapshots left some of it out.
func (w *Work) StepChange(step int) (files []snapshot.File, unrecorded bool) {
	point := Point{Step: step}
	_, files, err := w.Diff(point)
	return files, err != nil || len(w.LeftOut(point)) > 0
}

func (w *Work) everOwned(points []Point) (indexes []int, err error) {
	for _, p := range points {
		owned, found := ownedKey(p).Find(w.thread)
		_, marked := markKey(p).Find(w.thread)
		if p == (Point{}) {
			owned = spans{{0, w.journal.Len() - 1}}
		} else if !found && !marked && todo.Load(w.thread).Step(p.Step).ID == 0 {
			return nil, fmt.Errorf("%w %s", ErrNoPoint, p)
		}
		indexes = append(indexes, owned.indexes()...)
	}
	return slices.DeleteFunc(indexes, byChecksKey.Get(w.thread).has), nil
}

// Stretch is entries in a row that have one owner.
type Stretch struct {
	// Step is 0 for what is none of the steps' work.
	Step    int
	ByCheck bool
	Entries []int
}

// Stretches divides all the standing entries among steps.
func (w *Work) Stretches(steps []todo.Step) (stretches []Stretch) {
	owners, byChecks := map[int]int{}, byChecksKey.Get(w.thread)
	for _, step := range steps {
		for _, index := range ownedKey(Point{Step: step.ID}).Get(w.thread).indexes() {
			owners[index] = step.ID
		}
	}
	for _, index := range w.journal.Standing() {
		next := Stretch{ByCheck: byChecks.has(index), Entries: []int{index}}
		if !next.ByCheck {
			next.Step = owners[index]
		}
		if last := len(stretches) - 1; last >= 0 && stretches[last].Step == next.Step && stretches[last].ByCheck == next.ByCheck {
			stretches[last].Entries = append(stretches[last].Entries, index)
		} else {
			stretches = append(stretches, next)
		}
	}
	return stretches
}
