package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools/hook"
	"github.com/cairn/cairn/tools/lsp"
	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/tools/permit"
)

// MaxCopies is the limit of parallel, and of attempts at one job.
const MaxCopies = 32

// Settings is one layer: a file, the environment or the flags. What is zero is not set.
type Settings struct {
	Model          string   `toml:"model"`
	Effort         string   `toml:"effort"`
	Mode           string   `toml:"mode"`
	Allow          []string `toml:"allow"`
	Deny           []string `toml:"deny"`
	AddDirs        []string `toml:"add_dirs"`
	Check          string   `toml:"check"`
	Context        int      `toml:"context"`
	MaxRounds      int      `toml:"max_rounds"`
	MaxCost        float64  `toml:"max_cost"`
	IdleTimeout    float64  `toml:"idle_timeout"`
	ReminderRounds *int     `toml:"reminder_rounds"`
	Notify         *bool    `toml:"notify"`
	Screen
	Sandbox struct {
		Network *bool `toml:"network"`
	} `toml:"sandbox"`
	// Prove and Strict say whether checks are tried without the work, and whether a run must end proved.
	Prove  *bool `toml:"prove"`
	Strict *bool `toml:"strict"`
	// AcceptTestChanges lets a run be finished though a check passes only because tests were changed.
	AcceptTestChanges *bool `toml:"accept_test_changes"`
	// TestFiles are globs of files that count as tests, besides those that conventions name so.
	TestFiles []string `toml:"test_files"`
	// Parallel is the most copies of the project at work at once.
	Parallel  int                       `toml:"parallel"`
	Providers map[string]model.Provider `toml:"providers"`
	MCP       map[string]mcp.Server     `toml:"mcp"`
	// Fallback are the models to go on with, in order, when one is not available.
	Fallback []string `toml:"fallback"`
	Search   struct {
		// SearXNG is the address of a server to search the web with.
		SearXNG string `toml:"searxng"`
	} `toml:"search"`
	// ReviewModel gives the second opinion in a review.
	ReviewModel string `toml:"review_model"`
	// AgentModels gives a model to a subagent, by its name or by what its file calls the model.
	AgentModels map[string]string     `toml:"agent_models"`
	Hooks       []Hook                `toml:"hooks"`
	LSP         map[string]lsp.Server `toml:"lsp"`
	// Ask are rules for calls that ask in every mode.
	Ask []string `toml:"ask"`
	// PassEnv names the providers' keys that commands and hooks keep.
	PassEnv []string `toml:"pass_env"`
	// ProofNetwork are the checks whose extra runs may use the network.
	ProofNetwork []string `toml:"proof_network"`
	// ClaudeSettings says whether Claude Code's settings files count.
	ClaudeSettings *bool `toml:"claude_settings"`
}

// Hook is a command that runs at an event.
type Hook struct {
	Event   string  `toml:"event"`
	Match   string  `toml:"match"`
	Command string  `toml:"command"`
	Timeout float64 `toml:"timeout"`
	// If is a rule that a call must fit as well.
	If string `toml:"if"`

	// Path is the file that it is from.
	Path          string `toml:"-"`
	ClaudeCode    bool   `toml:"-"`
	FailureBlocks bool   `toml:"-"`
}

func defaults() Settings {
	s := Settings{Mode: string(permit.Ask), MaxRounds: 500, ReminderRounds: new(3), Notify: new(true),
		Providers: map[string]model.Provider{}, MCP: map[string]mcp.Server{}, LSP: map[string]lsp.Server{}, AgentModels: map[string]string{}}
	s.Sandbox.Network = new(true)
	s.Prove, s.Strict, s.AcceptTestChanges, s.Parallel = new(true), new(false), new(false), 4
	return s
}

// overlay lets top win where it is set. Lists add up.
func (s *Settings) overlay(top Settings) {
	s.Model, s.Effort, s.Mode = cmp.Or(top.Model, s.Model), cmp.Or(top.Effort, s.Effort), cmp.Or(top.Mode, s.Mode)
	s.Search.SearXNG = cmp.Or(top.Search.SearXNG, s.Search.SearXNG)
	if top.Fallback != nil { // an order of preference is one whole
		s.Fallback = top.Fallback
	}
	s.ReviewModel = cmp.Or(top.ReviewModel, s.ReviewModel)
	s.Check, s.Context = cmp.Or(top.Check, s.Check), cmp.Or(top.Context, s.Context)
	s.MaxRounds, s.MaxCost = cmp.Or(top.MaxRounds, s.MaxRounds), cmp.Or(top.MaxCost, s.MaxCost)
	s.IdleTimeout, s.ReminderRounds = cmp.Or(top.IdleTimeout, s.IdleTimeout), cmp.Or(top.ReminderRounds, s.ReminderRounds)
	s.Notify, s.Sandbox.Network = cmp.Or(top.Notify, s.Notify), cmp.Or(top.Sandbox.Network, s.Sandbox.Network)
	s.Allow, s.Deny = append(s.Allow, top.Allow...), append(s.Deny, top.Deny...)
	s.AddDirs, s.Hooks = append(s.AddDirs, top.AddDirs...), append(s.Hooks, top.Hooks...)
	s.Ask, s.ClaudeSettings = append(s.Ask, top.Ask...), cmp.Or(top.ClaudeSettings, s.ClaudeSettings)
	s.PassEnv, s.ProofNetwork = append(s.PassEnv, top.PassEnv...), append(s.ProofNetwork, top.ProofNetwork...)
	s.Screen.overlay(top.Screen)
	s.Prove, s.Strict = cmp.Or(top.Prove, s.Prove), cmp.Or(top.Strict, s.Strict)
	s.AcceptTestChanges = cmp.Or(top.AcceptTestChanges, s.AcceptTestChanges)
	s.Parallel, s.TestFiles = cmp.Or(top.Parallel, s.Parallel), append(s.TestFiles, top.TestFiles...)
	maps.Copy(s.Providers, top.Providers)
	maps.Copy(s.MCP, top.MCP)
	maps.Copy(s.LSP, top.LSP)
	maps.Copy(s.AgentModels, top.AgentModels)
}

