package source

import "slices"

// maxHead is the most tokens that are looked through for the body that belongs to a name.
const maxHead = 200

// braces finds functions in a language whose blocks stand in braces.
type braces struct {
	*File
	closers []int
}

// finder says whether the word at an index names a function, in a declaration that begins at start.
// It returns the index of the function's last token.
type finder func(b braces, start, name int) (_ Function, last int, found bool)

func (f *File) findInBraces(find finder) (functions []Function) {
	b := braces{f, f.closers()}
	owners, start := []string{""}, 0
	for i := 0; i < len(f.Tokens); i++ {
		switch {
		case f.isWord(i):
			function, last, found := find(b, start, i)
			if !found {
				continue
			}
			function.Name, function.At, function.End = f.text(i), f.Tokens[i].At, f.Tokens[last].End()
			function.Owner = owners[len(owners)-1] + function.Owner
			functions = append(functions, function)
			i = last
		case f.is(i, "{"):
			owners = append(owners, b.ownerOf(start, i, owners[len(owners)-1]))
		case f.is(i, "}"):
			owners = owners[:max(1, len(owners)-1)]
		case !f.is(i, ";") && f.Tokens[i].Kind != Directive:
			continue
		}
		start = i + 1
	}
	return functions
}

// ownerOf names the block that a head opens, or returns outer if it has no name.
func (b braces) ownerOf(start, brace int, outer string) string {
	for i := brace - 1; i >= start; i-- {
		if b.is(i, "impl") {
			return b.join(i+1, brace)
		} else if b.is(i, "class", "struct", "interface", "enum", "record", "trait", "mod") && b.isWord(i+1) {
			return b.text(i + 1)
		}
	}
	return outer
}

// params returns the index at which the parameters that begin at an index are closed. Those of type may come first.
func (b braces) params(i int) (closed int, found bool) {
	for depth, limit := 0, i+maxHead; b.is(i, "<") || depth > 0 && i < min(limit, len(b.Tokens)); i = b.closers[i] + 1 {
		if b.is(i, "<") {
			depth++
		} else if b.is(i, ">") {
			depth--
		}
	}
	if !b.is(i, "(") {
		return 0, false
	}
	return b.closers[i], true
}

// body returns the index of the next brace that opens, unless the declaration ends before it.
func (b braces) body(from int, ends ...string) (brace int, found bool) {
	for i := from; i < min(from+maxHead, len(b.Tokens)); i = b.closers[i] + 1 {
		if b.is(i, "{") {
			return i, b.closers[i] > i
		} else if b.is(i, ";") || nesting(b.Tokens[i]) < 0 || slices.Contains(ends, b.text(i)) {
			break
		}
	}
	return 0, false
}

func (b braces) atStartOf(brace int, statement string) []Edit {
	return []Edit{insert(b.Tokens[brace].End(), " "+statement)}
}

func (b braces) isControl(i int) bool {
	return b.is(i, "if", "for", "while", "switch", "catch", "try", "with", "synchronized", "return", "await", "function", "async", "constexpr", "requires")
}
