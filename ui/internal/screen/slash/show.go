package slash

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cairn/cairn/tools/mcp"

	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

func copyReply(s Screen) {
	if reply := s.LastReply(); reply != "" {
		s.Copy(reply)
	} else {
		s.Flash(words.Say("There is no reply to copy."))
	}
}

func showPlans(s Screen) {
	plans := s.Conversation().Record.Plans()
	if len(plans) == 0 {
		s.Flash(words.Say("This conversation has had no plan."))
		return
	}
	s.Open(dialog.NewViewer(words.Say("Plans, oldest first: /diff and /rewind take their ids"), widget.Drawn(func(width int) (lines []string) {
		for _, steps := range plans {
			lines = append(lines, "")
			for _, step := range steps {
				lines = append(lines, s.DrawStep(step, width)...)
			}
		}
		return lines[1:]
	})))
}

func showCost(s Screen) {
	r := s.Conversation().Record
	lines := []string{words.Say("This conversation: %s", report.Spend(r.Costs.Total()))}
	for _, step := range r.Plan().Steps {
		lines = append(lines, words.Say("Step %d: %s", step.ID, report.Spend(r.Costs.Of(step.ID).Usage)))
	}
	if r.Costs.Total().Cost == 0 {
		lines = append(lines, "", words.Say("No cost was reported. Give the model's prices in the config to see money."))
	}
	s.Open(dialog.NewText(words.Say("Cost"), strings.Join(lines, "\n")))
}

func showServers(s Screen) {
	states := map[string]string{mcp.Starting: words.Later("starting"), mcp.Ready: words.Later("ready"), mcp.Stopped: words.Later("stopped"), mcp.Failed: words.Later("failed")}
	var lines []string
	for _, server := range s.Conversation().Workspace.Servers() {
		tools := words.Count(server.Tools, "%d tool", "%d tools")
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s, %s\n  %s", server.Name, words.Say(cmp.Or(states[server.State], server.State)), tools, words.Message(server.Error))))
	}
	if len(lines) == 0 {
		lines = []string{words.Say("There are none. Add an [mcp.NAME] table to %s", s.Conversation().Config().UserFile())}
	}
	s.Open(dialog.NewText(words.Say("MCP servers"), strings.Join(lines, "\n")))
}

func showJobs(s Screen) {
	w := s.Conversation().Workspace
	var jobs []widget.Option
	for _, job := range w.Kit.Jobs() {
		option := widget.Option{Label: fmt.Sprintf("%d %s", job.ID, widget.Head(job.Command)), Remark: words.Say("exit code %d", job.Exit)}
		if job.Running {
			option.Remark = words.Say("running")
		}
		option.Choose = func() {
			if output, err := w.JobOutput(job); s.OK(err) {
				s.Open(dialog.NewText(option.Label, text.Output(output)))
			}
		}
		option.Remove = func() bool { return s.OK(w.Kit.Stop(job.ID)) }
		jobs = append(jobs, option)
	}
	if len(jobs) == 0 {
		s.Flash(words.Say("No command has been started in the background."))
		return
	}
	p := dialog.NewPicker(words.Say("Background commands"), jobs)
	p.RemoveLabel = words.Say("stop")
	s.Open(p)
}

func showRules(s Screen) {
	cfg := s.Conversation().Config()
	saved, err := cfg.SavedRules()
	var rules []widget.Option
	add := func(group []string, remark string, remove func(rule string) bool) {
		for _, rule := range group {
			rules = append(rules, widget.Option{Label: rule, Remark: remark, Choose: func() { showRules(s) }, Remove: func() bool { return remove(rule) }})
		}
	}
	fixed := func(string) bool {
		s.Flash(words.Say("Only saved rules can be removed here. Change the config or the flag."))
		return false
	}
	add(saved, words.Say("allowed, saved for this project"), func(rule string) bool {
		return s.OK(s.Conversation().Workspace.ChangeRules(nil, []string{rule}))
	})
	add(cfg.Allow, words.Say("allowed by the config or a flag"), fixed)
	add(cfg.Ask, words.Say("always asked, by the config"), fixed)
	add(cfg.Deny, words.Say("denied by the config or a flag"), fixed)
	if s.OK(err) && len(rules) == 0 {
		s.Flash(words.Say("There are no rules. Press %s at an approval to save one.", keys.Always.Key()))
	}
	if len(rules) > 0 {
		p := dialog.NewPicker(words.Say("Rules"), rules)
		p.RemoveLabel = words.Say("delete")
		s.Open(p)
	}
}
