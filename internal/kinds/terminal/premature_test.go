package terminal

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAMatchOfAnUnfinishedLineIsNoticed(t *testing.T) {
	for name, c := range map[string]struct {
		pattern, rest string
		outgrown      int
	}{
		"the number goes on":        {`total: 1$`, `0\n`, 1},
		"the line ends":             {`total: 1$`, `\n0\n`, 0},
		"the line is drawn anew":    {`total: 1$`, `\rtotal: 10\n`, 0},
		"its end was not asked for": {`total: 1`, `0\n`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			matched := filepath.Join(t.TempDir(), "matched")
			terminal := openEmulated(t, Options{}, fmt.Sprintf(`printf 'total: 1'; until [ -e %q ]; do sleep 0.01; done; printf '%s'`, matched, c.rest))
			if failure := play(t, terminal, wait(c.pattern)).Failure; failure != "" {
				t.Fatal(failure)
			}
			if err := os.WriteFile(matched, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			terminal.Wait(t.Context())
			state, err := terminal.State()
			if err != nil || len(state.Outgrown) != c.outgrown {
				t.Fatalf("got %q, %v, want %d of them", state.Outgrown, err, c.outgrown)
			}
		})
	}
}
