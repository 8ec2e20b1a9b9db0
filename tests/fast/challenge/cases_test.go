// Package challenge_test tests `journey challenge` through the built binary.
package challenge_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// shellProduct makes a cli step a script, so that a test can have any product it likes.
const shellProduct = "[cli]\nargv = ['sh', '-c']\n"

const (
	sound = "[[steps]]\nargv = ['echo x >f']\nexpect = 'exists(\"f\")'\n"
	weak  = "[[steps]]\nargv = ['echo x >f; echo ok']\nexpect = 'stdout != \"\"'\n"
)

// A journeyCase is one journey, with how its lies must end, as story gives that, and a text that its rows must hold.
type journeyCase struct{ name, lies, says, toml string }

func project(t *testing.T, more testkit.Files, cases ...journeyCase) *testkit.Project {
	t.Helper()
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct})
	p.Write(more)
	for _, c := range cases {
		p.Write(testkit.Files{"e2e/journeys/" + c.name + ".toml": c.toml})
	}
	return p
}

func challenge(p *testkit.Project, code int, args ...string) *report.Challenge {
	var doc report.Challenge
	p.Run(append([]string{"challenge", "--json", "-j", "6"}, args...)...).Want(code).JSON(&doc)
	return &doc
}

// story gives a row's lies as "add:caught silent:fooled", or with none its outcome.
func story(row *report.ChallengedRow) string {
	var parts []string
	for _, lie := range row.Lies {
		name := lie.Step
		if lie.Kind == report.LieSilent {
			name = lie.Kind
		}
		parts = append(parts, name+":"+lie.Outcome)
	}
	if parts == nil {
		return row.Outcome
	}
	return strings.Join(parts, " ")
}

func checkCases(t *testing.T, doc *report.Challenge, cases []journeyCase) {
	t.Helper()
	checkStories(t, doc, cases, story)
}

func checkStories(t *testing.T, doc *report.Challenge, cases []journeyCase, story func(*report.ChallengedRow) string) {
	t.Helper()
	for _, c := range cases {
		var stories []string
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		for _, row := range doc.Rows {
			if row.Journey == c.name && encoder.Encode(row) == nil {
				stories = append(stories, story(row))
			}
		}
		if got := strings.Join(stories, " | "); got != c.lies || !strings.Contains(text.String(), c.says) {
			t.Errorf("%s: want %q and %q, got %q from %.2500s", c.name, c.lies, c.says, got, &text)
		}
	}
}
