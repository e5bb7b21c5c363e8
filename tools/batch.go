package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
)

// batch makes several calls as one. Each is made while the one before it waits behind the gate, so
// nothing runs until the last is permitted, and each then returns through its own hooks.
type batch struct {
	kit *Kit
	ask func(agent.Call) agent.Result
	// gone are the files that the last call removes, and made those that it creates.
	gone, made []string

	steps []*step
	// held counts the steps that have passed the gate.
	held int
	// failure is what stopped the batch, if anything has.
	failure *agent.Result
}

// step is one call of a batch.
type step struct {
	call agent.Call
	path string
	// grant is what the gate allowed, and run the rest of the way to the tool.
	grant  grant.Grant
	plan   func() (*files.Change, error)
	run    func(grant.Grant) agent.Result
	result agent.Result
}

func (b *batch) add(path string, call agent.Call) {
	b.steps = append(b.steps, &step{call: call, path: path})
}

func (b *batch) awaits(call agent.Call) bool {
	return call.Direct && b.held < len(b.steps) && b.steps[b.held].call.Name == call.Name
}

// run returns the results of all the calls, or else why none of them stands.
func (b *batch) run() agent.Result {
	b.askNext()
	if b.failure != nil {
		return *b.failure
	}
	var outputs []string
	for _, s := range b.steps {
		if s.path == "" && s.result.Output == "(no output)" {
			s.result.Output = "Ran " + s.result.Title
		}
		outputs = append(outputs, s.result.Output)
	}
	return agent.Result{Output: strings.Join(outputs, "\n")}
}

func (b *batch) askNext() {
	if b.held == len(b.steps) {
		b.commit()
		return
	}
	s, before := b.steps[b.held], b.held
	s.result = b.ask(s.call)
	if b.held == before { // it never got past the gate
		b.fail(s, s.result, "")
	}
}

func (b *batch) hold(ctx context.Context, call agent.Call, next agent.ToolFunc) agent.Result {
	s := b.steps[b.held]
	b.held++
	s.grant = grant.From(ctx)
	s.plan = func() (*files.Change, error) { return b.kit.preview(ctx, call) }
	s.run = func(g grant.Grant) agent.Result {
		if g.Change == s.grant.Change {
			return next(grant.With(ctx, g), call)
		}
		return next(grant.With(context.WithoutCancel(ctx), g), call) // an interrupt must not stop it from being taken back
	}
	b.askNext()
	if b.failure != nil {
		result := agent.Refusef("the patch was not applied.")
		result.Title = s.path
		return result
	}
	return s.result
}

func (b *batch) fail(s *step, cause agent.Result, left string) {
	why := strings.TrimPrefix(s.path+": ", ": ") + strings.TrimPrefix(cause.Output, "Error: ")
	result := agent.Failf("%s\n%s", why, cmp.Or(left, "No part of the patch was applied."))
	if cause.Refused() {
		result = agent.Refusef("%s", strings.TrimPrefix(result.Output, "Error: "))
	}
	b.failure = &result
}

// commit works out every change before it makes any, and takes back those that it has made if a later one fails.
func (b *batch) commit() {
	for _, s := range b.steps {
		if err := b.prepare(s); err != nil {
			b.fail(s, agent.Failf("%v", err), "")
			return
		}
	}
	for i, s := range b.steps {
		s.result = s.run(s.grant)
		if !s.result.Failed {
			continue
		}
		left := b.takeBack(b.steps[:i])
		if s.path == "" && b.checkMoves() != nil {
			left = strings.TrimSpace(cmp.Or(left, "The patch's edits were taken back.") + " Some of its files have been moved or deleted: look before you go on.")
		}
		b.fail(s, s.result, left)
		return
	}
}

func (b *batch) prepare(s *step) (err error) {
	switch {
	case s.path == "":
		return b.checkMoves()
	case s.grant.Change == nil:
		s.grant.Change, err = s.plan()
	case !s.grant.Change.Current():
		err = errors.New("it has changed since it was approved")
	}
	return err
}

func (b *batch) checkMoves() error {
	for _, path := range b.gone {
		if info, err := os.Lstat(b.kit.project.Abs(path)); err != nil || info.IsDir() {
			return fmt.Errorf("there is no file %s", path)
		}
	}
	for _, path := range b.made {
		if _, err := os.Lstat(b.kit.project.Abs(path)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s exists, or cannot be made, so nothing can move there", path)
		}
	}
	return nil
}

// takeBack undoes steps by the way that they came, so that snapshots and editors see it. It says what it could not undo.
func (b *batch) takeBack(steps []*step) (left string) {
	for _, s := range slices.Backward(steps) {
		made := s.grant.Change
		undo := *made
		undo.Exists, undo.Before, undo.After, undo.Old, undo.New = true, made.After, made.Before, made.New, made.Old
		g := s.grant
		g.Change = &undo
		if s.run(g).Failed || !made.Exists && os.Remove(made.Path) != nil {
			left += fmt.Sprintf("The change to %s could not be taken back. ", s.path)
		}
	}
	return strings.TrimSpace(left)
}
