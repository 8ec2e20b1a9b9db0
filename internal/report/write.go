package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"
)

// WriteJSON writes the document with one row a line, holding one row's text in memory at a time.
func WriteJSON(w io.Writer, doc *Document) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)

	head := *doc
	head.Schema = Schema
	head.Rows = []*Row{}
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(&head); err != nil {
		return err
	}
	encoder.SetIndent("", "")
	// The rows are the last field, so they go before the last bracket.
	end := bytes.LastIndexByte(buffer.Bytes(), ']')
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprintf(out, "%s", buffer.Bytes()[:end])
	tail := buffer.String()[end:]

	for i, row := range doc.Rows {
		buffer.Reset()
		if err := encoder.Encode(rowForJSON(row, doc.Dir)); err != nil {
			return fmt.Errorf("writing the row %s: %w", row.ID, err)
		}
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprintf(out, "\n    %s", bytes.TrimSuffix(buffer.Bytes(), []byte("\n")))
	}
	if len(doc.Rows) > 0 {
		fmt.Fprint(out, "\n  ")
	}
	fmt.Fprint(out, tail)
	return out.Flush()
}

// rowForJSON returns a copy of the row in which no list is null and every value can be encoded.
// It leaves out a Dir that is the same as dir, the document's.
func rowForJSON(row *Row, dir string) *Row {
	copied := *row
	copied.Params = tableForJSON(row.Params)
	if row.Record != nil {
		copied.Record = tableForJSON(row.Record)
	}
	copied.Leaks = orEmpty(row.Leaks)
	copied.Steps = stepsForJSON(row.Steps)
	copied.Assertions = orEmpty(row.Assertions)
	if row.Dir == dir {
		copied.Dir = ""
	}
	if row.FirstTry != nil {
		copied.FirstTry = rowForJSON(row.FirstTry, dir)
	}
	return &copied
}

// stepsForJSON returns copies of the steps in which no argv is null.
func stepsForJSON(steps []*Step) []*Step {
	copies := make([]*Step, len(steps))
	for i, step := range steps {
		copied := *step
		copied.Steps = stepsForJSON(step.Steps)
		if step.Result != nil && step.Result.Argv == nil {
			result := *step.Result
			result.Argv = []string{}
			copied.Result = &result
		}
		copies[i] = &copied
	}
	return copies
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func tableForJSON(table map[string]any) map[string]any {
	copied := make(map[string]any, len(table))
	for key, value := range table {
		copied[key] = valueForJSON(value)
	}
	return copied
}

// valueForJSON turns TOML's inf and nan into strings, since JSON has no such numbers.
func valueForJSON(value any) any {
	switch v := value.(type) {
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return fmt.Sprint(v)
		}
	case map[string]any:
		return tableForJSON(v)
	case []any:
		copied := make([]any, len(v))
		for i := range v {
			copied[i] = valueForJSON(v[i])
		}
		return copied
	}
	return value
}

// WriteFile writes the document to a file in the format of render. It creates the folder if needed.
func WriteFile(path string, doc *Document, render func(io.Writer, *Document) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(render(file, doc), file.Close())
}

// Writable returns the error that WriteFile would return for path, as far as that can be known without
// changing anything. If path does not exist, it checks the nearest parent folder that does.
func Writable(path string) error {
	const mayWrite = 2 // W_OK of access(2)
	for existing := path; ; existing = filepath.Dir(existing) {
		info, err := os.Stat(existing)
		switch {
		case errors.Is(err, fs.ErrNotExist) && existing != filepath.Dir(existing):
			continue
		case err != nil:
			return err
		case existing == path && info.IsDir():
			return fmt.Errorf("%s is a folder", path)
		}
		if err := syscall.Access(existing, mayWrite); err != nil {
			return &fs.PathError{Op: "write", Path: existing, Err: err}
		}
		return nil
	}
}
