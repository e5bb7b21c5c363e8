package slash

import (
	"errors"

	"github.com/cairn/cairn/agent/history"
	"github.com/cairn/cairn/ui/internal/record"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/words"
)

func resume(s Screen) {
	places := s.Conversation().Config().Places
	stored, err := record.List(places)
	if !s.OK(err) || !s.Idle() {
		return
	}
	doomed := ""
	remove := func(id string) bool {
		if id != doomed {
			doomed = id
			s.Flash(words.Say("Press %s again to delete it for good.", keys.Remove.Key()))
			return false
		}
		return s.OK(record.Delete(places, id))
	}
	var others []widget.Option
	for _, c := range stored {
		if c.ID != s.Conversation().Record.ID() {
			others = append(others, widget.Option{Label: c.Title, Remark: c.ID + " " + c.Modified.Format("2006-01-02 15:04"),
				Choose: func() { open(s, c.ID, false) }, Remove: func() bool { return remove(c.ID) }})
		}
	}
	if len(others) == 0 {
		s.Flash(words.Say("This folder has no other conversation."))
		return
	}
	p := dialog.NewPicker(words.Say("Conversations"), others)
	p.RemoveLabel = words.Say("delete")
	s.Open(p)
}

// open switches to a stored conversation, a copy of it, or with no id a new one.
func open(s Screen, id string, fork bool) {
	if !s.Idle() {
		return
	}
	next, err := s.Conversation().Switch(id, fork)
	switch {
	case errors.Is(err, history.ErrLocked):
		v := dialog.NewText(words.Say("In use"), words.Say("Another cairn is using that conversation."))
		v.Offer(keys.Confirm, words.Say("go on with a copy"), func() { open(s, id, true) })
		s.Open(v)
	case s.OK(err):
		s.Show(next)
	}
}
