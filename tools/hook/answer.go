package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// answer is a hook's JSON output, with the fields of hookSpecificOutput beside the others.
type answer struct {
	Continue                 *bool
	StopReason               string
	SystemMessage            string
	Decision, Reason         string
	PermissionDecision       string
	PermissionDecisionReason string
	AdditionalContext        string
	UpdatedInput             map[string]any
	UpdatedToolOutput        json.RawMessage
	UpdatedMCPToolOutput     json.RawMessage

	unused []string
}

var answerFields = strings.Fields(`continue stopReason systemMessage decision reason permissionDecision permissionDecisionReason
	additionalContext updatedInput updatedToolOutput updatedMCPToolOutput suppressOutput hookEventName`)

// decisive finds a field that can only be meant as a decision.
var decisive = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\s*['"](hookSpecificOutput|permissionDecision|decision|continue)['"]\s*:`)
})

// parseAnswer tells an answer from plain text, which may be JSON of another kind. A decision that
// cannot be read is an error, so that a guard's refusal is never taken for a pass.
func parseAnswer(out string) (a answer, isAnswer bool, err error) {
	var fields, specific map[string]json.RawMessage
	if err := json.Unmarshal([]byte(strings.TrimPrefix(out, "\ufeff")), &fields); err != nil {
		if decisive().MatchString(out) {
			return a, false, fmt.Errorf("its answer must be one JSON object, with nothing else on stdout: %w", err)
		}
		return a, false, nil
	}
	if nested, has := fields["hookSpecificOutput"]; has {
		if json.Unmarshal(nested, &specific) != nil {
			return a, false, errors.New("its hookSpecificOutput is not an object")
		}
		delete(fields, "hookSpecificOutput")
		maps.Copy(fields, specific)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(answerFields, name) {
			a.unused = append(a.unused, name)
		}
	}
	if len(fields) > 0 && len(a.unused) == len(fields) && specific == nil {
		return answer{}, false, nil
	}
	flat, _ := json.Marshal(fields) // it came as JSON
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(flat, &a)); is {
		return a, false, fmt.Errorf("the %s of its answer cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return a, true, nil
}

// verdict lets a block win over whatever else the answer says.
func (a answer) verdict() string {
	if strings.EqualFold(a.Decision, "block") {
		return "block"
	}
	return strings.ToLower(cmp.Or(a.PermissionDecision, a.Decision))
}

// output returns the text that is to replace a call's result, if any.
func (a answer) output() *string {
	for _, raw := range []json.RawMessage{a.UpdatedToolOutput, a.UpdatedMCPToolOutput} {
		if len(raw) > 0 && string(raw) != "null" {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // what is not a string stays JSON
			return &text
		}
	}
	return nil
}
