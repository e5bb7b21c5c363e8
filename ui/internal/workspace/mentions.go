package workspace

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
	"github.com/cairn/cairn/tools"
)

const (
	mostMentions = 20
	// mostTried bounds the words of a prompt that are looked for on disk, and longestName each of them.
	mostTried, longestName = 1000, 1024
)

var (
	// A mention ends at a space, unless it is quoted or escaped. No space is needed before it in Chinese.
	mention = lazyPattern(`(?:^|\W)@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\[^\n]|[^\s@]|\b@|/@)+))`)
	// A terminal types a file that is dragged in as a whole path, which it quotes or escapes if need be.
	draggedImage = lazyPattern(`(?i)"([^"\n]+` + imageEnding + `)"|'([^'\n]+` + imageEnding + `)'|((?:\\[^\n]|[^\s"'])+` + imageEnding + `)\b`)
	lineRange    = lazyPattern(`^(?::|#L?)(\d{1,9})(?:-L?(\d{1,9}))?`)
	escape       = lazyPattern(`\\(.)`)
)

const imageEnding = `\.(?:png|jpe?g|gif|webp)`

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// attachment is a file that a prompt names, as the arguments of a read.
type attachment struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

func (a attachment) String() string {
	if a.Limit == 0 {
		return "@" + a.Path
	}
	return fmt.Sprintf("@%s:%d-%d", a.Path, a.Offset, a.Offset+a.Limit-1)
}

// Mentions reads the files that a prompt names with @, and the images that were dragged into it,
// under the same approvals as the model's reads.
func (w *Workspace) Mentions() agent.Middleware {
	return agent.Middleware{OnPrompt: func(ctx context.Context, run *agent.Run, prompt *agent.Message) error {
		files, missing := w.mentioned(prompt.Text)
		if len(missing) > 0 {
			run.Emit(agent.Notice(notice.New("Not attached, since there is no such file: %s", strings.Join(missing, " "))))
		}
		if len(files) > mostMentions {
			run.Emit(agent.Notice(notice.New("Only the first %d files are attached.", mostMentions)))
			files = files[:mostMentions]
		}
		for _, file := range files {
			result := run.Do(ctx, w.readOf(file))
			prompt.Images = append(prompt.Images, result.Images...)
			if len(result.Images) > 0 {
				continue
			}
			if err := run.Tell("attachment", file.String()+"\n"+result.Output); err != nil {
				return err
			}
		}
		return w.attachResources(ctx, run, prompt)
	}}
}

// mentioned returns the files that a prompt names, and the mentions that look like files but are none.
func (w *Workspace) mentioned(prompt string) (files []attachment, missing []string) {
	add := func(file attachment) {
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	if strings.Contains(prompt, "@") {
		for _, word := range mentionWords(prompt) {
			if _, isResource := w.resourceAt(word); isResource {
				continue
			}
			if file, found := w.fileAtStart(word); found {
				add(file)
			} else if looksLikeFile(word) && len(missing) < mostMentions {
				missing = append(missing, "@"+word)
			}
		}
	}
	if strings.ContainsAny(prompt, `/\`) {
		for _, match := range draggedImage().FindAllStringSubmatch(prompt, mostTried) {
			if path, found := w.draggedFile(match[1] + match[2] + match[3]); found {
				add(attachment{Path: path})
			}
		}
	}
	return files, missing
}

func mentionWords(prompt string) (words []string) {
	for len(words) < mostTried {
		at := mention().FindStringSubmatchIndex(prompt)
		if at == nil {
			break
		}
		for group := 2; group < len(at); group += 2 {
			if at[group] >= 0 {
				words = append(words, prompt[at[group]:at[group+1]])
			}
		}
		prompt = prompt[at[1]:]
	}
	return words
}

// fileAtStart finds the longest file name that word starts with. What follows it is a range of
// lines, punctuation, or the rest of a sentence in a language that has no spaces.
func (w *Workspace) fileAtStart(word string) (attachment, bool) {
	for end := min(len(word), longestName); end > 0; end-- {
		name, rest := word[:end], word[end:]
		if !endsName(rest) || strings.Trim(name, "./") == "" {
			continue
		}
		for _, path := range []string{name, tools.FromWindows(name), escape().ReplaceAllString(name, "$1")} {
			if w.exists(path) {
				return withRange(path, rest), true
			}
		}
	}
	return attachment{}, false
}

// endsName reports whether a name can end where rest begins.
func endsName(rest string) bool {
	switch {
	case rest == "":
		return true
	case rest[0] >= utf8.RuneSelf:
		return utf8.RuneStart(rest[0]) && !strings.Contains(rest, "/")
	case rest[0] == '.': // a full stop, and not an extension
		return strings.Trim(rest, `.)"'`) == ""
	}
	return strings.ContainsRune(",;:!?)]#'\"`", rune(rest[0]))
}

func withRange(path, rest string) attachment {
	lines := lineRange().FindStringSubmatch(rest)
	if lines == nil {
		return attachment{Path: path}
	}
	first, _ := strconv.Atoi(lines[1]) // the pattern takes only digits
	last, err := strconv.Atoi(lines[2])
	if err != nil {
		last = first
	}
	first, last = max(min(first, last), 1), max(first, last, 1)
	return attachment{Path: path, Offset: first, Limit: last - first + 1}
}

// looksLikeFile tells a mistyped file from a decorator, a package or a person.
func looksLikeFile(word string) bool {
	known := strings.Fields(".c .cpp .css .go .h .html .java .jpg .js .json .md .pdf .png .py .rs .sh .toml .ts .tsx .txt .yaml .yml")
	name, _, _ := strings.Cut(word, ":")
	return slices.Contains(known, filepath.Ext(strings.TrimRight(name, ".,;!?)")))
}

// draggedFile takes only what a terminal would type, so that "delete logo.png" attaches nothing.
func (w *Workspace) draggedFile(word string) (path string, found bool) {
	if _, address, isAddress := strings.Cut(word, "file://"); isAddress {
		path, _ = url.PathUnescape(address) // one that is damaged names nothing
		return path, w.exists(path)
	}
	if path = tools.FromWindows(word); filepath.IsAbs(path) && w.exists(path) {
		return path, true
	}
	path = escape().ReplaceAllString(word, "$1")
	if path != word && w.exists(path) {
		return path, true
	}
	// The path may follow Chinese words with no space.
	start := strings.IndexFunc(path, func(r rune) bool { return r < utf8.RuneSelf })
	path = path[max(start, 0):]
	return path, (filepath.IsAbs(path) || strings.HasPrefix(path, "~/")) && w.exists(path)
}

func (w *Workspace) exists(path string) bool {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(w.cfg.Home, rest)
	} else if !filepath.IsAbs(path) && path != "" {
		path = filepath.Join(w.cfg.Project, path)
	}
	_, err := os.Stat(path)
	return err == nil
}

// Capped keeps attached text within the limit of a result. A longer one names a file with all of it.
func (w *Workspace) Capped(ctx context.Context, run *agent.Run, text string) string {
	return w.Kit.Cap().WrapTool(ctx, run, agent.Call{}, func(context.Context, agent.Call) agent.Result { return agent.Result{Output: text} }).Output
}
