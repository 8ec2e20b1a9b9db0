package suggest

import "testing"

func TestNearestFindsSlipsAndNothingElse(t *testing.T) {
	names := []string{"expect", "argv", "id", "if", "timeout", "stdout_contains", "stderr_contains", "x"}
	for word, want := range map[string]string{
		"expcet":         "expect",
		"ARGV":           "argv",
		"args":           "argv",
		"timeout_s":      "timeout",
		"stdout_contain": "stdout_contains",
		"it":             "id",
		"y":              "",
		"banana":         "",
		"":               "",
	} {
		if got, ok := Nearest(word, names); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}

func TestHintEndsAMessage(t *testing.T) {
	if got := Hint("shel", []string{"shell"}); got != ` (did you mean "shell"?)` {
		t.Errorf("got %q", got)
	}
	if got := Hint("shel", nil); got != "" {
		t.Errorf("got %q", got)
	}
}
