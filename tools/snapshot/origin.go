package snapshot

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/sys"
)

// clockTick is how far the times of files may lag behind the clock.
const clockTick = 10 * time.Millisecond

// origins tells the files that a command made from those that it brought in. One that came from
// outside the snapshots may be the only copy of its bytes, and a restore could not put it back there.
type origins struct {
	project string
	begun   time.Time
	before  *node
	// command is the text that ran, or "" if there is none.
	command string

	// written are the files that have new content.
	written []writtenFile
	// inodes and times are those of the saved files that changed, which may only have been renamed or packed.
	inodes map[uint64]bool
	times  map[int64]bool
	// gone are the stamps of what went and has no copy, and appeared the new paths by their inodes.
	gone     []stamp
	appeared map[uint64]name
	// lost is set if any of gone was not merely renamed, and lostSize is the size of the smallest such file.
	lost     bool
	lostSize int64
	// stirred is set if an ignored folder's entries changed.
	stirred bool
}

type writtenFile struct {
	path     name
	old, now *node
}

// see takes in one path that differs.
func (o *origins) see(at name, old, now *node) {
	unsaved := (old.Ignored || old.State.opaque()) && !files.IsDependencies(old.Name)
	switch {
	case unsaved && !now.State.exists():
		o.gone = append(o.gone, old.Stamp)
	case unsaved:
		o.stirred = o.stirred || old.State.isDir()
	case old.State.Blob != "":
		o.inodes[old.Stamp.Inode] = true
		o.times[old.Stamp.Modified] = true
	}
	if now.State.exists() && now.Stamp.Inode != old.Stamp.Inode {
		o.appeared[now.Stamp.Inode] = at
	}
	if now.State.isFile() && now.State.Blob != "" && now.State.Blob != old.State.Blob && now.Stamp.Size > 0 {
		o.written = append(o.written, writtenFile{at, old, now})
	}
}

// onlyCopies returns the paths whose new content may exist nowhere else.
func (o *origins) onlyCopies() map[name]bool {
	for _, gone := range o.gone {
		if path, found := o.appeared[gone.Inode]; found && o.bornBefore(path) {
			continue
		}
		o.lost = true
		if gone.unread().isFile() && gone.Size > 0 && (o.lostSize == 0 || gone.Size < o.lostSize) {
			o.lostSize = gone.Size
		}
	}
	removes := o.saysItRemoves()
	suspects := slices.DeleteFunc(o.written, func(f writtenFile) bool { return !o.broughtIn(f, removes) })
	if len(suspects) == 0 {
		return nil
	}
	saved := map[string]bool{}
	o.before.addBlobs(saved)
	only := map[name]bool{}
	for _, f := range suspects {
		only[f.path] = !saved[f.now.State.Blob]
	}
	return only
}

func (o *origins) broughtIn(f writtenFile, removes bool) bool {
	aged := f.now.Stamp.Modified < o.start()
	packed := aged && o.times[f.now.Stamp.Modified] // from a saved file, whose time it has taken
	created := !f.old.State.isFile()
	replaced := created || f.old.Stamp.Inode != f.now.Stamp.Inode
	switch {
	case o.lost && created:
		return true // as after gzip, or cp and rm
	case o.lostSize > 0 && f.now.Stamp.Size-f.old.Stamp.Size >= o.lostSize:
		return true // it may have been appended
	case removes && created && (o.stirred || isArchive(f.path) && !packed):
		return true // what was removed may lie too deep to be seen, or outside
	case !replaced:
		return false
	}
	if o.bornBefore(f.path) {
		return !o.inodes[f.now.Stamp.Inode]
	}
	// A move between disks and a compression keep the time, but so does unpacking an archive.
	return aged && !packed && (removes || o.command == "")
}

// start is the earliest time that the command can have given a file.
func (o *origins) start() int64 { return o.begun.Add(-clockTick).UnixNano() }

func (o *origins) bornBefore(path name) bool {
	born := sys.BirthTime(path.under(o.project))
	return born != 0 && born < o.start()
}

// saysItRemoves reports whether the command has a word for moving or removing files.
func (o *origins) saysItRemoves() bool {
	removers := strings.Fields("mv move rename rm remove delete unlink shred trash rmtree gzip gunzip pigz bzip2 bunzip2 xz unxz zstd lzma compress")
	words := strings.FieldsFunc(strings.ToLower(o.command), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(removers, word) })
}

func isArchive(file name) bool {
	return slices.Contains(strings.Fields(".tar .tgz .gz .bz2 .xz .zst .zip .7z .rar"), path.Ext(string(file)))
}

// keepOnlyCopies changes the trails so that each file that a command brought in stays, as it arrived.
// One that took the place of another file stays beside it, under a new name.
func (p *planner) keepOnlyCopies() error {
	for _, arrival := range slices.Backward(p.arrivals) {
		place, t := p.outermostFile(arrival.Path), p.trails[arrival.Path]
		switch {
		case t == nil || t.first.same(arrival.After):
		case place != arrival.Path || t.first.exists():
			if err := p.keepBeside(place, arrival.After); err != nil {
				return err
			}
		default:
			t.first = arrival.After
			p.kept = append(p.kept, arrival.Path)
		}
	}
	// If cairn has not touched it since, it does not matter what the user has done to it.
	for _, path := range p.kept {
		if t := p.trails[path]; t != nil && t.first.same(t.last) && !t.broken {
			delete(p.trails, path)
		}
	}
	return nil
}

// outermostFile returns the folder above path that the restore turns into a file, or else path.
func (p *planner) outermostFile(path name) name {
	for above := path.parent(); !above.top(); above = above.parent() {
		if t := p.trails[above]; t != nil && t.first.Blob != "" {
			path = above
		}
	}
	return path
}

func (p *planner) keepBeside(place name, content state) error {
	for n := 1; ; n++ {
		free := place + ".kept"
		if n > 1 {
			free = name(fmt.Sprint(free, "-", n))
		}
		now, err := p.look(free)
		if err != nil {
			return err
		}
		if p.trails[free] == nil && (!now.exists() || now.same(content)) {
			p.trails[free] = &trail{first: content}
			p.kept = append(p.kept, free)
			return nil
		}
	}
}

// leaveMovedRepositories keeps a restore out of a repository that a command moved. Its .git has no
// copy, so putting its files back would part them from their history.
func (p *planner) leaveMovedRepositories() {
	for _, m := range p.moves {
		there, _ := stampOf(m.To.under(p.project) + "/.git")
		back, _ := stampOf(m.From.under(p.project) + "/.git")
		if there.Mode == 0 || back.Mode != 0 {
			continue
		}
		p.conflicts = append(p.conflicts, m.To+" (a repository: move it back to "+m.From+" first, or it stays as it is)")
		for path := range p.trails {
			if within(string(m.From), string(path)) || within(string(m.To), string(path)) {
				delete(p.trails, path)
			}
		}
	}
}
