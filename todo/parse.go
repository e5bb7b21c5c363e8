package todo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/agent/literal"
)

const (
	maxSteps   = 200
	maxContent = 4000
)

// item is one entry of a todo_write.
type item struct {
	id             int
	content, check string
	status         Status
}

// parseItems reads todos as a list, a JSON string or a Python literal.
func parseItems(args json.RawMessage) ([]item, error) {
	var in struct{ Todos any }
	_ = json.Unmarshal(args, &in) // what is no object has no list
	if text, isText := in.Todos.(string); isText {
		if json.Unmarshal([]byte(text), &in.Todos) != nil {
			value, rest, err := literal.Read(strings.TrimSpace(text), false)
			if err != nil || rest != "" || json.Unmarshal(value, &in.Todos) != nil {
				return nil, errors.New("todos must be a list or JSON array string")
			}
		}
	}
	list, isList := in.Todos.([]any)
	if !isList {
		return nil, errors.New("todos must be a list")
	}
	if len(list) > maxSteps {
		return nil, fmt.Errorf("todos has %d steps, and the limit is %d", len(list), maxSteps)
	}
	items := make([]item, len(list))
	for i, entry := range list {
		var err error
		if items[i], err = parseItem(entry); err != nil {
			return nil, fmt.Errorf("todos[%d] %w", i, err)
		}
	}
	return items, nil
}

// itemFields ends with those that change nothing: other agents' remarks, and what cairn itself reports of a step.
var itemFields = strings.Fields("content step description status check id activeForm active_form priority note check_by verified")

func parseItem(entry any) (item, error) {
	fields, isObject := entry.(map[string]any)
	if !isObject {
		return item{}, errors.New("must be an object")
	}
	text := func(key string) string {
		if fields[key] == nil {
			return ""
		}
		return strings.TrimSpace(fmt.Sprint(fields[key]))
	}
	// Other agents call the words step or description, and a step that was given up cancelled.
	it := item{content: cmp.Or(text("content"), text("step"), text("description")), status: Status(text("status"))}
	if it.status == "cancelled" {
		it.status = Blocked
	}
	for name, value := range fields {
		if value != nil && !slices.Contains(itemFields, name) {
			return it, fmt.Errorf("has no field %.40q: the fields are content, status, check and id", name)
		}
	}
	it.id, _ = strconv.Atoi(text("id")) // an id of the model's own invention counts as none
	check, _ := fields["check"].(string)
	it.check = strings.TrimSpace(check)
	switch {
	case it.content == "" || fields["status"] == nil:
		return it, errors.New("missing 'content' or 'status'")
	case !slices.Contains([]Status{Pending, InProgress, Completed, Blocked}, it.status):
		return it, fmt.Errorf("has invalid status '%.100s'", it.status)
	case len(it.content) > maxContent:
		return it, fmt.Errorf("has more than %d bytes of content", maxContent)
	}
	return it, nil
}
