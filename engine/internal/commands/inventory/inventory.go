// Package inventory works out which journeys run which of the product's commands.
//
// The commands come from the product's --help, or from the program that [inventory]
// names in journey.toml. What a journey runs is read from its steps: no journey is run.
// [Inventory] compares both with trajectories.toml, and lists each gap with its fix.
package inventory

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
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/authoring/helptext"
	document "github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/base/suggest"
)

// Inventory returns which journeys run which of the product's commands, and what is missing.
func Inventory(ctx context.Context, s *run.Session) (*document.Document, error) {
	journeys, err := readJourneys(s)
	if err != nil {
		return nil, err
	}
	root, err := productCommands(ctx, s, slices.ContainsFunc(journeys, journeyUsage.putsFlagFirst))
	if err != nil {
		return nil, err
	}
	b := &builder{
		catalogue: s.Catalogue,
		declared:  declaredTrajectories(s.Catalogue),
		journeys:  journeys,
		root:      root,
		commands:  root.All(),
		doc: document.Document{
			Schema:       document.Schema,
			Commands:     []document.Command{},
			Trajectories: []document.Trajectory{},
			Gaps:         []document.Gap{},
			Dispositions: []document.DisposedJourney{},
		},
	}
	if s.Catalogue.Project.Inventory.Flags || !hasLister(s) && !hasSubcommands(root) {
		b.flags = slices.Sorted(slices.Values(root.AllFlags()))
	}
	for _, notice := range b.notices(hasLister(s)) {
		s.Events.Notice(notice)
	}
	b.addTrajectories()
	b.addCommands()
	b.addJourneys()
	return &b.doc, nil
}

// notices returns the reasons why the list of commands may not be whole.
func (b *builder) notices(hasLister bool) (notices []string) {
	if b.root.Partial {
		notices = append(notices, "the product's help lists only some of its commands, so this list may be partial: "+listerAdvice)
	}
	for _, name := range slices.Sorted(maps.Keys(b.commands)) {
		if b.commands[name].Partial {
			notices = append(notices, fmt.Sprintf("the help of %q lists only some of its commands, so this list may be partial: %s", name, listerAdvice))
		}
	}
	if !hasLister && !hasSubcommands(b.root) && b.root.MentionsCommands {
		notices = append(notices, "the product's usage has a command, but none was found in its help, so only flags are counted: "+listerAdvice)
	}
	return notices
}

// declaredTrajectories returns trajectories.toml. If there is none, the result has only a path for messages, that of the journeys.
func declaredTrajectories(cat *catalogue.Catalogue) catalogue.Trajectories {
	if cat.Trajectories != nil {
		return *cat.Trajectories
	}
	path := filepath.Join(cat.Dir, "journeys")
	if relative, err := filepath.Rel(cat.Root, path); err == nil {
		path = relative
	}
	var none catalogue.Trajectories
	none.Path = path
	return none
}

// builder fills in one document.
type builder struct {
	catalogue *catalogue.Catalogue
	declared  catalogue.Trajectories
	journeys  []journeyUsage
	root      *helptext.Command
	commands  map[string]*helptext.Command // by full name
	flags     []string                     // those that are counted, sorted
	doc       document.Document
}

func (b *builder) addGap(gap document.Gap) { b.doc.Gaps = append(b.doc.Gaps, gap) }

func (b *builder) addTrajectories() {
	for _, t := range b.declared.Trajectories {
		out := document.Trajectory{Name: t.Name, Job: t.Job, MinTier: t.MinTier, Commands: []string{}, Journeys: []string{}}
		for _, written := range t.Commands {
			name := b.commandName(written)
			out.Commands = append(out.Commands, name)
			isFlag := strings.HasPrefix(name, "-") || strings.Contains(name, " -")
			if b.commands[name] != nil || isFlag && slices.Contains(b.root.AllFlags(), name) {
				continue
			}
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(b.commands)))
			b.addGap(document.Gap{
				Rule: document.UnknownCommand, Subject: name, File: b.declared.Path, Line: t.Pos.Line,
				Problem: fmt.Sprintf("trajectory %q lists %q, which is not a command of the product%s", t.Name, name, hint),
				Fix:     "correct it, or take it out of the trajectory",
			})
		}
		for _, j := range b.journeys {
			if j.attempted && slices.Contains(j.Trajectories, t.Name) {
				out.Journeys = append(out.Journeys, j.Name)
				out.BestTier = betterTier(out.BestTier, j.TierLabel)
			}
		}
		if tierRank(out.BestTier) < tierRank(t.MinTier) {
			b.addGap(document.Gap{
				Rule: document.BelowMinTier, Subject: t.Name, File: b.declared.Path, Line: t.Pos.Line,
				Problem: fmt.Sprintf("trajectory %q has min_tier %s, and its best journey is %s", t.Name, t.MinTier, cmp.Or(out.BestTier, "missing")),
				Fix:     fmt.Sprintf("name it under trajectories in a %s journey", t.MinTier),
			})
		}
		b.doc.Trajectories = append(b.doc.Trajectories, out)
	}
}

// commandName returns the product's own name for a command that may be written with an
// alias. If the words are not exactly a command, it returns them as they are.
func (b *builder) commandName(written string) string {
	words := strings.Fields(written)
	name := b.root.Resolve(words)
	if name == "" || len(strings.Fields(name)) != len(words) {
		return strings.Join(words, " ")
	}
	return name
}

