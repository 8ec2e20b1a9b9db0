// Package engine_test holds the built binary to the rules that always hold.
package engine_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// shellProduct makes a cli step a script, so that a test can have any product it likes.
const shellProduct = "[cli]\nargv = ['sh', '-c']\n"

// A journeyCase is one journey with the outcome that it must have, and a text that its row must hold.
type journeyCase struct{ name, outcome, says, toml string }

// runCases runs them all in one matrix.
func runCases(t *testing.T, p *testkit.Project, cases []journeyCase, flags ...string) map[string]*report.Row {
	t.Helper()
	for _, c := range cases {
		p.Write(testkit.Files{"e2e/journeys/" + c.name + ".toml": c.toml})
	}
	out := p.Run(append([]string{"matrix", "--json", "-j", "6", "--keep=never"}, flags...)...)
	rows := map[string]*report.Row{}
	for _, row := range out.Report().Rows {
		rows[row.Journey] = row
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			row := rows[c.name]
			if text := asText(t, row); row == nil || row.Outcome != c.outcome || !strings.Contains(text, c.says) {
				t.Errorf("want %s and %q, got %.3000s", c.outcome, c.says, text)
			}
		})
	}
	return rows
}

func asText(t *testing.T, value any) string {
	t.Helper()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
