package rewrite

import "testing"

func TestUnknownGroup(t *testing.T) {
	for replacement, want := range map[string]string{
		"$1x": "$1x", "$3": "$3", "${nam}": "${nam}", "$HOME": "$HOME",
		"${1}x": "", "$0 $2": "", "$name": "", "$$HOME": "", "5 $": "",
	} {
		if got := UnknownGroup(`(a)(?P<name>b)`, replacement); got != want {
			t.Errorf("%s: got %q, want %q", replacement, got, want)
		}
	}
}
