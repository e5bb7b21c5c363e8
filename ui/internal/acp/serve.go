// Package acp is the front end for editors: it serves version 1 of the Agent Client Protocol.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/cairn/cairn/agent/model"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/engine"
	"github.com/cairn/cairn/ui/internal/record"
)

// The protocol's codes for errors.
const (
	codeInvalidParams = -32602
	codeInternal      = -32603
	codeSignIn        = -32000
	codeNotFound      = -32002
)

// Options are what the command line adds.
type Options struct {
	Version string
	// Load returns the settings for a project.
	Load func(config.Places) (config.Config, error)
}

// server is the agent's side of one connection.
type server struct {
	Options
	engine engine.Engine
	wire   *wire
	editor *sdk.AgentSideConnection

	mu       sync.Mutex
	offered  sdk.ClientCapabilities
	sessions map[sdk.SessionId]*session // nil once it is closing
}

// Serve returns when ctx ends or either pipe closes. By then the conversations are stored, and their commands have ended.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{Options: options, wire: newWire(out), sessions: map[sdk.SessionId]*session{}}
	messages, toSDK := io.Pipe()
	s.editor = sdk.NewAgentSideConnection(s, s.wire, messages)
	go s.wire.read(in, toSDK)
	select {
	case <-s.wire.closed:
		s.wire.finish(func(method string) bool { return method != sdk.AgentMethodSessionPrompt })
	case <-ctx.Done():
	}
	err := s.closeAll()
	s.wire.finish(func(string) bool { return true })
	return errors.Join(err, toSDK.Close(), ctx.Err())
}

func (s *server) closeAll() error {
	s.mu.Lock()
	open := slices.Collect(maps.Values(s.sessions))
	s.sessions = nil
	s.mu.Unlock()
	errs := make([]error, len(open))
	var closing sync.WaitGroup
	for i, session := range open {
		closing.Go(func() { errs[i] = session.close() })
	}
	closing.Wait()
	return errors.Join(errs...)
}

// failure puts the reason in the error's message, which is all that some editors show.
func failure(code int, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, model.ErrNoKey) {
		code = codeSignIn
	}
	if errors.Is(err, record.ErrNone) {
		code = codeNotFound
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}

func (s *server) Initialize(_ context.Context, request sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offered = request.ClientCapabilities
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "cairn", Version: s.Version},
		AuthMethods:     signIn(request.ClientCapabilities),
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
				Delete: &sdk.SessionDeleteCapabilities{}, AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
			},
		},
	}, nil
}

const signInID = "setup"

// signIn offers cairn's own screen, in an editor that can open a terminal. Any other is told what to run.
func signIn(offered sdk.ClientCapabilities) []sdk.AuthMethod {
	const name = "Choose a model and give its key"
	if offered.Auth.Terminal || string(offered.Meta["terminal-auth"]) == "true" {
		return []sdk.AuthMethod{{Terminal: &sdk.AuthMethodTerminalInline{Type: "terminal", Id: signInID, Name: name, Args: []string{"--setup"},
			Description: new("Opens cairn's list of providers. Leave with ctrl+c when you are done.")}}}
	}
	return []sdk.AuthMethod{{Agent: &sdk.AuthMethodAgent{Id: signInID, Name: name, Description: new("Run cairn in a terminal, and choose there.")}}}
}

// Authenticate reports whether the user has done that.
func (s *server) Authenticate(_ context.Context, request sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	if request.MethodId != signInID {
		return sdk.AuthenticateResponse{}, failure(codeInvalidParams, fmt.Errorf("the only way to sign in is %q", signInID))
	}
	places, err := config.Locate()
	if err != nil {
		return sdk.AuthenticateResponse{}, failure(codeInternal, err)
	}
	cfg, err := s.Load(places)
	if err == nil && cfg.Model == "" {
		return sdk.AuthenticateResponse{}, failure(codeSignIn, errNoModel)
	}
	return sdk.AuthenticateResponse{}, failure(codeInternal, err)
}

var errNoModel = errors.New("no model is chosen. Send /model PROVIDER:NAME, or run cairn in a terminal to choose one and give its key")

