package calls

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/diff"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Viewer shows all of c, and steps to the calls before and after it.
func (t *Tracker) Viewer(c *Call, copyText func(string)) *dialog.Viewer {
	var v *dialog.Viewer
	show := func(by int) {
		c = t.all[min(max(c.index+by, 0), len(t.all)-1)]
		v.Title = fmt.Sprintf("%d/%d %s %s", c.index+1, len(t.all), c.Tool(), c.Subject())
		v.Page = widget.Page{}
		v.Page.Set(c.whole())
	}
	v = dialog.NewViewer("", nil,
		keys.Earlier.As(words.Say("earlier"), func() { show(-1) }),
		keys.Later.As(words.Say("later"), func() { show(1) }),
		keys.Copy.As(words.Say("copy"), func() { copyText(cmp.Or(c.Patch(), c.Output())) }))
	show(0)
	return v
}

func (c *Call) whole() widget.Content {
	if patch := c.Patch(); patch != "" {
		return widget.Diff(diff.Parse(patch), true)
	}
	parts := []widget.Content{widget.Text(theme.Accent, c.arguments()), widget.Blank(), widget.Text(text.Plain, text.Output(strings.TrimRight(c.Output(), "\n")))}
	if len(c.Changed) > 0 {
		parts = append(parts, widget.Blank(), widget.Text(theme.Warning, text.Clean(words.Say("changed %s", words.List(c.Changed)))))
	}
	return widget.Join(parts...)
}

// arguments lists them in the order in which they were given.
func (c *Call) arguments() string {
	var lines []string
	decoder := json.NewDecoder(bytes.NewReader(c.Args))
	for token, _ := decoder.Token(); token != nil && decoder.More(); {
		name, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		var plain string
		_ = json.Unmarshal(value, &plain) // what is no string is shown as JSON
		lines = append(lines, text.Line(fmt.Sprint(name))+": "+text.Clean(cmp.Or(plain, string(value))))
	}
	return cmp.Or(strings.Join(lines, "\n"), text.Clean(c.About.Command))
}
