package render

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
	"unicode/utf8"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/report"
)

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
func names(rows []*report.Row, table func(*report.Row) map[string]any) []string {
	all := map[string]any{}
	for _, row := range rows {
		maps.Copy(all, table(row))
	}
	return slices.Sorted(maps.Keys(all))
}

var plainWord = lazy.Regexp(`^[\pL\pN_@%+=:,./-]+$`)

// stepCommand gives what a step ran, as it would be typed in its box.
func stepCommand(s *report.Step) string {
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

// rowLabel is the verdict, or PLAN for a row of a dry run.
func rowLabel(r *report.Row) string { return cmp.Or(string(r.Verdict), "PLAN") }

// agreementLabel is AGREES or DISAGREES for a row of which something was declared.
func agreementLabel(r *report.Row) string {
	switch {
	case r.Agrees == nil:
		return ""
	case *r.Agrees:
		return "AGREES"
	}
	return "DISAGREES"
}

// notableOutcome is the outcome, where it says more than the verdict.
func notableOutcome(r *report.Row) string {
	switch r.Outcome {
	case report.OutcomePass, report.OutcomeFail, report.OutcomeError, report.OutcomeSkipped:
		return ""
	}
	return r.Outcome
}

// countsText gives the run's totals in words, leaving out what there is none of.
func countsText(d *report.Document) string {
	flaky, planned := 0, 0
	for _, row := range d.Rows {
		if row.Outcome == report.OutcomeFlaky {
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

func runLabel(d *report.Document) string {
	if d.DryRun && d.Verdict == report.Pass {
		return "PLAN"
	}
	return string(d.Verdict)
}

// overlap says whether one text repeats the other.
func overlap(a, b string) bool {
	return a != "" && b != "" && (strings.Contains(a, b) || strings.Contains(b, a))
}

// nonEmpty returns the texts that are not empty, each once.
func nonEmpty(texts ...string) []string {
	var list []string
	for _, text := range texts {
		if text != "" && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}
