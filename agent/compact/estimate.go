package compact

import (
	"fmt"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
)

const (
	// framing is what a chat template adds to a message, a call or a tool.
	framing     = 6
	imageTokens = 1500
)

// weights are hundredths of a token for each byte. Tokenizers differ: some take a Chinese character
// or a digit as one token, and some join them, so these lean high. English has about four letters to the token.
var weights = func() (w [256]uint8) {
	for b := range w {
		switch {
		case b >= 0xF0:
			w[b] = 200
		case b >= 0xE0:
			w[b] = 100
		case b >= 0xC0:
			w[b] = 50
		case b >= 0x80:
		case b == ' ':
			w[b] = 10
		case 'a' <= b && b <= 'z':
			w[b] = 23
		case '0' <= b && b <= '9':
			w[b] = 75
		case 'A' <= b && b <= 'Z':
			w[b] = 40
		default:
			w[b] = 55
		}
	}
	return w
}()

// Estimate returns about how many tokens a text takes.
func Estimate(text string) int { return estimate(text) }

func estimate[T ~string | ~[]byte](text T) int {
	hundredths := 0
	for i := range len(text) {
		hundredths += int(weights[text[i]])
	}
	return (hundredths + 99) / 100
}

func cost(messages ...agent.Message) (tokens int) {
	for i := range messages {
		m := &messages[i]
		tokens += framing + estimate(m.Text) + len(m.Images)*imageTokens + reasoningCost(m)
		for _, call := range m.Calls {
			tokens += 2*framing + estimate(call.Name) + estimate(call.Args)
		}
	}
	return tokens
}

// reasoningCost counts reasoning only where it goes back to the model, readable or sealed.
func reasoningCost(m *agent.Message) int {
	if m.Native == nil {
		return 0
	}
	return max(estimate(m.Reasoning), len(m.Native)/6)
}

// overhead is the cost of a request with no messages.
func overhead(req agent.Request) int {
	tokens := framing + estimate(req.System) + estimate(req.Schema)
	for _, tool := range req.Tools {
		tokens += 2*framing + estimate(tool.Name) + estimate(tool.Description) + estimate(tool.Schema)
	}
	return tokens
}

// clip keeps the start and the end of text, about limit tokens in all.
func clip(text string, limit int) string {
	const noteTokens = 15
	if estimate(text) <= limit+noteTokens {
		return text
	}
	head, tail := 0, len(text)
	for left := limit * 50; left > 0 || !utf8.RuneStart(text[head]) && head < tail-1; head++ {
		left -= int(weights[text[head]])
	}
	for left := limit * 50; tail > head && (left > 0 || tail < len(text) && !utf8.RuneStart(text[tail])); {
		tail--
		left -= int(weights[text[tail]])
	}
	return fmt.Sprintf("%s\n[… %d bytes left out to save room …]\n%s", text[:head], tail-head, text[tail:])
}
