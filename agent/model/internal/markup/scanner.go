// Package markup finds the tool calls that a model wrote into the text of its reply,
// in the markup of Hermes, Qwen, GLM, Kimi, MiniMax or DeepSeek, or as plain JSON.
package markup

import (
	"strings"

	"github.com/cairn/cairn/agent"
)

const thinkOpen, thinkClose = "<think>", "</think>"

// openers start a call, or a group of calls.
var openers = []string{"<tool_call>", "<tool_calls>", "<function=", "<｜tool▁call", "<|tool▁call", "<|tool_call", "<｜DSML", "<｜｜DSML", "<|DSML",
	"<minimax:tool_call>", "<function_calls>", "<invoke name="}

// Scanner splits a reply, as it streams, into prose and calls. It holds back whatever may be a call until [Scanner.End].
type Scanner struct {
	// Tools are those on offer. With none, nothing is a call.
	Tools []agent.Tool
	// Expected is set when the model was told to write its calls as text.
	Expected bool
	// Say takes the prose.
	Say func(string)
	// Thought, if set, is called at a </think> that nothing opened: what was said so far was reasoning.
	Thought func()

	// undecided is the end of the text so far, which more text will explain.
	undecided string
	held      strings.Builder
	calls     []Call
	quotes    quotes
	begun     bool
	// lastBlock is the text from the start of the latest code fence, or line that opens an object.
	lastBlock strings.Builder
	// unquoted is the prose without its code and quotations.
	unquoted strings.Builder
}

// Write adds the next piece of the reply.
func (s *Scanner) Write(text string) {
	if s.held.Len() > 0 {
		s.held.WriteString(text)
		return
	}
	rest, suspect := s.prose(s.undecided+text, false)
	s.undecided = rest
	if suspect {
		s.held.WriteString(rest)
		s.undecided = ""
	}
}

// End returns the calls, and stops looking after limit of them. Cut says that the reply hit the output limit.
func (s *Scanner) End(cut bool, limit int) []Call {
	r := reader{tools: s.Tools, cut: cut, anyName: s.Expected}
	text := s.undecided + s.held.String()
	for text != "" && len(s.calls) <= limit {
		if !s.begun && len(s.Tools) > 0 && startsAsCall(text) == yes {
			if calls := r.wholeReply(text); calls != nil {
				return calls
			}
			s.begun = true
		}
		rest, suspect := s.prose(text, true)
		if !suspect {
			break
		}
		text = rest
		if !s.begun && opensCall(rest) != yes {
			continue
		}
		calls, rest := r.read(rest)
		s.calls, text = append(s.calls, calls...), rest
		s.begun, s.quotes = true, quotes{}
		if s.Expected && opensCall(strings.TrimSpace(rest)) != yes && !strings.Contains(rest, thinkClose) {
			break // the model goes on to imagine the result
		}
	}
	if len(s.calls) == 0 && s.Expected {
		s.calls = r.misplaced(s.lastBlock.String())
	}
	if len(s.calls) == 0 {
		s.calls = r.foreign(s.unquoted.String(), s.lastBlock.String())
	}
	return s.calls
}

// prose says text up to where a call may begin, and returns the rest. Suspect is false if it is too early to tell.
func (s *Scanner) prose(text string, final bool) (rest string, suspect bool) {
	if !s.begun {
		text = strings.TrimLeft(text, "\r\n")
		if start := startsAsCall(text); len(s.Tools) > 0 && (start == yes || start == maybe && !final) {
			return text, start == yes
		}
		s.begun = text != ""
	}
	for i := 0; i < len(text); i++ {
		if text[i] == '<' && !s.quotes.inside() {
			call, thought := s.callAt(text[i:], final), s.thoughtEndsAt(text[i:], final)
			if call != no || thought != no {
				s.say(text[:i])
			}
			if thought == yes {
				s.Thought()
				s.Thought, s.calls, s.begun, s.quotes = nil, nil, false, quotes{}
				s.lastBlock.Reset()
				s.unquoted.Reset()
				return s.prose(text[i+len(thinkClose):], final)
			}
			if call != no || thought != no {
				return text[i:], call == yes
			}
		}
		s.advance(text[i])
	}
	s.say(text)
	return "", false
}

func (s *Scanner) say(text string) {
	if text != "" {
		s.Say(text)
	}
}

func (s *Scanner) advance(b byte) {
	wasFenced := s.quotes.fence > 0
	opensObject := b == '{' && !s.quotes.midLine && s.quotes.indent == 0 && !wasFenced
	if b == '\n' || b != '`' && b != '~' && len(s.Tools) > 0 && !s.quotes.inside() {
		s.unquoted.WriteByte(b)
	}
	s.quotes.advance(b)
	if len(s.Tools) == 0 {
		return
	}
	if !wasFenced && s.quotes.fence > 0 {
		s.lastBlock.Reset()
		s.lastBlock.WriteString("```")
	}
	if opensObject {
		s.lastBlock.Reset()
	}
	if opensObject || s.lastBlock.Len() > 0 {
		s.lastBlock.WriteByte(b)
	}
}

// callAt tells a call from a sentence that speaks of its tag.
func (s *Scanner) callAt(text string, final bool) match {
	if len(s.Tools) == 0 {
		return no
	}
	found := opensCall(text)
	if after, tagged := strings.CutPrefix(text, "<tool_call>"); tagged && s.quotes.midLine {
		switch {
		case len(after) < 2 && !final:
			return maybe
		case !bodyFollows().MatchString(after):
			return no
		}
	}
	return found.settled(final)
}

// thoughtEndsAt takes the tag for the end of a thought unless it stands in the middle of a sentence.
func (s *Scanner) thoughtEndsAt(text string, final bool) match {
	if s.Thought == nil {
		return no
	}
	if strings.HasPrefix(text, thinkOpen) { // the answer shows a pair of tags
		s.Thought = nil
		return no
	}
	found := prefix(text, thinkOpen, thinkClose)
	if found == yes && s.quotes.midLine {
		after := text[len(thinkClose):]
		switch {
		case after == "":
			found = maybe
		case after[0] != '\n' && (s.quotes.last == ' ' || s.quotes.last == '"' || s.quotes.last == '\''):
			found = no
		}
	}
	return found.settled(final)
}

// match is the answer to a question about text that is still arriving.
type match int

const (
	no match = iota
	maybe
	yes
)

func (m match) settled(final bool) match {
	if final && m == maybe {
		return no
	}
	return m
}

func prefix(text string, candidates ...string) (found match) {
	for _, candidate := range candidates {
		if strings.HasPrefix(text, candidate) {
			return yes
		}
		if strings.HasPrefix(candidate, text) {
			found = maybe
		}
	}
	return found
}

func opensCall(text string) match { return prefix(text, openers...) }

// startsAsCall reports whether a reply opens as one does that is only JSON calls, or only a fence around calls.
func startsAsCall(text string) match {
	const longestLeadIn = 200
	start := strings.TrimSpace(text[:min(len(text), longestLeadIn)])
	found := no
	if prefix(start, "```") != no {
		start = strings.TrimSpace(strings.TrimLeft(strings.TrimLeft(start, "`"), "abcdefghijklmnopqrstuvwxyz_"))
		found = opensCall(start)
	}
	start = strings.TrimPrefix(strings.ReplaceAll(strings.Join(strings.Fields(start), ""), "'", `"`), "[")
	found = max(found, prefix(start, `{"name"`, `{"tool`, `{"function`, `{"type":"function"`, `{"type":"tool`, `{"id":"call`, `{"arguments"`, `{"parameters"`))
	return found.settled(len(text) >= longestLeadIn)
}
