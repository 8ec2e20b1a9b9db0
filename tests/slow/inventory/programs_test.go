//go:build slow

// Package inventory_test reads every help page of large programs whose layouts are their own.
package inventory_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/testkit"
)

func TestAllCommandsAreFound(t *testing.T) {
	for _, c := range []struct {
		program, cmd, owned string
		atLeast             int
		has, lacks          []string
	}{
		{"npm", "i left-pad", "install", 60, []string{"access", "help-search", "whoami"}, []string{"npm"}},
		{"/usr/bin/cargo", "b --release", "build", 30, []string{"tree", "vendor", "yank"}, []string{"b", "git-checkout"}},
		{"go", "mod tidy -v", "mod tidy", 25, []string{"vet", "work sync"}, []string{"mod", "vet go", "buildmode"}},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, c.program)
			p := testkit.New(t, testkit.Files{
				"journey.toml":        fmt.Sprintf("[cli]\nargv = [%q]", c.program),
				"e2e/journeys/j.toml": fmt.Sprintf("steps = [{ cmd = %q }]", c.cmd),
			})
			var doc inventory.Document
			p.Run("inventory", "--json").Want(0).JSON(&doc)
			var names []string
			for _, command := range doc.Commands {
				names = append(names, command.Name)
				if (len(command.Owners) > 0) != (command.Name == c.owned) {
					t.Errorf("the owners of %s are %q", command.Name, command.Owners)
				}
			}
			t.Logf("%d commands", len(names))
			for _, name := range slices.Concat(c.has, c.lacks) {
				if slices.Contains(names, name) != slices.Contains(c.has, name) || len(names) < c.atLeast {
					t.Fatalf("too few, or wrong about %q: %q", name, names)
				}
			}
		})
	}
}
