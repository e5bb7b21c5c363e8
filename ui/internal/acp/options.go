package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/ui/internal/command"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/cairn/cairn/tools/permit"
	"github.com/cairn/cairn/ui/internal/engine"
)

const (
	listPatience = 10 * time.Second
	// ownEffort is the choice that leaves the effort to the model.
	ownEffort = "default"
)

var modes = []sdk.SessionMode{
	{Id: sdk.SessionModeId(permit.Ask), Name: "Ask", Description: new("Asks before an edit, and before a command that may change something")},
	{Id: sdk.SessionModeId(permit.Edits), Name: "Edits", Description: new("Edits the project's files without asking")},
	{Id: sdk.SessionModeId(permit.Auto), Name: "Auto", Description: new("Also runs commands without asking, in the sandbox")},
	{Id: sdk.SessionModeId(permit.Plan), Name: "Plan", Description: new("Only reads, and writes a plan for /run")},
}

func (s *session) modes() *sdk.SessionModeState {
	return &sdk.SessionModeState{AvailableModes: modes, CurrentModeId: sdk.SessionModeId(s.conversation.Workspace.Gate.Mode())}
}

func (s *session) options() []sdk.SessionConfigOption {
	cfg := s.conversation.Config()
	var modeNames []string
	for _, mode := range modes {
		modeNames = append(modeNames, string(mode.Id))
	}
	s.mu.Lock()
	models := s.models
	s.mu.Unlock()
	all := []sdk.SessionConfigOption{choice("mode", "Mode", sdk.SessionConfigOptionCategoryMode, string(s.conversation.Workspace.Gate.Mode()), modeNames),
		choice("model", "Model", sdk.SessionConfigOptionCategoryModel, cmp.Or(cfg.Model, "none"), models)}
	if efforts := command.Efforts(s.conversation); len(efforts) > 0 {
		all = append(all, choice("effort", "Effort", sdk.SessionConfigOptionCategoryThoughtLevel, cmp.Or(cfg.Effort, ownEffort), append([]string{ownEffort}, efforts...)))
	}
	return all
}

func choice(id sdk.SessionConfigId, name string, category sdk.SessionConfigOptionCategory, current string, values []string) sdk.SessionConfigOption {
	if !slices.Contains(values, current) {
		values = append([]string{current}, values...)
	}
	var options sdk.SessionConfigSelectOptionsUngrouped
	for _, value := range values {
		options = append(options, sdk.SessionConfigSelectOption{Name: value, Value: sdk.SessionConfigValueId(value)})
	}
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{Type: "select", Id: id, Name: name, Category: &category,
		CurrentValue: sdk.SessionConfigValueId(current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &options}}}
}

// sendOptions tells of the mode in both of the ways that editors know.
func (s *session) sendOptions() {
	s.update(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{SessionUpdate: "current_mode_update", CurrentModeId: s.modes().CurrentModeId}})
	s.update(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{SessionUpdate: "config_option_update", ConfigOptions: s.options()}})
}

// listModels asks the model's own provider and those of the config which models they have. With no
// model yet, it asks all that have a key.
func (s *session) listModels() {
	ctx, cancel := context.WithTimeout(s.life, listPatience)
	defer cancel()
	cfg := s.conversation.Config()
	sources := engine.Sources(cfg)
	own := "openai"
	if i := slices.IndexFunc(sources, func(source engine.Source) bool { return strings.HasPrefix(cfg.Model, source.Name("")) }); i >= 0 {
		own = sources[i].Provider
	}
	var models []string
	for _, source := range sources {
		_, configured := cfg.Providers[source.Provider]
		if wanted := source.Ready && (configured || cfg.Model == "") || source.Provider == own && (source.Ready || source.Local); !wanted {
			continue
		}
		names, _ := source.Models(ctx, cfg) // /model takes any name, listed or not
		for _, name := range names {
			if source.Provider != own || name != cfg.Model {
				models = append(models, source.Name(name))
			}
		}
	}
	if len(models) > 0 && s.life.Err() == nil {
		s.mu.Lock()
		s.models = models
		s.mu.Unlock()
		s.sendOptions()
	}
}

func (s *session) set(option sdk.SessionConfigId, value string) error {
	cfg := s.conversation.Config()
	switch option {
	case "mode":
		return s.conversation.Workspace.Gate.SetMode(permit.Mode(value))
	case "model":
		if value == "" || value == "none" {
			return errors.New("name a model, as PROVIDER:NAME")
		} else if value != cfg.Model {
			cfg.Model, cfg.Effort = value, ""
		}
	case "effort":
		cfg.Effort = value
		if value == ownEffort {
			cfg.Effort = ""
		}
	default:
		return fmt.Errorf("there is no option %.40q: there are mode, model and effort", option)
	}
	return command.UseModel(s.conversation, cfg)
}

func (s *server) SetSessionMode(_ context.Context, request sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	_, err := s.set(request.SessionId, "mode", string(request.ModeId))
	return sdk.SetSessionModeResponse{}, err
}

func (s *server) SetSessionConfigOption(_ context.Context, request sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	if request.ValueId == nil {
		return sdk.SetSessionConfigOptionResponse{}, failure(codeInvalidParams, errors.New("none of cairn's options is a boolean"))
	}
	options, err := s.set(request.ValueId.SessionId, request.ValueId.ConfigId, string(request.ValueId.Value))
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: options}, err
}

func (s *server) set(id sdk.SessionId, option sdk.SessionConfigId, value string) ([]sdk.SessionConfigOption, error) {
	open, err := s.session(id)
	if err != nil {
		return nil, err
	}
	if err := open.set(option, value); err != nil {
		return nil, failure(codeInvalidParams, err)
	}
	open.sendOptions()
	return open.options(), nil
}
