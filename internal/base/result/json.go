package result

import (
	"errors"
	"strings"
)

// jsonMarker separates prose from JSON in the output of products that were written for otbox.
const jsonMarker = "---OPENTRACES_JSON---"

// ErrNoJSON means that a step's output holds no JSON.
var ErrNoJSON = errors.New("the output is not JSON")

// Ignored is what had to be passed over to read an output as JSON.
type Ignored struct {
	Before   string   // the text before the JSON, unless jsonMarker ends it
	Repeated []string // the names that an object gives twice
}

// parsedJSON caches the outcome of Result.JSON.
type parsedJSON struct {
	value   any
	text    string
	ignored Ignored
	err     error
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

// JSONIgnored returns what JSON passed over.
func (r *Result) JSONIgnored() Ignored {
	_, _ = r.JSON() // Output that is not JSON has nothing ignored.
	return r.parsed.ignored
}

func (r *Result) findJSON() *parsedJSON {
	parse := func(before, text string) *parsedJSON {
		value, repeated, err := parseJSON(text)
		return &parsedJSON{value: value, text: text, ignored: Ignored{Before: before, Repeated: repeated}, err: err}
	}
	if r.RawJSON != nil {
		return parse("", string(r.RawJSON))
	}
	text, err := r.Stdout.Whole()
	if err != nil {
		return &parsedJSON{err: err}
	}
	if p := parse("", text); p.err == nil {
		return p
	}
	if _, after, found := strings.Cut(text, jsonMarker); found {
		if p := parse("", after); p.err == nil {
			return p
		}
	}
	if start := jsonStart(text); start > 0 {
		if p := parse(strings.TrimPrefix(text[:start], "\uFEFF"), text[start:]); p.err == nil {
			return p
		}
	}
	return &parsedJSON{err: ErrNoJSON}
}

// jsonStart returns where JSON may start after some prose, or -1.
func jsonStart(text string) int {
	if start := strings.IndexByte(text, '{'); start >= 0 {
		before := strings.TrimSpace(text[:start])
		inList := strings.Contains(before, "[")
		if strings.HasSuffix(before, "[") || inList && strings.HasSuffix(before, ",") {
			return -1 // The object is the last member of a list that was cut short.
		}
		return start
	}
	start := strings.IndexByte(text, '[')
	if start < 0 {
		return -1
	}
	// Brackets are common in prose, so a list must start its line or follow a label.
	before := strings.TrimRight(text[:start], " \t\uFEFF")
	if before != "" && !strings.ContainsAny(before[len(before)-1:], "\r\n:=") {
		return -1
	}
	return start
}
