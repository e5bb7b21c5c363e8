package slash

import (
	"context"
	"strings"

	"github.com/cairn/cairn/todo/ledger"
	"github.com/cairn/cairn/todo/lines"
	"github.com/cairn/cairn/ui/internal/command"
	"github.com/cairn/cairn/ui/internal/conversation"
	"github.com/cairn/cairn/ui/internal/screen/review"
	"github.com/cairn/cairn/ui/internal/view/judged"
	"github.com/cairn/cairn/ui/internal/view/words"
)

func secondOpinion(c *conversation.Conversation, point ledger.Point) review.Inquire {
	return func(ctx context.Context, progress func(string)) (review.Findings, error) {
		found := review.Findings{By: command.Reviewer(c)}
		progress(words.Say("Asking %s for a second opinion…", found.By))
		opinion, err := command.SecondOpinion(ctx, c, point)
		for _, f := range opinion.Findings {
			if text := strings.TrimSpace(f.Text); text != "" {
				found.All = append(found.All, review.Finding{Path: f.Path, Line: f.Line, Text: text})
			}
		}
		found.Remarks = []string{words.Say("The second opinion found nothing.")}
		if len(found.All) > 0 {
			found.Remarks[0] = words.Count(len(found.All), "The second opinion has %d comment.", "The second opinion has %d comments.")
		}
		if len(opinion.Unseen) > 0 {
			found.Remarks = append(found.Remarks, words.Say("It was not shown: %s", words.List(opinion.Unseen)))
		}
		return found, err
	}
}

func tryLines(c *conversation.Conversation, step int) review.Inquire {
	return func(ctx context.Context, progress func(string)) (found review.Findings, err error) {
		progress(words.Say("Running the check in a copy…"))
		tried, err := command.TryLines(ctx, c, step, func(done, total int) { progress(words.Say("Trying the lines: %d of %d variants", done, total)) })
		if err != nil {
			return found, err
		}
		for i, part := range tried.Unheld {
			text := words.Say("Not held: the check %s", judged.Finding(part))
			if part.Kind == lines.Mutated {
				text += ":\n" + strings.TrimSpace(part.Mutation)
			}
			found.All = append(found.All, review.Finding{Path: part.Path, Line: part.Line, Texts: tried.Texts[i], Text: text})
		}
		for _, remark := range judged.LineRemarks(tried.Result) {
			found.Remarks = append(found.Remarks, words.Say("Line by line: %s.", remark))
		}
		return found, nil
	}
}
