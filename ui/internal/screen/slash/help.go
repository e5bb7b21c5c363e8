package slash

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// helpColumn is the least width of a column of the help, and helpGap the room after it.
const helpColumn, helpGap = 50, 2

// topic is a heading of the help, and under it names with what they do.
type topic struct {
	heading string
	rows    [][2]string
}

// Help shows the keys as they now are, and the commands.
func Help(s Screen) {
	var topics []topic
	for _, group := range keys.Groups {
		t := topic{heading: words.Say(group.Name)}
		for _, action := range group.Actions {
			if len(action.Keys()) > 0 {
				t.rows = append(t.rows, [2]string{action.Key(), action.Help()})
			}
		}
		if !group.Obvious {
			topics = append(topics, t)
		}
	}
	commands := topic{words.Say("Commands"), [][2]string{{"@", words.Say("attach a file or an image")}, {"!", words.Say("run a command yourself")}}}
	for _, c := range all(s) {
		commands.rows = append(commands.rows, [2]string{"/" + c.name, c.help})
	}
	s.Open(dialog.NewViewer(words.Say("Help"), inColumns(append(topics, commands), helpColumn)))
}

// showKeys lists every action as a line of the config would set it.
func showKeys(s Screen) {
	var topics []topic
	for _, group := range keys.Groups {
		t := topic{heading: words.Say(group.Name)}
		for _, action := range group.Actions {
			t.rows = append(t.rows, [2]string{action.ID, strings.Join(action.Keys(), " ") + " · " + action.Help()})
		}
		topics = append(topics, t)
	}
	s.Open(dialog.NewViewer(words.Say("Every action, by its name under [keys] in the config"), inColumns(topics, helpColumn*3/2)))
}

func (t topic) draw(width int) []string {
	lead := 0
	for _, row := range t.rows {
		lead = max(lead, min(text.Width(text.Line(row[0]))+2, width/3))
	}
	lines := []string{theme.Heading.On(text.Fit(t.heading, width))}
	for _, row := range t.rows {
		name := text.Fit(text.Line(row[0]), lead-1)
		first := theme.Accent.On(name) + strings.Repeat(" ", lead-text.Width(name))
		lines = append(lines, text.Hang(first, strings.Repeat(" ", lead), widget.Excerpt(text.Plain.Wrap(width-lead, text.Line(row[1])), 2))...)
	}
	return append(lines, "")
}

// inColumns lays topics out side by side, as low as they go with each in one piece.
func inColumns(topics []topic, leastWidth int) widget.Content {
	return widget.Drawn(func(width int) []string {
		count := max(1, (width+helpGap)/(leastWidth+helpGap))
		each := (width+helpGap)/count - helpGap
		var drawn [][]string
		for _, t := range topics {
			drawn = append(drawn, t.draw(each))
		}
		height := len(slices.Concat(drawn...)) / count
		for len(pack(drawn, height)) > count {
			height++
		}
		var lines []string
		for i, column := range pack(drawn, height) {
			lines = widget.Fill(lines, max(len(lines), len(column)))
			for y, line := range column {
				lines[y] += strings.Repeat(" ", max(0, i*(each+helpGap)-text.Width(lines[y]))) + line
			}
		}
		return lines[:len(lines)-1]
	})
}

// pack starts a new column wherever the next block would pass height.
func pack(blocks [][]string, height int) (columns [][]string) {
	for _, block := range blocks {
		if last := len(columns) - 1; last >= 0 && len(columns[last])+len(block) <= height {
			columns[last] = slices.Concat(columns[last], block)
		} else {
			columns = append(columns, block)
		}
	}
	return columns
}
