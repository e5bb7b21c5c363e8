package todo

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/agent"
)

// updatedMark is the metadata by which the reminder knows a plan update in the history.
const updatedMark = "plan_updated"

const statusSchema = `"status":{"type":"string","enum":["pending","in_progress","completed","blocked"]}`

func (c Config) tools() []agent.Tool {
	write := agent.Tool{
		Name: "todo_write", Description: "Replace the plan that the user sees.", Run: c.write,
		Unchecked: true, // the parser takes more spellings than the schema offers
		Schema: json.RawMessage(`{"type":"object","properties":{"todos":{"type":"array","items":{"type":"object","properties":{` +
			`"content":{"type":"string"},` + statusSchema + `,"check":{"type":"string","description":"Shell command that exits 0 only once the step is done"},` +
			`"id":{"type":"integer","description":"Of an existing step"}},"required":["content","status"]}}},"required":["todos"]}`),
		Spellings: &agent.Spellings{Names: []string{"update_plan", "write_todos", "todos"},
			Args: map[string][]string{"todos": {"plan", "steps"}}, Remarks: []string{"explanation"}},
	}
	update := agent.NewTool("todo_update", "Set one step's status. Completing it runs its check and starts the next. If blocked, say why in note.", c.update)
	update.Schema = json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"},` + statusSchema +
		`,"note":{"type":"string"}},"required":["id","status"]}`)
	update.Spellings = &agent.Spellings{Args: map[string][]string{"id": {"step", "step_id", "task_id"}}}
	return []agent.Tool{write.WithoutEffects(), update.WithoutEffects()}
}

func (c Config) write(ctx context.Context, args json.RawMessage) (agent.Result, error) {
	items, err := parseItems(args)
	if err != nil {
		return agent.Result{}, err
	}
	run := agent.RunFrom(ctx)
	// Once a check has left the plan, nothing would find that later changes broke its step.
	reopened, err := c.recheck(ctx, run, checksLost(run.Thread, items), false)
	if err != nil {
		return agent.Result{}, err
	}
	var unchecked []int
	var wasOpen bool
	err = c.Change(run, func(p *Plan) error {
		if len(p.Steps) == 0 {
			p.marks.Goal = request(run)
		}
		wasOpen = len(p.open()) > 0
		unchecked = p.replace(items)
		return nil
	})
	if err != nil {
		return agent.Result{}, err
	}
	var remarks strings.Builder
	if reopened != "" {
		remarks.WriteString("\n\n" + reopened)
	}
	for _, id := range unchecked {
		output, err := c.Complete(ctx, run, id)
		if err != nil {
			output = "\n\n" + err.Error()
		}
		remarks.WriteString(output)
	}
	plan := Load(run.Thread)
	if wasOpen {
		c.stopIfAnswered(ctx, run, plan)
	}
	return agent.Result{
		Output:   fmt.Sprintf("Updated %d tasks\n%s%s%s", len(plan.Steps), plan, c.idleNote(plan), &remarks),
		Title:    fmt.Sprintf("%d of %d steps done", plan.completed(), len(plan.Steps)),
		Metadata: map[string]any{updatedMark: true},
	}, nil
}

// checksLost returns the steps that items would drop or give another check.
func checksLost(thread *agent.Thread, items []item) []Step {
	next := Load(thread)
	next.replace(items)
	return slices.DeleteFunc(Load(thread).Steps, func(s Step) bool {
		i := next.index(s.ID)
		return i >= 0 && next.Steps[i].Check == s.Check
	})
}

type updateArgs struct {
	ID     int    `json:"id"`
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
}

func (c Config) update(ctx context.Context, in updateArgs) (agent.Result, error) {
	run := agent.RunFrom(ctx)
	var needsCheck bool
	if err := c.Change(run, func(p *Plan) error {
		s, err := p.step(in.ID)
		if err != nil {
			return err
		}
		if s.Delegated {
			return fmt.Errorf("a subagent is working on step %d, and will complete it", s.ID)
		}
		if in.Note != "" || s.Status != in.Status {
			s.Note = clip(in.Note, maxContent)
		}
		needsCheck = p.ask(s, in.Status)
		if s.Status == Completed {
			p.startNext(p.index(in.ID))
		}
		return nil
	}); err != nil {
		return agent.Result{}, err
	}
	result := agent.Result{Metadata: map[string]any{updatedMark: true}, Title: fmt.Sprintf("step %d is not done", in.ID)}
	var checkOutput string
	if needsCheck {
		var err error
		if checkOutput, err = c.Complete(ctx, run, in.ID); err != nil {
			return result, err
		}
	}
	plan := Load(run.Thread)
	s, err := plan.step(in.ID)
	if err != nil {
		return result, err
	}
	state, told := string(s.Status), string(s.Status)
	if s.Verified {
		state, told = "verified", "completed: its check passes" // what that shows is not known yet
	}
	result.Title = fmt.Sprintf("step %d %s", s.ID, strings.ReplaceAll(state, "_", " "))
	result.Output = fmt.Sprintf("Step %d is %s.%s%s%s", s.ID, told, plan.whatNext(*s), c.idleNote(plan), checkOutput)
	c.stopIfAnswered(ctx, run, plan)
	return result, nil
}

// idleNote asks for a step to be started, since work done outside one has no step to be rewound to.
func (c Config) idleNote(p Plan) string {
	if p.Current().ID != 0 || !slices.ContainsFunc(p.Steps, Step.Open) || c.Drafting() {
		return ""
	}
	return "\nNo step is in progress. Mark one in_progress before you work on it."
}

func (p Plan) whatNext(updated Step) (text string) {
	if updated.Status == Completed && updated.Replaced != "" {
		text = " It is not verified, because its failed check was changed: tell the user."
	}
	if updated.Status == Blocked && updated.Note == "" {
		text = " Tell the user why."
	}
	if next := p.Current(); next.ID != 0 && next.ID != updated.ID {
		text += fmt.Sprintf(" Now in progress: %d. %s", next.ID, next.Content)
	}
	return text
}
