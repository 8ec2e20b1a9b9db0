package scriptcheck

import (
	"fmt"
	"os/exec"
	"testing"
)

func TestAWatchedScriptDoesWhatItDid(t *testing.T) {
	t.Parallel()
	const note = `note() { return "$2"; }; `
	for _, script := range []string{
		"! grep -q a <<E\nb\nE\necho $?; ! A=1 </dev/null grep a # comment",
		"! echo a|grep -q b&&! grep a /dev/null; sh -c 'exit 2'& wait",
		"echo \"$(sh -c 'exit 3')\" `echo a | tr a b` ${x:-$(false; sh -c 'echo c')} $?; (exit 4)",
		`false || echo "$(sh -c "echo $?")"; false || sh -c "echo $?" | cat | cat`,
		`trap 'echo end' EXIT; export A="$(trap)" B=$(sh -c 'echo b'); echo "$A$B"`,
		"f() { x=$(sh -c false); sh -c 'exit 5'; return; }\nf || { echo $?; exit 1; }",
		"f() { false; echo on; }\nf || exit 1; f; echo never",
		"printf 'a\\nb' | while read -r x; do echo $x; done; echo $?; false",
		"false && true\nsh -c \"exit $(($? + 2))\"",
		"(sh -c 'echo a; exit 3'; echo b) | cat; for n in 1 2; do env A=$n sh -c 'echo $A'\ndone | sort -r",
		"{ sh -c false; echo on; } | cat || exit 1; (sh -c 'echo a')|cat",
		"cat <<E; cat <<-F\n$(sh -c 'echo a; exit 2') \\$x\nE\n\t$(sh -c 'echo b')\n\tF\necho \"`sh -c 'echo \"c\"'`\" `sh -c false`",
		"P=sh; f() { timeout 9 $P -c 'echo a; exit 3'; }; f | sort; if \"$P\" -c false; then echo b; fi; ! sh -c false",
		"IFS=0123456789; if sh -c true; then echo a; fi; ! sh -c false",
		"true ||\n false &&\n sh -c 'exit 6'",
		"f() { cat /dev/null; echo on; }\nf || exit 1; set -a; echo $(sh -c 'echo a')",
	} {
		for _, shell := range []string{"sh", "bash"} {
			if _, err := exec.LookPath(shell); err != nil {
				continue
			}
			outcome := func(text string) string {
				out, err := exec.CommandContext(t.Context(), shell, "-ec", text).CombinedOutput()
				return fmt.Sprintf("%q, %v", out, err)
			}
			w := NewWatch(script, Options{Shell: shell, Product: []string{"sh"}, Function: "note", MayFail: true})
			if w == nil {
				t.Errorf("%s: %q is not watched", shell, script)
			} else if got, want := outcome(note+w.Script), outcome(script); got != want {
				t.Errorf("%s: %q gave %s, want %s", shell, w.Script, got, want)
			}
		}
	}
}

func TestAScriptWithNothingToLoseOrThatCouldNoticeIsLeftAlone(t *testing.T) {
	for _, script := range []string{
		"mkdir a\ncd a && touch b; x=$(cat b)",
		"for n in $(seq 3); do if [ $n -lt 2 ]; then echo a; fi; done",
		"set +e; ! grep a f",
		"set -x; ! grep a f",
		". ./env; ! grep a f",
		"trap 'echo no' ERR; ! grep a f",
		"f() { ! grep a f; }; export -f f; bash -c f",
		"set -a; f() { ! grep a f; }; bash -c f",
		"echo $(sh -c 'echo $PPID')",
		"sh() { false; echo on; }; echo $(sh)",
		"sh -c 'exit 1' & wait",
		"{ ! grep a f; } & cat >(sh -c cat | cat | cat)",
	} {
		if w := NewWatch(script, Options{Shell: "bash", Product: []string{"sh"}, Function: "note"}); w != nil {
			t.Errorf("%q became %q", script, w.Script)
		}
	}
}

func TestTheProgramTimeIsWatchedWithItsCommand(t *testing.T) {
	w := NewWatch("time app | cat", Options{Product: []string{"app"}, Function: "note"})
	if want := ` { time app && :; note 0 "$?"; }  | cat`; w == nil || w.Script != want {
		t.Errorf("got %+v, want %q", w, want)
	}
}

func TestAScriptThatCouldNotWriteNotesHasNotEndedEarly(t *testing.T) {
	w := NewWatch("cd a\nsh b", Options{Product: []string{"sh"}, Function: "note", MayFail: true})
	if without, with := w.Unreached(""), w.Unreached("start 0"); without != 0 || with != 2 {
		t.Errorf("got line %d with no notes and %d with the first, want 0 and 2", without, with)
	}
}

func FuzzWatch(f *testing.F) {
	f.Add("f() { a; b $(c); }; ! f | grep d <<E\nE\nwhile read x; do [[ $x -eq 0 ]]; done", "sh: 1: cannot open a: No such file")
	f.Fuzz(func(t *testing.T, script, stderr string) {
		found := append(AfterSuccess(script, []byte(stderr)), UnsetOperands(script, func() []string { return nil })...)
		if w := NewWatch(script, Options{Shell: "bash", Product: []string{"sh"}, Function: "note", MayFail: true}); w != nil {
			found = append(found, w.Warnings("0 2\n1 2\n", []byte(stderr))...)
		}
		for _, w := range found {
			if w.Name == "" || w.Message == "" {
				t.Errorf("got %+v", w)
			}
		}
	})
}
