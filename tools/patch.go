package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/patch"
	"github.com/cairn/cairn/tools/internal/shell"
)

// PatchTool is the name of the tool that [Kit.Patches] brings.
const PatchTool = "apply_patch"

const patchGuide = `Change several files at once: all of them, or none. The input is:
*** Begin Patch
*** Add File: PATH
+each line of it
*** Delete File: PATH
*** Update File: PATH
*** Move to: NEW PATH (if it moves)
@@ a line above the change, such as its function's first (if needed)
 a line that stays
-an old line
+a new line
*** End Patch`

type patchArgs struct {
	Input string `json:"input"`
	Cwd   string `json:"cwd,omitempty" jsonschema:"-"`
}

// patches are the patches of one agent's runs.
type patches struct {
	kit *Kit
	// open has the batch that each run is gathering, and refused the round in which its last one was refused.
	open, refused sync.Map
}

// Patches returns the two halves of apply_patch. A patch is made of calls of write, edit and bash,
// so all that holds for those holds for it. List first before any other middleware: it takes a patch
// that comes as a command. List held right after the gate: it lets no call by until all are permitted.
func (k *Kit) Patches() (first, held agent.Middleware) {
	p := &patches{kit: k}
	tool := agent.NewTool(PatchTool, patchGuide, p.apply).WithoutEffects()
	tool.Spellings = &agent.Spellings{Args: map[string][]string{"input": {"patch", "patch_text"}, "cwd": {"workdir"}}, Remarks: remarks}
	forget := func(_ context.Context, run *agent.Run) error {
		p.refused.Delete(run)
		return nil
	}
	return agent.Middleware{Tools: []agent.Tool{tool}, WrapTool: p.takeCommand, AfterAgent: forget}, agent.Middleware{WrapTool: p.hold}
}

func (p *patches) takeCommand(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
	if call.Direct {
		return next(ctx, call)
	}
	if round, _ := p.refused.Load(run); round == run.Round() {
		return agent.Refusef("this did not run, since an earlier patch of the same reply was refused.")
	}
	effects := run.Effects(call)
	text, dir, err := patch.InCommand(effects.Command)
	switch {
	case err != nil:
		return agent.Failf("%v.", err)
	case text == "":
		return next(ctx, call)
	}
	return run.Call(ctx, PatchTool, patchArgs{Input: text, Cwd: within(effects.Path, dir)})
}

func within(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return path
	}
	return dir + string(filepath.Separator) + path
}

func (p *patches) hold(ctx context.Context, run *agent.Run, call agent.Call, next agent.ToolFunc) agent.Result {
	if open, has := p.open.Load(run); has && open.(*batch).awaits(call) {
		return open.(*batch).hold(ctx, call, next)
	}
	return next(ctx, call)
}

func (p *patches) apply(ctx context.Context, args patchArgs) (agent.Result, error) {
	parts, err := patch.Parse(args.Input)
	if err != nil {
		return agent.Result{}, fmt.Errorf("%w. Nothing changed", err)
	}
	if args.Cwd != "" && !isDir(p.kit.Abs(args.Cwd)) {
		return agent.Result{}, fmt.Errorf("there is no folder %s. Nothing changed", args.Cwd)
	}
	run := agent.RunFrom(ctx)
	b := &batch{kit: p.kit, ask: func(call agent.Call) agent.Result { return run.Do(ctx, call) }}
	var names []string
	for i := range parts {
		for _, path := range []*string{&parts[i].Path, &parts[i].MoveTo} {
			converted, err := files.FromWindows(*path)
			if err != nil {
				return agent.Result{}, fmt.Errorf("%w. Nothing changed", err)
			}
			if converted != "" {
				*path = within(args.Cwd, converted)
			}
		}
		names = append(names, p.kit.project.Name(filepath.Clean(p.kit.project.Abs(parts[i].Path))))
	}
	if err := b.plan(parts); err != nil {
		return agent.Result{}, fmt.Errorf("%w. Nothing changed", err)
	}
	p.open.Store(run, b)
	defer p.open.Delete(run)
	result := b.run()
	if result.Refused() {
		p.refused.Store(run, run.Round())
	}
	result.Title = strings.Join(names, ", ")
	return result, nil
}

