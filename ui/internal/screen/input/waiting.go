package input

import (
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

const mostWaitingRows = 3

// WaitingView shows the latest of the messages that wait for the model's next round, in at most most rows.
func WaitingView(messages []string, width, most int) (lines []string) {
	shown := messages[len(messages)-max(0, min(len(messages), most, mostWaitingRows)):]
	for i, message := range shown {
		remark := ""
		if i == len(shown)-1 {
			remark = words.Count(len(messages), "%d message waits", "%d messages wait") + " · " + words.Say("%s takes it back", keys.Previous.Key())
		}
		lines = append(lines, text.Spread(theme.Warning.On("↳ ")+text.Line(widget.Head(message)), theme.Muted.On(text.Fit(remark, width/2)), width-1))
	}
	return lines
}

// previous takes back the last message that waits, to be changed or dropped, or else goes up the history.
func (p *Pane) previous() {
	if p.Withdraw != nil && p.back == 0 {
		if message, waited := p.Withdraw(); waited {
			p.Offer(message)
			return
		}
	}
	p.recall(1)
}
