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
	Flags map[string]bool `json:"flags,omitempty"`
	// FlagNames has all the names of each flag that its help lists, but for the one that asks for help.
	FlagNames [][]string `json:"flag_names,omitempty"`
	// Partial is true if its help says that it lists only some of its commands.
	Partial bool `json:"partial,omitempty"`
	// MentionsCommands is true if its usage line has a place for a command.
	MentionsCommands bool       `json:"mentions_commands,omitempty"`
	Commands         []*Command `json:"commands,omitempty"`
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
func (c *Command) LearnFlags(help string) { c.setFlags(parse(help, nil).flags) }

func (c *Command) setFlags(set flagSet) { c.Flags, c.FlagNames = set.takesValue, set.names }

// AllFlags returns each flag of c and the commands below it, as the command's path and the flag's longest name.
// A flag that a command shares with one above it is listed once, for that one.
func (c *Command) AllFlags() []string { return allFlags([]*Command{c}) }

func allFlags(chain []*Command) (all []string) {
	current := chain[len(chain)-1]
	for _, names := range current.FlagNames {
		if name, owner := fullFlagName(chain, longest(names)); owner == current {
			all = append(all, name)
		}
	}
	for _, child := range current.Commands {
		all = append(all, allFlags(append(slices.Clip(chain), child))...)
	}
	return all
}

func longest(names []string) string {
	return slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) })
}

// fullFlagName returns what AllFlags calls a flag of the innermost command, and the command that it belongs to.
// That is nil for an unknown flag.
func fullFlagName(chain []*Command, flag string) (name string, owner *Command) {
	var names []string
	depth := 0
	for i, c := range slices.Backward(chain) {
		if found := findFlag(c.FlagNames, flag); found != nil && (names == nil || longest(found) == flag) {
			names, owner, depth, flag = found, c, i, longest(found)
		}
	}
	for _, c := range chain[1 : depth+1] {
		name += c.Name + " "
	}
	return name + flag, owner
}

// flagsIn returns the full names of the flags that one argument gives.
func flagsIn(chain []*Command, arg string) (names []string) {
	flag, _, _ := strings.Cut(arg, "=")
	// Go's programs take one dash or two.
	for _, spelling := range []string{flag, "-" + flag, strings.TrimPrefix(flag, "-")} {
		if name, owner := fullFlagName(chain, spelling); owner != nil {
			return []string{name}
		}
	}
	for _, letter := range flag[1:] { // Short flags can be combined, and the rest of the word may be a value.
		name, owner := fullFlagName(chain, "-"+string(letter))
		if owner == nil {
			break
		}
		names = append(names, name)
		if takes, found := lookUpFlag(chain, "-"+string(letter)); takes || !found {
			break
		}
	}
	return names
}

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
	path, _ := c.Read(args)
	return path
}

// Read returns what Resolve does, and the flags that args give, as AllFlags names them.
func (c *Command) Read(args []string) (command string, flags []string) {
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
			return "", nil
		case len(arg) < 2 || arg[0] != '-':
			subcommandAllowed = false
		default:
			given := flagsIn(chain, arg)
			flags = append(flags, given...)
			if takesValue(chain, arg, args[i+1:], subcommandAllowed) {
				i++
			} else if arg == "-h" && given == nil { // tested last, because some programs use it for a host
				return "", nil
			}
		}
	}
	return strings.Join(path, " "), flags
}

// takesValue reports whether the word after a flag is the flag's value.
// For a flag that no help describes, it assumes so, unless that word is a flag or a command.
func takesValue(chain []*Command, flag string, after []string, subcommandAllowed bool) bool {
	if len(after) == 0 || strings.Contains(flag, "=") {
		return false
	}
	for _, spelling := range []string{flag, "-" + flag, flag[1:]} {
		if takes, found := lookUpFlag(chain, spelling); found {
			return takes
		}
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
