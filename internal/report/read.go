package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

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
	_, err = os.Stat(doc.Dir)
	if doc.Dir != "" && err != nil {
		doc.Dir, err = filepath.Abs(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
	}
	doc.LocateEvidence()
	return doc, nil
}

// LocateEvidence sets Dir in each row that has none to the run's folder, so that its evidence can be found from the row alone.
func (d *Document) LocateEvidence() {
	for _, row := range d.Rows {
		for try := row; try != nil; try = try.FirstTry {
			if try.Dir == "" {
				try.Dir = d.Dir
			}
		}
	}
}

// decode parses a document, and refuses one that has another schema or is incomplete.
func decode(data []byte) (*Document, error) {
	const advice = "give a file that --out or --json wrote"
	if len(data) == 0 {
		return nil, errors.New("not a whole JSON report, but empty: its run was refused or did not end, so run that again")
	}
	var head struct {
		Schema int `json:"schema"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fmt.Errorf("not a whole JSON report (%w): %s", err, advice)
	}
	if head.Schema == 0 {
		return nil, errors.New(`not a report, as it has no "schema": ` + advice)
	}
	if head.Schema != Schema {
		return nil, fmt.Errorf("the report has schema %d, and this journey reads schema %d: use the version of journey that wrote it", head.Schema, Schema)
	}
	var doc Document
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&doc); err != nil {
		return nil, fmt.Errorf("a damaged report (%w): %s", err, advice)
	}
	if doc.Verdict == "" || doc.Rows == nil || slices.ContainsFunc(doc.Rows, rowHasNull) {
		return nil, errors.New("a damaged report, with a verdict, row, step or assertion missing: " + advice)
	}
	return &doc, nil
}

// rowHasNull reports whether the row, or any step, effect or assertion in it, was null in the JSON.
func rowHasNull(row *Row) bool {
	if row == nil || slices.Contains(row.Assertions, nil) || slices.ContainsFunc(row.Steps, stepHasNull) {
		return true
	}
	return row.FirstTry != nil && rowHasNull(row.FirstTry)
}

func stepHasNull(step *Step) bool {
	return step == nil || slices.Contains(step.Effects, nil) || slices.ContainsFunc(step.Steps, stepHasNull)
}
