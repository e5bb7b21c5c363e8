package copies

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/internal/files"
)

func (c *Copy) environment() (env []string) {
	if c.InPlace {
		// Cargo goes by path and time, and would take what the copy built in a shared folder for the project's.
		if target := os.Getenv("CARGO_TARGET_DIR"); filepath.IsAbs(target) && !files.Under(c.mount.Real, target) {
			env = append(env, "CARGO_TARGET_DIR="+filepath.Join(c.Temp, "target"))
		}
		return env
	}
	env = []string{"TMPDIR=" + c.Temp, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.slot)}
	if paths := c.pythonPath(); len(paths) > 0 {
		env = append(env, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
	}
	return env
}

// pythonPath puts the copy's packages before those that an editable install finds in the project.
func (c *Copy) pythonPath() (paths []string) {
	environments := append([]string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}, slices.Sorted(slices.Values(c.environments))...)
	inProject := regexp.MustCompile(regexp.QuoteMeta(c.project) + `(?:/[^'"\r\n]*)?['"\r\n]`)
	for _, environment := range slices.DeleteFunc(environments, func(dir string) bool { return dir == "" }) {
		root := os.DirFS(environment)
		lists, _ := fs.Glob(root, "lib/python*/site-packages/*.pth")
		finders, _ := fs.Glob(root, "lib/python*/site-packages/__editable__*finder.py")
		for _, file := range slices.Concat(lists, finders) {
			text, _ := fs.ReadFile(root, file) // Python cannot read it either
			for _, match := range inProject.FindAllString(string(text)+"\n", -1) {
				path := match[:len(match)-1]
				if filepath.Ext(file) == ".py" { // a finder names each package, not the folder that holds it
					path = filepath.Dir(path)
				}
				if files.Under(c.project, path) {
					paths = append(paths, c.placeOf(path))
				}
			}
		}
	}
	for _, path := range filepath.SplitList(os.Getenv("PYTHONPATH")) {
		if files.Under(c.project, path) {
			path = c.placeOf(path)
		}
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}
