package markup

import (
	"fmt"
	"slices"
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
