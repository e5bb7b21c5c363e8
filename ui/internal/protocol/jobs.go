package protocol

import "github.com/cairn/cairn/tools"

// JobNews is the source of the message that tells the model of background commands that have ended.
const JobNews = "job"

// JobEnded says that a background command has ended. It may come between runs.
type JobEnded struct{ tools.Job }

// Type returns "job_ended".
func (JobEnded) Type() string { return "job_ended" }
