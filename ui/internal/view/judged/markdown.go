package judged

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/ui/internal/prove"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// mostMarkdown leaves room below the 65,536 characters of a comment on GitHub.
const mostMarkdown = 60_000

// Markdown is a summary for a pull request. Whatever comes from the change is set as code, so that
// it can be no link, image or mention.
func Markdown(check string, results []prove.Result) string {
	var page strings.Builder
	fmt.Fprintf(&page, "### cairn prove\n\n%s\n", words.Say("Check: %s", span(check)))
	for i, r := range results {
		section := markdownOf(r, true)
		if page.Len()+len(section) > mostMarkdown/2 {
			section = markdownOf(r, false)
		}
		if page.Len()+len(section) > mostMarkdown {
			fmt.Fprintf(&page, "\n%s\n", words.Say("and %d more", len(results)-i))
			break
		}
		page.WriteString(section)
	}
	return page.String() + "\n" + Total(results) + "\n"
}

func markdownOf(r prove.Result, withDiffs bool) string {
	mark, word, _ := look(r)
	parts := []string{fmt.Sprintf("**%s %s** %s", mark, word, span(Title(r.Commit, r.Subject))), block("text", remarks(r))}
	folded := func(language string, lines []string, summary string) {
		if withDiffs && len(lines) > 0 {
			parts = append(parts, "<details><summary>"+summary+"</summary>", block(language, lines), "</details>")
		}
	}
	folded("text", outputEnd(r), words.Say("The end of its output"))
	folded("diff", hunkLines(r.DoubtedDiff, "+++ "), words.Say("Tests changed"))
	for _, part := range r.Unheld {
		parts = append(parts, span(place(part.Part))+" "+Finding(part.Part))
		if withDiffs {
			parts = append(parts, block("diff", hunkLines(part.Diff, "@@")))
		}
	}
	return "\n" + strings.Join(parts, "\n\n") + "\n"
}

// hunkLines returns the start of a diff, from the first line with a prefix.
func hunkLines(patch, prefix string) []string {
	all := strings.Split(strings.TrimSuffix(text.Stream(patch), "\n"), "\n")
	first := slices.IndexFunc(all, func(line string) bool { return strings.HasPrefix(line, prefix) })
	if first < 0 {
		return nil
	}
	if all = all[first:]; len(all) > mostRows {
		return append(all[:mostRows], "@@ "+words.Say("and %d more", len(all)-mostRows))
	}
	return all
}

// fence returns backticks that nothing in the text can close.
func fence(least int, inside string) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(inside, ticks) {
		ticks += ticks
	}
	return ticks
}

func span(s string) string {
	s = text.Line(s)
	if ticks := fence(1, s); len(ticks) > 1 {
		return ticks + " " + s + " " + ticks
	}
	return "`" + s + "`"
}

func block(language string, lines []string) string {
	inside := strings.Join(lines, "\n")
	ticks := fence(3, inside)
	return ticks + language + "\n" + inside + "\n" + ticks
}
