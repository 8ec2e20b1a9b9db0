package helptext

import (
	"slices"
	"strings"
)

// Command is a program, or one of its subcommands.
type Command struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	// Group is true if the command does nothing itself, and only holds other commands.
	Group bool `json:"group,omitempty"`
	// Flags maps each known flag to whether it takes the next word as its value.
	Flags    map[string]bool `json:"flags,omitempty"`
	Commands []*Command      `json:"commands,omitempty"`
}

// findCommand returns the command with that name, or else with that alias, or else nil.
func findCommand(commands []*Command, name string) *Command {
	i := slices.IndexFunc(commands, func(c *Command) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(commands, func(c *Command) bool { return slices.Contains(c.Aliases, name) })
	}
	if i < 0 {
		return nil
	}
	return commands[i]
}

// FromList reads one command a line, with its aliases after commas: "remote remove, rm".
func FromList(text string) *Command {
	root := &Command{Group: true}
	for line := range strings.Lines(formatting().ReplaceAllString(text, "")) {
		path, aliases, _ := strings.Cut(line, ",")
		words := strings.Fields(path)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		current := root
		for _, name := range words {
			next := findCommand(current.Commands, name)
			if next == nil {
				next = &Command{Name: name, Group: true}
				current.Commands = append(current.Commands, next)
			}
			current = next
		}
		current.Group = false
		current.Aliases = append(current.Aliases, splitNames(aliases)...)
	}
	return root
}

// LearnFlags reads the command's flags from its help.
func (c *Command) LearnFlags(help string) { c.Flags = parse(help, nil).flags }

// All returns every command below c, by its path.
func (c *Command) All() map[string]*Command {
	all := map[string]*Command{}
	for _, child := range c.Commands {
		all[child.Name] = child
		for path, below := range child.All() {
			all[child.Name+" "+path] = below
		}
	}
	return all
}

// Resolve returns the path of the deepest command that args select, such as "remote add".
// It returns "" if they select none, or ask for help.
func (c *Command) Resolve(args []string) string {
	chain := []*Command{c} // the commands selected so far, outermost first
	var path []string
	subcommandAllowed := true // no positional argument has come yet
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		arg := args[i]
		current := chain[len(chain)-1]
		next := findCommand(current.Commands, arg)
		isHelpCommand := subcommandAllowed && arg == "help" && len(current.Commands) > 0
		switch {
		case subcommandAllowed && next != nil:
			chain = append(chain, next)
			path = append(path, next.Name)
		case isHelpCommand || arg == "--help" || arg == "-help":
			return ""
		case len(arg) < 2 || arg[0] != '-':
			subcommandAllowed = false
		case takesValue(chain, arg, args[i+1:], subcommandAllowed):
			i++
		case arg == "-h": // tested last, because some programs use it for a host
			return ""
		}
	}
	return strings.Join(path, " ")
}

// takesValue reports whether the word after a flag is the flag's value.
// For a flag that no help describes, it assumes so, unless that word is a flag or a command.
func takesValue(chain []*Command, flag string, after []string, subcommandAllowed bool) bool {
	if len(after) == 0 || strings.Contains(flag, "=") {
		return false
	}
	if takes, found := lookUpFlag(chain, flag); found {
		return takes
	}
	// Short flags can be combined. In -vC DIR the last letter takes the next word, and in -CDIR it has its value already.
	for i := 1; i < len(flag) && flag[1] != '-'; i++ {
		takes, found := lookUpFlag(chain, "-"+flag[i:i+1])
		if !found {
			break
		}
		if i == len(flag)-1 {
			return takes
		}
		if takes {
			return false
		}
	}
	nextIsCommand := subcommandAllowed && findCommand(chain[len(chain)-1].Commands, after[0]) != nil
	return !nextIsCommand && !strings.HasPrefix(after[0], "-")
}

// lookUpFlag finds a flag in the innermost command that has it, and reports whether it takes a value.
func lookUpFlag(chain []*Command, name string) (takes, found bool) {
	for _, c := range slices.Backward(chain) {
		if takes, found := c.Flags[name]; found {
			return takes, true
		}
	}
	return false, false
}
