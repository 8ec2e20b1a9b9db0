package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/authoring/helptext"
	"github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/steps"
)

// witness is a journey with what it can show.
type witness struct {
	*catalogue.Journey
	rows  []*Row
	runs  bool       // some row of it is attempted
	calls [][]string // the arguments that it gives the product
}

// census makes one inventory.
type census struct {
	cat       *catalogue.Catalogue
	claims    catalogue.Trajectories
	witnesses []witness
	root      *helptext.Command
	commands  map[string]*helptext.Command
	doc       inventory.Document
}

// Inventory says which journeys run which of the product's commands, and what is missing. It runs no journey.
func (s *Session) Inventory(ctx context.Context) (*inventory.Document, error) {
	c := &census{cat: s.cat, doc: inventory.Document{
		Schema: inventory.Schema, Commands: []inventory.Command{}, Trajectories: []inventory.Trajectory{},
		Gaps: []inventory.Gap{}, Dispositions: []inventory.DisposedJourney{},
	}}
	if c.claims.Path = s.shownPath(filepath.Join(s.cat.Dir, "trajectories.toml")); s.cat.Trajectories != nil {
		c.claims = *s.cat.Trajectories
	}
	// The file is the same on every machine, so this session sees no flag and none of the host's variables.
	blind := &Session{cat: s.cat, secrets: s.secrets, tier1: true}
	needFlags := false
	for _, j := range s.cat.Journeys {
		w, err := blind.witness(j)
		if err != nil {
			return nil, err
		}
		c.witnesses = append(c.witnesses, w)
		needFlags = needFlags || slices.ContainsFunc(w.calls, func(args []string) bool { return len(args) > 2 && strings.HasPrefix(args[0], "-") })
	}
	var err error
	if c.root, err = s.productCommands(ctx, needFlags); err != nil {
		return nil, err
	}
	c.commands = c.root.All()
	c.countTrajectories()
	c.countCommands()
	c.countJourneys()
	return &c.doc, nil
}

// shownPath gives a path as messages show it.
func (s *Session) shownPath(path string) string {
	if rel, err := filepath.Rel(s.cat.Root, path); err == nil {
		return rel
	}
	return path
}

func (s *Session) witness(j *catalogue.Journey) (w witness, err error) {
	w.Journey = j
	if w.rows, err = s.rowsOf(j, j.Name, Selection{}); err != nil {
		return w, err
	}
	for _, row := range w.rows {
		if row.skip != "" {
			continue
		}
		w.runs = true
		sight := s.foresee(row)
		for _, list := range [][]*catalogue.Step{j.Setup, j.Steps, j.Cleanup} {
			sight.walk(list, func(f foresight, step *catalogue.Step) bool {
				if runner, ok := step.Kind.(steps.ProductRunner); ok {
					if args, runs := runner.ProductArgs(); runs {
						w.calls = append(w.calls, f.expand(args...))
					}
				}
				// A row that is declared to fail at a step never gets past it.
				return row.declared == nil || row.declared.Support != "partial" || row.declared.FailsAt != step.ID || step.Soft
			})
		}
	}
	return w, nil
}

func tierRank(label string) int { return slices.Index([]string{"bronze", "silver", "gold"}, label) }

func betterTier(a, b string) string {
	if tierRank(b) > tierRank(a) {
		return b
	}
	return a
}

func (c *census) gap(rule, subject, file string, line int, problem, fix string) {
	c.doc.Gaps = append(c.doc.Gaps, inventory.Gap{Rule: rule, Subject: subject, File: file, Line: line, Problem: problem, Fix: fix})
}

func (c *census) countTrajectories() {
	for _, t := range c.claims.Trajectories {
		out := inventory.Trajectory{Name: t.Name, Job: t.Job, MinTier: t.MinTier, Commands: []string{}, Journeys: []string{}}
		for _, written := range t.Commands {
			words := strings.Fields(written)
			name := c.root.Resolve(words) // so an alias does as well
			if len(strings.Fields(name)) != len(words) || name == "" {
				name = strings.Join(words, " ")
			}
			if out.Commands = append(out.Commands, name); c.commands[name] == nil {
				c.gap(inventory.UnknownCommand, name, c.claims.Path, t.Pos.Line,
					fmt.Sprintf("trajectory %q lists %q, which is not a command of the product%s", t.Name, name, suggest.Hint(name, slices.Sorted(maps.Keys(c.commands)))),
					"correct it, or take it out of the trajectory")
			}
		}
		for _, w := range c.witnesses {
			if w.runs && slices.Contains(w.Trajectories, t.Name) {
				out.Journeys, out.BestTier = append(out.Journeys, w.Name), betterTier(out.BestTier, w.TierLabel)
			}
		}
		if tierRank(out.BestTier) < tierRank(t.MinTier) {
			c.gap(inventory.BelowMinTier, t.Name, c.claims.Path, t.Pos.Line,
				fmt.Sprintf("trajectory %q has min_tier %s, and its best journey is %s", t.Name, t.MinTier, cmp.Or(out.BestTier, "missing")),
				fmt.Sprintf("name it under trajectories in a %s journey", t.MinTier))
		}
		c.doc.Trajectories = append(c.doc.Trajectories, out)
	}
}

