package render

import (
	"cmp"
	"encoding/xml"
	"io"
	"path/filepath"
	"strconv"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitTotals
	Skipped    int             `xml:"skipped,attr"`
	Timestamp  string          `xml:"timestamp,attr,omitempty"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Classname string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Time      string        `xml:"time,attr"`
	Skipped   *junitProblem `xml:"skipped"`
	Error     *junitProblem `xml:"error"`
	Failure   *junitProblem `xml:"failure"`
	Out       string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the document as JUnit XML, with a test case for each row.
// It holds a failure or an error exactly when the run is not green.
func WriteJUnit(w io.Writer, doc *report.Document) error {
	suite := junitSuite{junitTotals: junitTotals{Name: "journey", Time: junitTime(doc.DurationS)}}
	if !doc.Started.IsZero() {
		suite.Timestamp = doc.Started.UTC().Format("2006-01-02T15:04:05")
	}
	suite.Properties = []junitProperty{{"verdict", escape.Line(string(doc.Verdict))}}
	for _, entry := range provenance(doc) {
		suite.Properties = append(suite.Properties, junitProperty{entry.label, escape.Line(entry.text)})
	}
	// GitLab keeps only one of the cases that share a name, so the rows of --repeat are numbered.
	nameCount := map[string]int{}
	for _, row := range doc.Rows {
		testCase := junitRow(doc, row)
		nameCount[testCase.Name]++
		if nameCount[testCase.Name] > 1 {
			testCase.Name += " #" + strconv.Itoa(nameCount[testCase.Name])
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	// A run can be red for a reason that is in no row. It then gets a test case of its own.
	redWithoutRow := doc.Reason != "" || len(rowsAgainstRun(doc)) == 0
	if doc.ExitCode() != 0 && redWithoutRow {
		suite.Cases = append(suite.Cases, junitCase{Name: "the run", Classname: "journey", Time: junitTime(0),
			Error: &junitProblem{Message: escape.Line(report.VerdictNote(doc)), Type: escape.Line(string(doc.Verdict))}})
	}
	// Jenkins fails a report that has no test case.
	if len(suite.Cases) == 0 {
		suite.Cases = append(suite.Cases, junitCase{Name: "the run", Classname: "journey", Time: junitTime(0),
			Skipped: &junitProblem{Message: escape.Line(report.VerdictNote(doc))}})
	}
	for _, testCase := range suite.Cases {
		suite.Tests++
		switch {
		case testCase.Failure != nil:
			suite.Failures++
		case testCase.Error != nil:
			suite.Errors++
		case testCase.Skipped != nil:
			suite.Skipped++
		}
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(junitSuites{junitTotals: suite.junitTotals, Suite: suite}); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func junitRow(doc *report.Document, row *report.Row) junitCase {
	testCase := junitCase{Name: escape.Line(report.RowName(row)), Classname: escape.Line(row.Journey), File: escape.Line(row.File), Time: junitTime(row.DurationS)}
	switch {
	case row.Verdict == report.Skip || row.Verdict == "":
		testCase.Skipped = &junitProblem{Message: escape.Line(cmp.Or(row.Reason, row.Outcome, "not run"))}
	case report.IsExcused(row):
		testCase.Skipped = &junitProblem{Message: escape.Line("quarantined until " + row.QuarantineUntil)}
		testCase.Out = detailsText(row)
	case !report.CountsAgainstRun(doc, row):
		testCase.Out = detailsText(row)
	default:
		problem := &junitProblem{Message: rowHeadline(row), Type: escape.Line(row.Outcome), Text: detailsText(row)}
		if row.Verdict == report.Error {
			testCase.Error = problem
		} else {
			testCase.Failure = problem
		}
		// Both Jenkins's attachments plugin and GitLab show a screenshot that is listed in this form.
		for _, name := range screenshotFiles(row) {
			path := filepath.Join(row.Dir, name)
			testCase.Out += "[[ATTACHMENT|" + escape.Line(displayPath(path)) + "]]\n"
		}
	}
	return testCase
}

func junitTime(s float64) string { return strconv.FormatFloat(s, 'f', 3, 64) }
