package files

import (
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// IgnoreList reads a file in gitignore's format, as if it lay in dir, and returns what tells whether it lists a resolved
// path, or a folder above that.
func IgnoreList(file, dir string) (lists func(path string) bool, err error) {
	data, err := ReadAll(file)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, err
	}
	rules := parseIgnore(dir, string(data))
	for _, rule := range rules {
		if !utf8.ValidString(rule.glob) {
			return nil, fmt.Errorf("%s has a name that is not UTF-8: save it as UTF-8", file)
		}
	}
	return func(path string) bool {
		if !Under(dir, path) || path == dir {
			return false
		}
		for above := filepath.Dir(path); above != dir; above = filepath.Dir(above) {
			if rules.match(above, true) {
				return true
			}
		}
		listed, asFolder := rules.match(path, false), rules.match(path, true)
		if listed != asFolder && isFolder(path) { // the disk is asked only where it decides
			return asFolder
		}
		return listed
	}, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
