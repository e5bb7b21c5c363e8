package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/agent"
)

var fileTools = []agent.Tool{
	{Name: "write", Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}}}`)},
	{Name: "read", Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"},"limit":{"type":"integer"},"all":{"type":"boolean"},"of":{"type":"array"}}}`)},
}

// saying streams text in pieces of that many characters.
func saying(text string, size int, reason string) http.HandlerFunc {
	var events []string
	for rest := []rune(text); len(rest) > 0; rest = rest[min(size, len(rest)):] {
		events = append(events, delta(`"content":`+string(encode(string(rest[:min(size, len(rest))])))))
	}
	return raw(200, data(append(events, finish(reason), "[DONE]")...))
}

// summary is a reply's text, and then its calls.
func (o outcome) summary() string {
	parts := []string{strings.TrimSpace(o.Text)}
	for _, call := range o.Calls {
		if call.Fault != "" {
			parts = append(parts, call.Name+" fault")
		} else {
			parts = append(parts, call.Name+string(encode(call.Args)))
		}
	}
	return strings.Join(parts, "|")
}

func wantReplies(t *testing.T, tools, reason string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if want == "" {
			want = text
		}
		for _, size := range []int{1, 3, 1 << 20} {
			c := serve(t, saying(text, size, reason)).open(t, "test:m", func(_ *Options, p *Provider) { p.Tools = tools })
			o := send(t, c, agent.Request{Tools: fileTools, Messages: []agent.Message{user("Go.")}})
			if o.summary() != want || o.shown != o.Text {
				t.Errorf("%q in pieces of %d:\n got %q, shown as %q (%v)\nwant %q", text, size, o.summary(), o.shown, o.err, want)
				break
			}
		}
	}
}

const (
	readJSON   = `{"name": "read", "arguments": {"path": "a"}}`
	hermesRead = "<tool_call>\n" + readJSON + "\n</tool_call>"
	readsA     = `|read{"path":"a"}`
)

