package model

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent/notice"
)

// maxRemedies bounds the changes that are tried for one reply.
const maxRemedies = 20

// change is one way to answer a refusal.
type change struct {
	habit habits
	// guess is set if the refusal gave no reason for it.
	guess bool
	marks []string
	// loss is what the user is told if it works.
	loss error
}

// changes are the answers to one reply's refusals. One stays only if the refusal that it answered does not come again.
type changes struct {
	made []change
	// answering is the refusal that the last one was made for.
	answering string
	tried     map[string]bool
}

func (c *changes) applyTo(s settings) settings {
	for _, made := range c.made {
		s.habits |= made.habit
		s.withheld = slices.Concat(s.withheld, made.marks)
	}
	return s
}

// varying are the ids, times and counts that differ between two refusals for the same cause.
var varying = lazily(`[\w-]*\d[\w-]*`)

// applyRemedy makes the next change that may answer a refusal, in place of one that has not.
func (g *generation) applyRemedy(f *failure) bool {
	if !f.aboutRequest() && !f.tooManyBytes() && !f.filtered() || f.allowedOutput() > 0 {
		return false
	}
	c, cause := &g.changes, varying().ReplaceAllString(f.words, "")
	if last := len(c.made) - 1; last >= 0 && cause == c.answering {
		c.made = c.made[:last]
	}
	c.answering = "-"
	if c.tried == nil {
		c.tried = map[string]bool{}
	}
	before := g.current()
	sent := g.client.compose(g.req, before)
	for _, next := range g.candidates(f, before) {
		after := (&changes{made: []change{next}}).applyTo(before)
		key := fmt.Sprint(after.habits, after.withheld)
		if c.tried[key] || len(c.tried) == maxRemedies || next.habit != 0 && sent.equal(g.client.compose(g.req, after)) {
			continue
		}
		c.tried[key] = true
		c.made, c.answering = append(c.made, next), cause
		return true
	}
	return false
}

// candidates lists the changes that f points to, and then those that are only guessed.
func (g *generation) candidates(f *failure, now settings) (all []change) {
	c := g.client
	aboutContent := f.filtered() || f.tooManyBytes() || f.tooManyImages() || f.aboutImages()
	var named, guessed, omitted []change
	for _, r := range remedies {
		if !mentions(f.words, r.signs...) || r.habit == textTools && c.provider.Tools == "native" {
			continue
		}
		next := change{habit: r.habit}
		if r.loss != "" && c.options.Effort != "" {
			next.loss = notice.New("%s does not take %s, so cairn sends none (%s)", c.model, r.loss, f)
		}
		named = append(named, next)
	}
	for _, r := range guesses {
		guessed = append(guessed, change{habit: r.habit, guess: true})
	}
	images, texts := c.partsOf(g.req.Messages, now.withheld)
	for _, o := range omissions(f, images, texts) {
		next := change{loss: notice.New("%s refused the request, so cairn leaves out %s (%s)", c.model, o.what, f)}
		for _, p := range o.parts {
			next.marks = append(next.marks, p.mark)
		}
		omitted = append(omitted, next)
	}
	switch {
	case f.filtered() || f.tooManyBytes():
		return omitted
	case aboutContent:
		return slices.Concat(omitted, named)
	case !f.badRequest():
		return named
	case len(now.withheld) > 0: // this server has refused content in such words before
		return slices.Concat(named, omitted, guessed)
	case len(omitted) > 0: // the same request goes once more first, lest a passing fault cost anything
		return slices.Concat(named, guessed, []change{{}}, omitted)
	}
	return slices.Concat(named, guessed)
}

// keepChanges makes habits of the changes that have worked, and returns the marks of what they left out.
func (g *generation) keepChanges() (marks []string) {
	c := g.client
	for _, made := range g.changes.made {
		if !made.guess || habits(c.guessed.Or(uint64(made.habit)))&made.habit == made.habit {
			c.habits.Or(uint64(made.habit &^ oneRequest))
		}
		if made.loss != nil {
			g.losses = append(g.losses, made.loss)
		}
		marks = append(marks, made.marks...)
	}
	return marks
}
