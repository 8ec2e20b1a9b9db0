// Package suggest finds the name that a mistyped word was probably meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// Nearest gives the candidate that is fewest edits from word, if any is near
// enough to be a slip. Letter case costs nothing. Ties go to the first by name,
// so the answer does not depend on the candidates' order.
func Nearest(word string, candidates []string) (string, bool) {
	typed := []rune(strings.ToLower(word))
	allowed := min(3, max(1, len(typed)/3))
	best, least := "", allowed+1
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
		if edits < least || edits == least && candidate < best {
			best, least = candidate, edits
		}
	}
	return best, least <= allowed
}

// Hint gives ` (did you mean "x"?)`, to end a message with, or "" when nothing is near.
func Hint(word string, candidates []string) string {
	if nearest, ok := Nearest(word, candidates); ok {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}

// distance counts the insertions, deletions, replacements and swaps of neighbours from a to b.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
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
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
