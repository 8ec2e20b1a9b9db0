package drivers

import (
	"testing"
)

func TestOnlyAGuestThatNobodyCanWantIsAbandoned(t *testing.T) {
	own := ownLabel()
	with := func(change func(*label)) label {
		other := own
		other.process.Start++ // the same pid, used by a process that has ended
		change(&other)
		parsed, ours := parseLabel(other.String())
		if !ours {
			t.Fatalf("%s is not read back", other)
		}
		return parsed
	}
	dead := with(func(*label) {})
	for name, c := range map[string]struct {
		guest labelledGuest
		want  bool
	}{
		"a live run's":                 {labelledGuest{label: with(func(l *label) { l.process = own.process })}, false},
		"a dead run's":                 {labelledGuest{label: dead}, true},
		"from before a reboot":         {labelledGuest{label: with(func(l *label) { l.process, l.boot = own.process, "earlier" })}, true},
		"another machine's or user's":  {labelledGuest{label: with(func(l *label) { l.machine, l.boot = "other", "other" })}, false},
		"from another pid namespace":   {labelledGuest{label: with(func(l *label) { l.namespace = "other" })}, false},
		"a person's":                   {labelledGuest{label: dead.withRun("/gone"), term: UntilDown}, false},
		"kept by a run that is listed": {labelledGuest{label: dead.withRun(t.TempDir()), term: WithRun}, false},
		"kept by a run that is gone":   {labelledGuest{label: dead.withRun(t.TempDir() + "/a b&c"), term: WithRun}, true},
	} {
		if got := own.abandoned(c.guest); got != c.want {
			t.Errorf("%s: abandoned is %v", name, got)
		}
	}
}

func TestAnotherToolsLabelIsNotOurs(t *testing.T) {
	for _, text := range []string{"", "Welcome to Ubuntu", "journey=2&pid=1&start=1", "journey=1", "journey=1&pid=1&start=1&%"} {
		if _, ours := parseLabel(text); ours {
			t.Errorf("%q was taken for ours", text)
		}
	}
}
