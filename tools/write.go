package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
)

type writeArgs struct {
	Path     string `json:"path"`
	Content  string `json:"content"`
	Encoding string `json:"encoding,omitempty" jsonschema:"If not UTF-8"`
}

func (k *Kit) writeTool() agent.Tool {
	tool := agent.NewTool("write", "Create a file and its folders, or replace one that you have read. For part of a file use edit.", k.write)
	tool.Spellings = k.writeSpellings()
	return declare(tool, func(args writeArgs) agent.Effects {
		return agent.Effects{Action: agent.Writes, Path: args.Path}
	})
}

func (k *Kit) write(ctx context.Context, args writeArgs) (agent.Result, error) {
	return k.change(ctx, args.Path, func() (*files.Change, error) { return k.planWrite(ctx, args) },
		func(name string, c *files.Change) string {
			return fmt.Sprintf("Wrote %s to %s.", count(len(c.After), "byte", "bytes"), name)
		})
}

func (k *Kit) planWrite(ctx context.Context, args writeArgs) (*files.Change, error) {
	if args.Path == "" || strings.HasSuffix(args.Path, "/") {
		return nil, errors.New("path must name a file. To make or delete a folder, or to delete files, use bash")
	}
	path, err := k.resolve(ctx, args.Path)
	if err != nil {
		return nil, err
	}
	if err := k.checkNewName(path); err != nil {
		return nil, err
	}
	c, err := k.beginChange(ctx, path, k.said(ctx, path, args.Encoding))
	if err != nil {
		return nil, err
	}
	switch seen := k.seenStamp(ctx, path); {
	case len(c.Before) == 0: // there is nothing to lose
	case seen == "":
		return nil, fmt.Errorf("%s exists, and you have not read it. Read it first, or use edit", k.project.Name(path))
	case seen != stampOf(path, c.Before, int64(len(c.Before))):
		return nil, fmt.Errorf("%s has changed since you read it. Read it again first", k.project.Name(path))
	case k.firstUnread(ctx, path) > 0:
		return nil, fmt.Errorf("write replaces all of %s, and you have not read it from line %d on. Use edit, or read the rest first, with its encoding if it is not UTF-8", k.project.Name(path), k.firstUnread(ctx, path))
	}
	if c.Decode() != nil {
		c.Old = string(c.Before) // it is all being replaced, so this is only for the diff
	}
	if err := c.Convert(args.Content); err != nil {
		return nil, err
	}
	text := c.Encoding.TrimMark(args.Content)
	if err := cmp.Or(c.CheckAddition(text), checkLineNumbers(path, c.Old, text), checkPlaceholder(c.Old, text)); err != nil {
		return nil, err
	}
	if !strings.Contains(text, "\r\n") {
		lines := files.NewLines(c.Old)
		text = lines.Replace([]int{0}, lines.Plain, text)
	}
	return c, c.Set(text)
}
