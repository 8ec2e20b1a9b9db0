package helptext

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// This file reads the help layouts that need more than a list under a title such as "Commands:".

// cobraPadding is the least width of cobra's column of command names.
const cobraPadding = 11

// readCobra reads cobra's help, from its Usage section on. A group of commands may have any title
// there, so it is told apart from an example by its padded column of names.
func (p *helpPage) readCobra(sections []section) {
	usage := sections[0].lines
	hasSubcommands := slices.ContainsFunc(usage, func(line string) bool { return strings.HasSuffix(line, " [command]") })
	p.runsAlone = hasSubcommands && len(usage) > 1
	isUnpadded := func(line string) bool {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		return indent(line) <= 2 && rest != "" && len(name)+indent(rest) < cobraPadding
	}
	for _, s := range sections[1:] {
		if s.title == "Flags:" && len(p.commands) > 0 {
			return
		}
		if isOtherTitle(s.title) {
			continue
		}
		looksLikeCommands := hasSubcommands && !slices.ContainsFunc(s.lines, isUnpadded)
		if looksLikeCommands || commandTitle().MatchString(s.title) {
			p.add(parseCommandList(s.lines)...)
		}
	}
}

// readArgparse reads the help of Python's argparse, and reports whether it found any commands.
// They are listed under the argument that is followed by "..." in the usage line. A mere choice of values is not.
func (p *helpPage) readArgparse(sections []section) bool {
	start := slices.IndexFunc(sections, func(s section) bool { return strings.HasPrefix(s.title, "usage: ") })
	if start < 0 {
		return false
	}
	wrapped := sections[start].title + " " + strings.Join(sections[start].lines, " ")
	usage := strings.Join(strings.Fields(wrapped), " ")
	for _, s := range sections[start+1:] {
		for i, line := range s.lines {
			argument, _, _ := strings.Cut(strings.TrimSpace(line), "  ")
			selectsCommand := strings.Contains(usage, " "+argument+" ...") && !strings.Contains(usage, "["+argument+" ...]")
			if indent(line) == 2 && selectsCommand {
				p.addArgparseCommands(argument, s.lines[i+1:])
			}
		}
	}
	return len(p.commands) > 0
}

// addArgparseCommands adds the commands of an argument such as {add,remove}, given the lines below it.
func (p *helpPage) addArgparseCommands(argument string, below []string) {
	var listed []string
	for _, line := range below {
		if indent(line) <= 2 {
			break
		}
		if indent(line) == 4 {
			listed = append(listed, line)
		}
	}
	p.add(parseCommandList(listed)...)
	// Only commands with a help text are listed below, but the braces name all of them.
	if strings.HasPrefix(argument, "{") {
		for _, name := range splitNames(strings.Trim(argument, "{}")) {
			p.add(&Command{Name: name})
		}
	}
}

// gitUsage captures the command and any subcommand in a line such as "or: git remote [-v] show".
var gitUsage = lazy.Regexp(`(?m)^(?:usage: | +or: )?git (\S+)(?: \[[^\]\n]*\])*(?: ([a-z][a-z-]*)(?:$| ))?`)

// readGit reads git's help. At the top level that is a list of common commands.
// One level down, subcommands appear only in the usage lines.
func (p *helpPage) readGit(text string, sections []section, path []string) {
	p.isGit = true
	switch len(path) {
	case 0:
		p.isPartial = true
		for _, s := range sections[2:] { // after the empty first section and the usage
			p.add(parseCommandList(s.lines)...)
		}
	case 1:
		for _, m := range gitUsage().FindAllStringSubmatch(text, -1) {
			command, subcommand := m[1], m[2]
			if command == path[0] && subcommand != "" {
				p.add(&Command{Name: subcommand})
			} else {
				p.runsAlone = true
			}
		}
	}
}

// readYargs reads the help of yargs, where each line of commands starts with the program and the path.
func (p *helpPage) readYargs(sections []section, path []string) {
	for _, s := range sections {
		if !commandTitle().MatchString(s.title) || len(s.lines) == 0 {
			continue
		}
		var lines []string
		for _, line := range s.lines {
			if indent(line) > indent(s.lines[0]) {
				lines = append(lines, " "+line)
				continue
			}
			usage, description, _ := strings.Cut(strings.TrimSpace(line), "  ")
			words := strings.Fields(usage)
			words = words[min(1+len(path), len(words)):]
			if len(words) == 0 || !plainWord().MatchString(words[0]) { // the default command, which has no name
				p.runsAlone = true
				continue
			}
			lines = append(lines, words[0]+"  "+description)
		}
		p.add(parseCommandList(lines)...)
	}
}

// readFullList adds the commands that cargo's --list prints, where an alias has a line of its own.
func (p *helpPage) readFullList(text string) {
	var aliases [][2]string
	for line := range strings.Lines(formatting().ReplaceAllString(text, "")) {
		words := strings.Fields(line)
		switch {
		case indent(line) == 0 || len(words) == 0 || !plainWord().MatchString(words[0]) || strings.Contains(line, "has been removed"):
		case len(words) > 2 && words[1] == "alias:":
			aliases = append(aliases, [2]string{words[0], words[2]})
		default:
			p.add(&Command{Name: words[0]})
			p.isPartial = false
		}
	}
	for _, pair := range aliases {
		if c := findCommand(p.commands, pair[1]); c != nil && !slices.Contains(c.Aliases, pair[0]) {
			c.Aliases = append(c.Aliases, pair[0])
		}
	}
}
