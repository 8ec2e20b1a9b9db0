// Package doctor finds out what this machine and a project can run.
//
// ExamineMachine needs no project: it looks at the tools, the drivers and the desktops.
// ExamineProject builds the product, and looks at the secrets and at what the rows require.
// Both return findings, each with a way to fix it where one is known. A driver describes
// its own state, so a new driver needs no change here.
package doctor

import "strings"

// Health is the state of one thing that journeys need.
type Health string

// The states. Only Broken keeps every journey from running.
const (
	Ready   Health = "ok"
	Untried Health = "untried" // it is installed, and was not asked
	Absent  Health = "missing"
	Broken  Health = "broken"
)

// Finding is one line of doctor's output.
type Finding struct {
	Area   string `json:"area"` // tools, drivers, desktops or project
	Name   string `json:"name"`
	Status Health `json:"status"`
	Detail string `json:"detail,omitempty"`
	Fix    string `json:"fix,omitempty"`
}

// setError fills in a finding from one of our errors, which say what is wrong and then, after a colon, what to do.
func (f *Finding) setError(status Health, err error) {
	f.Status = status
	f.Detail, f.Fix, _ = strings.Cut(err.Error(), ": ")
}
