package terminal

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNoWordOfAPromptMatchesHoweverItsEchoIsLaidOut(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-zé日;.-]{1,9}`), 1, 12).Draw(t, "words")
		prompt := strings.Join(words, " ")
		lead := rapid.SampledFrom([]string{"", "> ", "│ ", "│ ❯ "}).Draw(t, "lead")
		trail := rapid.SampledFrom([]string{"", "  │"}).Draw(t, "trail")
		lines := []string{"TITLE"}
		for row := range slices.Chunk([]rune(prompt), rapid.IntRange(1, 40).Draw(t, "width")) {
			lines = append(lines, lead+string(row)+trail)
		}
		word := rapid.SampledFrom(words).Draw(t, "word")
		redrawn := rapid.Bool().Draw(t, "redrawn")
		matches := func(expect string, lines []string) bool {
			m := newMatcher(&screen{lines: []string{"TITLE"}}, newEcho(prompt, false))
			m.echo.confirm(m.diff(&screen{lines: lines[:len(lines)-1]}))
			_, _, found := m.matchScreen(regexp.MustCompile(regexp.QuoteMeta(expect)), m.diff(&screen{lines: lines}), trimmed, redrawn)
			return found
		}
		if matches(word, append(lines, "WORKING")) {
			t.Fatalf("%q matched in %q", word, lines)
		}
		if answer := "ANSWER " + word + " END"; !matches(answer, append(lines, answer)) {
			t.Fatalf("%q did not match behind %q", answer, lines)
		}
	})
}

// tmux cuts output wherever a read ends.
func FuzzOutputMeansTheSameWhereverItIsCut(f *testing.F) {
	const sample = "a\x1b[1;32m日本\x1b[m\r\n\x1b[H\x1b[2Jb\bc\x1b]0;title\a"
	for cut := range len(sample) + 16 {
		f.Add(sample, cut)
	}
	f.Fuzz(func(t *testing.T, output string, cut int) {
		if len(output) > 40 || strings.Contains(output, "7770") {
			return
		}
		read := func(pieces ...string) *stream {
			s := newStream(newRecorder(Options{}, TmuxType))
			for _, piece := range pieces {
				s.write([]byte(piece))
			}
			return s
		}
		all := output + "\x1b]7770;3;4096;0\a"
		cut = min(max(cut, 0), len(all))
		whole, parts := read(all), read(all[:cut], all[cut:])
		if string(parts.backlog) != output || parts.exit.Code != 3 || (parts.at.repainted > 0) != (whole.at.repainted > 0) {
			t.Fatalf("cut at %d: %q, %+v, %+v", cut, parts.backlog, parts.exit, parts.at)
		}
		writtenLines(output)
	})
}
