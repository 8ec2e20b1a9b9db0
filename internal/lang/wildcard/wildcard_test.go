package wildcard

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func randomText(r *rand.Rand, pieces ...string) string {
	var text strings.Builder
	for range r.IntN(8) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func TestMatchesAgreesWithARegularExpression(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		written, text := randomText(r, "a", "b", "\n", "[..]", "\n...\n", "\n..."), randomText(r, "a", "b", "\n")
		lines := strings.Split(written, "\n")
		source := ""
		for i, line := range lines {
			switch last := i == len(lines)-1; {
			case line == "..." && last:
				source += `(?s:.*)`
			case line == "...":
				source += `(?:.*\n)*`
			case last:
				source += strings.ReplaceAll(regexp.QuoteMeta(line), `\[\.\.\]`, ".*")
			default:
				source += strings.ReplaceAll(regexp.QuoteMeta(line), `\[\.\.\]`, ".*") + `\n`
			}
		}
		p, _ := Parse(written, nil)
		if got := p.Matches(text); got != regexp.MustCompile("^"+source+"$").MatchString(text) {
			t.Fatalf("%q on %q gave %t", written, text, got)
		}
	}
}

func TestAnEscapedTextMatchesOnlyItself(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		text := randomText(r, "[", "]", ".", "..", "...", "[..]", "[[", "]]", "\n", "a")
		p, _ := Parse(Escape(text), nil)
		var plain []string
		for _, line := range p.lines {
			plain = append(plain, strings.Join(line.parts, "WILD"))
		}
		if got := strings.Join(plain, "\n"); got != text {
			t.Fatalf("%q is escaped as %q, which reads as %q", text, Escape(text), got)
		}
	}
}

func TestRefitKeepsWhatStillMatches(t *testing.T) {
	for _, c := range [][3]string{
		{"a [..]\nb\n", "new\na 1\nc\n", "new\na [..]\nc\n"},
		{"[..] 3 files\n", "12:00 4 files\n", "12:00 4 files\n"},
		{"[..] added 3\n", "12:00 added 4\n", "[..] added 4\n"},
		{"...\nTotal: 3\n", "x\ny\nTotal: 4\n", "...\nTotal: 4\n"},
		{"...\nbye\n", "x\ny\nciao\n", "...\nciao\n"},
		{"...\nTotal: 3\n...\n", "x\nTotal: 4\ny\n", "...\nTotal: 4\n...\n"},
		{"...\nneedle\n...\n", "x\ny\n", "x\ny\n"},
		{"a\n...\n", "b\nc\nd\n", "b\n...\n"},
		{"a\n", "[..]\n...", "[[..]]\n[[...]]"},
	} {
		p, _ := Parse(c[0], nil)
		if got := p.Refit(c[1], Escape); got != c[2] {
			t.Errorf("%q for %q became %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
