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
	references := groupReference().FindAllString(replacement, -1)
	if len(references) == 0 {
		return ""
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return ""
	}
	for _, reference := range references {
		name := strings.Trim(reference, "${}")
		if name == "" || re.SubexpIndex(name) >= 0 {
			continue
		}
		if number, err := strconv.Atoi(name); err != nil || number > re.NumSubexp() {
			return reference
		}
	}
	return ""
}
