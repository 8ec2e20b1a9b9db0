package helptext

import (
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

var (
	flagName = lazy.Regexp(`^--?[\pL\pN?][\pL\pN_.-]*`)
	// usageFlag captures a flag in a usage line, such as [-v] or [-C <dir>], and the start of any value.
	usageFlag = lazy.Regexp(`\[(--?\w[\w-]*)(?:\]|( <|=<))`)
	columnGap = lazy.Regexp(`  |\t`)
)

// parseFlags returns the flags in a help text, each with whether it takes the next word as its value.
// A flag for which that word is optional is left out.
func parseFlags(text string) map[string]bool {
	flags := map[string]bool{}
	addIfNew := func(name string, takesValue bool) {
		if _, known := flags[name]; !known {
			flags[name] = takesValue
		}
	}
	for line := range strings.Lines(text) {
		names, takesValue := parseFlagLine(line)
		for _, name := range names {
			addIfNew(name, takesValue)
		}
	}
	for _, m := range usageFlag().FindAllStringSubmatch(text, -1) {
		addIfNew(m[1], m[2] != "")
	}
	return flags
}

// parseFlagLine reads a line such as "  -o, --out FILE  Write to FILE". For any other line it returns no names.
func parseFlagLine(line string) (names []string, takesValue bool) {
	text := strings.TrimSpace(line)
	if indent(line) == 0 || !flagName().MatchString(text) {
		return nil, false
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
	attached := strings.Contains(value, "[=") // as in --color[=WHEN], which never takes the next word
	optional := !attached && strings.HasPrefix(value, "[") && !strings.Contains(value, "|")
	// A wrapped description may begin with a flag, but it has more words than a value does.
	isDescription := len(valueWords) > len(names)
	if optional || isDescription {
		return nil, false
	}
	return names, value != "" && !attached
}