func (*server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (s *server) NewSession(_ context.Context, request sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	opened, err := s.open(setting{folder: request.Cwd, dirs: request.AdditionalDirectories, servers: request.McpServers})
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	s.wire.afterAnswer(opened.id, opened.greet) // until then the editor does not know the id
	return sdk.NewSessionResponse{SessionId: opened.id, Modes: opened.modes(), ConfigOptions: opened.options()}, nil
}

func (s *server) LoadSession(_ context.Context, request sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	opened, err := s.reopen(setting{request.SessionId, request.Cwd, request.AdditionalDirectories, request.McpServers})
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	opened.replay(true)
	opened.greet()
	return sdk.LoadSessionResponse{Modes: opened.modes(), ConfigOptions: opened.options()}, nil
}

func (s *server) ResumeSession(_ context.Context, request sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	opened, err := s.reopen(setting{request.SessionId, request.Cwd, request.AdditionalDirectories, request.McpServers})
	if err != nil {
		return sdk.ResumeSessionResponse{}, err
	}
	opened.replay(false)
	opened.greet()
	return sdk.ResumeSessionResponse{Modes: opened.modes(), ConfigOptions: opened.options()}, nil
}

func (s *server) reopen(how setting) (*session, error) {
	if how.id == "" || how.id == record.Latest {
		return nil, failure(codeNotFound, fmt.Errorf("%w %q", record.ErrNone, how.id))
	}
	if err := s.drop(how.id); err != nil {
		return nil, err
	}
	return s.open(how)
}

// drop closes a conversation, if it is open.
func (s *server) drop(id sdk.SessionId) error {
	s.mu.Lock()
	open := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if open == nil {
		return nil
	}
	return failure(codeInternal, open.close())
}

func (s *server) session(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open := s.sessions[id]; open != nil {
		return open, nil
	}
	return nil, failure(codeNotFound, fmt.Errorf("the conversation %.80q is not open: load it first", id))
}

func (s *server) CloseSession(_ context.Context, request sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, s.drop(request.SessionId)
}

// Cancel has nothing to do, since the SDK ends the prompt's context.
func (*server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (s *server) DeleteSession(_ context.Context, request sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	if err := s.drop(request.SessionId); err != nil {
		return sdk.DeleteSessionResponse{}, err
	}
	all, err := list(nil)
	if i := slices.IndexFunc(all, func(info sdk.SessionInfo) bool { return info.SessionId == request.SessionId }); i >= 0 {
		var places config.Places
		if places, err = config.LocateAt(all[i].Cwd); err == nil {
			err = record.Delete(places, string(request.SessionId))
		}
	}
	return sdk.DeleteSessionResponse{}, failure(codeInternal, err)
}

func (*server) ListSessions(_ context.Context, request sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	all, err := list(request.Cwd)
	return sdk.ListSessionsResponse{Sessions: all}, failure(codeInvalidParams, err)
}

// list returns the conversations of one folder, or of all that still exist, newest first.
func list(folder *string) ([]sdk.SessionInfo, error) {
	var folders []string
	if folder != nil {
		folders = []string{*folder}
	} else if places, err := config.LocateAt("/"); err == nil {
		folders = record.Folders(places)
	}
	all := []sdk.SessionInfo{}
	for _, folder := range folders {
		places, err := locate(folder)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		stored, err := record.List(places)
		if err != nil {
			return nil, err
		}
		for _, c := range stored {
			all = append(all, sdk.SessionInfo{SessionId: sdk.SessionId(c.ID), Cwd: folder, Title: &c.Title, UpdatedAt: new(c.Modified.UTC().Format(time.RFC3339))})
		}
	}
	slices.SortStableFunc(all, func(a, b sdk.SessionInfo) int { return strings.Compare(*b.UpdatedAt, *a.UpdatedAt) })
	return all, nil
}

func locate(folder string) (config.Places, error) {
	folder = tools.FromWindows(folder) // an editor on Windows may start cairn in WSL
	if !filepath.IsAbs(folder) {
		return config.Places{}, fmt.Errorf("cwd must be an absolute path, and is %.200q", folder)
	}
	return config.LocateAt(folder)
}