func TestCallsWrittenAsTextRun(t *testing.T) {
	const typed = `|read{"path":"12","limit":5}`
	wantReplies(t, "", "stop", map[string]string{
		hermesRead:                          readsA,
		"看看。" + hermesRead + hermesRead:     "看看。" + readsA + readsA,
		"```\nx\n```\n" + hermesRead + "Ok": "```\nx\n```\nOk" + readsA,
		"A ` alone.\n" + hermesRead:         "A ` alone." + readsA,
		readJSON:                            readsA,
		readJSON + "\n" + readJSON:          readsA + readsA,
		"[" + readJSON + "]":                readsA,
		"```json\n" + readJSON + "\n```":    readsA,
		"```xml\n" + hermesRead + "\n```":   readsA,
		`{"type":"function","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`:                                                       readsA,
		"<tool_call>\n<function=read>\n<parameter=path>\n12\n</parameter>\n<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>":     typed,
		"<function=Read>\n<parameter=path>\n12\n<parameter=limit>\n5\n</function>":                                                            `|Read{"path":"12","limit":5}`,
		"<function=read><parameter=all>True</parameter><parameter=of>['x']</parameter></function>":                                            `|read{"all":true,"of":["x"]}`,
		"<function=write>\n<parameter=content>\n  {\"a\": 1} </parameter> b\n\n</parameter>\n</function>":                                     `|write{"content":"  {\"a\": 1} </parameter> b\n"}`,
		"<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>12</arg_value>\n<arg_key>limit</arg_key><arg_value>5</arg_value>\n</tool_call>": typed,
		"<tool_call>read</tool_call>": "|read{}",
		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{\"path\":\"a\"}\n```<｜tool▁call▁end｜>\n" +
			"<｜tool▁call▁begin｜>read<｜tool▁sep｜>{\"path\":\"a\"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>": readsA + readsA,
		"<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"read\">\n<｜DSML｜parameter name=\"path\" string=\"true\">12</｜DSML｜parameter>\n" +
			"<｜DSML｜parameter name=\"limit\" string=\"false\">5</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>": typed,
		`<|tool_calls_section_begin|><|tool_call_begin|>read:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|><|tool_calls_section_end|>`: readsA,
	})
}

func TestSlipsWithOneMeaningAreForgiven(t *testing.T) {
	wantReplies(t, "", "stop", map[string]string{
		"<tool_call>\n" + readJSON: readsA,
		`<tool_call>{"name": "read", "parameters": {"path": "a",}</tool_call>`:                     readsA,
		`<tool_call>{'name': 'read', 'arguments': {'path': 'a'}}}</tool_call>`:                     readsA,
		`<tool_call>{"name": "read", "path": "a"}</tool_call>`:                                     readsA,
		"<tool_call>{\"name\":\"write\",\"arguments\":{\"content\":\"a\n\\d </tool_call>\"}}":      `|write{"content":"a\n\\d </tool_call>"}`,
		`<tool_call>{"name":"write","arguments":{"content":"def f():\n """Doc.""""}}`:              `|write{"content":"def f():\n \"\"\"Doc.\"\"\""}`,
		`<tool_call>{"name":"write","arguments":{"content":"""x = "a"` + "\n" + `"""Doc.""" """}}`: `|write{"content":"x = \"a\"\n\"\"\"Doc.\"\"\" "}`,
	})
}

func TestExamplesAndAnswersDoNotRun(t *testing.T) {
	wantReplies(t, "", "stop", map[string]string{
		"So:\n\n```\n" + hermesRead + "\n```\n\nThat is all.":      "",
		"So:\n~~~\n" + hermesRead + "\n~~~":                        "",
		"So:\n````\n```\n" + hermesRead + "\n```\n````":            "",
		"```json\n" + readJSON + "\n```\nThat is how it looks.":    "",
		"```\n" + hermesRead + "\n```\nThat is how it looks.":      "",
		"Write `<tool_call>" + readJSON + "</tool_call>` to read.": "",
		"The file says:\n> <tool_call>" + readJSON:                 "",
		"Calls go between <tool_call> and </tool_call> tags. a <":  "",
		`{"name": "Ada", "arguments": {"for": 1}}`:                 "",
		`{"name": "read", "version": "1.0"}`:                       "",
		"[1, 2]":                                                   "",
		"It ends with </think> and `</think>`.":                    "",
	})
}

func TestAnUnreadableCallIsNoAnswer(t *testing.T) {
	wantReplies(t, "", "stop", map[string]string{
		`<tool_call>{"name":"write","arguments":{"content":"print("a")"}}</tool_call>`: "|write fault",
		`<tool_call>{"name":"write","arguments":{"content":"a"},"path":"b"}`:           "|write fault",
		`{"name": "write", "arguments": {"content": "hal`:                              "|write fault",
		"Now.\n<tool_call>":                          "Now.|unnamed fault",
		"<tool_call>\nread(path='a')\n</tool_call>":  "|read fault",
		"<function=write>\n<parameter=content>\nhal": "|write fault",
	})
	wantReplies(t, "", "length", map[string]string{
		hermesRead + `<tool_call>{"name":"write","arguments":{"path":"a"`: readsA + "|write fault",
		"<function=write>\n<parameter=path>\na\n</parameter>\n":           "|write fault",
	})
}

func TestAThoughtNeedsNoOpeningTag(t *testing.T) {
	wantReplies(t, "", "stop", map[string]string{
		"A number.\n</think>\n\n42":                 "42",
		"A number.</think>42":                       "42",
		"</think>\n" + readJSON:                     readsA,
		"Maybe\n" + hermesRead + "\n</think>\nNo.":  "No.",
		"<think>a</think>The tag is\n</think>\nso.": "The tag is\n</think>\nso.",
	})
}

func TestInTextModeAReplyEndsWithItsCall(t *testing.T) {
	wantReplies(t, "text", "stop", map[string]string{
		hermesRead + "\n<tool_response>made up</tool_response>\n" + hermesRead: readsA,
		readJSON + "\nThe file says hello.":                                    readsA,
		"I will:\n```json\n" + readJSON + "\n```":                              "I will:\n```json\n" + readJSON + "\n```|read fault",
		"I will:\n" + readJSON:                                                 "I will:\n" + readJSON + "|read fault",
		"```json\n" + readJSON + "\n```\nThat is how it looks.":                "",
		"So:\n```json\n" + readJSON + "\n```\nThat is all.":                    "",
	})
}

func TestToolsBecomeTextWhereTheServerHasNone(t *testing.T) {
	replies := saying(hermesRead, 5, "stop")
	for name, script := range map[string][]http.HandlerFunc{
		"llamacpp:m": {llamaServer("false", replies)},
		"local:m":    {llamaServer(`true,"supports_tool_calls":false`, replies)},
		"ollama:m":   {refuse(400, "library/m does not support tools"), replies},
	} {
		s := serve(t, script...)
		c := s.open(t, name)
		req := agent.Request{System: "Be brief.", Tools: fileTools, Messages: []agent.Message{user("Go.")}}
		o := send(t, c, req)
		first := s.last()
		wantAll(t, first, `### Tools`, `\n\nBe brief."`, `{\"name\":\"read\"`, `"stop":["\n\u003c/tool_call\u003e"`)
		req.Messages = resumed(t, user("Go."), o.Message, result("c"), user("And?"))
		send(t, c, req)
		wantAll(t, s.last(), strings.TrimSuffix(first, "]}"), string(encode(hermesRead)), `<tool_response>\nresult of c\n</tool_response>\n\nAnd?`)
		wantNone(t, s.last(), `"tools"`, `"tool_calls"`, `"role":"tool"`)
	}
}

func TestAChangeThatIsOnlyDescribedIsAskedForOnce(t *testing.T) {
	tools := append(slices.Clone(fileTools), agent.Tool{Name: "edit", Schema: fileTools[0].Schema}, agent.Tool{Name: "bash", Schema: fileTools[0].Schema})
	for i, action := range []agent.Action{agent.Writes, agent.Reads, agent.Edits, agent.Runs} {
		tools[i].Effects = func(json.RawMessage) agent.Effects { return agent.Effects{Action: action} }
	}
	const described, fenced, asking = "Use this:\nx = 1", "Use this:\n```py\nx = 1\n```", "There are two.\nWhich one?"
	const command = "You could run:\n```sh\nrm x\n```"
	after := func(tool string) []agent.Message {
		return []agent.Message{user("Go."), {Role: agent.RoleAssistant, Calls: []agent.Call{{ID: "c", Name: tool, Args: []byte("{}")}}}, result("c")}
	}
	for _, c := range []struct{ tool, reply, wanted, call, want string }{
		{"read", described, "Yes.", hermesRead, described + readsA},
		{"read", fenced, "YES", readJSON, fenced + readsA},
		{"read", fenced, "YES", `{"name": "edit", "arguments": {}}`, fenced + "|edit{}"},
		{"read", fenced, "YES", `{"name": "write", "arguments": {"content": "x = 1"}}`, fenced},
		{"read", command, "YES", `{"name": "bash", "arguments": {"command": "rm x"}}`, command},
		{"read", described, "YES", "I must not.", described},
		{"read", described, "NO", hermesRead, described},
		{"read", asking, "YES", hermesRead, asking},
		{"write", described, "YES", hermesRead, described},
	} {
		s := serve(t, saying(c.reply, 5, "stop"), saying(c.wanted, 5, "stop"), saying(c.call, 5, "stop"))
		o := send(t, s.open(t, "test:m", func(_ *Options, p *Provider) { p.Tools = "text" }), agent.Request{Tools: tools, Messages: after(c.tool)})
		if o.summary() != c.want || o.shown != c.reply {
			t.Errorf("%+v: got %q, shown as %q", c, o.summary(), o.shown)
		}
	}
}

func TestOptionalArgumentsAreOnlyNamedInText(t *testing.T) {
	schema := `{"type":"object","properties":{"path":{"type":"string"},"limit":{"type":"integer"},"of":{"type":"array"}},"required":["path"]}`
	system := withToolsAsText(agent.Request{Tools: []agent.Tool{{Name: "read", Schema: []byte(schema)}}}).System
	wantAll(t, system, "Rarely needed: limit.", `"properties":{"path":{"type":"string"},"of":{"type":"array"}}`)
}

func TestNativeToolsCanBeInsistedOn(t *testing.T) {
	native := func(_ *Options, p *Provider) { p.Tools = "native" }
	c := serve(t, llamaServer("false", refuse(500, "tools param requires --jinja flag"))).open(t, "llamacpp:m", native)
	wantAll(t, fmt.Sprint(c.Discover(t.Context())), "has no tools")
	wantAll(t, fmt.Sprint(send(t, c, agent.Request{Tools: fileTools}).err), "cannot call tools")
}

func TestWhereAReplyIsSplitChangesNothing(t *testing.T) {
	parts := rapid.SampledFrom([]string{"<tool_call>", "</tool_call>", readJSON, "\n", "```", "`", " ", "word", "</think>", "<think>", "{", "}", `"`, "<",
		"<function=read>", "<parameter=path>", "</parameter>", "</function>", "<arg_key>", "[", "]", "<｜DSML｜invoke", `{"name":`})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(parts, 1, 12).Draw(t, "parts"), "")
		h := rapid.SampledFrom([]habits{0, textTools}).Draw(t, "habits")
		read := func(size int) string {
			d := newDraft(agent.Request{Tools: fileTools, Emit: func(agent.Event) {}}, h)
			for piece := range slices.Chunk([]byte(text), size) {
				d.write(string(piece))
			}
			_ = d.conclude() // a reply with nothing in it is compared too
			return outcome{Message: d.message("test", agent.Usage{})}.summary()
		}
		if whole, split := read(len(text)), read(rapid.IntRange(1, 9).Draw(t, "size")); whole != split {
			t.Fatalf("%q is %q whole, but %q in pieces", text, whole, split)
		}
	})
}
