package report

import "testing"

func TestOnlyARunThatCheckedAllItShouldIsGreen(t *testing.T) {
	pass, skip, broken := passing("a", 0), skipped("b", "no gpu"), &Row{Verdict: Error}
	for name, c := range map[string]struct {
		doc     Document
		verdict Verdict
		exit    int
	}{
		"a pass and a skip":   {Document{Rows: []*Row{pass, skip}}, Pass, 0},
		"a failure":           {Document{Rows: []*Row{pass, failing(), broken}}, Fail, 1},
		"an error":            {Document{Rows: []*Row{pass, broken}}, Error, 1},
		"only skips":          {Document{Rows: []*Row{skip}}, NothingChecked, 1},
		"flaky":               {Document{Rows: []*Row{flaky()}}, Fail, 1},
		"flaky, allowed":      {Document{Rows: []*Row{flaky()}, AllowFlaky: true}, Pass, 0},
		"the product changed": {Document{Rows: []*Row{pass}, Reason: "the product changed"}, Error, 1},
		"interrupted":         {Document{Rows: []*Row{pass, skip}, Interrupted: true}, Error, 1},
		"a dry run":           {Document{Rows: []*Row{{}, skip}, DryRun: true}, Pass, 0},
		"an empty shard":      {Document{Shard: &Shard{Index: 3, Count: 3}}, Pass, 0},
		"nothing changed":     {Document{Verdict: NothingChanged}, NothingChanged, 0},
	} {
		for range 2 { // a second tally changes nothing
			if c.doc.Tally(); c.doc.Verdict != c.verdict || c.doc.ExitCode() != c.exit {
				t.Errorf("%s: %s and exit %d, want %s and %d", name, c.doc.Verdict, c.doc.ExitCode(), c.verdict, c.exit)
			}
		}
	}
	doc := document(pass, pass, pass, pass, failing(), broken, broken, skip, skip, skip)
	if got := [4]int{doc.PassCount, doc.FailCount, doc.ErrorCount, doc.SkipCount}; got != [4]int{4, 1, 2, 3} {
		t.Errorf("passes, failures, errors and skips are %v", got)
	}
}
