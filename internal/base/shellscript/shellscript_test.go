package shellscript

import (
	"errors"
	"strings"
	"testing"
)

func TestNestingHasALimit(t *testing.T) {
	for open, end := range map[string]string{"echo $(": ")", `echo "$(`: `)"`, "( ": " )", "a && ": "", "{ ": "; }", "if a; then ": "; fi", "a ${a:-": "}"} {
		nested := func(depth int) string { return strings.Repeat(open, depth) + "a" + strings.Repeat(end, depth) }
		if _, err := Parse(nested(1000)); err != nil {
			t.Errorf("1,000 of %q: %v", open, err)
		}
		if _, err := Parse(nested(100_000)); !errors.Is(err, ErrTooDeep) {
			t.Errorf("100,000 of %q: %v", open, err)
		}
	}
	if _, err := Parse(strings.Repeat("a=1 b \"$c\" >d # e\n", 30_000)); err != nil {
		t.Errorf("many lines: %v", err)
	}
	if _, err := Parse("echo '" + strings.Repeat("$(", 100_000) + "'"); err != nil {
		t.Errorf("quoted brackets: %v", err)
	}
}
