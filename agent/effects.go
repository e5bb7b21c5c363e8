package agent

// Action is the kind of thing that a call does.
type Action int

const (
	// Unknown may do anything. It is what a tool does if it declares nothing.
	Unknown Action = iota
	// Harmless touches only the conversation. What it does beyond that goes through calls of its own.
	Harmless
	// Reads looks at the file or the folder at Path.
	Reads
	// Writes replaces the file at Path.
	Writes
	// Edits changes a part of the file at Path, so its result may show what the file holds.
	Edits
	// Runs starts Command in the folder at Path.
	Runs
	// Fetches gets URL.
	Fetches
)

// Effects is what one call would do. Guards and snapshots go by it, and not by the tool's name.
type Effects struct {
	Action Action
	// Path is absolute, or relative to the project.
	Path    string
	Command string
	URL     string
	// Unsandboxed means that the command asks to run outside the sandbox.
	Unsandboxed bool
}

// Effects returns what call would do, as its tool declares.
func (r *Run) Effects(call Call) Effects {
	tool, _ := r.agent.tools.Get(call.Name)
	if tool.Effects == nil {
		return Effects{}
	}
	return tool.Effects(call.Args)
}
