package result

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
)

// jsonMarker is how otbox's products set their JSON apart from prose.
const jsonMarker = "---OPENTRACES_JSON---"

// ErrNoJSON says that a step's output holds no JSON.
var ErrNoJSON = errors.New("the output is not JSON")

type parsedJSON struct {
	value any
	text  string
	err   error
}

// JSON gives the first of these that parses: the whole of standard output, all
// after the marker, all from the first "{" or, with none, the first "[".
func (r *Result) JSON() (any, error) {
	if r.parsed == nil {
		r.parsed = r.findJSON()
	}
	return r.parsed.value, r.parsed.err
}

// JSONText gives the text that JSON read.
func (r *Result) JSONText() (string, error) {
	_, err := r.JSON()
	return r.parsed.text, err
}

func (r *Result) findJSON() *parsedJSON {
	if r.RawJSON != nil {
		value, err := ParseJSON(string(r.RawJSON))
		return &parsedJSON{value, string(r.RawJSON), err}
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
			return &parsedJSON{value, candidate, nil}
		}
	}
	return &parsedJSON{err: ErrNoJSON}
}

// ParseJSON reads one JSON value. Integers stay exact: int64, or uint64 above that.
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

func exactNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		if n, err := strconv.ParseUint(v.String(), 10, 64); err == nil {
			return n
		}
		n, _ := v.Float64() // out of range is ±Inf, which is the nearest there is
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

// Member gives a field of the result by the name that expressions use.
func (r *Result) Member(name string) (value any, found bool, err error) {
	switch name {
	case "returncode":
		return int64(r.Returncode), true, nil
	case "stdout":
		value, err = r.Stdout.Whole()
	case "stderr":
		value, err = r.Stderr.Whole()
	case "json":
		value, err = r.JSON()
	case "duration_ms":
		return float64(r.Duration.Microseconds()) / 1000, true, nil
	default:
		value, found = r.Fields[name]
		return value, found, nil
	}
	return value, true, err
}
