package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/shell"
	"github.com/cairn/cairn/tools/secret"
)

// Mask returns text with a mask in place of each secret.
func (k *Kit) Mask(text string) string {
	k.secrets.Refresh()
	return k.secrets.Mask(text)
}

// learnNamedSecrets learns from the files of secrets that a command names, wherever they are: in another project, or in a commit.
func (k *Kit) learnNamedSecrets(ctx context.Context, effects agent.Effects) {
	if effects.Command == "" {
		return
	}
	script := shell.Parse(effects.Command, k.Abs(effects.Path))
	paths := script.Reads
	for _, c := range slices.Concat(script.Commands, script.Wrapped) {
		for word := range strings.FieldsSeq(c.Text) { // the parser leaves a pattern such as .env* unexpanded
			if secret.IsFile(strings.TrimSuffix(word, "*")) || secret.IsFile(word) {
				matches, _ := filepath.Glob(files.Abs(c.Dir, word)) // a bad pattern names nothing
				paths = append(paths, matches...)
			}
		}
		for _, word := range c.Words {
			if _, path, inCommit := strings.Cut(word, ":"); inCommit && c.Words[0] == "git" && secret.IsFile(path) {
				content, _ := git.Reading(c.Dir).Output(ctx, "cat-file", "blob", "--end-of-options", word) // then the command fails too
				k.secrets.AddFile([]byte(content))
			} else if secret.IsFile(word) {
				paths = append(paths, files.Abs(c.Dir, word))
			}
		}
	}
	if len(paths) > 0 {
		k.secrets.Refresh(paths...)
	}
}

// maskResult masks all the text of a result.
func (k *Kit) maskResult(result agent.Result) agent.Result {
	result.Output, result.Title = k.Mask(result.Output), k.secrets.Mask(result.Title)
	result.Metadata = maps.Clone(result.Metadata)
	for name, value := range result.Metadata {
		if text, isText := value.(string); isText && name != "path" { // a path is still to be used
			result.Metadata[name] = k.secrets.Mask(text)
		}
	}
	return result
}

// unmask returns the arguments of a call that would save or use masks as if they were values. A change
// to a file gets back the secrets that this same file has. Any other mask is an error.
func (k *Kit) unmask(effects agent.Effects, args json.RawMessage) (json.RawMessage, error) {
	changes := effects.Action == agent.Writes || effects.Action == agent.Edits
	masks := secret.Masks(string(args))
	if len(masks) == 0 || !changes && effects.Action != agent.Runs && effects.Action != agent.Unknown {
		return args, nil
	}
	if !changes {
		return nil, fmt.Errorf("%s is a mask, and not the secret that it hides. Have the program read the value from its file or variable", masks[0])
	}
	content, _ := files.ReadAll(k.Abs(effects.Path)) // what cannot be read has no secret to give
	secrets := k.secrets.Behind(string(content))
	for _, mask := range masks {
		text, has := secrets[mask]
		if !has && !bytes.Contains(content, []byte(mask)) {
			return nil, fmt.Errorf("%s is a mask, and hides no secret that %s has. Read the file again, or leave that value to the user", mask, effects.Path)
		}
		if has {
			quoted, _ := json.Marshal(text) // a string always can be
			args = bytes.ReplaceAll(args, []byte(mask), quoted[1:len(quoted)-1])
		}
	}
	return args, nil
}

// explainMasks adds a word for the model to output that has masks.
func explainMasks(output string) string {
	const note = "\n[cairn masks secrets. The real values are in place, and an edit of their file keeps them]"
	if len(secret.Masks(output)) == 0 || strings.Contains(output, note) {
		return output
	}
	return output + note
}
