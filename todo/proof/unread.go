package proof

import (
	"context"
	"path"

	"github.com/cairn/cairn/todo"
	"github.com/cairn/cairn/todo/source"
	"github.com/cairn/cairn/tools/snapshot"
)

// notNeeded judges a check that passes without the work. That says something of the work only if the
// check reads it, and not the real folder or an old build. So the code is spoilt, to see if it notices.
func (q *inquiry) notNeeded(ctx context.Context, work []snapshot.Change) (Verdict, error) {
	verdict := passed(todo.NotNeeded, "the check also passes without the change to %s", list(pathsOf(work)))
	spoilt, paths, err := q.spoil(work)
	if err != nil || len(paths) == 0 {
		return verdict, err
	}
	built := q.builtFrom(paths)
	if !q.with.Elsewhere && built == "" {
		return verdict, nil
	}
	switch noticed, err := q.fails(ctx, spoilt); {
	case noticed || err != nil:
		return verdict, err
	case built != "":
		return passed(todo.Untried, "the check does not read %s, and may test an old build in %s", list(paths), built), nil
	}
	return passed(todo.Untried, "the check does not read %s in a copy, and may read the project's own folder", list(paths)), nil
}

// spoil returns the project with text that no language accepts in the work's source files.
func (q *inquiry) spoil(work []snapshot.Change) (_ snapshot.Tree, paths []string, err error) {
	contents := map[string]snapshot.Content{}
	for _, file := range snapshot.Paths(work) {
		content, _ := q.Now.At(file)
		text, err := q.Files.Read(content)
		if err != nil {
			return q.Now, nil, err
		}
		if content.Blob == "" || !content.Type().IsRegular() || source.LanguageOf(file, string(text)) == "" {
			continue
		}
		if contents[file], err = q.Files.Put(content.Mode, []byte(") spoilt ( '\n")); err != nil {
			return q.Now, nil, err
		}
		paths = append(paths, file)
	}
	return q.Now.With(contents), paths, nil
}

var buildsFirst = lazily(`(--build|(npm|yarn|bun|go)( run| -r)? build)\b.*(&&|;)`)

// builtFrom returns an ignored folder beside or above one of the files that may hold a build of it, or "".
// cargo and Maven always build first, and so does a check that says so.
func (q *inquiry) builtFrom(files []string) string {
	if buildsFirst().MatchString(q.Check) {
		return ""
	}
	for _, dir := range files {
		for dir != "." && dir != "/" {
			dir = path.Dir(dir)
			for _, name := range []string{"dist", "build", "out", "lib", "bin", ".next", ".output"} {
				if _, covered := q.Now.At(path.Join(dir, name)); !covered {
					return path.Join(dir, name)
				}
			}
		}
	}
	return ""
}
