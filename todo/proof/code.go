package proof

import (
	"github.com/cairn/cairn/todo/source"
	"github.com/cairn/cairn/tools/snapshot"
)

// ChangesCode reports whether changes touch source code or tests in more than their comments.
// Prose, data and config are not code.
func (j *Judge) ChangesCode(changes []snapshot.Change) (bool, error) {
	for _, c := range changes {
		before, after, err := j.Files.Texts(c)
		if err != nil {
			return false, err
		}
		if source.LanguageOf(c.Path, after+before) != "" && !sameCode(c.Path, before, after) {
			return true, nil
		}
	}
	return false, nil
}

func sameCode(path, before, after string) bool {
	old, err := source.Parse(path, before)
	if err != nil {
		return before == after
	}
	now, err := source.Parse(path, after)
	return err == nil && old.Code() == now.Code()
}
