package helptext

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// maxFlagIndent is the deepest that a flag is listed. A line further in continues a description.
const maxFlagIndent = 10

var (
	flagName = lazy.Regexp(`^--?[\pL\pN?][\pL\pN_.-]*`)
	// usageFlags captures the flags in brackets of a usage line, as in [-v] or [-C|--dir <dir>], and the start of any value.
	usageFlags = lazy.Regexp(`\[(--?\w[\w-]*(?: ?\| ?--?\w[\w-]*)*)(?:\]|( <|=<| [A-Za-z_]+\]|=\w)|\[=)`)
	columnGap  = lazy.Regexp(`  |\t`)
	// nameGap matches the padding between two names of a flag, as in "-w,    --write".
	nameGap = lazy.Regexp(`^(-[^ ]+,) +-`)
	// yargsValue matches the type that yargs gives after the description of a flag that takes a value.
	yargsValue = lazy.Regexp(`\[(string|number|array|choices:.*)\]`)
)

// flagSet is what a help text says of flags.
type flagSet struct {
	takesValue map[string]bool // whether a flag takes the next word; one for which that is optional is left out
	names      [][]string      // for each flag, all its names
}

func parseFlags(text string) flagSet {
	set := flagSet{takesValue: map[string]bool{}}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		names, value := parseFlagLine(line)
		if len(names) == 0 {
			continue
		}
		description := line
		for _, next := range lines[i+1:] {
			if indent(next) <= maxFlagIndent {
				break
			}
			description += next
		}
		if yargsValue().MatchString(description) && value == noValue {
			value = nextWord
		}
		set.noteValue(names, value)
		if indent(line) <= maxFlagIndent {
			// --color and --no-color share a line, and are two flags.
			isNegation := func(name string) bool {
				return strings.HasPrefix(name, "--no-") && slices.Contains(names, "--"+name[5:])
			}
			set.addFlag(slices.DeleteFunc(slices.Clone(names), isNegation))
			set.addFlag(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isNegation(name) }))
		}
	}
	for _, m := range usageFlags().FindAllStringSubmatch(text, -1) {
		names := splitNames(m[1])
		if m[2] == "" {
			set.noteValue(names, noValue)
		} else {
			set.noteValue(names[max(len(names)-2, 0):], nextWord)
		}
		// Bars separate both choices and names. A short flag before a long one is taken for its other name.
		for len(names) > 0 {
			n := 1
			if len(names) > 1 && !strings.HasPrefix(names[0], "--") && strings.HasPrefix(names[1], "--") {
				n = 2
			}
			set.addFlag(names[:n])
			names = names[n:]
		}
	}
	return set
}

func (s *flagSet) noteValue(names []string, value flagValue) {
	for _, name := range names {
		if _, known := s.takesValue[name]; !known && value != optionalWord {
			s.takesValue[name] = value == nextWord
		}
	}
}

// addFlag adds a flag, unless one of its names is known or it asks for help.
func (s *flagSet) addFlag(names []string) {
	asksForHelp := slices.Contains(names, "--help") || slices.Contains(names, "-help") || slices.Equal(names, []string{"-h"}) && !s.takesValue["-h"]
	if len(names) > 0 && !asksForHelp && !slices.ContainsFunc(names, func(name string) bool { return findFlag(s.names, name) != nil }) {
		s.names = append(s.names, names)
	}
}

// findFlag returns all the names of the flag with that name, or nil.
func findFlag(flags [][]string, name string) []string {
	if i := slices.IndexFunc(flags, func(names []string) bool { return slices.Contains(names, name) }); i >= 0 {
		return flags[i]
	}
	return nil
}

// flagValue says whether a flag takes the next word.
type flagValue int

const (
	noValue flagValue = iota
	nextWord
	optionalWord
)

// parseFlagLine reads a line such as "  -o, --out FILE  Write to FILE". For any other line it returns no names.
func parseFlagLine(line string) (names []string, takes flagValue) {
	text := nameGap().ReplaceAllString(strings.TrimSpace(line), "$1 -")
	if before, after, found := strings.Cut(text, "--[no-]"); found {
		text = before + "--" + after
	}
	if indent(line) == 0 || !flagName().MatchString(text) {
		return nil, noValue
	}
	firstColumn := columnGap().Split(text, 2)[0]
	var valueWords []string
	for _, field := range strings.Fields(firstColumn) {
		name := flagName().FindString(field)
		if name != "" {
			names = append(names, strings.TrimRight(name, "."))
		}
		if rest := strings.Trim(field[len(name):], ",/|"); rest != "" {
			valueWords = append(valueWords, rest)
		}
	}
	value := strings.Join(valueWords, " ")
	switch {
	case len(valueWords) > len(names): // A wrapped description may begin with a flag, but it has more words than a value does.
		return nil, noValue
	case value == "" || strings.Contains(value, "[="): // --color[=WHEN] never takes the next word.
		return names, noValue
	case strings.HasPrefix(value, "[") && !strings.Contains(value, "|"):
		return names, optionalWord
	}
	return names, nextWord
}
