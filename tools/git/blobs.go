package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// ReadBlobs gives each the bytes of the blobs with these ids, in order. It leaves out those of over limit bytes.
func (r Runner) ReadBlobs(ctx context.Context, ids []string, limit int, each func(id string, data []byte) error) error {
	if len(ids) == 0 {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := r.Command(ctx, "cat-file", "--batch", "--buffer")
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(ids, "\n")+"\n"), &stderr
	pipe, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	out := bufio.NewReader(pipe)
	for _, id := range ids {
		if err = readBlob(out, id, limit, each); err != nil {
			stop()
			break
		}
	}
	ended := cmd.Wait()
	return failure("cat-file", stderr.String(), cmp.Or(err, ended))
}

func readBlob(out *bufio.Reader, id string, limit int, each func(id string, data []byte) error) error {
	header, _ := out.ReadString('\n') // one that is cut short has no size
	size, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, id+" blob ")))
	if err != nil {
		return fmt.Errorf("the repository lacks the blob %s", id)
	}
	if size > limit {
		_, err = out.Discard(size + 1)
		return err
	}
	data := make([]byte, size+1) // a line break follows it
	if _, err := io.ReadFull(out, data); err != nil {
		return err
	}
	return each(id, data[:size])
}

// WriteBlobs stores count blobs as they are, and returns their ids.
func (r Runner) WriteBlobs(ctx context.Context, count int, blob func(i int) ([]byte, error)) ([]string, error) {
	if count == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "cairn-blobs-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	var paths strings.Builder
	for i := range count {
		path := filepath.Join(dir, strconv.Itoa(i))
		data, err := blob(i)
		if err = cmp.Or(err, os.WriteFile(path, data, 0o600)); err != nil {
			return nil, err
		}
		fmt.Fprintln(&paths, path)
	}
	ids, err := r.Feed(ctx, paths.String(), "hash-object", "-w", "--no-filters", "--stdin-paths")
	return strings.Fields(ids), err
}

// Clean returns data as git would store it for the file at path: after its filters, and with its
// line endings. It leaves nothing in the repository.
func (r Runner) Clean(ctx context.Context, path string, data []byte) ([]byte, error) {
	objects, err := os.MkdirTemp("", "cairn-objects-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(objects) }()
	apart := r.With("GIT_OBJECT_DIRECTORY=" + objects).Setting("core.safecrlf=false")
	id, err := apart.Feed(ctx, string(data), "hash-object", "-w", "--path="+path, "--stdin")
	if err != nil {
		return nil, err
	}
	cleaned, err := apart.Output(ctx, "cat-file", "blob", strings.TrimSpace(id))
	return []byte(cleaned), err
}

// Filtered returns those of paths that git changes in more than their line endings when it stores them.
func (r Runner) Filtered(ctx context.Context, paths []string) (map[string]bool, error) {
	out, err := r.Feed(ctx, nulTerminated(paths), "check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding")
	filtered := map[string]bool{}
	for fields := Fields(out); len(fields) >= 3; fields = fields[3:] {
		if value := fields[2]; value != "unspecified" && value != "unset" {
			filtered[fields[0]] = true
		}
	}
	return filtered, err
}

// Ignored returns those of paths that an ignore rule names, whether they are tracked or not.
func (r Runner) Ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	var plain []string
	for _, path := range paths {
		plain = append(plain, "./"+path) // a colon at the start would mean more than a name
	}
	out, err := r.Feed(ctx, nulTerminated(plain), "check-ignore", "--no-index", "-z", "--stdin")
	if exitCode(err) == 1 { // none is
		err = nil
	}
	ignored := map[string]bool{}
	for _, path := range Fields(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, err
}

func nulTerminated(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return strings.Join(paths, "\x00") + "\x00"
}
