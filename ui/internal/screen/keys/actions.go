package keys

import "github.com/cairn/cairn/ui/internal/view/words"

// place is a set of the parts of the screen that can have the keys. Two actions may share a key
// only if they have no place in common.
type place int

const (
	inInput place = 1 << iota
	inPicker
	inRequest
	inPlan
	inReading
	inViewer
	inReview
	inCommit

	inDiff   = inReview | inCommit
	inPanes  = inPlan | inReading
	inLists  = inPanes | inViewer | inDiff
	anywhere = inInput | inPicker | inRequest | inLists
)

// Group is a heading of the help, and the actions under it.
type Group struct {
	Name    string
	Actions []*Action
	// Obvious keys are those of any text field, or are named on the screen when they count. The help leaves them out.
	Obvious bool
}

// Groups has every action, in the order of the help.
var Groups = []Group{
	{Name: words.Later("Anywhere"), Actions: []*Action{NextPane, NextMode, PageUp, PageDown, Back, OpenLast, Review, Tests, Background, Quit, Suspend}},
	{Name: words.Later("Input"), Actions: []*Action{Send, Newline, Previous, Next, External, PasteImage, Clear}},
	{Name: words.Later("Editing text"), Obvious: true, Actions: []*Action{Left, Right, WordLeft, WordRight, LineStart, LineEnd, DeleteBack, DeleteForward, DeleteWord, DeleteRest}},
	{Name: words.Later("Panes and lists"), Actions: []*Action{Down, Up, First, Last, Open, Copy, Search, NextMatch, PreviousMatch, Zoom, Help, Close, Remove}},
	{Name: words.Later("Approvals"), Actions: []*Action{Yes, Always, No, EditFirst, AllChecks, Earlier, Later, Confirm}},
	{Name: words.Later("Plan"), Actions: []*Action{AddStep, EditStep, SetCheck, DeleteStep, MoveDown, MoveUp, Undo, Rewind, RunPlan,
		Delegate, Attempts, Watch, Steer, StopWorker}},
	{Name: words.Later("Review"), Actions: []*Action{NextHunk, PreviousHunk, NextFile, PreviousFile, TakeBack, Comment, DeleteComment, SendComments,
		SecondOpinion, TryLines, TestLines, AcceptTests}},
	{Name: words.Later("Commit"), Obvious: true, Actions: []*Action{Reword, Squash, LeaveOut, Branch}},
	{Name: words.Later("Rewind"), Obvious: true, Actions: []*Action{FilesOnly, ChatOnly, Force, ForceFiles}},
}

// The actions that work anywhere.
var (
	NextPane   = define("next_pane", anywhere, "tab", words.Later("next pane, or complete a word"))
	NextMode   = define("next_mode", anywhere, "shift+tab", words.Later("next mode: ask, edits, auto, plan"))
	PageUp     = define("page_up", anywhere, "pgup", words.Later("scroll up"))
	PageDown   = define("page_down", anywhere, "pgdown", words.Later("scroll down"))
	Back       = define("back", anywhere, "esc", words.Later("close, go back, or stop the run"))
	OpenLast   = define("open_last", anywhere, "ctrl+l", words.Later("open the last call in full"))
	Review     = define("review", anywhere, "ctrl+r", words.Later("review the changes, step by step"))
	Tests      = define("tests", anywhere, "ctrl+t", words.Later("show the tests that were changed"))
	Background = define("background", anywhere, "ctrl+x", words.Later("send the command to the background"))
	Quit       = define("quit", anywhere, "ctrl+c", words.Later("twice: quit"))
	Suspend    = define("suspend", anywhere, "ctrl+z", words.Later("suspend"))
)

// The actions of the input, and of any other text field.
var (
	Send          = define("send", inInput, "enter", words.Later("send; during a run, steer it"))
	Newline       = define("newline", inInput, "shift+enter ctrl+j", words.Later("new line"))
	Previous      = define("previous", inInput|inPicker, "up ctrl+p", words.Later("line above, or an earlier prompt"))
	Next          = define("next", inInput|inPicker, "down ctrl+n", words.Later("line below, or a later prompt"))
	External      = define("editor", inInput, "ctrl+g", words.Later("write in $EDITOR"))
	PasteImage    = define("paste_image", inInput, "ctrl+v", words.Later("attach the image on the clipboard"))
	Clear         = define("clear", inInput, "ctrl+u", words.Later("clear"))
	Left          = define("left", inInput, "left ctrl+b", words.Later("one character left"))
	Right         = define("right", inInput, "right ctrl+f", words.Later("one character right"))
	WordLeft      = define("word_left", inInput, "alt+b alt+left ctrl+left", words.Later("one word left"))
	WordRight     = define("word_right", inInput, "alt+f alt+right ctrl+right", words.Later("one word right"))
	LineStart     = define("line_start", inInput, "home ctrl+a", words.Later("start of the line"))
	LineEnd       = define("line_end", inInput, "end ctrl+e", words.Later("end of the line"))
	DeleteBack    = define("delete_back", inInput, "backspace ctrl+h", words.Later("delete the character before"))
	DeleteForward = define("delete_forward", inInput, "delete ctrl+d", words.Later("delete the character after"))
	DeleteWord    = define("delete_word", inInput, "ctrl+w alt+backspace", words.Later("delete the word before"))
	DeleteRest    = define("delete_rest", inInput, "ctrl+k", words.Later("delete the rest of the line"))
)

