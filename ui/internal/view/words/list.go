package words

import "strings"

// List joins names as the user's language does.
func List(names []string) string { return join(names, "、") }

// Clauses joins remarks as the user's language does.
func Clauses(remarks ...string) string { return join(remarks, "，") }

func join(parts []string, inChinese string) string {
	if current.Screen != nil {
		return strings.Join(parts, inChinese)
	}
	return strings.Join(parts, ", ")
}
