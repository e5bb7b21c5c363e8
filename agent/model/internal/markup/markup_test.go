package markup

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/agent"
)

func FuzzCallsDoNotDependOnHowTheTextArrives(f *testing.F) {
	for _, text := range []string{
		"So.\n<tool_call>{'name': 'read', 'arguments': {'path': \"\"\"a\"\"\",}</tool_call>",
		"<function=read>\n<parameter=limit>\n[1, None]\n</parameter></function>",
		"```json\n{\"name\":\"read\",\"arguments\":{}}\n```",
		"<tool_call>read<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
		"<｜DSML｜invoke name=\"read\"><｜DSML｜parameter name=\"limit\" string=\"false\">5</｜DSML｜parameter></｜DSML｜invoke>",
	} {
		f.Add(text, true, false)
	}
	tools := []agent.Tool{{Name: "read", Schema: []byte(`{"properties":{"path":{"type":"string"},"limit":{"type":"integer"}}}`)}}
	f.Fuzz(func(t *testing.T, text string, expected, cut bool) {
		scan := func(size int) []Call {
			s := Scanner{Tools: tools, Expected: expected, Say: func(string) {}}
			for piece := range slices.Chunk([]rune(text), size) {
				s.Write(string(piece))
			}
			return s.End(cut, 8)
		}
		if whole, split := fmt.Sprintf("%s", scan(len(text)+1)), fmt.Sprintf("%s", scan(1)); whole != split {
			t.Errorf("%s whole, but %s in pieces", whole, split)
		}
	})
}

func FuzzRepairLeavesSoundJSONAsItIs(f *testing.F) {
	f.Add(`{"a": ["b\\", "\"\"\"", "<`+"`"+`'", 1e3, null, {"True": ""}]}`, true)
	f.Add(`{'a': [True,],`, true)
	f.Fuzz(func(t *testing.T, text string, mayClose bool) {
		value, _, err := repair(text, mayClose)
		if err == nil && !json.Valid(value) {
			t.Errorf("got %s", value)
		}
		if json.Valid([]byte(text)) && strings.ContainsAny(text[:1], "{[") && (err != nil || compact(value) != compact([]byte(text))) {
			t.Errorf("got %s, %v", value, err)
		}
	})
}

func compact(value json.RawMessage) string {
	text, _ := json.Marshal(value)
	return string(text)
}
