package input

import (
	"cmp"
	"slices"
	"strings"
)

// rank returns the indexes of the best lower-case candidates that hold query's characters in order.
// A match in the last part of a path beats one elsewhere, which beats scattered characters.
func rank(candidates []string, query string, most int) []int {
	type match struct{ score, index int }
	query = strings.ToLower(query)
	var best []match
	for i, candidate := range candidates {
		if !holdsInOrder(candidate, query) {
			continue
		}
		tier := 3
		switch base := candidate[strings.LastIndexByte(candidate, '/')+1:]; {
		case strings.HasPrefix(base, query):
			tier = 0
		case strings.Contains(base, query):
			tier = 1
		case strings.Contains(candidate, query):
			tier = 2
		}
		const longerThanAnyPath = 1 << 20
		m := match{tier*longerThanAnyPath + len(candidate), i}
		if len(best) < most || m.score < best[most-1].score {
			at, _ := slices.BinarySearchFunc(best, m, func(a, b match) int { return cmp.Or(a.score-b.score, a.index-b.index) })
			best = slices.Insert(best, at, m)[:min(len(best)+1, most)]
		}
	}
	indexes := make([]int, len(best))
	for i, m := range best {
		indexes[i] = m.index
	}
	return indexes
}

func holdsInOrder(s, characters string) bool {
	for _, r := range characters {
		at := strings.IndexRune(s, r)
		if at < 0 {
			return false
		}
		s = s[at+1:]
	}
	return true
}
