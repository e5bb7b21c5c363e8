package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Spellings are the other ways in which models write a call of one tool. The loop respells a call
// before it is stored, so middleware sees one form only. Names match in any case, with or without
// "_" and "-". An argument that is still unknown afterwards is an error that names it.
type Spellings struct {
	// Names are other names of the tool.
	Names []string
	// Args gives each of the tool's arguments its other names.
	Args map[string][]string
	// Remarks are arguments that change nothing, such as a description of the call.
	Remarks []string
	// Convert, if set, rewrites what a new name alone cannot. It runs once Args have their own
	// names, and sees the others in lower case, without "_" and "-". Its error goes to the model.
	Convert func(args map[string]json.RawMessage) error
}

var separators = strings.NewReplacer("_", "", "-", "")

func foldName(name string) string { return separators.Replace(strings.ToLower(name)) }

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return foldName(other) == foldName(name) })
}

// respell gives a model's call its tool's own names, or a Fault if that cannot be done.
func (r *Registry) respell(call Call) Call {
	tool, known := r.meant(call.Name)
	if !known {
		return call
	}
	call.Name = tool.Name
	var sent map[string]json.RawMessage
	if tool.Spellings == nil || call.Fault != "" || json.Unmarshal(call.Args, &sent) != nil {
		return call
	}
	schema, err := r.schemaOf(tool)
	if err != nil {
		return call // running it reports the schema
	}
	args, err := tool.Spellings.respell(sent, slices.Sorted(maps.Keys(schema.Schema().Properties)))
	if err != nil {
		call.Fault = fmt.Sprintf("%s did not run: %v. Its arguments are: %s", tool.Name, err, tool.Schema)
	} else if !maps.EqualFunc(sent, args, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		call.Args, _ = encodeArgs(args) // every value has been parsed
	}
	return call
}

// meant finds the tool that a model means by name.
func (r *Registry) meant(name string) (Tool, bool) {
	if tool, known := r.Get(name); known {
		return tool, true
	}
	name = name[strings.LastIndexAny(name, ".:")+1:] // as in "functions.read"
	for _, tool := range r.List() {
		if tool.Name == name || tool.Spellings != nil && (foldName(tool.Name) == foldName(name) || hasName(tool.Spellings.Names, name)) {
			return tool, true
		}
	}
	return Tool{}, false
}

func (s *Spellings) respell(sent map[string]json.RawMessage, own []string) (map[string]json.RawMessage, error) {
	args, sentAs := map[string]json.RawMessage{}, map[string]string{}
	for _, spelled := range slices.Sorted(maps.Keys(sent)) {
		name, value := s.ownName(spelled, own), sent[spelled]
		if string(value) == "null" && name != spelled {
			continue
		}
		if earlier, twice := args[name]; twice && !bytes.Equal(earlier, value) {
			return nil, fmt.Errorf("%.40q and %.40q are one argument, with two values", sentAs[name], spelled)
		}
		args[name] = value
		sentAs[name] = spelled
	}
	if s.Convert != nil {
		if err := s.Convert(args); err != nil {
			return nil, err
		}
	}
	var unknown []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		switch {
		case slices.Contains(own, name):
		case hasName(s.Remarks, name), string(args[name]) == "null":
			delete(args, name)
		default:
			unknown = append(unknown, fmt.Sprintf("%.40q", sentAs[name]))
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("it has no argument %.400s", strings.Join(unknown, " or "))
	}
	return args, nil
}

func (s *Spellings) ownName(spelled string, own []string) string {
	for _, name := range own {
		if foldName(name) == foldName(spelled) || hasName(s.Args[name], spelled) {
			return name
		}
	}
	return foldName(spelled)
}

// encodeArgs leaves < and & as they are, so that a hook can look for them with grep.
func encodeArgs(args map[string]json.RawMessage) (json.RawMessage, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(args)
	return bytes.TrimSpace(encoded.Bytes()), err
}
