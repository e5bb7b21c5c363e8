// Package consult puts questions to a model outside the conversation, with no tools and no history:
// what a commit's message should be, and what is wrong with a change.
package consult

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/snapshot"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/workspace"
)

// Adviser is a model, and the project that it is asked about.
type Adviser struct {
	Model     *engine.Model
	Meter     *engine.Meter
	MaxCost   float64
	Workspace *workspace.Workspace
	// Files holds the contents of changes.
	Files *snapshot.Store
	// Thread, if set, knows the encodings that were named for files.
	Thread *agent.Thread
	// Spent, if set, hears what each request has cost.
	Spent func(agent.Usage)
}

// ask sends one masked question, and decodes the JSON of the reply into answer. Someone is waiting, so a failure is not tried again.
func (a Adviser) ask(ctx context.Context, system, question string, answer any) error {
	if err := a.Model.Await(ctx, func(string) {}, func(string) {}); err != nil {
		return err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	request := agent.Request{System: system, Messages: []agent.Message{{Role: agent.RoleUser, Text: a.Workspace.Kit.Mask(question)}}, Emit: func(event agent.Event) {
		if retry, retries := event.(agent.RetryEvent); retries && retry.Error != "" {
			giveUp(errors.New(retry.Error))
		} else if failed, billed := event.(agent.UsageEvent); billed {
			a.count(failed.Usage)
		}
	}}
	reply, err := a.Meter.Middleware(a.MaxCost, a.Model.IsFree).WrapModel(ctx, nil, request, a.Model.Client)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return err
	}
	a.count(reply.Usage)
	if start := strings.Index(reply.Text, "{"); start < 0 || json.NewDecoder(strings.NewReader(reply.Text[start:])).Decode(answer) != nil {
		return notice.New("the model did not answer in the form asked for: %.300q", reply.Text)
	}
	return nil
}

func (a Adviser) count(usage agent.Usage) {
	if a.Spent != nil && usage != (agent.Usage{}) {
		a.Spent(usage)
	}
}

// room is the bytes of diff that a question may hold: about half of the window.
func (a Adviser) room() int {
	const bytesPerToken = 3
	return a.Model.Window() * bytesPerToken / 2
}

// diff shows the changes to files under root that a model may read, as far as they fit in room bytes, and names the rest.
func (a Adviser) diff(ctx context.Context, root string, changes []snapshot.Change, room int) (patch string, leftOut []string, err error) {
	var patches []string
	var paths []string
	for _, change := range changes {
		path := change.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		one, _, err := a.Files.Show([]snapshot.Change{change})
		if err != nil {
			return "", nil, err
		}
		if mayRead, _ := a.Workspace.Gate.Foresee(ctx, agent.NewCall("read", map[string]string{"path": path})); mayRead {
			patches, paths = append(patches, a.Workspace.Kit.DecodeDiff(a.Thread, path, one)), append(paths, change.Path)
		} else if one != "" {
			leftOut = append(leftOut, change.Path)
		}
	}
	for size := len(strings.Join(patches, "")); size > room; { // the largest are mostly generated
		largest := slices.Index(patches, slices.MaxFunc(patches, func(x, y string) int { return len(x) - len(y) }))
		size -= len(patches[largest])
		patches[largest] = ""
		leftOut = append(leftOut, paths[largest])
	}
	return strings.Join(patches, ""), leftOut, nil
}

func alsoChanged(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("Also changed, and not shown: %.2000s\n", strings.Join(paths, ", "))
}
