package result

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
)

// jsonMarker separates prose from JSON in the output of products that were written for otbox.
const jsonMarker = "---OPENTRACES_JSON---"

// ErrNoJSON means that a step's output holds no JSON.
var ErrNoJSON = errors.New("the output is not JSON")

// parsedJSON caches the outcome of Result.JSON.
type parsedJSON struct {
	value any
	text  string
	err   error
}

// JSON returns the JSON value in standard output. It takes the first of these that parses:
// the whole output, the text after jsonMarker, and the text from the first "{" (or from the
// first "[" if there is no "{"). If RawJSON is set, it parses that instead.
func (r *Result) JSON() (any, error) {
	if r.parsed == nil {
		r.parsed = r.findJSON()
	}
	return r.parsed.value, r.parsed.err
}

// JSONText returns the text that JSON parsed.
func (r *Result) JSONText() (string, error) {
	_, err := r.JSON()
	return r.parsed.text, err
}

func (r *Result) findJSON() *parsedJSON {
	if r.RawJSON != nil {
		value, err := ParseJSON(string(r.RawJSON))
		return &parsedJSON{value: value, text: string(r.RawJSON), err: err}
	}
	text, err := r.Stdout.Whole()
	if err != nil {
		return &parsedJSON{err: err}
	}
	candidates := []string{text}
	if _, after, found := strings.Cut(text, jsonMarker); found {
		candidates = append(candidates, after)
	}
	start := strings.IndexByte(text, '{')
	if start < 0 {
		start = strings.IndexByte(text, '[')
	}
	if start > 0 {
		candidates = append(candidates, text[start:])
	}
	for _, candidate := range candidates {
		if value, err := ParseJSON(candidate); err == nil {
			return &parsedJSON{value: value, text: candidate}
		}
	}
	return &parsedJSON{err: ErrNoJSON}
}

// ParseJSON parses exactly one JSON value. Integers stay exact: they become int64, or uint64 if they are too large for that.
func ParseJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, ErrNoJSON
	}
	return exactNumbers(value), nil
}

// exactNumbers replaces each json.Number in value with an int64, a uint64 or a float64.
func exactNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		if n, err := strconv.ParseUint(v.String(), 10, 64); err == nil {
			return n
		}
		n, _ := v.Float64() // A number out of range becomes ±Inf, which is the nearest value.
		return n
	case []any:
		for i := range v {
			v[i] = exactNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = exactNumbers(v[key])
		}
	}
	return value
}
