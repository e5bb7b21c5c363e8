package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/view/report"
	"github.com/cairn/cairn/ui/internal/view/text"
)

const initPrompt = "Look through this project and write an AGENTS.md at its root, or improve the one that is there: " +
	"how to build, test and lint it, how it is laid out, and the conventions that are not obvious from the code. Keep it under 60 lines."

type command struct {
	name, help string
	run        func(m *model, argument string)
}

// commands lists the built-in ones, then the user's own, then skills.
func (m *model) commands() []command {
	plain := func(run func(*model)) func(*model, string) { return func(m *model, _ string) { run(m) } }
	all := []command{
		{"help", "keys and commands", plain((*model).showHelp)},
		{"new", "start a new conversation", func(m *model, _ string) { m.openConversation("", false) }},
		{"resume", "go back to a conversation, or delete one", plain((*model).pickConversation)},
		{"model", "choose the model: [PROVIDER:NAME]", (*model).modelCommand},
		{"effort", "set the reasoning effort: [LEVEL]", (*model).effortCommand},
		{"compact", "summarise the conversation to free the window", plain((*model).compact)},
		{"diff", "what changed: [STEP or pN]", (*model).diffCommand},
		{"rewind", "go back to before a step or a prompt: [STEP, pN or undo]", (*model).rewindCommand},
		{"check", "your own test of the whole task: [COMMAND or off]", (*model).checkCommand},
		{"plans", "this conversation's earlier plans", plain((*model).showPlans)},
		{"permissions", "list and remove rules", plain((*model).showPermissions)},
		{"mcp", "MCP servers and their tools", plain((*model).showServers)},
		{"jobs", "background commands", plain((*model).showJobs)},
		{"cost", "tokens and money", plain((*model).showCost)},
		{"copy", "copy the last reply", plain((*model).copyReply)},
		{"init", "write an AGENTS.md for this project", func(m *model, _ string) { m.send(initPrompt) }},
		{"quit", "leave", func(m *model, _ string) { m.quit = true }},
	}
	for _, p := range m.conversation.Workspace().Guide.Prompts() {
		if !slices.ContainsFunc(all, func(c command) bool { return c.name == p.Name }) {
			all = append(all, command{p.Name, p.Description, func(m *model, argument string) { m.send("/" + p.Name + " " + argument) }})
		}
	}
	return all
}

func (m *model) showHelp() {
	m.open(newViewer("Help", func(width int) (lines []string) {
		row := func(name, help string) {
			name = text.Fit(text.Line(name), 13)
			lead := text.Cyan.On(name) + strings.Repeat(" ", 14-text.Width(name))
			lines = append(lines, text.Hang(lead, strings.Repeat(" ", 14), text.Plain.Wrap(width-14, text.Line(help)))...)
		}
		for _, group := range []struct {
			name string
			keys []binding
		}{{"Anywhere", anywhereKeys()}, {"Input", inputKeys()}, {"Plan", planKeys()}, {"Chat and tools", readingKeys()}} {
			lines = append(lines, text.Bold.On(group.name))
			for _, b := range group.keys {
				row(b.Help().Key, b.Help().Desc)
			}
			lines = append(lines, "")
		}
		lines = append(lines, text.Bold.On("Approvals"))
		row("y a n e", "yes, always, no, edit first; arrows and enter do the same")
		lines = append(lines, "", text.Bold.On("Commands"))
		for _, c := range m.commands() {
			row("/"+c.name, c.help)
		}
		return lines
	}))
}

func (m *model) compact() {
	m.started(m.conversation.Compact())
}

func (m *model) checkCommand(check string) {
	set := func(check string) {
		if check = strings.TrimSpace(check); check == "" || check == "off" {
			m.conversation.SetCheck("")
			m.chat.addNotice(text.Faint, "There is no check of the whole task.")
		} else {
			m.conversation.SetCheck(check)
			m.chat.addNotice(text.Cyan, "A run now finishes only once this passes: "+check)
		}
	}
	if check != "" {
		set(check)
	} else {
		m.open(newField("A command that exits 0 once the whole task is done", m.conversation.Config().Check, set))
	}
}

func (m *model) copyReply() {
	if m.chat.lastReply == nil {
		m.flashf("There is no reply to copy.")
	} else {
		m.copy(m.chat.lastReply.String())
	}
}

func (m *model) showPlans() {
	plans := m.conversation.Record().Plans()
	if len(plans) == 0 {
		m.flashf("This conversation has had no plan.")
		return
	}
	m.open(newViewer("Plans, oldest first: /diff and /rewind take their ids", func(width int) (lines []string) {
		for _, steps := range plans {
			lines = append(lines, "")
			for _, step := range steps {
				lines = append(lines, m.drawStep(step, width, true)...)
			}
		}
		return lines[1:]
	}))
}

func (m *model) showCost() {
	c := m.conversation.Record()
	lines := "This conversation: " + report.Spend(c.Total())
	for _, step := range m.plan.steps {
		lines += fmt.Sprintf("\nStep %d: %s", step.ID, report.Spend(c.Work(step.ID).Usage))
	}
	if c.Total().Cost == 0 {
		lines += "\n\nNo cost was reported. Give the model's prices in the config to see money."
	}
	m.showText("Cost", lines)
}

func (m *model) showServers() {
	var lines []string
	for _, s := range m.conversation.Workspace().Servers() {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s, %s\n  %s", s.Name, s.State, text.Plural(s.Tools, "tool"), s.Error)))
	}
	if len(lines) == 0 {
		lines = []string{"There are none. Add an [mcp.NAME] table to " + m.conversation.Config().UserFile()}
	}
	m.showText("MCP servers", strings.Join(lines, "\n"))
}

func (m *model) showJobs() {
	var jobs []option
	ids := map[string]int{}
	for _, job := range m.conversation.Workspace().Kit.Jobs() {
		state := fmt.Sprint("exit ", job.Exit)
		if job.Running {
			state = "running"
		}
		label := fmt.Sprintf("%d %s", job.ID, job.Command)
		ids[label] = job.ID
		jobs = append(jobs, option{label, state, func() {
			if output, err := m.conversation.Workspace().JobOutput(job); m.ok(err) {
				m.showText(label, text.Output(output))
			}
		}})
	}
	if len(jobs) == 0 {
		m.flashf("No command has been started in the background.")
		return
	}
	p := newPicker("Background commands: enter shows the output, ctrl+d stops one", jobs)
	p.remove = func(o option) bool { return m.ok(m.conversation.Workspace().Kit.Stop(ids[o.label])) }
	m.open(p)
}

func (m *model) showPermissions() {
	const saved = "allowed, saved for this project"
	cfg := m.conversation.Config()
	rules, err := cfg.SavedRules()
	var all []option
	for _, group := range []struct {
		rules  []string
		remark string
	}{{rules, saved}, {cfg.Allow, "allowed by the config or a flag"}, {cfg.Deny, "denied by the config or a flag"}} {
		for _, rule := range group.rules {
			all = append(all, option{rule, group.remark, m.showPermissions})
		}
	}
	if m.ok(err) && len(all) == 0 {
		m.flashf("There are no rules. Press a at an approval to save one.")
	}
	if len(all) == 0 {
		return
	}
	p := newPicker("Rules", all)
	p.remove = func(o option) bool {
		if o.remark != saved {
			m.flashf("Only saved rules can be removed here. Change the config or the flag.")
			return false
		}
		return m.ok(m.conversation.Workspace().ChangeRules(nil, []string{o.label}))
	}
	m.open(p)
}
