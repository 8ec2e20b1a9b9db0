// Package helptext learns a program's commands from what it prints for --help,
// and tells which of them a command line runs.
//
// [Crawl] asks a program and each of its subcommands for help, and returns a tree of [Command].
// [FromList] builds the same tree from a plain list. [Command.Resolve] finds the command that
// some arguments select.
//
// It reads the help layouts of cobra, urfave/cli, clap, click, Typer, argparse, yargs, git, go and npm.
package helptext

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// helpPage is what was learned from one help text.
type helpPage struct {
	commands  []*Command
	aliases   []string // other names of the command that printed it
	flags     flagSet
	listFlag  string // the flag that prints all commands, if the page has only some
	isPartial bool   // the page says that there are more commands
	runsAlone bool   // the command also works without a subcommand
	isGit     bool
}

// section is a line that is not indented, with the indented lines below it.
type section struct {
	title string
	lines []string
}

// wordPattern matches a command's name.
const wordPattern = `[\pL\pN_][\pL\pN_.:+-]*`

var (
	// formatting matches colours, overstrikes, carriage returns and a byte order mark.
	formatting = lazy.Regexp("\x1b\\[[0-9;]*[A-Za-z]|.\b|\r|\uFEFF")
	// commandTitle matches a title such as "Available Commands:" or "CORE COMMANDS".
	commandTitle    = lazy.Regexp(`(?i:^[\pL ]{0,40}\b(sub-?)?commands\b.*:$)|^[A-Z ]*COMMANDS$`)
	nonCommandTitle = lazy.Regexp(`(?i)^(usage|aliases|additional help topics)\b|examples?\b|(flags|options):?$`)
	// sureCommandTitle matches a title that is one of commands, whatever else it speaks of.
	sureCommandTitle = lazy.Regexp(`(?i)^(sub-?)?commands (to|for|that) `)
	// moreCommands matches what says that a list is cut short.
	moreCommands   = lazy.Regexp(`(?m)^[ \t]+(?:\.\.\.|…)|\ball commands with --list\b`)
	commandInUsage = lazy.Regexp(`(?i)\busage:\s+\S+ .*\b(sub)?command\b`)
	// npmAliases captures the list in a line such as "aliases: add, i".
	npmAliases = lazy.Regexp(`(?m)^alias(?:es)?: (.*)$`)
	// commandLine captures a command's name, then its aliases as in "build, b" or as in "build (b)".
	commandLine = lazy.Regexp(`^(` + wordPattern + `)((?:(?:, ?|\|)-{0,2}` + wordPattern + `)*)(?: \(([^()]*)\)(?:$|  ))?\*?`)
	clapAliases = lazy.Regexp(`\[alias(?:es)?: ([^\]]*)\]`)
	plainWord   = lazy.Regexp(`^-{0,2}` + wordPattern + `$`)
)

// parse reads the help of the command at path.
func parse(text string, path []string) helpPage {
	text = formatting().ReplaceAllString(strings.ToValidUTF8(text, ""), "")
	text = withoutBoxes(text)
	p := helpPage{flags: parseFlags(text)}
	sections := splitSections(text)
	usage := slices.IndexFunc(sections, func(s section) bool { return s.title == "Usage:" })
	isCobra := usage >= 0 && slices.ContainsFunc(sections[usage:], func(s section) bool { return s.title == "Flags:" })
	switch {
	case strings.HasPrefix(text, "usage: git "):
		p.readGit(text, sections, path)
	case p.readArgparse(sections):
		// It found the commands.
	case strings.Contains(text, "[boolean]"):
		p.readYargs(sections, path)
	case isCobra:
		p.readCobra(sections[usage:]) // what comes before is the author's prose
	default:
		for _, s := range sections {
			if commandTitle().MatchString(s.title) && !isOtherTitle(s.title) {
				p.addList(s)
			}
		}
	}
	if m := npmAliases().FindStringSubmatch(text); m != nil {
		p.aliases = splitNames(m[1])
	}
	for _, s := range sections {
		if s.title == "Aliases:" && len(s.lines) > 0 {
			p.aliases = splitNames(s.lines[0])
		}
	}
	return p
}

// isOtherTitle reports whether a title is that of something else than commands.
func isOtherTitle(title string) bool {
	return nonCommandTitle().MatchString(title) && !sureCommandTitle().MatchString(title)
}

// addList adds the commands below a title: one to a line, or as names between commas that run on from line to line.
func (p *helpPage) addList(s section) {
	all := strings.Join(s.lines, "\n")
	if whole := s.title + "\n" + all; moreCommands().MatchString(whole) {
		p.isPartial = true
		if strings.Contains(whole, "all commands with --list") {
			p.listFlag = "--list"
		}
	}
	names := splitNames(all)
	const mostAliases = 3 // "build, b" alone is one command
	if len(names) <= mostAliases || len(names) != len(strings.Fields(all)) {
		p.add(parseCommandList(s.lines)...)
		return
	}
	for _, name := range names {
		p.add(&Command{Name: name})
	}
}

func splitSections(text string) []section {
	sections := []section{{}}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "":
		case indent(line) == 0, sureCommandTitle().MatchString(strings.TrimSpace(line)) && strings.HasSuffix(line, ":"):
			line = strings.TrimSpace(line)
			sections = append(sections, section{title: line})
		default:
			last := &sections[len(sections)-1]
			last.lines = append(last.lines, line)
		}
	}
	return sections
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// splitNames returns the names in a list that is separated by commas or bars. It drops any item that is not one word.
func splitNames(list string) (found []string) {
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '|' }) {
		name = strings.TrimSpace(name)
		if plainWord().MatchString(name) {
			found = append(found, name)
		}
	}
	return found
}

// add adds the commands that the page does not have yet, except any that looks like a flag.
func (p *helpPage) add(commands ...*Command) {
	for _, c := range commands {
		if !strings.HasPrefix(c.Name, "-") && findCommand(p.commands, c.Name) == nil {
			p.commands = append(p.commands, c)
		}
	}
}

// parseCommandList reads one command from each line. A line that is indented further continues the description above it.
func parseCommandList(lines []string) (commands []*Command) {
	margin := -1
	for _, line := range lines {
		text := strings.TrimSpace(line)
		if margin < 0 || indent(line) <= margin {
			margin = indent(line)
			if strings.HasSuffix(text, ":") && !strings.Contains(text, "  ") { // a category of urfave/cli
				margin = -1
				continue
			}
			m := commandLine().FindStringSubmatch(text)
			if m == nil {
				continue
			}
			commands = append(commands, &Command{Name: strings.TrimSuffix(m[1], ":"), Aliases: splitNames(m[2] + "," + m[3])})
		}
		m := clapAliases().FindStringSubmatch(text)
		if m != nil && len(commands) > 0 {
			last := commands[len(commands)-1]
			last.Aliases = append(last.Aliases, splitNames(m[1])...)
		}
	}
	return commands
}
