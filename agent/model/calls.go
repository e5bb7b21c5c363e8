package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
)

// callFragment is a piece of a call. Servers leave out, repeat or reuse any of its fields.
type callFragment struct {
	Index    *int
	ID       string
	Function struct {
		Name      string
		Arguments arguments
	}
	Extra json.RawMessage `json:"extra_content"`
}

// arguments is JSON text, which should come in a string but may come bare.
type arguments []byte

func (a *arguments) UnmarshalJSON(raw []byte) error {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	*a = arguments(text)
	return nil
}

// draftCall is a call whose arguments are still arriving.
type draftCall struct {
	index    *int
	id, name string
	// item is the id that Responses events know the call by.
	item  string
	args  []byte
	extra json.RawMessage
	// fault and written belong to a call in the text that cannot run.
	fault, written string
	// The nesting of args so far, kept as they grow so that completeness costs nothing to ask.
	depth            int
	quoted, escaping bool
}

func (c *draftCall) write(text []byte) {
	c.args = append(c.args, text...)
	for _, b := range text {
		switch {
		case c.escaping:
			c.escaping = false
		case c.quoted:
			c.escaping, c.quoted = b == '\\', b != '"'
		case b == '"':
			c.quoted = true
		case b == '{':
			c.depth++
		case b == '}':
			c.depth--
		}
	}
}

func (c *draftCall) complete() bool {
	return c.depth == 0 && !c.quoted && bytes.HasSuffix(bytes.TrimSpace(c.args), []byte("}"))
}

// isOtherThan reports whether a fragment with that name and id belongs to a new call.
func (c *draftCall) isOtherThan(name, id string) bool {
	firstIDAfterItsEnd := c.id == "" && id != "" && c.complete()
	return differ(name, c.name) || differ(id, c.id) || firstIDAfterItsEnd
}

func (d *draft) addFragment(f callFragment) {
	name, args := f.Function.Name, []byte(f.Function.Arguments)
	d.size += len(name) + len(args) + len(f.Extra)
	if name == "" && f.ID == "" && len(args) == 0 && !present(f.Extra) {
		return
	}
	call := d.callFor(f)
	switch {
	case call == nil, name != "" && call.isOtherThan(name, f.ID):
		call = d.newCall(f.Index, "")
	case !call.complete() || !bytes.HasPrefix(bytes.TrimSpace(args), []byte("{")):
	case f.ID != "" && f.ID == call.id && bytes.Equal(args, call.args), string(call.args) == "{}" && name == "":
		call.args = nil // the whole call once more, or the real arguments after a placeholder
	default:
		call = d.newCall(f.Index, call.name)
	}
	call.id, call.name = cmp.Or(call.id, f.ID), cmp.Or(name, call.name)
	call.write(args)
	if present(f.Extra) {
		call.extra = f.Extra
	}
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

func (d *draft) newCall(index *int, name string) *draftCall {
	call := &draftCall{index: index, name: name}
	d.calls = append(d.calls, call)
	return call
}

// callFor returns the call that a fragment would continue: by id, else by index, else the latest.
func (d *draft) callFor(f callFragment) *draftCall {
	var byIndex *draftCall
	for _, call := range slices.Backward(d.calls) {
		if f.Index != nil && call.index != nil && *f.Index != *call.index {
			continue
		}
		if f.ID == "" || f.ID == call.id {
			return call
		}
		byIndex = cmp.Or(byIndex, call)
	}
	if n := len(d.calls); byIndex == nil && n > 0 && f.ID == "" && f.Function.Name == "" && !d.calls[n-1].complete() {
		return d.calls[n-1]
	}
	return byIndex
}
