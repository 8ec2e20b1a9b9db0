package steps

import (
	"errors"
	"maps"
	"slices"

	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/lang/keys"
)

// Implied is a step that the engine builds from a capture scenario, whose file has no step table for it.
type Implied struct {
	Type string
	Kind Kind
}

// AgentTurn returns a step that types prompt into the scenario's terminal and waits for expect.
// If start is true, the step first starts argv there, or the built-in echo agent if argv is empty.
func AgentTurn(start bool, argv []string, prompt, expect string, timeout keys.Duration) Implied {
	return TurnKeys{}.AgentTurn(start, argv, &prompt, expect, timeout)
}

// AgentTurn is like the function AgentTurn, for a turn that has these keys too. prompt is nil if it has none.
func (k TurnKeys) AgentTurn(start bool, argv []string, prompt *string, expect string, timeout keys.Duration) Implied {
	s := &ptyRunner{}
	s.screenStep = screenStep{
		Session:  "agent",
		Finish:   true,
		Emulated: true,
		Turns:    []turn{{Prompt: prompt, TurnKeys: k, ExpectRegex: expect, TimeoutS: timeout}},
	}
	switch {
	case start && len(argv) > 0:
		s.Kind = "shell"
		s.Argv = argv
	case start:
		s.Agent = echoagent.Name
	}
	return Implied{"pty_runner", s}
}

// ValidateTurn checks the keys of a scenario's turn, as those of a terminal step's turn are checked.
func (k TurnKeys) ValidateTurn(prompt *string, expect string) error {
	t := turn{Prompt: prompt, TurnKeys: k, ExpectRegex: expect}
	var unfinished error
	waits := expect != "" || k.Gone != nil || k.Expect != nil || k.Pause > 0
	if !waits && len(t.inputs()) == 0 {
		unfinished = keys.Invalid("", "a turn needs some input, such as prompt or keys, or something to wait for, such as expect_regex")
	}
	return errors.Join(t.validate(""), validateKeyNames("", k.Keys), unfinished)
}

// Program returns a step that runs argv.
func Program(argv []string) Implied { return Implied{"shell", &shellStep{Argv: argv}} }

// Template returns steps that fill the project folder. They write the files in builtin,
// which maps paths to contents, or copy the catalogue's folder from if builtin is nil.
func Template(from string, builtin map[string]string) (list []Implied) {
	if builtin == nil {
		return []Implied{{"copy", &copyStep{From: from}}}
	}
	for _, path := range slices.Sorted(maps.Keys(builtin)) {
		list = append(list, Implied{"write_file", &writeFile{Path: path, Content: builtin[path]}})
	}
	return list
}
