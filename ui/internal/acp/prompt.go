package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/protocol"
	"github.com/cairn/cairn/ui/internal/runner"
)

const maxBlocks = 1000

func (s *server) Prompt(ctx context.Context, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	open, err := s.session(request.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	if len(request.Prompt) > maxBlocks {
		return sdk.PromptResponse{}, failure(codeInvalidParams, fmt.Errorf("a prompt may have at most %d blocks", maxBlocks))
	}
	var m message
	for _, block := range request.Prompt {
		if err := m.add(block); err != nil {
			return sdk.PromptResponse{}, failure(codeInvalidParams, err)
		}
	}
	m.Text = strings.TrimSpace(m.Text)
	if m.Text == "" {
		return sdk.PromptResponse{}, failure(codeInvalidParams, errors.New("the prompt is empty"))
	}
	return open.prompt(ctx, m)
}

func (s *session) prompt(ctx context.Context, m message) (sdk.PromptResponse, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	s.conversation.User.Notices.Show(s.hear)
	s.takeUpModel()
	err := s.dispatch(ctx, m.Prompt)
	s.endCalls()
	done := s.feed.takeDone()
	response := sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}
	if used := done.Receipt.Usage; used.Input > 0 {
		response.Usage = &sdk.Usage{InputTokens: int64(used.Input), CachedReadTokens: new(int64(used.Cached)),
			OutputTokens: int64(used.Output), TotalTokens: int64(used.Input + used.Output)}
	}
	switch {
	case ctx.Err() != nil:
		response.StopReason = sdk.StopReasonCancelled
	case errors.Is(err, conversation.ErrNoModel):
		return response, failure(codeSignIn, errNoModel)
	case err != nil:
		return response, failure(codeInternal, err)
	case done.CutOff == agent.ByFilter:
		response.StopReason = sdk.StopReasonRefusal
		if done.Error != "" {
			s.hear(agent.NoticeEvent{Text: done.Error})
		}
	case done.Reason == protocol.Failed:
		return response, failure(codeInternal, errors.New(done.Error))
	case done.Reason == protocol.MaxRounds || done.Reason == protocol.MaxCost:
		response.StopReason = sdk.StopReasonMaxTurnRequests
	case done.CutOff == agent.AtOutputLimit:
		response.StopReason = sdk.StopReasonMaxTokens
	}
	return response, nil
}

// takeUpModel gives a conversation that has no model the one that the user has signed in with since.
func (s *session) takeUpModel() {
	if s.conversation.Config().Model != "" {
		return
	}
	if cfg, err := s.reload(); err == nil && cfg.Model != "" {
		_ = command.UseModel(s.conversation, cfg) // the prompt then says that there is none
	}
}

// work waits for the job that start begins, and stops it when ctx ends.
func (s *session) work(ctx context.Context, start func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		s.conversation.Wait()
	}()
	select {
	case <-ended:
	case <-ctx.Done():
		s.conversation.Interrupt()
		<-ended
	}
	return nil
}

// message is a prompt, put together from its blocks.
type message struct {
	runner.Prompt
}

func (m *message) add(block sdk.ContentBlock) error {
	switch {
	case block.Text != nil:
		m.say(block.Text.Text)
	case block.Image != nil:
		return m.addImage(block.Image.Data)
	case block.ResourceLink != nil:
		m.say(mention(block.ResourceLink.Uri))
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		file := block.Resource.Resource.TextResourceContents
		m.say("[" + placeOf(file.Uri) + "]")
		m.Attachments = append(m.Attachments, "@"+placeOf(file.Uri)+"\n"+file.Text)
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		file := block.Resource.Resource.BlobResourceContents
		if err := m.addImage(file.Blob); err != nil && strings.HasPrefix(file.Uri, "file:") {
			m.say(mention(file.Uri)) // the read tool takes more kinds of file
		} else if err != nil {
			return fmt.Errorf("%.200s: %w", file.Uri, err)
		}
	default:
		return errors.New("cairn takes text, images and files, and no other content")
	}
	return nil
}

// say keeps the words of two blocks apart.
func (m *message) say(words string) {
	if m.Text != "" && strings.TrimRight(m.Text, " \n") == m.Text && strings.TrimLeft(words, " \n") == words {
		m.Text += " "
	}
	m.Text += words
}

func (m *message) addImage(encoded string) error {
	image, err := tools.ReadImage(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err == nil {
		m.Images = append(m.Images, image)
		m.say(fmt.Sprintf("[image %d]", len(m.Images)))
	}
	return err
}

// placeOf returns a file's path, with the lines that a fragment such as L10:20 names. Another address stays as it is.
func placeOf(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return uri
	}
	if spelled := strings.TrimPrefix(address.Path, "/"); strings.Index(spelled, ":/") == 1 { // as in file:///C:/a
		address.Path = tools.FromWindows(spelled)
	}
	if lines := regexp.MustCompile(`^L(\d+)(?:[:-]L?(\d+))?$`).FindStringSubmatch(address.Fragment); lines != nil {
		return address.Path + ":" + lines[1] + "-" + cmp.Or(lines[2], lines[1])
	}
	return address.Path
}

// mention spells a link as one would type it, so that the file is read under the usual rules.
func mention(uri string) string {
	switch place := placeOf(uri); {
	case place == uri:
		return uri
	case strings.Contains(place, `"`):
		return "@'" + place + "'"
	default:
		return `@"` + place + `"`
	}
}
