package runner

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// This file decides whether a small model's reply holds a whole file. If it does not, the model edits as any other does.

// onlyBlock returns the text of a reply's code block, if it has just one and that is closed.
// A fence that the old text also holds might end the block or be a part of it, so it will not do.
func onlyBlock(reply, old string) (text string, ok bool) {
	var fence string
	var closed bool
	for line := range strings.Lines(reply) {
		start := strings.TrimSpace(line)
		label := strings.TrimLeft(start, "`")
		marks := strings.TrimSuffix(start, label)
		switch {
		case len(marks) < max(len(fence), 3):
			if fence != "" && !closed {
				text += line
			}
		case fence == "":
			fence = marks
		case closed || label != "":
			return "", false
		default:
			closed = true
		}
	}
	return text, closed && strings.TrimSpace(text) != "" && !strings.Contains(old, fence)
}

var (
	word = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\p{Han}+|[^\P{L}\p{Han}](?:[^\P{L}\p{Han}]|[\d_])*|\d+`)
	})
	definition = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*(?:(?:export|default|async|pub|public) )*(?:def|class|fn|function|func(?: \([^)]*\))?) +(\w+)`)
	})
)

// wordsOf returns the words of text in lower case. Chinese has no spaces, so each pair of characters counts as one.
func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, found := range word().FindAllString(strings.ToLower(text), -1) {
		letters := []rune(found)
		if !unicode.Is(unicode.Han, letters[0]) || len(letters) == 1 {
			words[found] = true
			continue
		}
		for i := 1; i < len(letters); i++ {
			words[string(letters[i-1:i+1])] = true
		}
	}
	return words
}

// isWhole reports whether text is all of a file that held old, and not only the part that changes.
// A definition that it lacks must be named in the request. So must a line, in a request to remove
// something, unless it is one of a few that other lines have replaced.
func isWhole(text, old, request string) bool {
	kept, asked := wordsOf(text), wordsOf(request)
	for common := range strings.FieldsSeq("a an and for from in is it of on that the this to with") {
		delete(asked, common)
	}
	removes := slices.ContainsFunc(strings.Fields("remov delet drop strip 删 去掉 去除 移除"), func(verb string) bool {
		return strings.Contains(strings.ToLower(request), verb)
	})
	isAskedAway := func(line string) bool {
		for word := range wordsOf(line) {
			if asked[word] && !kept[word] {
				return true
			}
		}
		return false
	}
	for _, defined := range definition().FindAllStringSubmatch(old, -1) {
		if !strings.Contains(text, defined[1]) && !isAskedAway(defined[1]) {
			return false
		}
	}
	oldLines := filledLines(old)
	lost, added := unmatched(oldLines, filledLines(text))
	unexplained, head := 0, ""
	for _, line := range lost {
		switch {
		case head != "" && indentOf(line) > indentOf(head): // it goes with the line above it
		case removes && isAskedAway(line):
			head = line
		default:
			unexplained, head = unexplained+1, ""
		}
	}
	return unexplained <= min(len(added), (len(oldLines)+1)/2)
}

func filledLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// unmatched pairs off the lines that are the same but for their indent, and then those that are
// alike. It returns the lines of each side that are left.
func unmatched(before, after []string) (lost, added []string) {
	lost, added = slices.Clone(before), slices.Clone(after)
	pairOff := func(fit func(old, now string) bool) {
		lost = slices.DeleteFunc(lost, func(old string) bool {
			i := slices.IndexFunc(added, func(now string) bool { return fit(old, now) })
			if i >= 0 {
				added = slices.Delete(added, i, i+1)
			}
			return i >= 0
		})
	}
	pairOff(func(old, now string) bool { return strings.TrimSpace(old) == strings.TrimSpace(now) })
	words := map[string]map[string]bool{}
	for _, line := range slices.Concat(lost, added) {
		words[line] = wordsOf(line)
	}
	pairOff(func(old, now string) bool {
		shared := 0
		for word := range words[old] {
			if words[now][word] {
				shared++
			}
		}
		return shared > 0 && shared*2 >= len(words[old])
	})
	return lost, added
}
