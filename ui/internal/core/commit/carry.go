package commit

import (
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/cairn/cairn/tools/snapshot"
)

// Changes are merged as git stores files, after its filters and its line endings.

// conflictError means that a step's change cannot be told apart from other changes to a file.
type conflictError struct{ path string }

func (e conflictError) Error() string {
	return fmt.Sprintf("its change to %s builds on changes that are in no commit. Commit those first", e.path)
}

// cleaned returns a change as git would store its two sides.
func (r *Repository) cleaned(ctx context.Context, c snapshot.Change, tracksModes bool) (_ snapshot.Change, err error) {
	c.Path = r.prefix + c.Path
	for _, side := range []*snapshot.Content{&c.Before, &c.After} {
		if side.Blob == "" {
			*side = snapshot.Content{}
			continue
		}
		data, err := r.files.Read(*side)
		if err != nil {
			return c, fmt.Errorf("%s: %w", c.Path, err)
		}
		mode, filters := plainMode, "--path="+c.Path
		if side.Type()&fs.ModeSymlink != 0 {
			mode, filters = linkMode, "--no-filters"
		} else if side.Type()&0o100 != 0 && tracksModes {
			mode = executableMode
		}
		id, err := r.git(ctx, string(data), "hash-object", "-w", filters, "--stdin")
		if err != nil {
			return c, err
		}
		if *side, err = r.contentOf(ctx, entry{mode, strings.TrimSpace(id)}); err != nil {
			return c, err
		}
	}
	return c, nil
}

// contentOf puts what git holds among the snapshots, where it can be merged and shown.
func (r *Repository) contentOf(ctx context.Context, e entry) (snapshot.Content, error) {
	if e == (entry{}) {
		return snapshot.Content{}, nil
	}
	mode, err := strconv.ParseUint(e.mode, 8, 32)
	if err != nil {
		return snapshot.Content{}, err
	}
	data, err := r.git(ctx, "", "cat-file", "blob", e.id)
	if err != nil {
		return snapshot.Content{}, err
	}
	return r.files.Store(uint32(mode), []byte(data))
}

// carry makes a cleaned change to what a commit or the index holds. It returns the new entry, and what that changes.
func (r *Repository) carry(ctx context.Context, c snapshot.Change, onto entry) (entry, snapshot.Change, error) {
	old, err := r.contentOf(ctx, onto)
	if err != nil {
		return onto, c, err
	}
	merged, ok, err := r.files.Carry(c, old)
	if err == nil && !ok {
		merged, ok, err = r.carryAcrossLineEnds(c, old)
	}
	made := snapshot.Change{Path: c.Path, Before: old, After: merged}
	switch {
	case err != nil:
		return onto, made, err
	case !ok:
		return onto, made, conflictError{c.Path}
	case merged.Blob == "":
		return entry{}, made, nil
	}
	data, err := r.files.Read(merged)
	if err != nil {
		return onto, made, err
	}
	id, err := r.git(ctx, string(data), "hash-object", "-w", "--no-filters", "--stdin")
	return entry{strconv.FormatUint(uint64(merged.Mode), 8), strings.TrimSpace(id)}, made, err
}

// carryAcrossLineEnds is for a file that was committed with CRLF. git add leaves such a file alone,
// though hash-object converts it.
func (r *Repository) carryAcrossLineEnds(c snapshot.Change, onto snapshot.Content) (snapshot.Content, bool, error) {
	for _, side := range []*snapshot.Content{&c.Before, &c.After} {
		data, err := r.files.Read(*side)
		if err != nil || side.Blob == "" || strings.Contains(string(data), "\r") {
			return onto, false, err
		}
		if *side, err = r.files.Store(side.Mode, []byte(strings.ReplaceAll(string(data), "\n", "\r\n"))); err != nil {
			return onto, false, err
		}
	}
	return r.files.Carry(c, onto)
}
