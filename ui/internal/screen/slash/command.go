// Package slash has what follows a slash, and the dialogs that those commands open.
package slash

import (
	"unicode"

	"github.com/cairn/cairn/agent/compact"
	"github.com/cairn/cairn/ui/internal/screen/input"

	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/guide"
	"github.com/cairn/cairn/ui/internal/screen"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// Exit is why the screen closes.
type Exit int

// Restart follows a change of trust.
const (
	Quit Exit = iota
	Restart
	Tour
)

// Screen is what a command may ask of the screen, beyond what a pane may.
type Screen interface {
	screen.Host
	Conversation() *conversation.Conversation
	// Show draws a conversation afresh from its records, and goes on with that one.
	Show(*conversation.Conversation)
	// Notice adds a remark to the chat.
	Notice(style text.Style, notice string)
	// Offer puts text in the input, for the user to send or change.
	Offer(text string)
	LastReply() string
	DrawStep(s todo.Step, width int) []string
	// Steps returns those of all the conversation's plans as they are shown, oldest first.
	Steps() []todo.Step
	// Fill returns how much of the window the last request took. It is zero until one is made.
	Fill() compact.Fill
	// NoteComments says which steps the next comments that are sent will reopen.
	NoteComments(steps []int)
	// Send starts a run, or steers the one that is going on.
	Send(prompt string)
	// Started shows a job as going on, unless the request for it failed with err.
	Started(err error) bool
	// Idle reports whether nothing is running, and tells the user if something is.
	Idle() bool
	// SetProgress says how far the job has got.
	SetProgress(string)
	Leave(Exit)
}

const initPrompt = "Look through this project and write an AGENTS.md at its root, or improve the one that is there: " +
	"how to build, test and lint it, how it is laid out, and the conventions that are not obvious from the code. Keep it under 60 lines."

type entry struct {
	name, help string
	run        func(s Screen, argument string)
}

func plain(run func(Screen)) func(Screen, string) { return func(s Screen, _ string) { run(s) } }

// all lists the built-in commands, then the user's own, then skills.
func all(s Screen) []entry {
	commands := []entry{
		{"help", words.Say("keys and commands"), plain(Help)},
		{"new", words.Say("start a new conversation"), func(s Screen, _ string) { open(s, "", false) }},
		{"clear", words.Say("the same as /new"), func(s Screen, _ string) { open(s, "", false) }},
		{"resume", words.Say("go back to a conversation"), plain(resume)},
		{"rename", words.Say("name this conversation: [NAME]"), rename},
		{"export", words.Say("save it as Markdown: [FILE]"), export},
		{"model", words.Say("choose the model: [PROVIDER:NAME]"), setModel},
		{"effort", words.Say("set the reasoning effort: [LEVEL]"), setEffort},
		{"compact", words.Say("summarise it now: [WHAT TO KEEP]"), func(s Screen, focus string) { s.Started(command.Compact(s.Conversation(), focus)) }},
		{"context", words.Say("what fills the context window"), plain(showContext)},
		{"diff", words.Say("what changed: [STEP or pN]"), diffOf},
		{"undo", words.Say("go back to before the last prompt"), plain(undoPrompt)},
		{"rewind", words.Say("go further back: [STEP, pN or undo]"), rewindTo},
		{"check", words.Say("test of the task: [COMMAND or off]"), setCheck},
		{"recheck", words.Say("run the checks and proofs again"), plain(recheck)},
		{"subagents", words.Say("read, steer or stop a subagent"), plain(showWorkers)},
		{"plans", words.Say("this conversation's earlier plans"), plain(showPlans)},
		{"permissions", words.Say("list and remove rules"), plain(showRules)},
		{"mcp", words.Say("MCP servers and their tools"), plain(showServers)},
		{"jobs", words.Say("background commands"), plain(showJobs)},
		{"cost", words.Say("tokens and money"), plain(showCost)},
		{"copy", words.Say("copy the last reply"), plain(copyReply)},
		{"init", words.Say("write an AGENTS.md for this project"), func(s Screen, _ string) { s.Send(initPrompt) }},
		{"keys", words.Say("every key, with its config name"), plain(showKeys)},
		{"quit", words.Say("leave"), func(s Screen, _ string) { s.Leave(Quit) }},
	}
	// Many people have a /review or a /commit of their own, so those two give way, and are then /cairn:review and /cairn:commit.
	prompts := s.Conversation().Workspace.Guide.Prompts()
	for _, c := range []entry{
		{"review", words.Say("review the changes, step by step"), plain(Review)},
		{"commit", words.Say("make a git commit for each step"), plain(previewCommits)},
	} {
		if slices.ContainsFunc(prompts, func(p guide.Prompt) bool { return p.Name == c.name }) {
			c.name = "cairn:" + c.name
		}
		commands = append(commands, c)
	}
	for _, p := range prompts {
		if !slices.ContainsFunc(commands, func(c entry) bool { return c.name == p.Name }) {
			commands = append(commands, entry{p.Name, p.Description, func(s Screen, argument string) { s.Send("/" + p.Name + " " + argument) }})
		}
	}
	return commands
}

// Options lists the commands for a menu.
func Options(s Screen) (options []widget.Option) {
	for _, c := range all(s) {
		options = append(options, widget.Option{Label: "/" + c.name, Remark: c.help})
	}
	return options
}

// Interpret returns what typed asks for, or nil, with the reason shown, if that cannot be done now.
// typed is not blank.
func Interpret(s Screen, typed string) func() {
	if shell, isShell := strings.CutPrefix(typed, "!"); isShell {
		if !s.Idle() {
			return nil
		}
		return func() { s.Started(command.Shell(s.Conversation(), strings.TrimSpace(shell))) }
	}
	spelled := input.WithSlash(typed)
	word := strings.Fields(spelled)[0]
	// A path, or a sentence that starts with one, is no command.
	if spelled[0] != '/' || strings.ContainsAny(word[1:], "/.") {
		return func() { s.Send(typed) }
	}
	for _, c := range all(s) {
		if "/"+c.name == word {
			return func() { c.run(s, strings.TrimSpace(spelled[len(word):])) }
		}
	}
	// Nor is a sentence that starts with Chinese punctuation.
	if spelled != typed && (word == "/" || strings.ContainsFunc(spelled, func(r rune) bool { return r > unicode.MaxASCII })) {
		return func() { s.Send(typed) }
	}
	s.Flash(words.Say("There is no command %s. Start with a space to send it as text.", word))
	return nil
}
