package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/tools/mcp"
	"github.com/cairn/cairn/ui/internal/config"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/frontend"
)

// filePatience is how long the editor has to hand over or take a file's text.
const filePatience = 5 * time.Second

// setting is what the editor says of a conversation that it opens. A new one has no id.
type setting struct {
	id      sdk.SessionId
	folder  string
	dirs    []string
	servers []sdk.McpServer
}

// session is one open conversation.
type session struct {
	id           sdk.SessionId
	conversation *conversation.Conversation
	editor       *sdk.AgentSideConnection
	offered      sdk.ClientCapabilities
	// texts is nil if the editor offers none.
	texts *tools.Editor
	// root is the project's real path, and folder is how the editor spells it.
	root, folder string
	// reload reads its settings again.
	reload func() (config.Config, error)
	// life ends when the conversation closes.
	life context.Context
	end  context.CancelFunc
	// turn is held by the prompt that is being worked on.
	turn sync.Mutex
	feed feed

	mu sync.Mutex
	// models are those that the providers have listed.
	models []string
}

func (s *server) open(how setting) (*session, error) {
	cfg, err := s.configure(how)
	if err != nil {
		return nil, failure(codeInvalidParams, err)
	}
	s.mu.Lock()
	opened := &session{editor: s.editor, offered: s.offered, root: cfg.Project, folder: filepath.Clean(how.folder)}
	s.mu.Unlock()
	opened.reload = func() (config.Config, error) { return s.configure(how) }
	opened.texts = opened.files()
	opened.conversation, err = conversation.Open(&s.engine, cfg, conversation.Options{ID: string(how.id), Options: frontend.Options{Interactive: true, TakesCutReplies: true,
		NoQuestions: opened.offered.Elicitation == nil || opened.offered.Elicitation.Form == nil, Editor: opened.texts}})
	if err != nil {
		return nil, failure(codeInternal, err)
	}
	opened.id = sdk.SessionId(opened.conversation.Record.ID())
	opened.life, opened.end = context.WithCancel(context.Background())
	opened.conversation.User.Listen(opened.hear)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions == nil {
		return nil, failure(codeInternal, errors.Join(errors.New("cairn is leaving"), opened.close()))
	}
	s.sessions[opened.id] = opened
	return opened, nil
}

func (s *server) configure(how setting) (config.Config, error) {
	places, err := locate(how.folder)
	if err != nil {
		return config.Config{}, err
	}
	cfg, err := s.Load(places)
	if err != nil {
		return cfg, err
	}
	for _, dir := range how.dirs {
		if !filepath.IsAbs(dir) {
			return cfg, fmt.Errorf("additionalDirectories must be absolute paths, and one is %.200q", dir)
		}
	}
	cfg.AddDirs = append(cfg.AddDirs, how.dirs...)
	cfg.Dirs = cfg.AddDirs
	for _, server := range how.servers {
		switch {
		case server.Stdio != nil:
			env := map[string]string{}
			for _, variable := range server.Stdio.Env {
				env[variable.Name] = variable.Value
			}
			cfg.MCP[server.Stdio.Name] = mcp.Server{Command: server.Stdio.Command, Args: server.Stdio.Args, Env: env}
		case server.Http != nil:
			cfg.MCP[server.Http.Name] = mcp.Server{URL: server.Http.Url, Headers: headers(server.Http.Headers)}
		case server.Sse != nil:
			cfg.MCP[server.Sse.Name] = mcp.Server{URL: server.Sse.Url, Headers: headers(server.Sse.Headers), SSE: true}
		default:
			return cfg, errors.New("an MCP server must speak stdio, http or sse")
		}
	}
	return cfg, nil
}

func headers(list []sdk.HttpHeader) map[string]string {
	table := map[string]string{}
	for _, header := range list {
		table[header.Name] = header.Value
	}
	return table
}

func (s *session) close() error {
	s.end()
	return s.conversation.Close()
}

// greet tells the editor what it can offer, at once and again when the servers and the providers have answered.
func (s *session) greet() {
	s.sendCommands()
	go func() {
		if s.conversation.Workspace.AwaitServers(s.life) {
			s.sendCommands()
		}
	}()
	go s.listModels()
}

// replay counts the stored conversation's cost, and may show all of it.
func (s *session) replay(shown bool) {
	stored := s.conversation.Record
	stored.Replay(func(event agent.Event) {
		if user, isUser := event.(agent.UserEvent); shown && isUser && user.Source == "" {
			s.update(sdk.UpdateUserMessageText(user.Text))
		} else if shown {
			s.hear(event)
		}
	})
	s.endCalls()
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.feed.cost = stored.Costs.Total().Cost
}

func (s *session) update(update sdk.SessionUpdate) {
	_ = s.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update}) // a closed pipe ends cairn
}

// path returns a file of the project as the editor knows it.
func (s *session) path(name string) string {
	if rest, inProject := strings.CutPrefix(name, s.root+"/"); inProject {
		name = rest
	} else if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		home, _ := os.UserHomeDir() // the tool reports that there is none
		name = filepath.Join(home, rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.folder, name)
}

// files returns the way to the editor's text, or nil if it offers none.
func (s *session) files() *tools.Editor {
	if !s.offered.Fs.ReadTextFile {
		return nil
	}
	editor := &tools.Editor{Read: func(ctx context.Context, path string) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, filePatience)
		defer cancel()
		answer, err := s.editor.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: s.id, Path: s.path(path)})
		return answer.Content, err
	}}
	if s.offered.Fs.WriteTextFile {
		editor.Write = func(ctx context.Context, path, text string) error {
			ctx, cancel := context.WithTimeout(ctx, filePatience)
			defer cancel()
			_, err := s.editor.WriteTextFile(ctx, sdk.WriteTextFileRequest{SessionId: s.id, Path: s.path(path), Content: text})
			return err
		}
	}
	return editor
}

func (s *session) noteChanged(paths []string) {
	if s.texts == nil {
		return
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.root, path)
		}
		s.texts.Changed(path)
	}
}
