package history

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
)

// maxName leaves room for a suffix within the 255 bytes that file systems allow.
const maxName = 160

// escape spells any id with characters that are safe, and distinct where a file system ignores case.
func escape(id string) string {
	var name strings.Builder
	for _, b := range []byte(id) {
		if 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '_' {
			name.WriteByte(b)
		} else {
			fmt.Fprintf(&name, "%%%02x", b)
		}
	}
	return name.String()
}

// fileName returns the name that id is stored under. A long id is hashed, and kept in the file's header.
func fileName(id string) string {
	name := escape(id)
	if len(name) > maxName {
		return fmt.Sprintf("~%x", sha256.Sum256([]byte(id)))
	}
	return name
}

func hashed(name string) bool { return strings.HasPrefix(name, "~") }

// idOf undoes fileName, and reports false for a file that is not ours.
func idOf(name string, h header) (string, bool) {
	escaped := name
	if hashed(name) {
		escaped = cmp.Or(h.ID, name)
	}
	id, err := url.PathUnescape(escaped)
	return id, err == nil && fileName(id) == name
}
