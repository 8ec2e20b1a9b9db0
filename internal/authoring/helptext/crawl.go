package helptext

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Version changes whenever the same help would be read another way.
const Version = 1

const (
	maxDepth    = 6
	maxCommands = 2000
)

// Ask gives what the program prints for those arguments, of which the last is always a help flag.
type Ask func(ctx context.Context, args []string) (string, error)

// visit is one command on its way through the crawl.
type visit struct {
	command *Command
	parent  *visit
	path    []string
	text    string
	page    page
}

// Crawl asks a program and each of its subcommands for help, jobs at a time.
func Crawl(ctx context.Context, ask Ask, jobs int) (*Command, error) {
	root := &visit{command: &Command{}}
	for level, count := []*visit{root}, 0; len(level) > 0; {
		if count += len(level); count > maxCommands {
			return nil, fmt.Errorf("the help lists more than %d commands", maxCommands)
		} else if path := level[0].path; len(path) > maxDepth {
			return nil, fmt.Errorf("the help nests commands more than %d deep, as in %q", maxDepth, strings.Join(path, " "))
		}
		flag := "--help"
		if root.page.git {
			flag = "-h" // its --help opens a manual
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(jobs)
		for _, v := range level {
			group.Go(func() (err error) {
				if err = ctx.Err(); err == nil {
					v.text, err = ask(ctx, append(slices.Clip(v.path), flag))
					v.page = parse(v.text, v.path)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		var next []*visit
		for i, v := range level {
			if !v.joinTwin(level[:i]) {
				next = append(next, v.learn()...)
			}
		}
		level = next
	}
	return root.command, nil
}

// joinTwin makes v an alias of the sibling whose help it printed. argparse shows some aliases in no other way.
func (v *visit) joinTwin(earlier []*visit) bool {
	for _, twin := range earlier {
		if twin.parent != v.parent || twin.text != v.text || !strings.HasPrefix(v.text, "usage: ") || v.text == v.parent.text {
			continue
		}
		first, _, _ := strings.Cut(v.text, "\n")
		if words := strings.Fields(first); slices.Contains(words, twin.command.Name) && !slices.Contains(words, v.command.Name) {
			twin.command.Aliases = append(twin.command.Aliases, v.command.Name)
			v.parent.command.Commands = slices.DeleteFunc(v.parent.command.Commands, func(c *Command) bool { return c == v.command })
			return true
		}
	}
	return false
}

// learn fills in v's command from its page, and gives the visits of its subcommands.
func (v *visit) learn() (below []*visit) {
	c := v.command
	// Some programs print the same help whatever comes before the flag.
	for above := v.parent; above != nil; above = above.parent {
		if above.text == v.text {
			return nil
		}
	}
	c.Flags = v.page.flags
	for _, alias := range v.page.aliases {
		if alias != c.Name && !slices.Contains(c.Aliases, alias) {
			c.Aliases = append(c.Aliases, alias)
		}
	}
	for _, child := range v.page.commands {
		// Libraries add help at every level. It is one command, and all below it are the others again.
		if child.Name != "help" {
			below = append(below, &visit{command: child, parent: v, path: append(slices.Clip(v.path), child.Name)})
		} else if v.parent != nil {
			continue
		}
		c.Commands = append(c.Commands, child)
	}
	c.Group = len(c.Commands) > 0 && !v.page.runs
	return below
}
