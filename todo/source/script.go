package source

import (
	"cmp"
	"slices"
	"strings"
)

var scriptZeros = map[string]string{"number": "0", "string": `""`, "boolean": "false"}

// script finds the functions of JavaScript and TypeScript: declarations, methods, and values that are given a name.
func (b braces) script(_, name int) (_ Function, last int, found bool) {
	head, arrow := b.scriptHead(name)
	if head == 0 {
		return Function{}, 0, false
	}
	closed, hasParams := b.params(head)
	if arrow && b.isWord(head) {
		closed = head
	} else if !hasParams {
		return Function{}, 0, false
	}
	body := b.afterType(closed+1, arrow)
	zero := b.scriptZero(closed+2, body)
	if arrow {
		if !b.is(body, "=>") || b.text(body+1) == "" {
			return Function{}, 0, false
		}
		body++
	}
	// The compiler must not know that the rest is never reached, or it gives up on its types.
	switch {
	case !b.is(body, "{") && arrow:
		return Function{hollow: []Edit{insert(b.Tokens[body].At, "Boolean(1) ? "+zero+" : ")}}, b.expressionEnd(body), true
	case !b.is(body, "{"):
		return Function{}, 0, false
	case b.is(name, "constructor") && slices.ContainsFunc(b.Tokens[body:b.closers[body]], func(t Token) bool { return t.Text == "super" }):
		return Function{}, 0, false
	case b.is(name, "constructor") && b.Language == TypeScript:
		return Function{}, 0, false
	case b.is(name-1, "set"):
		zero = ""
	}
	return Function{hollow: b.atStartOf(body, "if (Boolean(1)) return "+zero+";")}, b.closers[body], true
}

// scriptHead returns the index at which the parameters of the function with a name would begin, or 0.
func (b braces) scriptHead(name int) (head int, arrow bool) {
	value := name + 1
	if b.is(name-1, "const", "let", "var") {
		value = b.afterType(value, false)
	}
	switch {
	case b.isControl(name), b.is(name-1, "type"):
		return 0, false
	case b.is(value, "="), b.is(value, ":") && b.is(name-1, "{", ",") && (b.Language == JavaScript || b.is(value+1, "function", "async")):
		if value++; b.is(value, "async") {
			value++
		}
		if b.is(value, "function") {
			return value + 1, false
		}
		return value, true
	case b.is(name-1, "function", "*", "#", "{", "}", ";", ",", "async", "static", "get", "set", "public", "private", "protected", "override"),
		b.startsLine(name) && !b.is(name-1, "?", "case"):
		return name + 1, false
	}
	return 0, false
}

// afterType returns the index after the colon and the type at an index, or that index if there is none.
func (b braces) afterType(colon int, beforeArrow bool) int {
	if b.Language != TypeScript || !b.is(colon, ":") {
		return colon
	}
	i, depth := colon+1, 0
	for ; i < min(colon+maxHead, len(b.Tokens)); i = b.closers[i] + 1 {
		needsMore := depth > 0 || b.is(i-1, ":", "|", "&", "=>", "?", "is", "extends")
		switch {
		case b.is(i, "<"):
			depth++
		case b.is(i, ">"):
			depth--
		case b.is(i, ";"), nesting(b.Tokens[i]) < 0:
			return i
		case !needsMore && (b.is(i, "{", "=", ",") || beforeArrow && b.is(i, "=>") || b.startsLine(i) && !b.is(i, "|", "&", "?", ":")):
			return i
		}
	}
	return i
}

func (b braces) scriptZero(from, to int) string {
	if b.Language != TypeScript {
		return "undefined"
	}
	typ := b.join(from, to)
	if strings.HasSuffix(typ, "[ ]") {
		return "([] as never)"
	}
	return "(" + cmp.Or(scriptZeros[typ], "undefined") + " as never)"
}

func (b braces) expressionEnd(first int) int {
	last := b.closers[first]
	for next := last + 1; next < len(b.Tokens) && !b.is(next, ";", ",") && nesting(b.Tokens[next]) >= 0 && !b.startsLine(next); next = last + 1 {
		last = b.closers[next]
	}
	return last
}