// addCommands adds the commands and the flags. It must run after addTrajectories, whose command names it uses.
func (b *builder) addCommands() {
	owners := b.ownersByCommand()
	ignored := b.ignorePattern()
	for _, name := range slices.Sorted(maps.Keys(b.commands)) {
		if b.commands[name].Group {
			continue
		}
		out, line := b.describe(name, owners[name], ignored.MatchString(name))
		b.doc.Commands = append(b.doc.Commands, out)
		if !out.Ignored && len(out.Trajectories) == 0 && b.catalogue.Trajectories != nil {
			b.addGap(document.Gap{
				Rule: document.NoTrajectory, Subject: name, File: b.declared.Path,
				Problem: fmt.Sprintf("command %q is in no trajectory", name),
				Fix:     "add it to the commands of a trajectory, or to ignore",
			})
		}
		b.checkOwned(out, line, "runs command", "runs")
	}
	for _, name := range b.flags {
		command := name[:max(strings.LastIndex(name, " "), 0)]
		out, line := b.describe(name, owners[name], ignored.MatchString(name) || command != "" && ignored.MatchString(command))
		b.doc.Flags = append(b.doc.Flags, out)
		b.checkOwned(out, line, "gives flag", "gives")
	}
}

// describe returns the entry of a command or a flag, and the line of the first trajectory that lists it.
// What a trajectory lists is never ignored.
func (b *builder) describe(name string, owners []journeyUsage, ignored bool) (out document.Command, line int) {
	out = document.Command{Name: name, Trajectories: []string{}, Owners: []string{}}
	for i, t := range b.doc.Trajectories {
		if slices.Contains(t.Commands, name) {
			out.Trajectories = append(out.Trajectories, t.Name)
			line = cmp.Or(line, b.declared.Trajectories[i].Pos.Line)
		}
	}
	for _, j := range owners {
		out.Owners = append(out.Owners, j.Name)
		out.BestTier = betterTier(out.BestTier, j.TierLabel)
	}
	out.Ignored = ignored && len(out.Trajectories) == 0
	return out, line
}

func (b *builder) checkOwned(c document.Command, line int, lack, verb string) {
	if !c.Ignored && len(c.Owners) == 0 {
		b.addGap(document.Gap{
			Rule: document.Unowned, Subject: c.Name, File: b.declared.Path, Line: line,
			Problem: fmt.Sprintf("no journey %s %q", lack, c.Name),
			Fix:     "write a journey with a step that " + verb + " it",
		})
	}
}

// ownersByCommand returns the journeys that run each command, and give each flag.
func (b *builder) ownersByCommand() map[string][]journeyUsage {
	owners := map[string][]journeyUsage{}
	for _, j := range b.journeys {
		names := map[string]bool{}
		for _, args := range j.calls {
			command, flags := b.root.Read(args)
			for _, name := range append(flags, command) {
				names[name] = true
			}
		}
		for name := range names {
			owners[name] = append(owners[name], j)
		}
	}
	return owners
}

// ignorePattern returns a pattern for the commands under ignore. "completion *" includes
// completion itself, and the name of a group includes its commands.
func (b *builder) ignorePattern() *regexp.Regexp {
	var patterns []string
	for _, written := range b.declared.Ignore {
		name := strings.Join(strings.Fields(written), " ")
		if command := b.commands[name]; command != nil && command.Group {
			name += " *"
		}
		head, includesSubcommands := strings.CutSuffix(name, " *")
		pattern := strings.ReplaceAll(regexp.QuoteMeta(head), `\*`, ".*")
		if includesSubcommands {
			pattern += "( .*)?"
		}
		patterns = append(patterns, pattern)
	}
	return regexp.MustCompile("^(?:" + strings.Join(patterns, "|") + ")$")
}

// addJourneys adds the journeys that have a disposition, and the gaps in the journeys' own files.
func (b *builder) addJourneys() {
	var known []string
	for _, t := range b.declared.Trajectories {
		known = append(known, t.Name)
	}
	for _, j := range b.journeys {
		for _, name := range j.Trajectories {
			if slices.Contains(known, name) || b.catalogue.Trajectories == nil {
				continue
			}
			b.addGap(document.Gap{
				Rule: document.UnknownTrajectory, Subject: j.Name, File: j.Path,
				Problem: fmt.Sprintf("journey %q names the unknown trajectory %q%s", j.Name, name, suggest.Hint(name, known)),
				Fix:     "correct it, or add it to " + b.declared.Path,
			})
		}
		switch {
		case j.Disposition != "":
			b.doc.Dispositions = append(b.doc.Dispositions, document.DisposedJourney{Journey: j.Name, Disposition: j.Disposition, Reason: j.Reason})
		case j.TierLabel == "gold" && b.catalogue.Trajectories != nil:
			b.checkCaptures(j)
		}
	}
}

// checkCaptures adds a gap for the first row of a gold journey that does not start from a capture.
func (b *builder) checkCaptures(j journeyUsage) {
	hasCapture := func(cp *catalogue.Checkpoint) bool { return cp.Capture != "" }
	for _, row := range j.rows {
		if slices.ContainsFunc(b.catalogue.Chain(row.CheckpointName), hasCapture) {
			continue
		}
		why := "it has no checkpoint, and so no capture"
		if row.CheckpointName != "" {
			why = fmt.Sprintf("its checkpoint %q has no capture in its chain", row.CheckpointName)
		}
		b.addGap(document.Gap{
			Rule: document.GoldNoCapture, Subject: j.Name, File: j.Path,
			Problem: fmt.Sprintf("journey %q is gold, but %s", j.Name, why),
			Fix:     "start it from a checkpoint with a capture, or label it silver",
		})
		return
	}
}

// tierRank returns a number that is greater for a better tier label, and -1 for none.
func tierRank(label string) int { return slices.Index([]string{"bronze", "silver", "gold"}, label) }

func betterTier(a, b string) string {
	if tierRank(b) > tierRank(a) {
		return b
	}
	return a
}
