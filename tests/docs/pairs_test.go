package docs_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// uncounted matches a blank line, the header of a TOML table, and that of a file in a txtar archive.
var uncounted = regexp.MustCompile(`^(|\[\[?[\w.]+\]\]?|-- .+ --)$`)

func TestATranslatedTestIsNoLongerThanItsOriginal(t *testing.T) {
	for _, page := range []string{"from-bats.md", "from-testscript.md"} {
		var ours, theirs int
		for _, match := range block.FindAllStringSubmatch(read(t, testkit.Root(t)+"/docs/guides/"+page), -1) {
			from, language, example := match[1], match[2], match[3]
			for line := range strings.Lines(example) {
				switch {
				case from == "" || uncounted.MatchString(strings.TrimSpace(line)):
				case language == "toml":
					ours++
				default:
					theirs++
				}
			}
		}
		t.Logf("%s: %d lines of ours, %d of theirs", page, ours, theirs)
		if ours == 0 || ours > theirs {
			t.Errorf("%s translates %d lines into %d", page, theirs, ours)
		}
	}
}
