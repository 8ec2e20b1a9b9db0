// Package helptext learns a program's commands from what it prints for --help,
// and tells which of them a command line runs.
//
// It reads the layouts of cobra, urfave/cli, clap, click, argparse and git.
package helptext

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// page is what one help text says.
type page struct {
	commands []*Command
	aliases  []string        // of the command that printed it
	flags    map[string]bool // true for one that takes the next word as its value
	runs     bool            // it does something with no subcommand
	git      bool
}

// section is a line at the margin, with the indented lines below it.
type section struct {
	title string
	lines []string
}

const word = `[\pL\pN_][\pL\pN_.:+-]*`

var (
	styling      = lazy.Regexp("\x1b\\[[0-9;]*[A-Za-z]|.\b|\r|\uFEFF")
	commandTitle = lazy.Regexp(`(?i:^[\pL ]{0,40}\b(sub-?)?commands\b.{0,40}:$)|^[A-Z ]*COMMANDS$`)
	otherTitle   = lazy.Regexp(`(?i)^(usage|aliases|additional help topics)\b|examples?\b|(flags|options):?$`)
	entryLine    = lazy.Regexp(`^(` + word + `)((?:(?:, ?|\|)-{0,2}` + word + `)*)(?: \(([^()]*)\)(?:$|  ))?\*?`)
	clapAliases  = lazy.Regexp(`\[alias(?:es)?: ([^\]]*)\]`)
	plainWord    = lazy.Regexp(`^-{0,2}` + word + `$`)
)

// parse reads the help of the command at path.
func parse(text string, path []string) page {
	text = styling().ReplaceAllString(strings.ToValidUTF8(text, ""), "")
	p, sections := page{flags: parseFlags(text)}, split(text)
	usage := slices.IndexFunc(sections, func(s section) bool { return s.title == "Usage:" })
	switch {
	case strings.HasPrefix(text, "usage: git "):
		p.readGit(text, sections, path)
	case p.readArgparse(sections):
	case usage >= 0 && slices.ContainsFunc(sections[usage:], func(s section) bool { return s.title == "Flags:" }):
		p.readCobra(sections[usage:]) // what comes before is the author's prose
	default:
		for _, s := range sections {
			if commandTitle().MatchString(s.title) && !otherTitle().MatchString(s.title) {
				p.add(entries(s.lines)...)
			}
		}
	}
	for _, s := range sections {
		if s.title == "Aliases:" && len(s.lines) > 0 {
			p.aliases = names(s.lines[0])
		}
	}
	return p
}

func split(text string) []section {
	sections := []section{{}}
	for line := range strings.Lines(text) {
		switch line = strings.TrimRight(line, " \t\n"); {
		case line == "":
		case indent(line) == 0:
			sections = append(sections, section{title: line})
		default:
			last := &sections[len(sections)-1]
			last.lines = append(last.lines, line)
		}
	}
	return sections
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// names gives the single words of a list.
func names(list string) (found []string) {
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '|' }) {
		if name = strings.TrimSpace(name); plainWord().MatchString(name) {
			found = append(found, name)
		}
	}
	return found
}

func (p *page) add(commands ...*Command) {
	for _, c := range commands {
		if !strings.HasPrefix(c.Name, "-") && find(p.commands, c.Name) == nil {
			p.commands = append(p.commands, c)
		}
	}
}

// entries reads a list of commands. A line that is indented further goes on describing the last one.
func entries(lines []string) (commands []*Command) {
	margin := -1
	for _, line := range lines {
		text := strings.TrimSpace(line)
		if margin < 0 || indent(line) <= margin {
			margin = indent(line)
			if strings.HasSuffix(text, ":") && !strings.Contains(text, "  ") { // a category of urfave/cli
				margin = -1
				continue
			}
			m := entryLine().FindStringSubmatch(text)
			if m == nil {
				continue
			}
			commands = append(commands, &Command{Name: strings.TrimSuffix(m[1], ":"), Aliases: names(m[2] + "," + m[3])})
		}
		if m := clapAliases().FindStringSubmatch(text); m != nil && len(commands) > 0 {
			last := commands[len(commands)-1]
			last.Aliases = append(last.Aliases, names(m[1])...)
		}
	}
	return commands
}

// cobraPadding is the least width of cobra's column of names.
const cobraPadding = 11

