package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/agent"
)

var errRepeating = errors.New("the model keeps repeating the same calls with the same results")

const (
	warnAtRepeats, stopAtRepeats = 3, 8
	longestCycle                 = 3
	// A call that took this long is waiting for something, not spinning.
	patientCall = 5 * time.Second
)

// noRepeats tells a model that goes round in circles so, and ends the run if it goes on.
func noRepeats() agent.Middleware {
	return agent.Middleware{BeforeModel: func(_ context.Context, run *agent.Run) error {
		switch times := repeats(lastRounds(run.Messages(), min(run.Round(), stopAtRepeats*longestCycle))); {
		case times.cycles >= stopAtRepeats:
			return errRepeating
		case times.cycles == warnAtRepeats && times.justCompleted:
			return run.Tell("repeats", fmt.Sprintf("You have repeated the same calls %d times, with the same results. Do something different, or stop and say what is in the way.", times.cycles))
		}
		return nil
	}}
}

// lastRounds returns, latest first, each reply with its results, back to the user's last message.
func lastRounds(messages []agent.Message, most int) (rounds [][]agent.Message) {
	for i, m := range slices.Backward(messages) {
		if len(rounds) == most || m.Role == agent.RoleUser && m.Source == "" || m.Role == agent.RoleTool && m.Took > patientCall {
			break
		}
		if m.Role == agent.RoleAssistant {
			rounds = append(rounds, messages[i:i+1+len(m.Calls)])
		}
	}
	return rounds
}

type repetition struct {
	cycles        int
	justCompleted bool
}

func repeats(rounds [][]agent.Message) (most repetition) {
	for period := 1; period <= longestCycle; period++ {
		n := period
		for n < len(rounds) && sameRound(rounds[n], rounds[n-period]) {
			n++
		}
		if n/period > most.cycles {
			most = repetition{n / period, n%period == 0}
		}
	}
	return most
}

func sameRound(a, b []agent.Message) bool {
	return len(a) > 1 &&
		slices.EqualFunc(a[0].Calls, b[0].Calls, func(x, y agent.Call) bool { return x.Name == y.Name && bytes.Equal(x.Args, y.Args) }) &&
		slices.EqualFunc(a[1:], b[1:], func(x, y agent.Message) bool { return x.Text == y.Text })
}
