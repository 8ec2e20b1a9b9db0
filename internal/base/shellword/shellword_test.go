package shellword

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestAShellReadsBackTheSameWords(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", "$HOME", "a\nb", "*", "~", "café", "\xff", `\`, "#"}
	out, err := exec.Command("sh", "-c", `printf '%s\0' `+Join(words...)).Output()
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
	if !slices.Equal(got, words) {
		t.Errorf("sh read %q, want %q", got, words)
	}
}

func TestPlainWordsAreNotQuoted(t *testing.T) {
	if got, want := Join("git", "--format=%s", "a/b.txt", "a b"), "git --format=%s a/b.txt 'a b'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
