package checkpoints

import (
	"slices"
	"testing"

	"github.com/journey/journey/catalogue"
)

// loadJourney loads a journey with the given top-level keys into a catalogue of four checkpoints.
func loadJourney(t *testing.T, keys string) (*catalogue.Catalogue, *catalogue.Journey) {
	t.Helper()
	cat := loadProject(t, files{
		"e2e/checkpoints/repo.toml":    "provides = { has_repo = true, commits = 0 }\n" + runStep,
		"e2e/checkpoints/a-three.toml": "composed_from = 'repo'\nprovides = { commits = 3, branches = ['main', 'dev'] }\n" + runStep,
		"e2e/checkpoints/b-three.toml": "composed_from = 'repo'\nprovides = { commits = 3 }\n" + runStep,
		"e2e/checkpoints/a-tag.toml":   "composed_from = 'b-three'\nprovides = { tag = 'v1' }\n" + runStep,
		"e2e/journeys/j.toml":          keys + "\n" + runStep,
	})
	return cat, cat.Journeys[0]
}

func TestAJourneyRunsOnTheCheckpointsThatItNamesOrOnTheShortestChainThatFits(t *testing.T) {
	for name, c := range map[string]struct {
		keys string
		want []string // the name of each choice, and then why it is skipped
	}{
		"no preconditions":   {"", []string{""}},
		"the shortest chain": {"preconditions = { requires_repo = true }", []string{"repo"}},
		"a tie, by name":     {"preconditions = { min_commits = 2 }", []string{"a-three"}},
		"members of a list":  {"preconditions = { requires_branches = ['dev'] }", []string{"a-three"}},
		"inherited provides": {"preconditions = { tag = 'v1', min_commits = 3, requires_repo = true }", []string{"a-tag"}},
		"named checkpoints":  {"from_checkpoints = ['a-tag', 'repo']", []string{"a-tag", "repo"}},
		"nothing fits": {
			"preconditions = { tag = 'v1', min_commits = 4 }",
			[]string{"no checkpoint meets the preconditions; the nearest is a-tag: needs commits of at least 4, has 3"},
		},
		"a named one does not fit": {
			"from_checkpoints = ['repo', 'b-three']\npreconditions = { min_commits = 1 }",
			[]string{"repo" + "checkpoint repo does not meet the preconditions: needs commits of at least 1, has 0", "b-three"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, choice := range Resolve(loadJourney(t, c.keys)) {
				got = append(got, choice.Name+choice.Skip)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestEachCandidateSaysWhyItWonOrLost(t *testing.T) {
	var got []string
	for _, candidate := range Candidates(loadJourney(t, "preconditions = { min_commits = 2 }")) {
		if candidate.Chosen {
			candidate.Name += " (chosen)"
		}
		got = append(got, candidate.Name+": "+candidate.Reason)
	}
	want := []string{
		"a-three (chosen): the shortest chain that meets the preconditions",
		"b-three: meets the preconditions, but a-three comes first by name",
		"a-tag: meets the preconditions, but its chain has 3 checkpoints and that of a-three has 2",
		"repo: needs commits of at least 2, has 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASavedValueMustBeAsGoodAsWhatTheCheckpointProvides(t *testing.T) {
	for _, c := range []struct {
		saved, claim any
		want         bool
	}{
		{int64(4), int64(3), true},
		{int64(2), int64(3), false},
		{[]any{"a", "b"}, []any{"b"}, true},
		{[]any{"a"}, []any{"b"}, false},
		{"v1", "v1", true},
		{"v2", "v1", false},
	} {
		if got := satisfies(c.saved, c.claim); got != c.want {
			t.Errorf("saved %v, provides %v: got %v", c.saved, c.claim, got)
		}
	}
}
