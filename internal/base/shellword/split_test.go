package shellword

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

func TestSplitAgreesWithAShell(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", " ", "\t", "'", `"`, `\`, "\\\n", "\n", "$", "#", "~", "|", "*", "=", "''"}
	var script, want strings.Builder
	for accepted := 0; accepted < 1000; {
		line := "x "
		for range r.IntN(9) {
			line += pieces[r.IntN(len(pieces))]
		}
		if words, err := Split(line); err == nil {
			accepted++
			script.WriteString("printf '<%s>' " + line + "\n\n")
			want.WriteString("<" + strings.Join(words, "><") + ">")
		}
	}
	cmd := exec.Command("sh")
	cmd.Stdin = strings.NewReader(script.String())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatal(err, string(out))
	}
	got := strings.Split(string(out), "<x>")
	for i, words := range strings.Split(want.String(), "<x>") {
		if got[i] != words {
			t.Fatalf("sh gave %q, and Split %q", got[i], words)
		}
	}
}
