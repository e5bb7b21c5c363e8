package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/core/engine"
	"github.com/cairn/cairn/ui/internal/view/text"
)

// askTrust shows a project's config that does not count yet, and goes on with then unless it is trusted.
func (m *model) askTrust(then func()) {
	cfg := m.conversation.Config()
	if cfg.Untrusted == nil {
		then()
		return
	}
	v := newViewer("Trust this project's config?", func(width int) []string {
		intro := text.Line(cfg.Untrusted.Path) + " can run commands, allow calls and send your key elsewhere. Until you trust it, only its deny rules count.\n"
		return append(text.Yellow.Wrap(width, intro), text.Plain.Wrap(width, text.Squeeze(text.Prose(cfg.Untrusted.Text)))...)
	})
	opened := time.Now()
	v.dismissed = then
	v.keys = []binding{bind("y", "trust it", func(m *model) {
		// A key that was typed ahead, or within a sentence, is no answer.
		if time.Since(opened) > quiet && m.typingGap > quiet && m.ok(cfg.Trust(*cfg.Untrusted)) {
			m.next, m.quit = Restart, true
		}
	}), bind("n", "not now", v.dismiss)}
	m.open(v)
}

func (m *model) modelCommand(name string) {
	if !m.idle() {
		return
	}
	if name == "" {
		m.chooseModel()
	} else {
		m.tryModel(m.conversation.Config(), name)
	}
}

// chooseModel is the setup screen: where a model can come from, then which one.
func (m *model) chooseModel() {
	cfg := m.conversation.Config()
	p := newPicker("Choose a model", nil)
	p.note = "Pick where it comes from, or type PROVIDER:NAME."
	if m.conversation.Model() == "" {
		p.note = "cairn needs a model: a provider's key, or a server on this machine (Ollama, llama.cpp, LM Studio). " + p.note
	}
	p.typed = func(name string) { m.tryModel(cfg, name) }
	sources := engine.Sources(cfg)
	list := func() {
		var ready, others []option
		for _, s := range sources {
			switch {
			case s.Ready:
				ready = append(ready, option{s.Provider, s.Remark, func() { m.listModels(cfg, s) }})
			case s.IsCodingPlan():
				others = append(others, option{s.Provider, "a coding plan: paste its key, or set " + s.KeyEnv, func() { m.askKey(cfg, s) }})
			case s.KeyEnv != "":
				others = append(others, option{s.Provider, "paste a key, or set " + s.KeyEnv, func() { m.askKey(cfg, s) }})
			}
		}
		tour := option{"Take the tour", "a scripted run that needs no model", func() { m.next, m.quit = Tour, true }}
		p.set(slices.Concat(ready, []option{tour}, others))
	}
	list()
	m.open(p)
	for i, s := range sources {
		if s.Local {
			m.background(func(ctx context.Context) apply {
				probed := s.Probe(ctx, cfg)
				return func() { sources[i] = probed; list() }
			})
		}
	}
}

func (m *model) askKey(cfg config.Config, s engine.Source) {
	f := newField("The key for "+s.Provider+", which is stored for you alone", "", func(key string) {
		m.listModels(cfg.WithKey(s.KeyEnv, strings.TrimSpace(key)), s)
	})
	f.Masked = true
	m.open(f)
}

func (m *model) listModels(cfg config.Config, s engine.Source) {
	p := newPicker("Models at "+s.Provider, nil)
	p.note, p.typed = "Asking the server…", func(name string) { m.tryModel(cfg, s.Name(name)) }
	m.open(p)
	m.background(func(ctx context.Context) apply {
		names, err := s.Models(ctx, cfg)
		return func() {
			var all []option
			for _, name := range names {
				all = append(all, option{name, "", func() { p.typed(name) }})
			}
			if p.set(all); err != nil {
				p.note = fmt.Sprintf("%v\nYou can still type a model's name.", err)
			} else {
				p.note = ""
			}
		}
	})
}

// tryModel makes one real tool call, and uses the model if that works or the user insists.
func (m *model) tryModel(cfg config.Config, name string) {
	name, isLocal := engine.LocalModel(cfg, name)
	report := []text.Span{{Text: "Making one tool call…"}}
	v := newViewer("Trying "+name, func(width int) []string { return text.Wrap(width, report...) })
	use := func(m *model) {
		m.close(v)
		if cfg.Model = name; m.idle() && m.ok(m.conversation.UseModel(cfg)) && m.ok(cfg.SaveKeys()) && m.ok(cfg.SaveModel(name)) {
			m.chat.addNotice(text.Cyan, "Using "+name+". It is the default from now on, unless a flag or the config names another.")
			if isLocal {
				m.started(m.conversation.LoadModel())
			}
		}
	}
	if isLocal { // a trial would load it twice, and beside the model in use
		use(m)
		return
	}
	v.keys = []binding{bind("enter", "use it anyway", use)}
	m.open(v)
	m.background(func(ctx context.Context) apply {
		var faults []text.Span
		for _, finding := range engine.TryModel(ctx, cfg, name, func(string) {}) {
			if !finding.OK {
				faults = append(faults, text.Span{Text: text.Prose(finding.Topic+": "+finding.Text) + "\n", Style: text.Red})
			}
		}
		return func() {
			if report = faults; len(faults) == 0 && m.top() == layer(v) {
				use(m)
			}
			v.invalidate()
		}
	})
}

func (m *model) effortCommand(level string) {
	use := func(level string) {
		cfg := m.conversation.Config()
		if cfg.Effort = level; level == "default" {
			cfg.Effort = ""
		}
		if m.idle() {
			m.ok(m.conversation.UseModel(cfg))
		}
	}
	if level != "" {
		use(level)
		return
	}
	var all []option
	for _, level := range append([]string{"default"}, m.conversation.Efforts()...) {
		all = append(all, option{level, "", func() { use(level) }})
	}
	p := newPicker("Reasoning effort", all)
	p.typed = use
	m.open(p)
}
