package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
)

// WriteJSON writes the document with one row a line, holding one row's text in memory at a time.
func WriteJSON(w io.Writer, doc *Document) error {
	var piece bytes.Buffer
	encoder := json.NewEncoder(&piece)
	encoder.SetEscapeHTML(false)

	head := *doc
	head.Schema, head.Rows = Schema, []*Row{}
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(&head); err != nil {
		return err
	}
	encoder.SetIndent("", "")
	// The rows are the last field, so they go before the last bracket.
	end := bytes.LastIndexByte(piece.Bytes(), ']')
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprintf(out, "%s", piece.Bytes()[:end])
	tail := piece.String()[end:]

	for i, row := range doc.Rows {
		piece.Reset()
		if err := encoder.Encode(storedRow(row, doc.Dir)); err != nil {
			return fmt.Errorf("writing the row %s: %w", row.ID, err)
		}
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprintf(out, "\n    %s", bytes.TrimSuffix(piece.Bytes(), []byte("\n")))
	}
	if len(doc.Rows) > 0 {
		fmt.Fprint(out, "\n  ")
	}
	fmt.Fprint(out, tail)
	return out.Flush()
}

// storedRow gives a copy of the row in which no list is null and every value is one that JSON has.
func storedRow(row *Row, dir string) *Row {
	stored := *row
	stored.Params = finiteTable(row.Params)
	if row.Record != nil {
		stored.Record = finiteTable(row.Record)
	}
	stored.Leaks = orEmpty(row.Leaks)
	stored.Steps = storedSteps(row.Steps)
	stored.Assertions = orEmpty(row.Assertions)
	if row.Dir == dir {
		stored.Dir = ""
	}
	if row.FirstTry != nil {
		stored.FirstTry = storedRow(row.FirstTry, dir)
	}
	return &stored
}

func storedSteps(steps []*Step) []*Step {
	stored := make([]*Step, len(steps))
	for i, step := range steps {
		if len(step.Steps) > 0 || step.Result != nil && step.Result.Argv == nil {
			copied := *step
			copied.Steps = storedSteps(step.Steps)
			if step.Result != nil {
				result := *step.Result
				result.Argv = orEmpty(result.Argv)
				copied.Result = &result
			}
			step = &copied
		}
		stored[i] = step
	}
	return stored
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func finiteTable(table map[string]any) map[string]any {
	copied := make(map[string]any, len(table))
	for key, value := range table {
		copied[key] = finite(value)
	}
	return copied
}

// finite spells TOML's inf and nan as text, since JSON has no such numbers.
func finite(value any) any {
	switch v := value.(type) {
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return fmt.Sprint(v)
		}
	case map[string]any:
		return finiteTable(v)
	case []any:
		copied := make([]any, len(v))
		for i := range v {
			copied[i] = finite(v[i])
		}
		return copied
	}
	return value
}

// Read loads a document from a file, or from the report.json of a run's folder.
func Read(path string) (*Document, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "report.json")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading a report: %w", err)
	}
	doc, err := decode(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A run's folder that was moved, as between CI jobs, has its evidence beside the document.
	recorded := doc.Dir
	if _, err := os.Stat(recorded); recorded != "" && err != nil {
		if doc.Dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	doc.LocateEvidence()
	return doc, nil
}

// LocateEvidence gives the run's folder to each row that has none of its own, as the renderings need.
func (d *Document) LocateEvidence() {
	for _, row := range d.Rows {
		for try := row; try != nil; try = try.FirstTry {
			if try.Dir == "" {
				try.Dir = d.Dir
			}
		}
	}
}

func decode(data []byte) (*Document, error) {
	const wayOut = "give a file that --out or --json wrote"
	var head struct {
		Schema int `json:"schema"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fmt.Errorf("not a whole JSON report (%w): %s", err, wayOut)
	}
	if head.Schema == 0 {
		return nil, errors.New(`not a report, as it has no "schema": ` + wayOut)
	}
	if head.Schema != Schema {
		return nil, fmt.Errorf("the report has schema %d, and this journey reads schema %d: use the version of journey that wrote it", head.Schema, Schema)
	}
	var doc Document
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&doc); err != nil {
		return nil, fmt.Errorf("a damaged report (%w): %s", err, wayOut)
	}
	if doc.Verdict == "" || doc.Rows == nil || !every(doc.Rows, wholeRow) {
		return nil, errors.New("a damaged report, with a verdict, row, step or assertion missing: " + wayOut)
	}
	return &doc, nil
}

// every says whether no member is null and all are whole.
func every[T any](list []*T, whole func(*T) bool) bool {
	for _, member := range list {
		if member == nil || whole != nil && !whole(member) {
			return false
		}
	}
	return true
}

func wholeRow(r *Row) bool {
	return every(r.Steps, wholeStep) && every(r.Assertions, nil) && (r.FirstTry == nil || wholeRow(r.FirstTry))
}

func wholeStep(s *Step) bool { return every(s.Effects, nil) && every(s.Steps, wholeStep) }