// plan turns a patch into calls. What moves and deletes files comes last, since it alone cannot be taken back here.
func (b *batch) plan(parts []patch.File) error {
	var commands []string
	named := map[string]bool{}
	for _, part := range parts {
		for _, path := range []string{part.Path, part.MoveTo} {
			if path != "" && named[b.kit.Abs(path)] {
				return fmt.Errorf("the patch names %s twice. Put all its hunks under one heading", path)
			}
			named[b.kit.Abs(path)] = path != ""
		}
		from, err := b.spelled(part.Path)
		if err != nil {
			return err
		}
		switch {
		case part.Kind == patch.Add:
			b.add(part.Path, agent.NewCall("write", writeArgs{Path: part.Path, Content: part.Content}))
		case part.Kind == patch.Delete:
			commands, b.gone = append(commands, shell.Quote("rm", "--", from)), append(b.gone, from)
		case len(part.Hunks) > 0:
			b.add(part.Path, agent.NewCall("edit", editOf(part)))
		}
		if part.MoveTo != "" {
			to, err := b.spelled(part.MoveTo)
			if err != nil {
				return err
			}
			if folder := filepath.Dir(to); folder != "." {
				commands = append([]string{shell.Quote("mkdir", "-p", "--", folder)}, commands...)
			}
			commands = append(commands, shell.Quote("mv", "--", from, to))
			b.gone, b.made = append(b.gone, from), append(b.made, to)
		}
	}
	if commands != nil {
		b.add("", agent.NewCall("bash", bashArgs{Command: strings.Join(commands, " && ")}))
	}
	return nil
}

// spelled returns a path as a command at the project's root finds it. It leads where it would for an edit, but a link at its end stays a link.
func (b *batch) spelled(path string) (string, error) {
	folder, name := filepath.Split(b.kit.project.Abs(path))
	if name == "" || name == "." || name == ".." {
		return "", fmt.Errorf("%s names a folder. Give the file's whole path", path)
	}
	folder, err := files.Resolve(folder)
	return b.kit.project.Name(filepath.Join(folder, name)), err
}

func editOf(part patch.File) editArgs {
	args := editArgs{Path: part.Path, OldString: part.Hunks[0].Old, NewString: part.Hunks[0].New}
	for i, hunk := range part.Hunks {
		if i > 0 {
			args.Edits = append(args.Edits, replacement{OldString: hunk.Old, NewString: hunk.New})
		}
		args.Places = append(args.Places, hunk.Place)
	}
	return args
}

// applyHunks is an edit whose replacements are whole lines, each after the one before it.
func applyHunks(c *files.Change, hunks []replacement, places []patch.Place) (string, error) {
	if len(hunks) != len(places) {
		return "", errors.New("places needs one entry for each replacement")
	}
	text, from := c.Old, 0
	unended := text != "" && !strings.HasSuffix(text, "\n")
	if unended && strings.Contains(text, "\r\n") {
		text += "\r\n"
	} else if unended {
		text += "\n"
	}
	for i, hunk := range hunks {
		old, replaced := c.Encoding.TrimMark(hunk.OldString), c.Encoding.TrimMark(hunk.NewString)
		if err := c.CheckAddition(old + replaced); err != nil {
			return "", err
		}
		lines := files.NewLines(text)
		at, err := places[i].Find(lines.Plain, old, from)
		if errors.Is(err, patch.ErrNotFound) {
			return "", fmt.Errorf("hunk %d: %w. %s", i+1, err, nearest(lines.Plain, strings.TrimSuffix(old, "\n")))
		} else if err != nil {
			return "", fmt.Errorf("hunk %d: %w", i+1, err)
		}
		text, from = lines.Replace([]int{at}, old, replaced), at+len(replaced)
	}
	if unended {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	}
	return text, nil
}
