package slash

import (
	"strings"

	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/request"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// RunPlan sets the model to work on the plan. That approves its checks, so unless inView says that
// the user can already see all of them, they are shown first.
func RunPlan(s Screen, inView func([]todo.Step) bool) {
	c := s.Conversation()
	if !command.CanRunPlan(c) || !s.Idle() {
		return
	}
	run := func() { s.Started(command.RunPlan(c)) }
	checks := command.UnapprovedChecks(c)
	if len(checks) == 0 || inView(checks) {
		run()
		return
	}
	v := dialog.NewViewer(words.Say("These checks will run without asking"), request.Checks(checks))
	v.Offer(keys.Confirm, words.Say("run the plan"), run)
	s.Open(v)
}

func setCheck(s Screen, check string) {
	set := func(check string) {
		check = strings.TrimSpace(check)
		if check == "" || check == "off" {
			s.Conversation().SetCheck("")
			s.Notice(theme.Muted, words.Say("There is no check of the whole task."))
		} else {
			s.Conversation().SetCheck(check)
			s.Notice(theme.Accent, words.Say("A run now finishes only once this passes: %s", check))
		}
	}
	if check != "" {
		set(check)
	} else {
		s.Open(dialog.NewField(words.Say("A command that exits 0 once the whole task is done"), s.Conversation().Config().Check, set))
	}
}
