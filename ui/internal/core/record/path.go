package record

import "strings"

// Path returns the file that holds the conversation, once anything is stored.
func (r *Record) Path() string { return r.dir.Path(r.ID()) }

// IsChild reports whether the conversation is a subagent's.
func (r *Record) IsChild() bool { return strings.Contains(r.ID(), childMark) }