func (c *census) countCommands() {
	owners := map[string][]witness{}
	for _, w := range c.witnesses {
		owned := map[string]bool{}
		for _, args := range w.calls {
			owned[c.root.Resolve(args)] = true
		}
		for name := range owned {
			owners[name] = append(owners[name], w)
		}
	}
	ignored := c.ignored()
	for _, name := range slices.Sorted(maps.Keys(c.commands)) {
		if c.commands[name].Group {
			continue
		}
		out, line := inventory.Command{Name: name, Trajectories: []string{}, Owners: []string{}, Ignored: ignored(name)}, 0
		for i, t := range c.doc.Trajectories {
			if slices.Contains(t.Commands, name) {
				out.Trajectories, line = append(out.Trajectories, t.Name), cmp.Or(line, c.claims.Trajectories[i].Pos.Line)
			}
		}
		for _, w := range owners[name] {
			out.Owners, out.BestTier = append(out.Owners, w.Name), betterTier(out.BestTier, w.TierLabel)
		}
		if c.doc.Commands = append(c.doc.Commands, out); out.Ignored {
			continue
		}
		if len(out.Trajectories) == 0 {
			c.gap(inventory.NoTrajectory, name, c.claims.Path, 0, fmt.Sprintf("command %q is in no trajectory", name),
				"add it to the commands of a trajectory, or to ignore")
		}
		if len(out.Owners) == 0 {
			c.gap(inventory.Unowned, name, c.claims.Path, line, fmt.Sprintf("no journey runs command %q", name),
				"write a journey with a step that runs it")
		}
	}
}

// ignored gives the test of ignore. "completion *" takes in completion itself, and a group its commands.
func (c *census) ignored() func(name string) bool {
	var patterns []string
	for _, written := range c.claims.Ignore {
		name := strings.Join(strings.Fields(written), " ")
		if group := c.commands[name]; group != nil && group.Group {
			name += " *"
		}
		head, below := strings.CutSuffix(name, " *")
		pattern := strings.ReplaceAll(regexp.QuoteMeta(head), `\*`, ".*")
		if below {
			pattern += "( .*)?"
		}
		patterns = append(patterns, pattern)
	}
	return regexp.MustCompile("^(?:" + strings.Join(patterns, "|") + ")$").MatchString
}

func (c *census) countJourneys() {
	var known []string
	for _, t := range c.claims.Trajectories {
		known = append(known, t.Name)
	}
	for _, w := range c.witnesses {
		for _, name := range w.Trajectories {
			if !slices.Contains(known, name) {
				c.gap(inventory.UnknownTrajectory, w.Name, w.Path, 0,
					fmt.Sprintf("journey %q names the unknown trajectory %q%s", w.Name, name, suggest.Hint(name, known)),
					"correct it, or add it to "+c.claims.Path)
			}
		}
		if w.Disposition != "" {
			c.doc.Dispositions = append(c.doc.Dispositions, inventory.DisposedJourney{Journey: w.Name, Disposition: w.Disposition, Reason: w.Reason})
			continue
		}
		synthetic := slices.IndexFunc(w.rows, func(row *Row) bool {
			return !slices.ContainsFunc(c.cat.Chain(row.base), func(cp *catalogue.Checkpoint) bool { return cp.Capture != "" })
		})
		if w.TierLabel == "gold" && synthetic >= 0 {
			lack := "it has no checkpoint, and so no capture"
			if base := w.rows[synthetic].base; base != "" {
				lack = fmt.Sprintf("its checkpoint %q has no capture in its chain", base)
			}
			c.gap(inventory.GoldNoCapture, w.Name, w.Path, 0, fmt.Sprintf("journey %q is gold, but %s", w.Name, lack),
				"start it from a checkpoint with a capture, or label it silver")
		}
	}
}
