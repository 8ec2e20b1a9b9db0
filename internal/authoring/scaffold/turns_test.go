package scaffold

import (
	"strings"
	"testing"
	"time"

	"github.com/journey/journey/internal/kinds/terminal"
)

func TestASecretThatWasTypedWithPausesIsNotWritten(t *testing.T) {
	const secret = "hunter2-hunter2"
	record := func(pieces ...string) (string, error) {
		d := terminal.NewDemonstration(terminal.Size{Cols: 40, Rows: 4})
		d.Output("Token? ")
		for i, piece := range pieces {
			d.Input(piece, time.Unix(int64(i), 0))
			d.Output(strings.Repeat("*", len(piece)))
		}
		conceal := terminal.NewConcealer(map[string]string{"TOKEN": secret}).Text
		seen := Seen{Values: map[string]string{"env.TOKEN": secret}, Mask: conceal}
		text, _, err := Journey{}.OfTurns(&Shown{Seen: seen, Size: d.Size, Turns: d.Turns(), Conceal: conceal})
		return text, err
	}
	if text, err := record(secret); err != nil || !strings.Contains(text, "{env.TOKEN}") {
		t.Errorf("typed at once: %v\n%s", err, text)
	}
	if text, err := record("hunte", "r2-hu", "nter2"); err == nil || !strings.Contains(err.Error(), "a part of a secret") {
		t.Errorf("typed with pauses: %v\n%s", err, text)
	}
}
