package helptext

import (
	"slices"
	"strings"
)

// Command is a program, or one of its subcommands.
type Command struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	// Group says that it only holds other commands.
	Group bool `json:"group,omitempty"`
	// Flags says of each known flag whether it takes the next word as its value.
	Flags    map[string]bool `json:"flags,omitempty"`
	Commands []*Command      `json:"commands,omitempty"`
}

func find(commands []*Command, name string) *Command {
	at := slices.IndexFunc(commands, func(c *Command) bool { return c.Name == name })
	if at < 0 {
		at = slices.IndexFunc(commands, func(c *Command) bool { return slices.Contains(c.Aliases, name) })
	}
	if at < 0 {
		return nil
	}
	return commands[at]
}

// FromList reads one command a line, with its aliases after commas: "remote remove, rm".
func FromList(text string) *Command {
	root := &Command{Group: true}
	for line := range strings.Lines(styling().ReplaceAllString(text, "")) {
		path, aliases, _ := strings.Cut(line, ",")
		words := strings.Fields(path)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		at := root
		for _, name := range words {
			next := find(at.Commands, name)
			if next == nil {
				next = &Command{Name: name, Group: true}
				at.Commands = append(at.Commands, next)
			}
			at = next
		}
		at.Group, at.Aliases = false, append(at.Aliases, names(aliases)...)
	}
	return root
}

// LearnFlags reads the command's flags from its help.
func (c *Command) LearnFlags(help string) { c.Flags = parse(help, nil).flags }

// All gives every command below c, by its path.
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

// Runs gives the path of the longest command that args run. It is empty where they run none, or ask for help.
func (c *Command) Runs(args []string) string {
	chain, open := []*Command{c}, true // open: the next word may be a subcommand
	var path []string
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		arg, at := args[i], chain[len(chain)-1]
		switch next := find(at.Commands, arg); {
		case open && next != nil:
			chain, path = append(chain, next), append(path, next.Name)
		case open && arg == "help" && len(at.Commands) > 0, arg == "--help", arg == "-help":
			return ""
		case len(arg) < 2 || arg[0] != '-':
			open = false
		case takesValue(chain, arg, args[i+1:], open):
			i++
		case arg == "-h":
			return ""
		}
	}
	return strings.Join(path, " ")
}

// takesValue says whether the word after a flag is its value. Of a flag that no help
// describes, it takes that word for one unless it is a flag or a command.
func takesValue(chain []*Command, flag string, after []string, open bool) bool {
	if len(after) == 0 || strings.Contains(flag, "=") {
		return false
	}
	known := func(name string) (takes, found bool) {
		for _, c := range slices.Backward(chain) {
			if takes, found = c.Flags[name]; found {
				break
			}
		}
		return takes, found
	}
	if takes, found := known(flag); found {
		return takes
	}
	// In -vC DIR the last letter takes the value, and in -CDIR it has it already.
	for i := 1; i < len(flag) && flag[1] != '-'; i++ {
		takes, found := known("-" + flag[i:i+1])
		if !found {
			break
		} else if last := i == len(flag)-1; takes || last {
			return takes && last
		}
	}
	return !strings.HasPrefix(after[0], "-") && (!open || find(chain[len(chain)-1].Commands, after[0]) == nil)
}