func parse(path, text string) (Settings, error) {
	var s Settings
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&s)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return s, fmt.Errorf("%s:%d: unknown key %s", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		lines := strings.Split(text, "\n")
		written := lines[min(line, len(lines))-1]
		if r, _ := utf8.DecodeRuneInString(written[min(max(column-1, 0), len(written)):]); r > '~' && r != utf8.RuneError {
			return s, fmt.Errorf("%s:%d: %s: it has %#U, where TOML takes only ASCII spaces, quotes and punctuation", path, line, keyOn(written), r)
		}
		return s, fmt.Errorf("%s:%d: %s: %s", path, line, keyOn(written), inPlainWords(bad))
	}
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	for i := range s.Hooks {
		s.Hooks[i].Path = path
	}
	return s, nil
}

// inPlainWords says what a key takes, where the library would name a Go type.
func inPlainWords(err error) string {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	mismatch := regexp.MustCompile(`^cannot decode TOML (.+?) into (?:struct field .+? of type )?(.+)$`).FindStringSubmatch(message)
	if mismatch == nil {
		return message
	}
	want := map[string]string{"string": "a string in quotes", "int": "a whole number", "float64": "a number", "bool": "true or false"}[mismatch[2]]
	if strings.HasPrefix(mismatch[2], "[]") {
		want = "a list in [brackets]"
	}
	return fmt.Sprintf("wrong type (%s): it takes %s", mismatch[1], cmp.Or(want, "a table"))
}

// keyOn leaves the value out, since it may be a secret.
func keyOn(line string) string {
	key, _, _ := strings.Cut(line, "=")
	return fmt.Sprintf("%.40s", strings.TrimSpace(key))
}

func (s Settings) check() error {
	if err := s.Screen.check(); err != nil {
		return err
	}
	if s.Mode != "" {
		if _, err := permit.ParseMode(s.Mode); err != nil {
			return err
		}
	}
	for _, rule := range s.Allow {
		if err := permit.CheckRule(rule); err != nil {
			return err
		}
	}
	for _, rule := range slices.Concat(s.Deny, s.Ask) {
		if strings.HasPrefix(rule, "ignore(") {
			continue // the gate reads the file, from the project
		}
		if err := permit.CheckGuard(rule); err != nil {
			return err
		}
	}
	if s.Parallel < 0 || s.Parallel > MaxCopies {
		return fmt.Errorf("parallel is %d, but must be from 1 to %d", s.Parallel, MaxCopies)
	}
	for _, glob := range s.TestFiles {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("test_files has %q, which is not a glob", glob)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.LSP)) {
		if err := lsp.Check(name, s.LSP[name]); err != nil {
			return err
		}
	}
	const largest = 1e9
	numbers := map[string]float64{"context": float64(s.Context), "max_rounds": float64(s.MaxRounds), "max_cost": s.MaxCost,
		"idle_timeout": s.IdleTimeout, "reminder_rounds": float64(*cmp.Or(s.ReminderRounds, new(0)))}
	for _, h := range s.Hooks {
		if h.Command == "" {
			return fmt.Errorf("the %s hook has no command", h.Event)
		}
		if _, err := hook.Middleware(hook.Hook{Event: h.Event, Match: h.Match, Run: new(hook.Shell).Command(h.Command, 0), ClaudeCode: h.ClaudeCode}); err != nil {
			return err
		}
		if h.If != "" {
			if err := permit.CheckGuard(h.If); err != nil {
				return err
			}
		}
		numbers["the timeout of "+h.Command] = h.Timeout
	}
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		if n := numbers[name]; !(n >= 0 && n <= largest) {
			return fmt.Errorf("%s is %v, but must be from 0 to %.0f", name, n, largest)
		}
	}
	return nil
}

// Seconds turns a setting that is a number of seconds into a duration.
func Seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
