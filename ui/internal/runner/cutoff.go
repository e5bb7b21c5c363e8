package runner

import (
	"context"

	"github.com/cairn/cairn/agent"
)

// mostContinuations is how often a model is asked to go on with an answer that was too long for one reply.
const mostContinuations = 2

// finishReply has the model go on with an answer that was cut off, and notes one that stays less than whole.
func (r *runner) finishReply() agent.Middleware {
	var last agent.Message
	continuations := 0
	return agent.Middleware{
		AfterModel: func(_ context.Context, _ *agent.Run, reply agent.Message) error {
			if last.CutOff != agent.AtOutputLimit || len(reply.Calls) > 0 {
				r.findings.text = ""
			}
			last = reply
			return nil
		},
		OnStop: func(_ context.Context, run *agent.Run) error {
			r.findings.cutOffBy = last.CutOff
			r.findings.cutOff = map[string]string{
				agent.AtOutputLimit: "Not finished: the reply was cut off at the model's output limit.",
				agent.ByFilter:      "Not finished: the reply was refused, or cut short by the provider's filter.",
			}[last.CutOff]
			if last.CutOff != agent.AtOutputLimit || continuations == mostContinuations || r.shared.User.TakesCutReplies {
				return nil
			}
			continuations++
			r.findings.text += last.Text
			return run.Tell("limit", "Your reply was cut off at the output limit. Go on from exactly where it stopped, and repeat nothing.")
		},
	}
}
