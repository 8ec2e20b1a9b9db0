// Package suggest finds the name that a mistyped word was probably meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// Nearest returns the candidate that is fewest edits from word, if any is near
// enough to be a typo. Letter case is ignored. Ties go to the first by name,
// so the answer does not depend on the candidates' order.
func Nearest(word string, candidates []string) (string, bool) {
	typed := []rune(strings.ToLower(word))
	allowed := min(3, max(1, len(typed)/3))
	best := ""
	fewest := allowed + 1
	for _, candidate := range candidates {
		if candidate == word {
			continue
		}
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) > allowed {
			continue
		}
		edits := distance(typed, meant)
		if edits >= max(len(typed), len(meant)) {
			continue // nothing in common
		}
		winsTie := edits == fewest && candidate < best
		if edits < fewest || winsTie {
			best, fewest = candidate, edits
		}
	}
	return best, fewest <= allowed
}

// Hint returns ` (did you mean "x"?)`, to end a message with, or "" when nothing is near.
func Hint(word string, candidates []string) string {
	if nearest, ok := Nearest(word, candidates); ok {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}

// distance counts the insertions, deletions, replacements and swaps of neighbours from a to b.
func distance(a, b []rune) int {
	// These are three rows of the usual table, in which row i, column j is the distance from a[:i] to b[:j].
	older := make([]int, len(b)+1)
	last := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			swapped := i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j]
			if swapped {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
