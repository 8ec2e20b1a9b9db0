package render

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/internal/report"
)

func written(t *testing.T, doc *report.Document, write func(io.Writer, *report.Document) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, doc); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func annotations(w io.Writer, doc *report.Document) error {
	return WriteAnnotations(w, doc, "/checkout")
}

func record(w io.Writer, doc *report.Document) error {
	return writeRecordHiding(w, doc, hostDirs{Temp: "/tmp", Home: "/home/ann"})
}

func junit(t *testing.T, doc *report.Document) junitSuite {
	t.Helper()
	var suites junitSuites
	if err := xml.Unmarshal([]byte(written(t, doc, WriteJUnit)), &suites); err != nil {
		t.Fatal(err)
	}
	return suites.Suite
}

func TestWhateverTheProductPrintsStaysDataInEveryFormat(t *testing.T) {
	pieces := []string{"\x1b[2J", "\x1b]0;x\a", "\r", "\n", "\x00", "\b", "\x9b", "\u009b", "\xff", "\xe2\x82", "\uffff", "\u202e", "\u2028", "é", " ", "a",
		"]]>", "</script>", "<!--", "&", `"`, "```", "|", "\n::error::x", "\n  ::stop-commands::x", "%0A", "\nRECORD_END\n", "\nPASS  x"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		text := "x"
		for range random.IntN(6) + 1 {
			text += pieces[random.IntN(len(pieces))]
		}
		doc := document(rowFilledWith(text))
		doc.Notices, doc.Updated, doc.Reason, doc.Commit = []string{text}, []string{text}, text, text
		fail := func(format, got string) { t.Fatalf("%q breaks %s:\n%s", text, format, got) }

		got := terminalText(doc, TerminalOptions{Verbose: true})
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == 0x202e }) {
			fail("the terminal", got)
		}
		for line := range strings.Lines(got) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.HasPrefix(line, "PASS") {
				fail("the log", got)
			}
		}
		if got := written(t, doc, report.WriteJSON); !json.Valid([]byte(got)) || !utf8.ValidString(got) {
			fail("JSON", got)
		}
		if suite := junit(t, doc); suite.Cases[0].Failure.Text != detailsText(doc.Rows[0]) {
			fail("JUnit", suite.Cases[0].Failure.Text)
		}
		if got := written(t, doc, annotations); strings.Count(got, "\n") != 3 || strings.Count("\n"+got, "\n::error ") != 3 || strings.Contains(got, "\r") {
			fail("the annotations", got)
		}
		if got := written(t, doc, record); strings.Count(got, "RECORD_END") != 1 || strings.Count(got, "\n| ") != 3 {
			fail("the record", got)
		}
		if got := written(t, doc, WriteHTML); strings.Count(got, "</script>") != 3 || strings.Contains(got, "<!--") {
			fail("HTML", "")
		}
	}
}

func TestJUnitIsRedExactlyWhenTheRunIs(t *testing.T) {
	allowed, changed, lied := document(flaky()), document(passing("a", 0)), document(failing())
	allowed.AllowFlaky, changed.Reason = true, "the product changed"
	allowed.Tally()
	changed.Tally()
	lied.Verdict, lied.Rows[0].Lied = report.Pass, true
	for name, c := range map[string]struct {
		doc  *report.Document
		want [4]int
	}{
		"each verdict":   {document(passing("a", 0), failing(), &report.Row{Verdict: report.Error}, skipped("b", "why")), [4]int{4, 1, 1, 1}},
		"flaky":          {document(flaky()), [4]int{1, 1, 0, 0}},
		"flaky, allowed": {allowed, [4]int{1, 0, 0, 0}},
		"only skips":     {document(skipped("b", "why")), [4]int{2, 0, 1, 1}},
		"a reason":       {changed, [4]int{2, 0, 1, 0}},
		"a caught lie":   {lied, [4]int{1, 0, 0, 0}},
	} {
		s := junit(t, c.doc)
		if got := [4]int{s.Tests, s.Failures, s.Errors, s.Skipped}; got != c.want {
			t.Errorf("%s: tests, failures, errors and skips are %v, want %v", name, got, c.want)
		}
	}
	if cases := junit(t, document(passing("a", 0), passing("a", 1))).Cases; cases[0].Name == cases[1].Name {
		t.Error("two cases share a name")
	}
}

func TestAnnotationsPointAtTheLineFromTheCheckout(t *testing.T) {
	doc := document(passing("a", 0), failing())
	doc.RepoRoot, doc.Rows[1].ID = "/checkout/tools", "a: 1, b"
	wantText(t, written(t, doc, annotations), `::error file=tools/e2e/journeys/undo-a-commit.toml,line=18,title=a%3A 1%2C b%3A failed::`+
		`e2e/journeys/undo-a-commit.toml:18  step "subject"%0A$ git log --format=%25s | head -1%0Aexpected  stdout startsWith "Revert"%0A`+
		`stdout    "third\n"%0Ahint      revert made no commit: is user.name set?%0Arerun     journey undo-a-commit`+"\n")
	doc = document(flaky())
	doc.AllowFlaky = true
	doc.Tally()
	wantParts(t, written(t, doc, annotations), "::warning file=e2e/journeys/undo-a-commit.toml,line=18,title=undo-a-commit%3A flaky::")
}

func TestTheJobSummaryFitsGitHubsLimitAndItsFenceHolds(t *testing.T) {
	row := failing()
	row.Steps[1].Result.Stderr = "````\n" + strings.Repeat("x", 1000)
	doc := document()
	for range 6000 {
		doc.Rows = append(doc.Rows, row)
	}
	doc.Tally()
	got := written(t, doc, writeJobSummary)
	if len(got) > 1<<20 || !strings.Contains(got, "`````text\n") || strings.Count(got, "more rows: see") != 2 {
		t.Errorf("%d bytes, that begin\n%s", len(got), got[:600])
	}
}

func TestARecordNamesNoFolderOfThisMachine(t *testing.T) {
	row := passing("a", 0)
	row.BoxRoot = "/scratch/boxes/k3"
	row.Record = map[string]any{
		"a": "/home/ann/src/app/x /home/ann/.cfg", "b": "-I/tmp/x file:///tmp/y /scratch/boxes/k3/project",
		"c": "/home/anna /var/tmp/x /tmp.d", "d": []any{"x\n/tmp/z", int64(1)}, "e": "a|b",
	}
	doc := document(row)
	doc.RepoRoot, doc.Commit, doc.Dirty, doc.Platform, doc.Product = "/home/ann/src/app", "abc123", true, "linux/amd64", report.Product{SHA256: "f00d"}
	wantText(t, written(t, doc, record), strings.ReplaceAll(`
RECORD_BEGIN

**PASS**: 1 passed

- commit: abc123 (dirty)
- product sha256: f00d
- platform: linux/amd64

| row | verdict | state | time | a | b | c | d | e | reason |
| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |
| a | PASS |  | 0.01s | '<source>/x <home>/.cfg' | '-I<temp>/x file://<temp>/y <temp>/k3/project' | /home/anna /var/tmp/x /tmp.d | '["x\n<temp>/z",1]' | a\|b |  |

RECORD_END
`, "'", "`"))
}
