package slash

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/command"

	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

func setModel(s Screen, name string) {
	switch {
	case !s.Idle():
	case name == "":
		ChooseModel(s)
	default:
		tryModel(s, s.Conversation().Config(), name)
	}
}

// ChooseModel is the setup screen: where a model can come from, then which one.
func ChooseModel(s Screen) {
	cfg := s.Conversation().Config()
	p := dialog.NewPicker(words.Say("Choose a model"), nil)
	p.Note = words.Say("Pick where it comes from, or type PROVIDER:NAME.")
	if cfg.Model == "" {
		p.Note = words.Say("cairn needs a model: a provider's key, or a server on this machine (Ollama, llama.cpp, LM Studio).") + " " + p.Note
	}
	p.Typed = func(name string) { tryModel(s, cfg, name) }
	sources := engine.Sources(cfg)
	p.Set(sourceOptions(s, cfg, sources))
	s.Open(p)
	for i, source := range sources {
		if !source.Local {
			continue
		}
		s.Background(func(ctx context.Context) func() {
			probed := source.Probe(ctx, cfg)
			return func() {
				sources[i] = probed
				p.Set(sourceOptions(s, cfg, sources))
			}
		})
	}
}

func sourceOptions(s Screen, cfg config.Config, sources []engine.Source) []widget.Option {
	var ready, others []widget.Option
	for _, source := range sources {
		option := widget.Option{Label: source.Provider, Choose: func() { askKey(s, cfg, source) }}
		switch {
		case source.Ready:
			option.Remark, option.Choose = words.Message(source.Remark), func() { listModels(s, cfg, source) }
			ready = append(ready, option)
		case source.IsCodingPlan():
			option.Remark = words.Say("a coding plan: paste its key, or set %s", source.KeyEnv)
			others = append(others, option)
		case source.KeyEnv != "":
			option.Remark = words.Say("paste a key, or set %s", source.KeyEnv)
			others = append(others, option)
		}
	}
	tour := widget.Option{Label: words.Say("Take the tour"), Remark: words.Say("a scripted run that needs no model"), Choose: func() { s.Leave(Tour) }}
	own := widget.Option{Label: words.Say("Your own address"), Remark: words.Say("a relay or a gateway: its address, key and API"), Choose: func() { askAddress(s, cfg, "") }}
	return slices.Concat(ready, []widget.Option{tour, own}, others)
}

func askAddress(s Screen, cfg config.Config, typed string) {
	s.Open(dialog.NewField(words.Say("The address, such as https://relay.example.com/v1"), typed, func(typed string) {
		address, err := config.CheckAddress(typed)
		if !s.OK(err) {
			askAddress(s, cfg, typed)
			return
		}
		f := dialog.NewField(words.Say("Its key, if it needs one, which is stored for you alone"), "", func(key string) {
			askAPI(s, cfg, address, strings.TrimSpace(key))
		})
		f.Text.Masked = true
		s.Open(f)
	}))
}

func askAPI(s Screen, cfg config.Config, address, key string) {
	option := func(api, label, remark string) widget.Option {
		return widget.Option{Label: label, Remark: remark, Choose: func() {
			cfg, name := cfg.WithProvider(address, key, api)
			listModels(s, cfg, engine.Source{Provider: name})
		}}
	}
	s.Open(dialog.NewPicker(words.Say("Which API does it speak?"), []widget.Option{
		option("chat", "OpenAI Chat Completions", words.Say("most servers")),
		option("messages", "Anthropic Messages", words.Say("an address that is meant for Claude Code")),
		option("responses", "OpenAI Responses", words.Say("an address that is meant for Codex")),
	}))
}

func askKey(s Screen, cfg config.Config, source engine.Source) {
	f := dialog.NewField(words.Say("The key for %s, which is stored for you alone", source.Provider), "", func(key string) {
		listModels(s, cfg.WithKey(source.KeyEnv, strings.TrimSpace(key)), source)
	})
	f.Text.Masked = true
	s.Open(f)
}

func listModels(s Screen, cfg config.Config, source engine.Source) {
	p := dialog.NewPicker(words.Say("Models at %s", source.Provider), nil)
	p.Note = words.Say("Asking the server…")
	p.Typed = func(name string) { tryModel(s, cfg, source.Name(name)) }
	s.Open(p)
	s.Background(func(ctx context.Context) func() {
		names, err := source.Models(ctx, cfg)
		return func() {
			var models []widget.Option
			for _, name := range names {
				models = append(models, widget.Option{Label: name, Choose: func() { p.Typed(name) }})
			}
			p.Set(models)
			p.Note = ""
			if err != nil {
				p.Note = words.Error(err) + "\n" + words.Say("You can still type a model's name.")
			}
		}
	})
}

// tryModel makes one real tool call, and uses the model if that works or the user insists.
func tryModel(s Screen, cfg config.Config, name string) {
	name, isLocal := engine.LocalModel(cfg, name)
	if isLocal { // a trial would load it twice, and beside the model in use
		if useModel(s, cfg, name) {
			s.Started(command.LoadModel(s.Conversation()))
		}
		return
	}
	v := dialog.NewText(words.Say("Trying %s", name), words.Say("Making one tool call…"))
	v.Offer(keys.Confirm, words.Say("use it anyway"), func() { useModel(s, cfg, name) })
	s.Open(v)
	s.Background(func(ctx context.Context) func() {
		var faults []string
		for _, finding := range engine.TryModel(ctx, cfg, name, func(string) {}) {
			if !finding.OK {
				faults = append(faults, text.Prose(words.Message(finding.Topic)+": "+words.Message(finding.Text)))
			}
		}
		return func() {
			v.Page.Set(widget.Text(theme.Failure, strings.Join(faults, "\n")))
			if len(faults) == 0 && !v.Closed() {
				v.Close()
				useModel(s, cfg, name)
			}
		}
	})
}

func useModel(s Screen, cfg config.Config, name string) bool {
	cfg.Model = name
	used := s.Idle() && s.OK(command.UseModel(s.Conversation(), cfg)) && s.OK(cfg.SaveKeys()) && s.OK(cfg.SaveProviders()) && s.OK(cfg.SaveModel(name))
	if used {
		s.Notice(theme.Accent, words.Say("Using %s. It is the default from now on, unless a flag or the config names another.", name))
	}
	return used
}

func setEffort(s Screen, level string) {
	use := func(level string) {
		cfg := s.Conversation().Config()
		cfg.Effort = level
		if level == "default" {
			cfg.Effort = ""
		}
		if s.Idle() {
			s.OK(command.UseModel(s.Conversation(), cfg))
		}
	}
	if level != "" {
		use(level)
		return
	}
	var levels []widget.Option
	for _, level := range append([]string{"default"}, command.Efforts(s.Conversation())...) {
		levels = append(levels, widget.Option{Label: level, Choose: func() { use(level) }})
	}
	p := dialog.NewPicker(words.Say("Reasoning effort"), levels)
	p.Typed = use
	s.Open(p)
}
