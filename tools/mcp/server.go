package mcp

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/tools/secret"
)

// Server says how to reach a server: by Command, over stdio, or at URL, over streamable HTTP.
// In its texts, ${NAME} and ${NAME:-default} stand for variables of the environment.
type Server struct {
	Command string            `toml:"command,omitempty"`
	Args    []string          `toml:"args,omitempty"`
	Env     map[string]string `toml:"env,omitempty,inline"`
	URL     string            `toml:"url,omitempty"`
	Headers map[string]string `toml:"headers,omitempty,inline"`
	// Dir is where Command runs, if not in the pool's folder.
	Dir string `toml:"cwd,omitempty"`
	// SSE says that URL speaks the older HTTP transport. Without it, that is tried second.
	SSE bool `toml:"sse,omitempty"`
	// ClientID and ClientSecret are for an OAuth server that registers no clients by itself.
	// CallbackPort is the port on this machine that was registered with them.
	ClientID     string `toml:"client_id,omitempty"`
	ClientSecret string `toml:"client_secret,omitempty"`
	CallbackPort int    `toml:"callback_port,omitempty"`
	// TokenDir is the folder in which [Login] leaves its tokens. Without one there is no OAuth.
	TokenDir string `toml:"-"`
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\}`) })

// expansion puts the values of variables into a server's settings, and takes them out of errors again.
type expansion struct {
	project string
	unset   []string
	// secrets has each value, and then the reference that stands for it.
	secrets []string
}

func (e *expansion) text(text string, leave map[string]string) string {
	const shortestSecret = 8
	return reference().ReplaceAllStringFunc(text, func(whole string) string {
		parts := reference().FindStringSubmatch(whole)
		name, fallback := parts[1], parts[2]
		value, isSet := secret.LookupEnv(name)
		_, left := leave[name]
		switch {
		case left:
			return whole
		case name == "CLAUDE_PROJECT_DIR" || name == "CAIRN_PROJECT_DIR":
			return e.project
		case value == "" && fallback != "":
			return strings.TrimPrefix(fallback, ":-")
		case !isSet:
			e.unset = append(e.unset, name)
			return whole
		case len(value) >= shortestSecret:
			e.secrets = append(e.secrets, value, "${"+name+"}")
		}
		return value
	})
}

func (e *expansion) table(given map[string]string) map[string]string {
	expanded := map[string]string{}
	for name, value := range given {
		expanded[name] = e.text(value, nil)
	}
	return expanded
}

// server fails for a variable that is not set, except in an argument, which a shell may expand later.
// For the same reason, an argument keeps its reference to a variable that Env sets.
func (e *expansion) server(s Server) (Server, error) {
	s.Command, s.Dir, s.URL = e.text(s.Command, nil), e.text(s.Dir, nil), e.text(s.URL, nil)
	s.ClientID, s.ClientSecret = e.text(s.ClientID, nil), e.text(s.ClientSecret, nil)
	s.Env, s.Headers = e.table(s.Env), e.table(s.Headers)
	if len(e.unset) > 0 {
		return s, fmt.Errorf("it needs the variable %s, which is not set", slices.Min(e.unset))
	}
	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = e.text(arg, s.Env)
	}
	if (s.Command == "") == (s.URL == "") {
		return s, errors.New("it needs either command or url, and not both")
	}
	return s, nil
}

// explain returns an error's text with no variable's value in it.
func (e *expansion) explain(err error) string {
	text := strings.NewReplacer(e.secrets...).Replace(err.Error())
	if len(e.unset) > 0 && !strings.Contains(text, "which is not set") {
		text += fmt.Sprintf(" (the variable %s is not set)", e.unset[0])
	}
	return text
}
