package rewrite

import (
	"regexp"
	"strings"
)

// ErasesEverything reports whether replacing the matches of a regular expression leaves nothing but blanks of an
// arbitrary text. A replacement that names a group may keep some of it.
func ErasesEverything(pattern, replacement string) bool {
	const arbitrary = "Any text, 42 (or so)!\nand\n"
	re, err := regexp.Compile(pattern)
	return err == nil && !strings.Contains(replacement, "$") && strings.TrimSpace(re.ReplaceAllString(arbitrary, "")) == ""
}
