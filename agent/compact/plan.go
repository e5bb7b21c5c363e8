package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/agent"
)

// Shares of the room, in percent. The room is what the threshold leaves once all that must survive is in.
const (
	recentShare  = 20 // recent rounds, kept whole
	newestShare  = 45 // the newest round, which the model has not yet seen, before it is clipped
	stubbedShare = 33 // all that is older, before it is summarised
	promptShare  = 10 // earlier prompts, kept beside a summary
	summaryShare = 14

	minRoom = 400
)

const wideRoundNote = "\nThe last calls ran, but their results did not fit in the context window. Make fewer calls in one reply."

// effort says how far a compaction goes.
type effort struct {
	// everything summarises the whole history, because the user asked.
	everything bool
	// drastic follows a second refusal, when the window must be far smaller than was thought.
	drastic bool
}

// planner works out one compaction, in estimated tokens.
type planner struct {
	effort
	req    agent.Request
	next   agent.Model
	old    layout
	keep   string
	focus  string
	window int
	room   int
}

func (p *planner) share(percent int) int { return p.room * percent / 100 }

// plan stubs what is old, summarises it if that is not enough, and clips what is new if it must.
func (p *planner) plan(ctx context.Context) (layout, error) {
	history, l := p.req.Messages, p.old
	live := l.live(history)
	l.Clipped, l.Kept, l.Request = len(history), p.keep, latestRequest(history, live)
	essential := essentials(history, live, l.Request)
	fixed := overhead(p.req) + estimate(p.keep)
	for _, i := range essential {
		fixed += cost(history[i])
	}
	p.room = max(threshold(p.window)-fixed, (p.window-fixed)/2)
	if p.drastic {
		p.room /= 6
	}
	p.room = max(p.room, minRoom)

	l.Stubbed = max(l.Stubbed, p.recent())
	// spare is the cost of history[from:to] as l sends it, less what must survive anyway.
	spare := func(from, to int) (tokens int) {
		for _, i := range live {
			if i < from || i >= to {
				continue
			}
			if m, sent := l.sent(history, i); sent && !slices.Contains(essential, i) {
				tokens += cost(m)
			}
		}
		return tokens
	}
	l.Limit = p.share(newestShare)
	for l.Limit > stubTokens && spare(l.Stubbed, l.Clipped) > p.share(newestShare) {
		l.Limit = l.Limit * 4 / 5
	}
	// A round of very many calls does not fit however short its results are, so it is summarised too.
	var unseen string
	if spare(l.Stubbed, l.Clipped) > p.room {
		l.Stubbed, unseen = len(history), wideRoundNote
	}
	older := spare(0, l.Stubbed) + estimate(l.Summary)
	if older <= p.share(stubbedShare) && !p.everything || l.Stubbed == l.Summarised && p.everything {
		return l, nil
	}

	dropped := history[l.Summarised:l.Stubbed]
	summary, err := p.summarise(ctx, l.Summary, dropped)
	if err != nil {
		// Nothing is trimmed for want of a quota: another model, or this one later, can write the summary.
		if down, is := errors.AsType[*agent.UnavailableError](err); ctx.Err() != nil || p.everything || is && down.Resets {
			return l, fmt.Errorf("summarising the conversation: %w", err)
		}
		p.req.Emit(agent.NoticeEvent{Text: fmt.Sprintf("The summary failed, so older messages were trimmed instead: %v", err)})
		if older+spare(l.Stubbed, l.Clipped) <= p.share(stubbedShare+newestShare) {
			return l, nil
		}
		summary = transcript(l.Summary, dropped, p.share(summaryShare))
	}
	l.Summarised, l.Summary = l.Stubbed, clip(summary, p.share(summaryShare))+unseen
	l.Pinned = p.pin(live, l.Summarised, essential)
	return l, nil
}

// recent returns where the rounds that stay whole begin. They include any results that the model has yet to see.
func (p *planner) recent() int {
	history := p.req.Messages
	start := len(history)
	if p.everything {
		return start
	}
	unseen, tokens := true, 0
	for i := len(history) - 1; i >= p.old.Summarised; i-- {
		m := history[i]
		tokens += cost(m)
		mustStay := unseen && len(m.Calls) > 0
		if m.Role != agent.RoleTool && (mustStay || tokens <= p.share(recentShare)) {
			start = i
		}
		unseen = unseen && m.Role != agent.RoleAssistant
		if !unseen && tokens > p.share(recentShare) {
			break
		}
	}
	return start
}

func isPrompt(m agent.Message) bool { return m.Role == agent.RoleUser && m.Source == "" }

func latestRequest(history []agent.Message, live []int) int {
	for _, i := range slices.Backward(live) {
		if isPrompt(history[i]) {
			return i
		}
	}
	return -1
}

// essentials returns the messages that survive whatever they cost: the request, and each distinct text of rules.
func essentials(history []agent.Message, live []int, request int) (indexes []int) {
	seen := map[string]bool{}
	for _, i := range slices.Backward(live) {
		m := history[i]
		if rules := m.Role == agent.RoleUser && m.Source == rulesSource; i == request || rules && !seen[m.Text] {
			indexes, seen[m.Text] = append(indexes, i), rules
		}
	}
	return indexes
}

// pin chooses among the messages before summarised: the essentials, and the earlier prompts that fit, newest first.
func (p *planner) pin(live []int, summarised int, essential []int) (pinned []int) {
	left := p.share(promptShare)
	for _, i := range slices.Backward(live) {
		switch m := p.req.Messages[i]; {
		case i >= summarised:
		case slices.Contains(essential, i):
			pinned = append(pinned, i)
		case isPrompt(m) && cost(stub(m)) <= left:
			pinned = append(pinned, i)
			left -= cost(stub(m))
		}
	}
	slices.Reverse(pinned)
	return pinned
}
