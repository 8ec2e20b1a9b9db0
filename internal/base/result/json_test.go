package result

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPartsOfProseAndCutListsAreNotJSON(t *testing.T) {
	for _, text := range []string{
		`[{"ok":true}`, "[\n  {\"ok\":true}\n", `[1, "]", [2], [{"ok":true}`, `["a]", {"ok":true}`, "log\n[1,\n{\"ok\":true}", `[[1]`, `{"a":{"ok":true}`,
		"Traceback at [0]", "items[0]\n", "progress [1]\n", `{"ok":true} done`, "",
	} {
		if value, err := (&Result{Stdout: Text(text)}).JSON(); !errors.Is(err, ErrNoJSON) {
			t.Errorf("%q gives %v, %v", text, value, err)
		}
	}
}

func TestJSONSaysWhatItIgnored(t *testing.T) {
	for text, want := range map[string]Ignored{
		" {\"a\":1}\r\n":                     {},
		"\uFEFF[1]":                          {},
		"prose\n" + jsonMarker + "\n[1]":     {},
		"DEBUG x\n{\"a\":1}":                 {Before: "DEBUG x\n"},
		"[INFO] \x1b[1mx\n{\"a\":1}":         {Before: "[INFO] \x1b[1mx\n"},
		"result: [1]":                        {Before: "result: "},
		`[{"a":1,"\u0061":2},{"a":{"a":3}}]`: {Repeated: []string{"a"}},
	} {
		r := &Result{Stdout: Text(text)}
		if _, err := r.JSON(); err != nil || !reflect.DeepEqual(r.JSONIgnored(), want) {
			t.Errorf("%q: %v, and ignored %+v", text, err, r.JSONIgnored())
		}
	}
}

func TestParseJSONLosesNothing(t *testing.T) {
	for text, want := range map[string]any{
		"18446744073709551615":            uint64(1<<64 - 1),
		"-100000000000000000000000000001": json.Number("-100000000000000000000000000001"),
		"9007199254740993.0":              int64(9007199254740993),
		"[1e400, 1E-400, 0e9, 1.0]":       []any{json.Number("1e400"), json.Number("1E-400"), 0.0, 1.0},
		"\"\xff\\u0000\\/\"":              "\xff\x00/",
		`"\ud83d\ude00\ud83d\u0041"`:      "😀\xed\xa0\xbdA",
	} {
		if got, err := ParseJSON(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %#v, %v", text, got, err)
		}
	}
}

func FuzzParseJSONAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,true,false,null,{}],"b":"\n\u00e9\""}`, `x: [[]]`, `"\ud83d\ude00"`, "1e400"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = (&Result{Stdout: Text(text)}).JSON() // It must not panic.
		value, err := ParseJSON(text)
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("the error is %v", err)
		}
		var want, got any
		mayBeFolded := !utf8.ValidString(text) || strings.Contains(strings.ToLower(text), `\ud`)
		if mayBeFolded || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		again, err := json.Marshal(value)
		if err != nil || json.Unmarshal(again, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, %v; want %#v", got, err, want)
		}
	})
}