// The actions of approvals and other choices.
var (
	Yes       = define("yes", inRequest, "y Y", words.Later("allow it once"))
	Always    = define("always", inRequest, "a A", words.Later("allow it, and save a rule"))
	No        = define("no", inRequest, "n N", words.Later("refuse, and say why"))
	EditFirst = define("edit_first", inRequest, "e E", words.Later("edit it first"))
	AllChecks = define("all_checks", inRequest, "+", words.Later("allow all the checks of the plan"))
	Earlier   = define("earlier", inRequest|inViewer|inDiff, "left", words.Later("the choice, call or step before"))
	Later     = define("later", inRequest|inViewer|inDiff, "right", words.Later("the choice, call or step after"))
	Confirm   = define("confirm", inRequest|inPicker|inViewer|inDiff, "enter", words.Later("take the marked choice"))
)

// The actions of panes and lists.
var (
	Down          = define("down", inLists|inRequest, "j down", words.Later("down"))
	Up            = define("up", inLists|inRequest, "k up", words.Later("up"))
	First         = define("first", inLists, "g home", words.Later("first"))
	Last          = define("last", inLists, "G end", words.Later("last"))
	Open          = define("open", inPanes, "enter", words.Later("open the item, or the step's diff"))
	Copy          = define("copy", inReading|inViewer|inDiff, "y", words.Later("copy its source text"))
	Search        = define("search", inReading, "/", words.Later("search upwards"))
	NextMatch     = define("next_match", inReading, "n", words.Later("next match"))
	PreviousMatch = define("previous_match", inReading, "N", words.Later("previous match"))
	Zoom          = define("zoom", inPanes, "z", words.Later("this pane alone, to select text"))
	Help          = define("help", inPanes, "? ？", words.Later("help"))
	Close         = define("close", inViewer|inDiff, "q", words.Later("close"))
	Remove        = define("remove", inPicker, "ctrl+d", words.Later("delete the marked item of a list"))
)

// The actions of the plan.
var (
	AddStep    = define("add_step", inPlan, "a", words.Later("add a step"))
	EditStep   = define("edit_step", inPlan, "e", words.Later("edit its words"))
	SetCheck   = define("set_check", inPlan, "c", words.Later("set or accept its check"))
	DeleteStep = define("delete_step", inPlan, "d", words.Later("delete it"))
	MoveDown   = define("move_down", inPlan, "J shift+down", words.Later("move it down"))
	MoveUp     = define("move_up", inPlan, "K shift+up", words.Later("move it up"))
	Undo       = define("undo", inPlan|inReview, "u", words.Later("undo your last edit"))
	Rewind     = define("rewind", inPlan, "r", words.Later("rewind to before it"))
	RunPlan    = define("run_plan", inPlan, "x", words.Later("run the plan"))
	Delegate   = define("delegate", inPlan, ">", words.Later("hand it to a subagent"))
	Attempts   = define("attempts", inPlan, "*", words.Later("try it several times at once"))
	Watch      = define("watch", inPlan, "w", words.Later("read its subagent's conversation"))
	Steer      = define("steer", inPlan|inViewer, "m", words.Later("send its subagent a message"))
	StopWorker = define("stop_subagent", inPlan|inViewer, "X", words.Later("stop its subagent"))
)

// The actions of a diff.
var (
	NextHunk     = define("next_hunk", inDiff, "n", words.Later("next change"))
	PreviousHunk = define("previous_hunk", inDiff, "N p", words.Later("previous change"))
	NextFile     = define("next_file", inDiff, "]", words.Later("next file"))
	PreviousFile = define("previous_file", inDiff, "[", words.Later("previous file"))
	TakeBack     = define("take_back", inReview, "x", words.Later("take this change back"))
	Comment      = define("comment", inReview, "c", words.Later("comment on this line"))
	SendComments = define("send_comments", inReview, "s", words.Later("send the comments to the model"))
	AcceptTests  = define("accept_tests", inReview, "a", words.Later("accept the changed tests"))

	DeleteComment = define("delete_comment", inReview, "d", words.Later("delete this comment"))
	SecondOpinion = define("second_opinion", inReview, "o", words.Later("ask a second model"))
	TryLines      = define("try_lines", inReview, "l", words.Later("find the lines that no test holds"))
	TestLines     = define("test_lines", inReview, "t", words.Later("have those tested or taken out"))
)

// The actions of the preview of commits.
var (
	Reword   = define("reword", inCommit, "e", words.Later("edit its message"))
	Squash   = define("squash", inCommit, "s", words.Later("squash it into the one before"))
	LeaveOut = define("leave_out", inCommit, "d", words.Later("leave it out"))
	Branch   = define("branch", inCommit, "b", words.Later("commit on a new branch"))
)

// The actions of a rewind's preview.
var (
	FilesOnly  = define("files_only", inViewer, "f", words.Later("rewind only the files"))
	ChatOnly   = define("chat_only", inViewer, "c", words.Later("rewind only the chat"))
	Force      = define("force", inViewer, "!", words.Later("rewind over your own changes"))
	ForceFiles = define("force_files", inViewer, "F", words.Later("rewind only the files, over your own changes"))
)
