package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/patch"
)

type editArgs struct {
	Path       string        `json:"path"`
	OldString  string        `json:"oldString"`
	NewString  string        `json:"newString"`
	ReplaceAll bool          `json:"replaceAll,omitempty"`
	Encoding   string        `json:"encoding,omitempty" jsonschema:"If not UTF-8"`
	Edits      []replacement `json:"edits,omitempty" jsonschema:"Further replacements in this file, made in order after the first. All are made, or none"`
	// Places makes each replacement a hunk of a patch.
	Places []patch.Place `json:"places,omitempty" jsonschema:"-"`
}

type replacement struct {
	OldString  string `json:"oldString"`
	NewString  string `json:"newString"`
	ReplaceAll bool   `json:"replaceAll,omitempty"`
}

func (k *Kit) editTool() agent.Tool {
	tool := agent.NewTool("edit", "Replace exact text in a file. oldString must match once, whitespace included, unless replaceAll. Leave out line numbers.", k.edit)
	tool.Spellings = k.editSpellings()
	return declare(tool, func(args editArgs) agent.Effects {
		return agent.Effects{Action: agent.Edits, Path: args.Path}
	})
}

func (k *Kit) edit(ctx context.Context, args editArgs) (agent.Result, error) {
	return k.change(ctx, args.Path, func() (*files.Change, error) { return k.planEdit(ctx, args) },
		func(name string, c *files.Change) string {
			if args.ReplaceAll && len(args.Edits) == 0 {
				return fmt.Sprintf("Edited %s in %s.", name, count(strings.Count(files.Plain(c.Old), files.Plain(args.OldString)), "place", "places"))
			}
			return "Edited " + name + "."
		})
}

func (k *Kit) planEdit(ctx context.Context, args editArgs) (*files.Change, error) {
	path, err := k.resolve(ctx, args.Path)
	if err != nil {
		return nil, err
	}
	c, err := k.beginChange(ctx, path, k.said(ctx, path, args.Encoding))
	if err != nil {
		return nil, err
	}
	if !c.Exists && (args.OldString != "" || args.Places != nil) {
		return nil, k.explain(ctx, path, fs.ErrNotExist)
	}
	if err := c.Decode(); err != nil {
		return nil, err
	}
	if c.Encoding.Name == "" && files.IsBinary(c.Before) {
		return nil, errors.New("the file is binary. If it is text after all, name its encoding, such as utf-16le or utf-8")
	}
	all := append([]replacement{{args.OldString, args.NewString, args.ReplaceAll}}, args.Edits...)
	var text string
	if args.Places != nil {
		text, err = applyHunks(c, all, args.Places)
	} else {
		text, err = applyReplacements(c, all)
	}
	if err != nil {
		return nil, err
	}
	if declared, differs := c.Redeclared(text); differs && !files.IsASCII(text) && c.Doubt() == nil {
		return nil, fmt.Errorf("the file would declare %s, which it is not in. To convert it, write it whole. To change only the declaration, name the encoding that it has now", declared.Name)
	}
	return c, c.Set(text)
}

func applyReplacements(c *files.Change, all []replacement) (_ string, err error) {
	text, doubt := c.Old, c.Doubt()
	for i, r := range all {
		r.OldString, r.NewString = c.Encoding.TrimMark(r.OldString), c.Encoding.TrimMark(r.NewString)
		if err := c.CheckAddition(r.OldString + r.NewString); err != nil {
			return "", err
		}
		text, err = r.apply(text, doubt)
		if err != nil && len(all) > 1 {
			return "", fmt.Errorf("edit %d: %w", i+1, err)
		} else if err != nil {
			return "", err
		}
	}
	return text, nil
}

// apply makes the replacement in text. doubt, if set, is why it is not known where the characters of text begin.
func (r replacement) apply(text string, doubt error) (string, error) {
	from, to := r.OldString, r.NewString
	switch from {
	case "":
		return "", errors.New("oldString is empty. Give the text to replace, or use write for a whole file")
	case to:
		return "", errors.New("oldString and newString are the same, so there is nothing to change")
	}
	// Line endings are the file's affair, unless oldString spells them out.
	lines := files.Literal(text)
	if !strings.Contains(from, "\r") || !strings.Contains(text, from) {
		lines, from, to = files.NewLines(text), files.Plain(from), files.Plain(to)
	}
	if n := numberingOf(from); n.numbered == n.lines && !strings.Contains(lines.Plain, from) && !numberingOf(text).mostly() {
		return "", errors.New("oldString has line numbers, which read shows but the file does not hold. Send oldString and newString without them")
	}
	offsets, err := matches(lines.Plain, from, r.ReplaceAll)
	if err != nil {
		return "", err
	}
	if doubt != nil && slices.ContainsFunc(offsets, func(offset int) bool { return files.MayCut(lines.Plain, offset) }) {
		return "", fmt.Errorf("%w, and a match may begin in the middle of a character, so nothing changed. Name the file's encoding, such as gbk", doubt)
	}
	if len(text)+len(offsets)*(len(to)-len(from)) > files.MaxSize {
		return "", fmt.Errorf("the file would grow past the limit of %d MB", files.MaxSize>>20)
	}
	edited := lines.Replace(offsets, from, to)
	if edited == text {
		return "", errors.New("oldString and newString differ only in line endings, which edit keeps as the file has them")
	}
	return edited, nil
}

// matches returns where from is in text: everywhere if all is set, and else its one place.
func matches(text, from string, all bool) ([]int, error) {
	const maxListed = 20
	step := 1 // matches that overlap are as ambiguous as any
	if all {
		step = len(from)
	}
	var offsets []int
	for at := 0; all || len(offsets) <= maxListed; at += step {
		i := strings.Index(text[at:], from)
		if i < 0 {
			break
		}
		at += i
		offsets = append(offsets, at)
	}
	if len(offsets) == 0 {
		return nil, errors.New("oldString was not found, so nothing changed. " + nearest(text, from))
	}
	if all || len(offsets) == 1 {
		return offsets, nil
	}
	var numbers []string
	for _, offset := range offsets {
		numbers = append(numbers, strconv.Itoa(1+strings.Count(text[:offset], "\n")))
	}
	if len(numbers) > maxListed {
		numbers[maxListed] = "and more"
	}
	return nil, notice.New("oldString matches at lines %s, so nothing changed. Add nearby text to pick one, or set replaceAll", strings.Join(numbers, ", "))
}
