package helptext

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Version must change whenever the same help would be read differently, because results are cached.
const Version = 2

const (
	maxDepth    = 6
	maxCommands = 2000
)

// Ask runs the program and returns what it prints. The last argument is a help flag,
// unless the program has itself named these arguments as the way to more help.
type Ask func(ctx context.Context, args []string) (string, error)

// crawlNode is a command that the crawl has found, with its help once that is read.
type crawlNode struct {
	command *Command
	parent  *crawlNode
	path    []string
	text    string
	page    helpPage
}

// Crawl asks a program and each of its subcommands for help, jobs at a time.
func Crawl(ctx context.Context, ask Ask, jobs int) (*Command, error) {
	root := &crawlNode{command: &Command{}}
	level := []*crawlNode{root} // the commands at the current depth
	count := 0
	for len(level) > 0 {
		count += len(level)
		if count > maxCommands {
			return nil, fmt.Errorf("the help lists more than %d commands", maxCommands)
		}
		if path := level[0].path; len(path) > maxDepth {
			return nil, fmt.Errorf("the help nests commands more than %d deep, as in %q", maxDepth, strings.Join(path, " "))
		}
		flag := root.page.helpFlag()
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(jobs)
		for _, node := range level {
			group.Go(func() error { return node.readHelp(ctx, ask, flag) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		var next []*crawlNode
		for i, node := range level {
			if !node.mergeAlias(level[:i]) {
				next = append(next, node.expand()...)
			}
		}
		level = next
	}
	return root.command, nil
}

// readHelp asks the command for its help, and parses it.
func (node *crawlNode) readHelp(ctx context.Context, ask Ask, flag string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	text, err := ask(ctx, append(slices.Clip(node.path), flag))
	if err != nil {
		return err
	}
	// go answers the flag with one line, which points to its help command.
	pointer := regexp.MustCompile(`(?m)^Run '\S+ help ` + regexp.QuoteMeta(strings.Join(node.path, " ")) + `' for (usage|details)\.$`)
	pointed := pointer.FindStringSubmatch(text)
	if pointed != nil {
		if text, err = ask(ctx, append([]string{"help"}, node.path...)); err != nil {
			return err
		}
	}
	node.text = text
	node.page = parse(text, node.path)
	if pointed != nil && pointed[1] == "details" { // That page is prose, and its command has no others.
		node.page.commands = nil
	}
	if node.page.listFlag != "" {
		text, err = ask(ctx, append(slices.Clip(node.path), node.page.listFlag))
		node.page.readFullList(text)
	}
	return err
}

// helpFlag returns the flag that asks for help below the program whose first page this is.
func (p *helpPage) helpFlag() string {
	if p.isGit {
		return "-h" // its --help opens a manual
	}
	return "--help"
}

// LearnAllFlags asks a program, and each of the commands that c has, for their flags.
func (c *Command) LearnAllFlags(ctx context.Context, ask Ask, jobs int) error {
	root := &crawlNode{}
	if err := root.readHelp(ctx, ask, "--help"); err != nil {
		return err
	}
	c.setFlags(root.page.flags)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for path, command := range c.All() {
		group.Go(func() error {
			node := &crawlNode{path: strings.Fields(path)}
			err := node.readHelp(ctx, ask, root.page.helpFlag())
			command.setFlags(node.page.flags)
			return err
		})
	}
	return group.Wait()
}

// mergeAlias turns the command into an alias of an earlier sibling if it printed that sibling's help,
// and reports whether it did. argparse shows some aliases in no other way.
func (node *crawlNode) mergeAlias(earlier []*crawlNode) bool {
	for _, sibling := range earlier {
		isCopy := sibling.parent == node.parent && sibling.text == node.text
		if !isCopy || node.page.isGit || !strings.HasPrefix(node.text, "usage: ") || node.text == node.parent.text {
			continue
		}
		usage, _, _ := strings.Cut(node.text, "\n")
		words := strings.Fields(usage)
		if slices.Contains(words, sibling.command.Name) && !slices.Contains(words, node.command.Name) {
			sibling.command.Aliases = append(sibling.command.Aliases, node.command.Name)
			node.parent.command.Commands = slices.DeleteFunc(node.parent.command.Commands, func(c *Command) bool { return c == node.command })
			return true
		}
	}
	return false
}

// expand fills in the command from its help, and returns the subcommands to crawl next.
func (node *crawlNode) expand() (children []*crawlNode) {
	c := node.command
	// Some programs print the same help whatever comes before the flag.
	for ancestor := node.parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.text == node.text {
			return nil
		}
	}
	c.setFlags(node.page.flags)
	c.Partial, c.MentionsCommands = node.page.isPartial, commandInUsage().MatchString(node.text)
	for _, alias := range node.page.aliases {
		if alias != c.Name && !slices.Contains(c.Aliases, alias) {
			c.Aliases = append(c.Aliases, alias)
		}
	}
	for _, child := range node.page.commands {
		// Libraries add help at every level. It is listed once, at the top, and never crawled:
		// its subcommands only repeat the other commands.
		if child.Name != "help" {
			children = append(children, &crawlNode{command: child, parent: node, path: append(slices.Clip(node.path), child.Name)})
		} else if node.parent != nil {
			continue
		}
		c.Commands = append(c.Commands, child)
	}
	c.Group = len(c.Commands) > 0 && !node.page.runsAlone
	return children
}
