package ledger

import "slices"

// spans are runs of indexes, first and last, in order. They keep a long step's record short.
type spans [][2]int

func (s spans) has(index int) bool {
	i, _ := slices.BinarySearchFunc(s, index, func(span [2]int, index int) int { return span[1] - index })
	return i < len(s) && s[i][0] <= index
}

func (s spans) indexes() (all []int) {
	for _, span := range s {
		for i := span[0]; i <= span[1]; i++ {
			all = append(all, i)
		}
	}
	return all
}

func (s spans) with(indexes ...int) (joined spans) {
	for _, index := range indexes {
		s = append(s, [2]int{index, index})
	}
	slices.SortFunc(s, func(a, b [2]int) int { return a[0] - b[0] })
	for _, span := range s {
		if last := len(joined) - 1; last >= 0 && span[0] <= joined[last][1]+1 {
			joined[last][1] = max(joined[last][1], span[1])
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}
