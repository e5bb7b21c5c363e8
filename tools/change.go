package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/grant"
)

// maxDiff bounds the diff that is stored with a result.
const maxDiff = 64 << 10

// preview works out what a call of write or edit would change.
func (k *Kit) preview(ctx context.Context, call agent.Call) (*files.Change, error) {
	if call.Name != "write" && call.Name != "edit" {
		return nil, nil
	}
	var args editArgs
	var whole writeArgs
	if err := json.Unmarshal(call.Args, &whole); err != nil {
		return nil, err
	}
	if call.Name == "write" {
		return k.planWrite(ctx, whole)
	}
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return nil, err
	}
	return k.planEdit(ctx, args)
}

// change makes the change that the user approved or, if nobody was asked, the one that plan
// works out. report words the result.
func (k *Kit) change(ctx context.Context, path string, plan func() (*files.Change, error), report func(name string, c *files.Change) string) (agent.Result, error) {
	k.changing.Lock()
	defer k.changing.Unlock()
	c, unlock, err := lockedChange(ctx, plan)
	if err != nil {
		return agent.Result{Title: path}, err
	}
	defer unlock()
	done := k.watcher.permit()
	defer done()
	name := k.project.Name(c.Path)
	known := k.seenStamp(ctx, c.Path) == stampOf(c.Path, c.Before, int64(len(c.Before)))
	wanted := c.New
	if err := k.config.Editor.apply(ctx, c); err != nil {
		return agent.Result{Title: name}, err
	}
	k.keepEncoding(ctx, c.Path, c.Said, c.Encoding)
	output := report(name, c)
	switch stamp := stampOf(c.Path, c.After, int64(len(c.After))); {
	case c.New != wanted:
		output += " The editor changed it further as it saved it, so read it before you change it again."
	case len(c.Before) == 0: // the model has written all that it holds
		k.markRead(ctx, c.Path, stamp, 1, 0)
	case known:
		k.markSeen(ctx, c.Path, stamp)
	}
	diff := c.Diff(name)
	_, hunks, _ := strings.Cut(diff, "\n@@")
	if len(diff) > maxDiff {
		diff = clip.Head(diff, maxDiff) + "\n… the rest of the diff is left out\n"
	}
	return agent.Result{
		Output:   output,
		Title:    fmt.Sprintf("%s +%d -%d", name, strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")),
		Metadata: map[string]any{"path": name, "diff": clip.Valid(diff)},
	}, nil
}

// lockedChange returns the change to make, with its folder locked against other processes. One that
// nobody approved is worked out again if another process got there first.
func lockedChange(ctx context.Context, plan func() (*files.Change, error)) (c *files.Change, unlock func(), err error) {
	approved := grant.From(ctx).Change
	c = approved
	if c == nil {
		if c, err = plan(); err != nil {
			return nil, nil, err
		}
	}
	unlock, err = c.Lock(ctx)
	if err != nil || approved != nil || c.Current() {
		return c, unlock, err
	}
	if c, err = plan(); err != nil {
		unlock()
	}
	return c, unlock, err
}
