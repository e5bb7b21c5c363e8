package record

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/cairn/cairn/agent/history"
)

// nameKey holds the name that the user has given a conversation. It is beside the log, since a list
// reads only the start of that, and a rewind should not take the name back.
func nameKey(id string) string { return "name:" + id }

func nameOf(dir history.Dir, id string) (name string) {
	stored, _ := dir.Get(context.Background(), nameKey(id))
	_ = json.Unmarshal(stored, &name) // most have none
	return name
}

// Name returns the name that the user has given the conversation, if any.
func (r *Record) Name() string { return nameOf(r.dir, r.ID()) }

// Rename gives the conversation the title that lists show. With no name, that is its first prompt again.
func (r *Record) Rename(name string) error {
	var stored json.RawMessage
	if name = strings.Join(strings.Fields(name), " "); name != "" {
		stored, _ = json.Marshal(name) // plain data
	}
	return r.dir.Put(context.Background(), nameKey(r.ID()), stored)
}