// readCobra takes any title for a group of commands, and tells it from an example by its column of names.
func (p *page) readCobra(sections []section) {
	usage := sections[0].lines
	nests := slices.ContainsFunc(usage, func(line string) bool { return strings.HasSuffix(line, " [command]") })
	p.runs = nests && len(usage) > 1
	unpadded := func(line string) bool {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		return indent(line) <= 2 && rest != "" && len(name)+indent(rest) < cobraPadding
	}
	for _, s := range sections[1:] {
		if s.title == "Flags:" && len(p.commands) > 0 {
			return
		}
		if !otherTitle().MatchString(s.title) && (commandTitle().MatchString(s.title) || nests && !slices.ContainsFunc(s.lines, unpadded)) {
			p.add(entries(s.lines)...)
		}
	}
}

// readArgparse finds the argument that the usage follows with "...", which a mere choice of values lacks.
func (p *page) readArgparse(sections []section) bool {
	at := slices.IndexFunc(sections, func(s section) bool { return strings.HasPrefix(s.title, "usage: ") })
	if at < 0 {
		return false
	}
	usage := strings.Join(strings.Fields(sections[at].title+" "+strings.Join(sections[at].lines, " ")), " ")
	for _, s := range sections[at+1:] {
		for i, line := range s.lines {
			term, _, _ := strings.Cut(strings.TrimSpace(line), "  ")
			if indent(line) != 2 || !strings.Contains(usage, " "+term+" ...") || strings.Contains(usage, "["+term+" ...]") {
				continue
			}
			var listed []string
			for _, below := range s.lines[i+1:] {
				if indent(below) <= 2 {
					break
				} else if indent(below) == 4 {
					listed = append(listed, below)
				}
			}
			// Only those with a help text are listed, and the braces have all.
			if p.add(entries(listed)...); strings.HasPrefix(term, "{") {
				for _, name := range names(strings.Trim(term, "{}")) {
					p.add(&Command{Name: name})
				}
			}
		}
	}
	return len(p.commands) > 0
}

var gitUsage = lazy.Regexp(`(?m)^(?:usage: | +or: )?git (\S+)(?: \[[^\]\n]*\])*(?: ([a-z][a-z-]*)(?:$| ))?`)

// readGit reads git's list of common commands, and below those the lines of usage.
func (p *page) readGit(text string, sections []section, path []string) {
	switch p.git = true; len(path) {
	case 0:
		for _, s := range sections[2:] {
			p.add(entries(s.lines)...)
		}
	case 1:
		for _, m := range gitUsage().FindAllStringSubmatch(text, -1) {
			if m[1] == path[0] && m[2] != "" {
				p.add(&Command{Name: m[2]})
			} else {
				p.runs = true
			}
		}
	}
}

var (
	flagName  = lazy.Regexp(`^--?[\pL\pN?][\pL\pN_.-]*`)
	usageFlag = lazy.Regexp(`\[(--?\w[\w-]*)(?:\]|( <|=<))`)
	columnGap = lazy.Regexp(`  |\t`)
)

// parseFlags says of each flag whether it takes a value. One whose value is optional is left out.
func parseFlags(text string) map[string]bool {
	flags := map[string]bool{}
	for line := range strings.Lines(text) {
		term := strings.TrimSpace(line)
		if indent(line) == 0 || !flagName().MatchString(term) {
			continue
		}
		term = columnGap().Split(term, 2)[0]
		var spellings, rest []string
		for _, field := range strings.Fields(term) {
			name := flagName().FindString(field)
			if name != "" {
				spellings = append(spellings, strings.TrimRight(name, "."))
			}
			if field = strings.Trim(field[len(name):], ",/|"); field != "" {
				rest = append(rest, field)
			}
		}
		value := strings.Join(rest, " ")
		attached := strings.Contains(value, "[=")
		if !attached && strings.HasPrefix(value, "[") && !strings.Contains(value, "|") {
			continue
		}
		for _, name := range spellings {
			// A description that wraps may begin with a flag, and then has more words than a value does.
			if _, known := flags[name]; !known && len(rest) <= len(spellings) {
				flags[name] = value != "" && !attached
			}
		}
	}
	for _, m := range usageFlag().FindAllStringSubmatch(text, -1) {
		if _, known := flags[m[1]]; !known {
			flags[m[1]] = m[2] != ""
		}
	}
	return flags
}
