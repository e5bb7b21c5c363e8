package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/tools/git"
)

// widestSubject is in columns.
const widestSubject = 72

// mostRewrites is how often a message that a hook has refused is written again.
const mostRewrites = 2

// ErrMessageRefused is in the error of a commit whose message a hook would not take.
var ErrMessageRefused = errors.New("a hook refused its message")

// Message returns the text with a pair of trailers for each check. Further lines of a check are
// indented, so that they stay in its trailer. A step with no check has a pair too if it is squashed
// with one that has, whose proof would otherwise speak for it.
func (c Commit) Message() string {
	var trailers []string
	checked := slices.ContainsFunc(c.Steps(), func(step todo.Step) bool { return step.Check != "" })
	for _, step := range c.Steps() {
		lines := slices.DeleteFunc(strings.Split(cmp.Or(step.Check, "none"), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
		pair := fmt.Sprintf("Cairn-Check: %s\nCairn-Proof: %s\n", strings.Join(lines, "\n "), cmp.Or(step.Proof, "unverified"))
		if checked && !slices.Contains(trailers, pair) {
			trailers = append(trailers, pair)
		}
	}
	return strings.TrimSpace(c.Text+"\n\n"+strings.Join(trailers, "")) + "\n"
}

// Subject returns the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Text, "\n")
	return subject
}

// textOf makes a message of a step's own words. If they are too long for a subject, they all go in the body.
func textOf(step todo.Step) string {
	words := cmp.Or(strings.Join(strings.Fields(step.Content), " "), fmt.Sprint("Step ", step.ID))
	if runewidth.StringWidth(words) <= widestSubject {
		return words
	}
	return shorten(words) + "\n\n" + wrap(words)
}

// shorten ends at the first clause that says enough, or else at a word.
func shorten(words string) string {
	start := runewidth.Truncate(words, widestSubject-1, "")
	for _, clauseEnd := range regexp.MustCompile(`[，。；：]|[,.;:] `).FindAllStringIndex(start, -1) {
		if clauseEnd[0] > len(start)/3 {
			return start[:clauseEnd[0]]
		}
	}
	if space := strings.LastIndex(start, " "); space > len(start)*2/3 {
		start = start[:space]
	}
	return start + "…"
}

func wrap(words string) (text string) {
	line := ""
	for word := range strings.FieldsSeq(words) {
		if line != "" && runewidth.StringWidth(line+" "+word) > widestSubject {
			text, line = text+line+"\n", ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	return text + line
}

// cleanText returns somebody's message as it can be committed. Only cairn says what was proved.
func cleanText(text string) (string, error) {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		line = strings.ToLower(strings.TrimSpace(line))
		return strings.HasPrefix(line, "cairn-check") || strings.HasPrefix(line, "cairn-proof")
	})
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, strings.Join(lines, "\n")))
	if text == "" {
		return "", notice.New("a commit needs a message")
	}
	return text, nil
}

// Examples returns the latest messages of the branch, which show its style.
func (s *Series) Examples(ctx context.Context) (messages []string) {
	log, _ := s.repository.Output(ctx, "log", "--no-show-signature", "--no-merges", "--max-count=15", "-z", "--format=%B") // a new branch has none
	for _, message := range git.Fields(log) {
		if text, err := cleanText(message); err == nil {
			messages = append(messages, text)
		}
	}
	return messages
}

// acceptedMessage returns c's message as the hooks leave it. One that they refuse is written again, unless it is the user's.
func (m *maker) acceptedMessage(ctx context.Context, c Commit, rewrite Rewrite) (string, error) {
	for rewrites := 0; ; rewrites++ {
		message, err := m.messageHooks(ctx, c.Message())
		if !errors.Is(err, ErrMessageRefused) || rewrite == nil || c.isUsers || rewrites == mostRewrites {
			return message, err
		}
		text, rewriteErr := rewrite(ctx, c, err.Error())
		if rewriteErr == nil {
			c.Text, rewriteErr = cleanText(text)
		}
		if rewriteErr != nil {
			return "", errors.Join(err, rewriteErr)
		}
	}
}
