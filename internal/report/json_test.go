package report

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeTemp(t *testing.T, doc *Document) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	if err := WriteFile(path, doc, WriteJSON); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestJSONHasNoNullListsAndNoNumberThatJSONLacks(t *testing.T) {
	row := flaky()
	row.Params = map[string]any{"limit": math.Inf(1), "deep": map[string]any{"list": []any{math.NaN()}}}
	for _, doc := range []*Document{document(), document(row, &Row{})} {
		var out bytes.Buffer
		if err := WriteJSON(&out, doc); err != nil {
			t.Fatal(err)
		}
		if !json.Valid(out.Bytes()) || strings.Contains(out.String(), "null") {
			t.Errorf("invalid, or with a null:\n%s", &out)
		}
	}
	if row.Steps != nil || row.Params["limit"] != math.Inf(1) {
		t.Error("writing changed the row")
	}
}

func TestADocumentReadsBackAsItWasWritten(t *testing.T) {
	row := rowFilledWith("</script> \x00 \u2028 é")
	row.Params["big"] = uint64(math.MaxUint64)
	path := writeTemp(t, document(row, flaky(), skipped("b", "why")))
	doc, err := Read(filepath.Dir(path))
	if err != nil {
		t.Fatal(err)
	}
	first, _ := os.ReadFile(path)
	second, _ := os.ReadFile(writeTemp(t, doc))
	wantText(t, string(second), string(first))
	wantParts(t, string(second), "18446744073709551615")
}

func TestAMovedRunFindsItsEvidenceBesideItsDocument(t *testing.T) {
	doc := document(flaky())
	doc.Dir = "/no/such/runs/1"
	path := writeTemp(t, doc)
	doc, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := doc.Rows[0].FirstTry.Dir; got != filepath.Dir(path) {
		t.Errorf("the evidence is looked for in %s", got)
	}
}

func TestReadRefusesWhatIsNotAReportOfThisSchema(t *testing.T) {
	for text, want := range map[string]string{
		`{"schema": 2, "rows": "changed"}`: "has schema 2, and this journey reads schema 1",
		`{"name": "x"}`:                    `no "schema"`,
		``:                                 "not a whole JSON report",
		`{"schema": 1, "rows": [`:          "not a whole JSON report",
		`{"schema": 1, "verdict": "PASS"}`: "damaged",
		`{"schema": 1, "verdict": "PASS", "rows": 3}`:                       "damaged",
		`{"schema": 1, "verdict": "PASS", "rows": [null]}`:                  "damaged",
		`{"schema": 1, "verdict": "PASS", "rows": [{"steps": [null]}]}`:     "damaged",
		"\ufeff{\"schema\": 1,\r\n\"verdict\": \"PASS\", \"rows\": []}\r\n": "",
	} {
		path := filepath.Join(t.TempDir(), "r.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Read(path)
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path)) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
