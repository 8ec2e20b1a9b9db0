package steps

import (
	"maps"
	"slices"

	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/lang/keys"
)

// Implied is a step that a scenario stands for, though its file does not spell it out.
type Implied struct {
	Type string
	Kind Kind
}

// AgentTurn plays one turn with a scenario's program. With start it first
// starts that program: argv, or with none the built-in stand-in.
func AgentTurn(start bool, argv []string, prompt, expect string, timeout keys.Duration) Implied {
	s := &ptyRunner{tmux: tmux{Session: "agent", Finish: true, Turns: []turn{{Prompt: &prompt, ExpectRegex: expect, TimeoutS: timeout}}}}
	switch {
	case start && len(argv) > 0:
		s.Kind, s.Argv = "shell", argv
	case start:
		s.Agent = echoagent.Name
	}
	return Implied{"pty_runner", s}
}

// Program runs argv.
func Program(argv []string) Implied { return Implied{"shell", &shell{Argv: argv}} }

// Template fills the project from a folder of the catalogue, or with the files of a built-in template.
func Template(from string, builtin map[string]string) (list []Implied) {
	if builtin == nil {
		return []Implied{{"copy", &copyStep{From: from}}}
	}
	for _, path := range slices.Sorted(maps.Keys(builtin)) {
		list = append(list, Implied{"write_file", &writeFile{Path: path, Content: builtin[path]}})
	}
	return list
}
