package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/lazy"
)

// visible spells out all that a terminal would obey or that XML forbids: control
// characters but newline and tab, direction overrides, and bytes that are not UTF-8.
func visible(text string) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		broken := r == utf8.RuneError && size == 1
		if broken || hidden(r) {
			out.WriteString(text[done:i])
			quoted := strconv.QuoteToASCII(text[i : i+size])
			out.WriteString(quoted[1 : len(quoted)-1])
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	return r == 0xfffe || r == 0xffff || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// oneLine is visible, for a place that holds a single line.
func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(visible(text), "\n", `\n`), "\t", `\t`)
}

// shorten keeps about limit bytes of a text, from both its ends.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := limit*2/3, len(text)-limit/3
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return fmt.Sprintf("%s … %d bytes … %s", text[:head], tail-head, text[tail:])
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func seconds(s float64) string {
	if s < 60 {
		return strconv.FormatFloat(s, 'f', 2, 64) + "s"
	}
	return fmt.Sprintf("%dm%02ds", int(s)/60, int(s)%60)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

func abbreviate(digest string) string { return digest[:min(len(digest), 12)] }

// nearby gives a path from the current folder, where it is below that.
func nearby(path string) string {
	if here, err := os.Getwd(); err == nil {
		if below, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(below) {
			return below
		}
	}
	return path
}

// valueText gives a variable's value as people read it. A matrix value that is a table goes by its name.
func valueText(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case map[string]any:
		if name, ok := v["name"].(string); ok {
			return name
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// names gives the sorted keys of one table of each row, each once.
func names(rows []*Row, table func(*Row) map[string]any) []string {
	all := map[string]any{}
	for _, row := range rows {
		maps.Copy(all, table(row))
	}
	return slices.Sorted(maps.Keys(all))
}

var plainWord = lazy.Regexp(`^[\pL\pN_@%+=:,./-]+$`)

// command gives what a step ran, as it would be typed in its box.
func (s *Step) command() string {
	if s.Result == nil {
		return ""
	}
	if s.Result.Command != "" {
		return strings.TrimSpace(s.Result.Command)
	}
	words := slices.Clone(s.Result.Argv)
	for i, word := range words {
		if i == 0 && s.Type == "cli" && filepath.IsAbs(word) {
			word = filepath.Base(word) // the product is on the box's PATH
		}
		if !plainWord().MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}

func (r *Row) name() string { return cmp.Or(r.ID, r.Journey) }

// label is the verdict, or PLAN for a row of a dry run.
func (r *Row) label() string { return cmp.Or(string(r.Verdict), "PLAN") }

// agreement is AGREES or DISAGREES for a row of which something was declared.
func (r *Row) agreement() string {
	switch {
	case r.Agrees == nil:
		return ""
	case *r.Agrees:
		return "AGREES"
	}
	return "DISAGREES"
}

// nuance is the outcome, where it says more than the verdict.
func (r *Row) nuance() string {
	switch r.Outcome {
	case OutcomePass, OutcomeFail, OutcomeError, OutcomeSkipped:
		return ""
	}
	return r.Outcome
}

// counts gives the run's totals in words, leaving out what there is none of.
func (d *Document) counts() string {
	flaky, planned := 0, 0
	for _, row := range d.Rows {
		if row.Outcome == OutcomeFlaky {
			flaky++
		}
		if row.Verdict == "" {
			planned++
		}
	}
	var parts []string
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	passed := fmt.Sprintf("%d passed", d.PassCount)
	if flaky > 0 {
		passed += fmt.Sprintf(" (%d flaky)", flaky)
	}
	add(d.PassCount, passed)
	add(d.FailCount, fmt.Sprintf("%d failed", d.FailCount))
	add(d.ErrorCount, plural(d.ErrorCount, "error"))
	add(planned, fmt.Sprintf("%d planned", planned))
	add(d.SkipCount, fmt.Sprintf("%d skipped", d.SkipCount))
	return cmp.Or(strings.Join(parts, ", "), "0 rows")
}

func (d *Document) verdictLabel() string {
	if d.DryRun && d.Verdict == Pass {
		return "PLAN"
	}
	return string(d.Verdict)
}

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// overlap says whether one text repeats the other.
func overlap(a, b string) bool {
	return a != "" && b != "" && (strings.Contains(a, b) || strings.Contains(b, a))
}
