package scaffold

import (
	"regexp"
	"slices"
	"strings"
)

// differences returns the words that a second run did not repeat, such as a random key, as patterns to leave open.
func (g *generator) differences() []volatilePattern {
	if g.Again == nil {
		return nil
	}
	second := &generator{Seen: g.Again, volatile: g.volatile}
	// missing returns a pattern for the words of the first run's texts that the second's lack.
	missing := func(word string, texts func(*Seen) string) volatilePattern {
		find := regexp.MustCompile(word)
		repeated, varying := second.words(find, texts(g.Again)), g.words(find, texts(g.Seen))
		for found := range repeated {
			delete(varying, found)
		}
		return volatilePattern{find: find, pattern: word, only: varying}
	}
	names := missing(`[\w-]+`, func(s *Seen) string {
		var text strings.Builder
		for _, c := range s.Changes {
			text.WriteString(c.Path + "\n")
		}
		return text.String()
	})
	contents := missing(`[\w+/-]+=*`, func(s *Seen) string {
		var text strings.Builder
		for _, c := range s.Changes {
			text.WriteString(c.Content + "\n")
		}
		return s.Stdout.Text + "\n" + s.Stderr.Text + "\n" + text.String()
	})
	return slices.DeleteFunc([]volatilePattern{names, contents}, func(v volatilePattern) bool { return len(v.only) == 0 })
}

// words returns the matches of find in the parts of a text that are not yet left open.
func (g *generator) words(find *regexp.Regexp, text string) map[string]bool {
	found := map[string]bool{}
	for _, s := range g.split(text) {
		for _, word := range find.FindAllString(s.literal, -1) {
			found[word] = true
		}
	}
	return found
}
