package process

import (
	"os"
	"slices"
	"testing"
)

func TestOrphansAreFoundWithoutASubreaper(t *testing.T) {
	const mark = BoxVariable + "=ours"
	// No system has pids this high.
	const child, orphan, daemon, itsChild, older, stranger = 5000001, 5000002, 5000003, 5000004, 5000005, 5000006
	table := []Info{
		{PID: itsChild, Start: 14, Parent: daemon, Session: itsChild},
		{PID: child, Start: 11, Parent: os.Getpid(), Session: child},
		{PID: orphan, Start: 12, Parent: initPID, Session: child},
		{PID: daemon, Start: 13, Parent: initPID, Session: daemon},
		{PID: older, Start: 2, Parent: initPID, Session: older},
		{PID: stranger, Start: 15, Parent: initPID, Session: stranger},
	}
	s := newSessions()
	s.table = func() []Info { return slices.Clone(table) }
	s.arguments = func(pid int) (argv, env []string) {
		return nil, map[int][]string{daemon: {mark}, older: {mark}, stranger: {BoxVariable + "=theirs"}}[pid]
	}
	want := func(when string, pids ...int) {
		t.Helper()
		var got []int
		for _, i := range s.below(os.Getpid()) {
			got = append(got, i.PID)
		}
		if !slices.Equal(got, pids) {
			t.Errorf("%s: got %v, want %v", when, got, pids)
		}
	}
	s.started(child, []string{mark})
	s.since = 11
	want("at first", child, orphan, daemon, itsChild)

	table = []Info{{PID: itsChild, Start: 14, Parent: initPID, Session: itsChild}}
	want("once its parent is gone", itsChild)

	table = []Info{{PID: child, Start: 99, Parent: initPID, Session: child}}
	want("when a stranger has the number of an ended session")

	table = []Info{{PID: older, Start: 2, Parent: initPID, Session: older}, {PID: daemon, Start: 100, Parent: initPID, Session: older}}
	want("when an orphan of ours is in a stranger's session", daemon)
	want("when that session is seen again", daemon)
}

func TestTheArgumentsOfAMacProcessAreParsed(t *testing.T) {
	argv, env := parseProcArgs([]byte("\x03\x00\x00\x00/bin/tool\x00\x00\x00\x00tool\x00\x00a b\x00A=1\x00B=\x00\x00\x00ptr_munge=\x00"))
	if !slices.Equal(argv, []string{"tool", "", "a b"}) || !slices.Equal(env, []string{"A=1", "B="}) {
		t.Errorf("got %q and %q", argv, env)
	}
	for _, cut := range []string{"", "\x01", "\xff\xff\xff\x7f/bin/tool"} {
		if _, env := parseProcArgs([]byte(cut)); len(env) > 0 {
			t.Errorf("got %q from %q", env, cut)
		}
	}
}
