package shellscript

import "testing"

func TestAScriptThatCouldNoticeIsNotMarked(t *testing.T) {
	for first, wantMarks := range map[string]bool{
		"git add .": true, "cp source target": true, "set -u": true, `set -- "$x"`: true, "f() { :; }": true,
		"set -x": false, "set $flags": false, ". ./lib.sh": false, "if true; then source lib.sh; fi": false, `eval "$(tool init)"`: false,
		"command() { true; }": false, "function command { true; }": false, "declare -F": false, "compgen -A function": false,
	} {
		if marked := MarkLines(first+"\necho done\n", "mark"); (marked != "") != wantMarks {
			t.Errorf("a script that starts with %q gave %q", first, marked)
		}
	}
}
