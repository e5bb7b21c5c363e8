package ledger

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cairn/cairn/agent/notice"
)

// Point is a step, a prompt, or when zero the whole conversation.
type Point struct {
	Step   int `json:"step,omitempty"`
	Prompt int `json:"prompt,omitempty"`
}

// ParsePoint reads a step's id, such as 3, or a prompt's number, such as p2.
func ParsePoint(s string) (Point, error) {
	digits, isPrompt := strings.CutPrefix(s, "p")
	switch n, err := strconv.Atoi(digits); {
	case s == "":
		return Point{}, nil
	case err != nil || n < 1:
		return Point{}, notice.New("%q is neither a step's id, such as 3, nor a prompt's number, such as p2", s)
	case isPrompt:
		return Point{Prompt: n}, nil
	default:
		return Point{Step: n}, nil
	}
}

func (p Point) String() string {
	switch {
	case p.Step != 0:
		return fmt.Sprintf("step %d", p.Step)
	case p.Prompt != 0:
		return fmt.Sprintf("prompt p%d", p.Prompt)
	}
	return "this conversation"
}

// name is what ParsePoint reads.
func (p Point) name() string {
	if p.Step != 0 {
		return strconv.Itoa(p.Step)
	}
	return "p" + strconv.Itoa(p.Prompt)
}
