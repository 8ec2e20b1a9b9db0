package rewrite

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// groupReference matches a dollar sign in a replacement, with what it names.
var groupReference = lazy.Regexp(`\$(?:\$|\w+|\{\w+\})`)

// UnknownGroup returns the first reference in a replacement that names no group of the pattern, or "" if there is none.
// Such a reference is replaced with nothing.
func UnknownGroup(pattern, replacement string) string {
	for _, reference := range groupReference().FindAllString(replacement, -1) {
		re, err := regexp.Compile(pattern)
		name := strings.Trim(reference, "${}")
		if err != nil || name == "" || re.SubexpIndex(name) >= 0 {
			continue
		}
		if number, err := strconv.Atoi(name); err != nil || number > re.NumSubexp() {
			return reference
		}
	}
	return ""
}
