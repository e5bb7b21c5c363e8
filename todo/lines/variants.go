package lines

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/todo/proof"
	"github.com/cairn/cairn/todo/source"
	"github.com/cairn/cairn/tools/snapshot"
)

// variant is a part that is yet to be tried.
type variant struct {
	Part
	file *file
	// edit takes the part away, or mutates it. function is the one to make hollow.
	edit     source.Edit
	function source.Function
}

// file is source code that was changed.
type file struct {
	snapshot.Change
	before, now *source.File
	inTest      func(offset int) bool
}

// make returns the part with what is shown of it, and the file to try.
func (v variant) make(files *snapshot.Store) (_ Part, tried snapshot.Content, err error) {
	now, text := v.file.After, source.Apply(v.file.now.Text, v.edit)
	if text != "" || v.file.Before.Blob != "" {
		if tried, err = files.Put(now.Mode, []byte(text)); err != nil {
			return v.Part, tried, err
		}
	}
	v.Shown = snapshot.Change{Path: v.Path, Before: tried, After: now}
	switch v.Kind {
	case Hollow:
		tried, err = files.Put(now.Mode, []byte(v.file.now.Hollow([]source.Function{v.function})))
	case Mutated:
		from, to := lineAround(text, v.edit.From)
		v.Shown, v.Mutation = v.Shown.Reverse(), strings.TrimSpace(text[from:to])
	case Reverted:
	}
	return v.Part, tried, err
}

func lineAround(text string, offset int) (from, to int) {
	rest, _, _ := strings.Cut(text[offset:], "\n")
	return strings.LastIndexByte(text[:offset], '\n') + 1, min(len(text), offset+len(rest)+1)
}

// variants takes from each file in turn, so that a large one does not use the budget up.
func (s Search) variants() (all []variant, err error) {
	work, err := s.work()
	if err != nil {
		return nil, err
	}
	var byFile [][]variant
	for _, c := range work {
		f := &file{Change: c, before: &source.File{}}
		if f.now, err = s.Judge.Source(c.Path, c.After); err != nil || c.After.Blob == "" {
			continue // it is no code, or it is gone
		}
		if c.Before.Blob != "" {
			if f.before, err = s.Judge.Source(c.Path, c.Before); err != nil {
				continue
			}
		}
		f.inTest = proof.TestLines(c.Path, f.now.Text)
		byFile = append(byFile, f.variants())
	}
	for len(byFile) > 0 {
		byFile = slices.DeleteFunc(byFile, func(rest []variant) bool { return len(rest) == 0 })
		for i, rest := range byFile {
			all, byFile[i] = append(all, rest[0]), rest[1:]
		}
	}
	return all, nil
}

// work returns one change for each file, which ends at the file as it is now.
func (s Search) work() ([]snapshot.Change, error) {
	net := map[string]snapshot.Change{}
	for _, c := range slices.Backward(s.Changes) {
		whole, seen := net[c.Path]
		if !seen {
			now, _ := s.Now.At(c.Path)
			whole = snapshot.Change{Path: c.Path, Before: now, After: now}
		}
		before, ok, err := s.Judge.Files.Carry(c.Reverse(), whole.Before)
		if err != nil {
			return nil, err
		}
		if whole.Before = before; !ok {
			whole.Before = c.Before
		}
		net[c.Path] = whole
	}
	return s.Judge.WorkIn(slices.SortedFunc(maps.Values(net), func(a, b snapshot.Change) int { return strings.Compare(a.Path, b.Path) }))
}

// onlyNames are lines that bring names in or hand them on. Other hunks depend on them, or nothing does.
var onlyNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\s*((import|from|(pub )?use|(pub )?mod|using|#include|package)\b.*|(\w+ )?"[\w./-]+",?|\w+,|\)|(#|//).*)?\r?\n?)*$`)
})

var speaks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(raise|throw|panic|log|logger|logging|warn|Errorf|errors|Fatalf?|bail)$`)
})

// rewords reports whether a hunk changes only the words of an error or a log, which few would want a test for.
func rewords(added, removed []source.Token) bool {
	alike := func(a, b source.Token) bool {
		return a.Text == b.Text || a.Kind == source.String && b.Kind == source.String
	}
	reports := func(t source.Token) bool { return t.Kind == source.Word && speaks().MatchString(t.Text) }
	return slices.EqualFunc(added, removed, alike) && slices.ContainsFunc(added, reports) &&
		!slices.ContainsFunc(added, func(t source.Token) bool { return t.Text == "if" })
}

func (f *file) variants() (all []variant) {
	functions, _ := f.now.Functions()
	old, _ := f.before.Functions()
	for _, h := range snapshot.Hunks(f.before.Text, f.now.Text) {
		from, to := h.NewAt, h.NewAt+len(h.New)
		added, removed := f.now.Between(from, to), f.before.Between(h.OldAt, h.OldAt+len(h.Old))
		sameCode := slices.EqualFunc(added, removed, func(a, b source.Token) bool { return a.Text == b.Text })
		if sameCode && (f.now.Language != source.Python || len(added) == 0) || onlyNames().MatchString(h.Old) && onlyNames().MatchString(h.New) || rewords(added, removed) {
			continue
		}
		if !slices.ContainsFunc(added, func(t source.Token) bool { return f.inTest(t.At) }) { // or its tests would go with it
			all = append(all, f.variant(Reverted, source.Edit{From: from, To: to, Text: h.Old}))
		}
		for _, function := range functions {
			isOld := func(o source.Function) bool { return o.Name == function.Name && o.Owner == function.Owner }
			if from <= function.At && function.At < to && !f.inTest(function.At) && !slices.ContainsFunc(old, isOld) {
				start, _ := lineAround(f.now.Text, function.At)
				_, end := lineAround(f.now.Text, function.End)
				v := f.variant(Hollow, source.Edit{From: start, To: end})
				v.function = function
				all = append(all, v)
			}
		}
		for _, m := range f.now.Mutations(from, to) {
			if !f.inTest(m.From) {
				all = append(all, f.variant(Mutated, m.Edit))
			}
		}
	}
	return all
}

func (f *file) variant(kind Kind, edit source.Edit) variant {
	part := Part{Path: f.Path, Line: 1 + strings.Count(f.now.Text[:edit.From], "\n"), Kind: kind}
	for range strings.Lines(f.now.Text[edit.From:edit.To]) {
		part.Lines++
	}
	return variant{Part: part, file: f, edit: edit}
}
