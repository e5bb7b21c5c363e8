package permit

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/git"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/shell"
	"github.com/cairn/cairn/tools/snapshot"
)

// onlyStaged names a file whose staged version would be dropped, and is neither committed nor in the working
// tree, as after git add -p. It compares the files itself, since git would start the repository's filters.
func onlyStaged(ctx context.Context, repository git.Runner, loss shell.GitLoss) (name string) {
	top, _ := repository.Line(ctx, "rev-parse", "--show-toplevel") // outside a repository the command itself fails
	listed, _ := repository.Output(ctx, append([]string{"diff-index", "--cached", "-z", "--diff-filter=AM", "HEAD", "--"}, loss.Paths...)...)
	paths := map[string][]string{}
	for entry := range slices.Chunk(git.Fields(listed), 2) {
		const newMode, newID = 1, 3
		if words := strings.Fields(entry[0]); strings.HasPrefix(words[newMode], "100") {
			paths[words[newID]] = append(paths[words[newID]], entry[1])
		}
	}
	plain := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
	_ = repository.ReadBlobs(ctx, slices.Collect(maps.Keys(paths)), snapshot.MaxFileSize, func(id string, staged []byte) error { // as above
		isOnDisk := slices.ContainsFunc(paths[id], func(path string) bool {
			working, err := files.ReadAll(filepath.Join(top, path))
			return err == nil && bytes.Equal(plain(working), plain(staged))
		})
		if len(staged) > 0 && !isOnDisk {
			name = paths[id][0]
		}
		return nil
	})
	return name
}
