package slash

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/status"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

func rename(s Screen, name string) {
	r := s.Conversation().Record
	set := func(name string) {
		switch {
		case !s.OK(r.Rename(name)):
		case r.Name() == "":
			s.Flash(words.Say("This conversation goes by its first prompt."))
		default:
			s.Flash(words.Say("This conversation is now called %s.", r.Name()))
		}
	}
	if name != "" {
		set(name)
	} else {
		s.Open(dialog.NewField(words.Say("A name for this conversation"), r.Name(), set))
	}
}

// export writes what cairn show prints, and never over a file.
func export(s Screen, name string) {
	if !s.Idle() {
		return
	}
	c := s.Conversation()
	if len(c.Record.Thread.Messages()) == 0 {
		s.Flash(words.Say("There is nothing to export yet."))
		return
	}
	path := cmp.Or(strings.Trim(name, `"'`), "cairn-"+c.Record.ID()+".md")
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(c.Config().Home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(c.Config().Project, path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		s.Notice(theme.Warning, words.Say("%s exists already. Give /export another name.", path))
		return
	}
	if !s.OK(err) {
		return
	}
	_, err = file.WriteString(report.Transcript(c.Record))
	if s.OK(errors.Join(err, file.Close())) {
		s.Notice(theme.Accent, words.Say("Saved the conversation as %s", path))
	}
}

// showContext gives the window's use in tokens, and what the conversation holds in bytes, which are known exactly.
func showContext(s Screen) {
	c := s.Conversation()
	fill, messages := s.Fill(), c.Record.Thread.Messages()
	var prompts, replies, results int
	for _, m := range messages {
		switch m.Role {
		case agent.RoleAssistant:
			replies += compact.Estimate(m.Text) + compact.Estimate(m.Reasoning)
			for _, call := range m.Calls {
				replies += compact.Estimate(string(call.Args))
			}
		case agent.RoleTool:
			results += compact.Estimate(m.Text)
		default:
			prompts += compact.Estimate(m.Text)
		}
	}
	lines := []string{words.Say("No request has been made yet."), ""}
	if fill.Tokens > 0 {
		lines[0] = words.Say("The last request took %s of %s tokens (%d%%).", text.Count(fill.Tokens), text.Count(fill.Window), status.Percent(fill))
	}
	rest := fill.Tokens
	add := func(tokens int, what string) {
		rest -= tokens
		lines = append(lines, fmt.Sprintf("%7s  %s", text.Count(tokens), what))
	}
	add(prompts, words.Say("prompts, with what was attached"))
	add(replies, words.Say("the model's replies and calls"))
	add(results, words.Say("the results of tools"))
	for _, rules := range c.Workspace.Guide.Rules {
		add(compact.Estimate(rules.Text), rules.Path)
	}
	if rest > 0 {
		add(rest, words.Say("the rest: instructions, tools and images"))
	}
	lines = append(lines, "", words.Say("Those are estimates in tokens, of all that is stored. Older parts are summarised when the window fills, or now with /compact."))
	s.Open(dialog.NewText(words.Say("Context"), strings.Join(lines, "\n")))
}
