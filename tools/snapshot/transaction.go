package snapshot

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/agent/notice"
)

const transactionSuffix = ".applying"

// transaction is a list of changes that is being made. It is on disk, and locked, from before the
// first change until its entry is in the journal: one that is found unlocked was killed.
type transaction struct {
	Version int `json:"version"`
	// Index is the one that its entry gets.
	Index int `json:"index"`
	// Temp is the name that a file has in its folder until it is complete.
	Temp    string   `json:"temp"`
	Changes []change `json:"changes"`
}

// commit makes r's changes and enters r in the journal, or does neither. The caller holds the turn.
// The changes are sorted by path, their contents are in the store, and each Before is what seen saw.
func (j *Journal) commit(ctx context.Context, seen *survey, r record, progress func(done, total int)) (index int, err error) {
	l, err := j.current()
	if err != nil {
		return -1, err
	}
	t := transaction{Version: version, Index: l.len(), Temp: ".cairn-" + rand.Text(), Changes: withClosedFolders(seen, r.Changes)}
	var file *os.File
	if err = j.checkpoint(); err == nil {
		file, err = writeLocked(j.file(j.conversation, transactionSuffix), func(file *os.File) error { return json.NewEncoder(file).Encode(t) })
	}
	if err != nil {
		return -1, fmt.Errorf("nothing was changed, because the way back could not be recorded: %w", err)
	}
	defer func() { _ = file.Close() }()

	err = j.apply(ctx, seen, t, progress)
	if err == nil {
		err = j.checkpoint()
	}
	if err == nil {
		r.Exact = true
		r.Changes = slices.DeleteFunc(slices.Clone(r.Changes), func(c change) bool { return folderStayed(seen.project, c) })
		index, err = j.add(r)
	}
	if err != nil {
		return -1, j.abort(t, err)
	}
	_ = j.checkpoint()
	_ = os.Remove(file.Name()) // the next start would see that its entry is there
	return index, nil
}

// checkpoint comes before each write of a transaction, and is where tests make one fail.
func (j *Journal) checkpoint() error {
	if j.fault == nil {
		return nil
	}
	return j.fault()
}

// abort takes back a transaction that failed for cause.
func (j *Journal) abort(t transaction, cause error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.rollBack(j.log, t); err != nil {
		j.log = nil // the next use tries again, if there is anything left to try
		return fmt.Errorf("%w. Taking back what had been done failed too: %w", cause, err)
	}
	return notice.New("%w. The files are as they were before", cause)
}

// recoverTransaction takes back the transaction that was running when its process was killed, if there was one.
func (j *Journal) recoverTransaction(l *log) error {
	file, err := j.claim(transactionSuffix, l)
	if file == nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var t transaction
	// One that is cut short had not begun, and one whose entry is there had ended.
	if json.NewDecoder(file).Decode(&t) != nil || t.Index < l.len() || !(&record{Changes: t.Changes}).sound() {
		return os.Remove(file.Name())
	}
	return j.rollBack(l, t)
}

// rollBack puts back what t has changed, and ends it. What cannot be put back, or has been changed
// again since, becomes an entry, so that a restore can still reach what was there before.
func (j *Journal) rollBack(l *log, t transaction) error {
	now, err := j.newSurvey()
	if err != nil {
		return err
	}
	removeTemps(now.project, t)
	back, err := reverse(now, t.Changes)
	if err != nil {
		return err
	}
	failure := j.apply(context.Background(), now, transaction{Temp: t.Temp, Changes: back}, nil)
	if now, err = j.newSurvey(); err != nil {
		return err
	}
	var left record
	for _, c := range t.Changes {
		state, err := now.look(c.Path)
		if err != nil {
			return errors.Join(failure, err)
		}
		left.note(c.Path, c.Before, state)
		left.Unsure = left.Unsure || state.Blob != "" && !state.same(c.Before) && !state.same(c.After)
	}
	if !left.empty() {
		if err := l.append(j.file(j.conversation, logSuffix), left); err != nil {
			return errors.Join(failure, err)
		}
	}
	return errors.Join(failure, os.Remove(j.file(j.conversation, transactionSuffix)))
}

// reverse returns the changes that take back as much of changes as has been made.
func reverse(now *survey, changes []change) (back []change, err error) {
	isFolder := map[name]bool{}
	for _, c := range changes {
		state, err := now.look(c.Path)
		if err != nil {
			return nil, err
		}
		parent, _ := now.look(c.Path.parent()) // it was looked at on the way
		// Between its steps a folder has other permissions, and a path that changes kind is empty.
		made := state.same(c.After) || state.isDir() && (c.Before.isDir() || c.After.isDir()) ||
			!state.exists() && c.Before.isDir() != c.After.isDir()
		if made && (parent.isDir() || isFolder[c.Path.parent()]) && (state.isDir() || !state.same(c.Before)) {
			back = append(back, change{Path: c.Path, Before: state, After: c.Before})
			isFolder[c.Path] = c.Before.isDir()
		}
	}
	return back, nil
}

func removeTemps(project string, t transaction) {
	done := map[name]bool{}
	for _, c := range t.Changes {
		if folder := c.Path.parent(); !done[folder] && t.Temp != "" {
			done[folder] = true
			_ = os.Remove(filepath.Join(folder.under(project), filepath.Base(t.Temp))) // at most one is there
		}
	}
}

// withClosedFolders adds a change that changes nothing for each read-only folder that changes are
// made in, which has it opened meanwhile.
func withClosedFolders(seen *survey, changes []change) []change {
	listed := map[name]bool{}
	for _, c := range changes {
		listed[c.Path] = true
	}
	all := slices.Clone(changes)
	for _, c := range changes {
		folder := c.Path.parent()
		if state := seen.seen[folder].State; state.isDir() && state.Mode&0o700 != 0o700 && !listed[folder] {
			listed[folder] = true
			all = append(all, change{Path: folder, Before: state, After: state})
		}
	}
	slices.SortFunc(all, func(a, b change) int { return cmp.Compare(a.Path, b.Path) })
	return all
}

// folderStayed reports a folder that was to go, but holds something that stays.
func folderStayed(project string, c change) bool {
	if !c.Before.isDir() || c.After.exists() {
		return false
	}
	info, err := os.Lstat(c.Path.under(project))
	return err == nil && info.Mode().Type() == fs.ModeDir
}
