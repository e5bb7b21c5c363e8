package guide

import (
	"fmt"
	"math"
	"strings"
)

// listed is one line of a list for the model.
type listed struct{ name, description, after string }

// ListSkills returns a line for each skill that the model may choose, in room bytes, and how many did not fit.
func (g Guide) ListSkills(room int) (list string, leftOut int) {
	var all []listed
	for _, skill := range g.Skills {
		if !skill.Manual {
			all = append(all, listed{skill.Name, skill.Description, " (" + skill.Path + ")"})
		}
	}
	return fit(all, room)
}

// ListAgents is ListSkills for the user's own subagents.
func (g Guide) ListAgents(room int) (list string, leftOut int) {
	var all []listed
	for _, a := range g.Agents {
		if a.Path != "" {
			all = append(all, listed{name: a.Name, description: a.Description})
		}
	}
	return fit(all, room)
}

// fit shortens the descriptions before it leaves a line out. The project's come first, and so stay longest.
func fit(all []listed, room int) (list string, leftOut int) {
	for _, longest := range []int{math.MaxInt, 240, 120, 60} {
		var lines strings.Builder
		leftOut = len(all)
		for _, l := range all {
			line := fmt.Sprintf("\n- %s: %s%s", l.name, shorten(l.description, longest), l.after)
			if lines.Len()+len(line) <= room {
				lines.WriteString(line)
				leftOut--
			}
		}
		if list = lines.String(); leftOut == 0 {
			break
		}
	}
	return list, leftOut
}

func shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
