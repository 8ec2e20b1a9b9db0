package steps

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/kinds/emulator"
	"github.com/journey/journey/internal/kinds/terminal"
)

// tmux runs a program in a session of tmux, or continues in one that an earlier step opened.
type tmux struct{ screenStep }

func (s *tmux) Validate() error { return s.validate(s.startsProgram()) }

// UseOtboxBehaviour makes the step behave as otbox's does. The catalogue calls it when it loads that dialect.
func (s *tmux) UseOtboxBehaviour() { s.HangUpUnnamed = true }

// Warnings reports the words that read as the name of a key, and that tmux would type letter by letter.
func (s *tmux) Warnings() (found []warning.Warning) {
	for i, turn := range s.Turns {
		for j, word := range turn.Keys {
			_, err := emulator.ParseKey(word)
			if err == nil && utf8.RuneCountInString(word) > 1 && !terminal.IsTmuxKey(word) {
				w := warning.New(warning.TypedKeyName, "tmux has no key %q, and types those letters: use its own name, such as C-c or Escape, or write text = %[1]q", word)
				found = append(found, w.At(fmt.Sprintf("turns.%d.keys.%d", i, j)))
			}
		}
	}
	return found
}

func (s *tmux) Run(ctx context.Context, c *call) (*result.Result, error) { return s.run(ctx, c) }

func (*tmux) Collects() (stdout, stderr bool) { return true, false }
