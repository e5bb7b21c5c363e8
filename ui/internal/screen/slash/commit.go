package slash

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/todo/commit"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/review"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// previewCommits shows the commit that each completed step would get, and offers to make them.
func previewCommits(s Screen) {
	if !s.Idle() {
		return
	}
	c := s.Conversation()
	waiting := dialog.NewText(words.Say("Commit"), words.Say("Waiting for the verdicts, and working out the commits…"))
	s.Open(waiting)
	waiting.Dismissed = s.Task(func(ctx context.Context) func() {
		series, err := command.DraftCommits(ctx, c)
		return func() {
			if waiting.Closed() {
				return
			}
			if s.OK(err) {
				awaitMessages(s, waiting, series)
			} else {
				waiting.Close()
			}
		}
	})
}

func awaitMessages(s Screen, waiting *dialog.Viewer, series *commit.Series) {
	c := s.Conversation()
	stop := s.Task(func(ctx context.Context) func() {
		command.WriteMessages(ctx, c, series)
		return func() {
			if !waiting.Closed() {
				waiting.Close()
				(&preview{screen: s, series: series}).open()
			}
		}
	})
	waiting.Page.Set(widget.Text(text.Plain, text.Line(words.Say("Asking %s for the messages…", c.Config().Model))))
	// It is not the key that makes the commits, since the preview may come just before it is pressed.
	waiting.Keys = []keys.Binding{keys.No.As(words.Say("use the steps' own words"), stop)}
	waiting.Dismissed = stop
}

// preview is a series of commits that the user can change before it is made.
type preview struct {
	screen Screen
	series *commit.Series
	dialog *review.Dialog
	// refusal is why the last try failed, until the user has changed something.
	refusal error
	// changing is set while the series belongs to another goroutine.
	changing bool
}

func (p *preview) warnings() (lines []string) {
	if p.refusal != nil {
		lines = append(lines, words.Error(p.refusal))
	}
	for _, note := range p.series.Notes {
		lines = append(lines, words.Error(note))
	}
	if p.series.Blocked != nil {
		lines = append(lines, words.Error(p.series.Blocked))
	}
	return lines
}

// open shows the series as it now is. With no commit in it, it says why.
func (p *preview) open() {
	s, warnings := p.screen, p.warnings()
	if len(p.series.Commits) == 0 {
		if p.series.Blocked == nil {
			warnings = append(warnings, words.Say("No completed step is waiting for a commit."))
		}
		if p.dialog != nil {
			p.dialog.Close()
		}
		s.Notice(theme.Warning, strings.Join(warnings, "\n"))
		return
	}
	var sections []review.Section
	for _, c := range p.series.Commits {
		changes := review.Changes{Message: c.Message(), Patch: c.Diff, Decoders: decoders(s.Conversation(), p.series.Top()), Warning: strings.Join(warnings, "\n")}
		sections = append(sections, review.Section{Name: commitName(c), Load: func(context.Context) (review.Changes, error) { return changes, nil }})
	}
	title := words.Say("Commit")
	if branch := p.series.Branch(); branch != "" {
		title = words.Say("Commit on the new branch %s", branch)
	}
	if p.dialog == nil {
		p.dialog = review.New(s, title, sections, 0)
		p.dialog.Next = words.Say("next")
		s.Open(p.dialog)
	} else {
		p.dialog.Show(title, sections, p.dialog.Current())
	}
	p.dialog.Keys = p.keys()
}

// commitName has the mark of what the commit's trailer will say.
func commitName(c commit.Commit) string {
	var names []string
	for _, step := range c.Steps() {
		mark := "●"
		if step.Proof != "" {
			mark, _, _ = report.ProofLook(step.Proof)
		}
		names = append(names, fmt.Sprintf("%s #%d", mark, step.ID))
	}
	return strings.Join(names, " + ")
}

func (p *preview) keys() []keys.Binding {
	onCommit := func(do func(i int)) func() {
		return func() {
			if !p.changing {
				do(p.dialog.Current())
			}
		}
	}
	all := []keys.Binding{
		keys.Confirm.As(words.Count(len(p.series.Commits), "make %d commit", "make %d commits"), onCommit(func(int) { p.make() })),
		keys.Reword.As(words.Say("reword"), onCommit(func(i int) { p.reword(i, p.series.Commits[i].Text) })),
	}
	if len(p.series.Commits) > 1 {
		all = append(all, keys.Squash.As(words.Say("squash"), onCommit(p.squash)))
	}
	return append(all,
		keys.LeaveOut.As(words.Say("leave out"), onCommit(func(i int) { p.change(func(context.Context) error { return p.series.LeaveOut(i) }, nil) })),
		keys.Branch.As(words.Say("branch"), onCommit(func(int) { p.askBranch(p.series.Branch()) })))
}

// change makes an edit in the background, since it may run git. ended, if set, hears whether it was made.
func (p *preview) change(edit func(context.Context) error, ended func(ok bool)) {
	p.changing = true
	p.screen.Background(func(ctx context.Context) func() {
		err := edit(ctx)
		return func() {
			p.changing = false
			if p.dialog.Closed() {
				return
			}
			if p.screen.OK(err) {
				p.refusal = nil
				p.open()
			}
			if ended != nil {
				ended(err == nil)
			}
		}
	})
}

func (p *preview) reword(i int, message string) {
	title := words.Say("The message. %s starts a new line", keys.Newline.Key())
	p.screen.Open(dialog.NewField(title, message, func(typed string) {
		p.change(func(context.Context) error { return p.series.Reword(i, typed) }, nil)
	}))
}

func (p *preview) squash(i int) {
	p.change(func(context.Context) error { return p.series.Squash(i) }, func(ok bool) {
		if ok {
			p.dialog.TurnTo(i - 1)
		}
	})
}

func (p *preview) askBranch(name string) {
	p.screen.Open(dialog.NewField(words.Say("The new branch's name, or nothing to stay on this one"), name, func(typed string) {
		p.change(func(ctx context.Context) error { return p.series.SetBranch(ctx, typed) }, func(ok bool) {
			if !ok {
				p.askBranch(typed)
			}
		})
	}))
}

func (p *preview) make() {
	s := p.screen
	if s.Started(command.Commit(s.Conversation(), p.series, func(made []commit.Made, err error) { s.Post(func() { p.ended(made, err) }) })) {
		p.dialog.Close()
		s.SetProgress(words.Say("Committing"))
	}
}

func (p *preview) ended(made []commit.Made, failure error) {
	s := p.screen
	lines := []string{words.Count(len(made), "Made %d commit:", "Made %d commits:")}
	for _, c := range made {
		lines = append(lines, fmt.Sprintf("%.7s %s", c.Hash, c.Subject()))
		for _, note := range c.Notes {
			lines = append(lines, words.Error(note))
		}
	}
	if len(made) > 0 {
		s.Notice(theme.Success, strings.Join(lines, "\n"))
	}
	if failure != nil {
		s.Notice(theme.Failure, words.Error(failure))
	}
	if !errors.Is(failure, commit.ErrMessageRefused) {
		return
	}
	s.Background(func(ctx context.Context) func() {
		err := p.series.DropMade(ctx, made)
		return func() {
			if s.OK(err) {
				(&preview{screen: s, series: p.series, refusal: failure}).open()
			}
		}
	})
}
