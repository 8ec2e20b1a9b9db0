package catalogue

import (
	"maps"
	"slices"

	"github.com/journey/journey/internal/base/warning"
)

// This file translates the keys that only otbox's scenarios have.

// otboxProductKeys are the keys of [capture] that need knowledge of opentraces itself, with what to write in their place.
var otboxProductKeys = map[string]string{
	"min_traces":                    "count the traces in an [[audit]] step",
	"require_security_fingerprints": "look for them in an [[audit]] step",
	"enable_security_tools":         "enable them in a [[setup]] step",
}

// prepareOtboxScenario moves the keys that ask for a revert commit from a scenario's table to its model,
// and removes otboxProductKeys.
func prepareOtboxScenario(s *Scenario, table map[string]any) {
	take := func(from map[string]any, key string) bool {
		value, isBool := from[key].(bool)
		if isBool {
			delete(from, key)
		}
		return value
	}
	turns, hasTurns := tablesOf(table["turns"])
	for i, turn := range turns {
		if take(turn, "expect_revert_commit") {
			s.Otbox.RevertAfter = append(s.Otbox.RevertAfter, i)
		}
	}
	if hasTurns {
		table["turns"] = turns
	}
	if capture, ok := table["capture"].(map[string]any); ok {
		capture = maps.Clone(capture)
		if take(capture, "require_revert_commit") && !slices.Contains(s.Otbox.RevertAfter, len(turns)-1) {
			s.Otbox.RevertAfter = append(s.Otbox.RevertAfter, len(turns)-1)
		}
		maps.DeleteFunc(capture, func(key string, _ any) bool { return otboxProductKeys[key] != "" })
		table["capture"] = capture
	}
}

func translateOtboxScenario(s *source, scenario *Scenario) {
	for key, advice := range otboxProductKeys {
		if at := s.root.Key("capture").Key(key); at.Exists() {
			s.Warnf(at, warning.UnknownKey, "%s is not applied: %s, and remove it", key, advice)
		}
	}
	codingAgents := []string{"claude", "claude-code", "codex", "codex-cli", "pi"}
	scenario.Otbox.Repository = slices.Contains(codingAgents, scenario.Agent) && !s.root.Key("initial_commit").Exists()
}
