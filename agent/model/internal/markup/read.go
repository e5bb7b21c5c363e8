package markup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/agent"
)

// Call is a call that was written as text.
type Call struct {
	Name string
	Args json.RawMessage
	// Fault says why the call cannot run, and Written is then what the model wrote.
	Fault, Written string
}

// CutOff is the fault of a call that the output limit ended.
const CutOff = "the call was cut off at the output limit, so it did not run. Send it again in smaller pieces."

const howToCall = `Write it in this form, with \" for a quote and \n for a new line inside a string:
<tool_call>
{"name": "TOOL", "arguments": {"ARGUMENT": "VALUE"}}
</tool_call>`

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	dsml     = `[｜|]+DSML[｜|]+ ?`
	toolName = `([\w.\-]+)`
	closer   = `</(?:minimax:)?tool_calls?>|</function(?:_calls)?>|</invoke>|</` + dsml + `(?:invoke|\w*calls)>|<[｜|]tool[▁_]calls?[▁_](?:section_)?end[｜|]>`
	// separator stands between a name and its JSON in DeepSeek's and Kimi's markup.
	separator = `<[｜|]tool(?:▁sep|_call_argument_begin)[｜|]>`
)

var (
	opening     = lazily(`^(?:\s*(?:<(?:minimax:)?tool_calls?>|<function_calls>|<` + dsml + `\w*calls>|<[｜|]tool[▁_]calls?[▁_](?:section_)?begin[｜|]>))*\s*`)
	closing     = lazily(`^(?:\s*(?:` + closer + `))+\s*`)
	nextClosing = lazily(`(?:\s*(?:` + closer + `))+\s*`)
	bodyFollows = lazily(`^(?:$|[\r\n\w{\[]| [{\[<]|<[^/])`)
	fenceStart  = lazily("^\\s*```+[a-z_]*\\s*")
	fenceEnd    = lazily("^\\s*```+")
	// heading is a tool's name in any markup but Hermes's.
	heading = lazily(`^(?:<function=["']?` + toolName + `["']?>|<(?:` + dsml + `)?invoke name="` + toolName + `">|` +
		`(?:function` + separator + `)?` + toolName + `(?::\d+)?(?:` + separator + `)?)\s*`)
	jsonName = lazily(`["'](?:name|tool|tool_name|function)["']\s*:\s*["']` + toolName)
)

// reader reads the calls of one reply.
type reader struct {
	tools []agent.Tool
	cut   bool
	// anyName lets plain JSON be a call even if it names no tool that is on offer.
	anyName bool
}

// read returns the calls at the start of text, which opens with markup, and the text after them.
func (r reader) read(text string) (calls []Call, rest string) {
	body := text[len(opening().FindString(text)):]
	calls, rest, err := r.body(body)
	closed := closing().FindString(rest)
	switch {
	case err != nil:
	case closed == "" && rest == "" && r.cut:
		err = errors.New("it has no end")
	case closed == "" && rest != "" && opensCall(rest) != yes:
		err = fmt.Errorf("%.40q follows its arguments", rest)
	default:
		return calls, rest[len(closed):]
	}
	end := nextClosing().FindStringIndex(text)
	if end == nil {
		return []Call{r.unreadable(text, err, r.cut)}, ""
	}
	return []Call{r.unreadable(text[:end[1]], err, false)}, text[end[1]:]
}

func (r reader) body(text string) (calls []Call, rest string, err error) {
	name, rest := cutHeading(text)
	if name == "" {
		return r.jsonCalls(text, false)
	}
	var args json.RawMessage
	if strings.HasPrefix(rest, "{") || strings.HasPrefix(rest, "```") {
		args, rest, err = r.fencedJSON(rest)
	} else {
		args, rest, err = r.parameters(name, rest)
	}
	return []Call{{Name: name, Args: args}}, rest, err
}

func cutHeading(text string) (name, rest string) {
	found := heading().FindStringSubmatch(text)
	if found == nil {
		return "", text
	}
	return cmp.Or(found[1:]...), text[len(found[0]):]
}

func (r reader) unreadable(written string, cause error, cut bool) Call {
	call := Call{Name: nameIn(written), Args: json.RawMessage("{}"), Written: strings.TrimSpace(written), Fault: CutOff}
	if !cut {
		call.Fault = fmt.Sprintf("the call could not be read (%v), so it did not run. %s", cause, howToCall)
	}
	return call
}

// nameIn finds the tool's name in a call that may be broken.
func nameIn(written string) string {
	if name, _ := cutHeading(written[len(opening().FindString(written)):]); name != "" {
		return name
	}
	if found := jsonName().FindStringSubmatch(written); found != nil {
		return found[1]
	}
	return ""
}

// wholeReply returns the calls of a reply that holds nothing else, or nil if the reply is an answer.
func (r reader) wholeReply(text string) (calls []Call) {
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimSpace(rest) {
		var more []Call
		var err error
		if inner := rest[len(fenceStart().FindString(rest)):]; opensCall(inner) == yes {
			more, rest = r.read(strings.TrimRight(inner, "`\r\n "))
			rest = rest[len(fenceEnd().FindString(rest)):]
		} else {
			more, rest, err = r.jsonCalls(rest, true)
		}
		if err != nil {
			return r.brokenReply(text, calls, err)
		}
		calls = append(calls, more...)
	}
	return calls
}

// brokenReply judges a reply that starts as a call does, but goes on as something else after the calls so far.
func (r reader) brokenReply(text string, sofar []Call, cause error) []Call {
	fenced := fenceStart().MatchString(text)
	switch {
	case errors.Is(cause, errNoCall) || !r.offered(nameIn(text)):
		return nil
	case sofar != nil && fenced: // an example, and its explanation
		return nil
	case sofar != nil && r.anyName:
		return sofar
	}
	return []Call{r.unreadable(text, cause, r.cut)}
}

// misplaced answers a reply that ends with a call in a code fence, or without its tags. That may be an example, so it does not run.
func (r reader) misplaced(lastBlock string) []Call {
	if lastBlock == "" || startsAsCall(lastBlock) != yes {
		return nil
	}
	r.anyName = false
	calls := r.wholeReply(lastBlock)
	fault := "a call in a code fence is only an example, so it did not run. To run it, use no fence. "
	if lastBlock[0] == '{' {
		fault = "a call without its tags did not run. "
	}
	for i := range calls {
		calls[i].Fault = fault + howToCall
	}
	return calls
}

// offered reports whether name is a tool's, or has a tool's name as one of its words, as read_file has.
func (r reader) offered(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return strings.ContainsRune("_.-", c) })
	return slices.ContainsFunc(r.tools, func(t agent.Tool) bool { return plain(t.Name) == plain(name) || slices.Contains(words, t.Name) })
}

// plain makes old_string and oldString the same name.
func plain(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
