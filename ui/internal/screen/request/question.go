package request

import (
	"strconv"

	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// AddQuestion asks the model's question.
func (q *Queue) AddQuestion(e protocol.Question, answer func(protocol.RequestID, string)) {
	r := &request{id: e.ID, title: words.Say("A question"), listed: true}
	r.body.Set(widget.Text(text.Plain, text.Squeeze(text.Prose(e.Question))))
	reply := func(reply string) {
		q.answered(r)
		answer(e.ID, reply)
	}
	if e.Own != nil {
		r.body.Set(widget.Text(text.Plain, text.Squeeze(text.Prose(words.Error(e.Own)))))
		r.choices = []keys.Binding{keys.Fixed("1").As(words.Say("Yes"), func() { reply(protocol.Yes) }), keys.Fixed("2").As(words.Say("No"), func() { reply(protocol.No) })}
		q.add(r)
		return
	}
	for i, choice := range e.Choices {
		r.choices = append(r.choices, keys.Fixed(strconv.Itoa(i+1)).As(choice, func() { reply(choice) }))
	}
	r.choices = append(r.choices, keys.Fixed("0").As(words.Say("Something else…"), func() { q.ask(r, e.Question, "", reply) }))
	q.add(r)
}
