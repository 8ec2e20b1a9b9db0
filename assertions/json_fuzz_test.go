package assertions

import (
	"testing"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

func FuzzSpacedJSONKeepsTheValue(f *testing.F) {
	f.Add(`{"a": [1, {"b": "x,y:\u00e9\\"}], "c": null}`, "a.-1")
	f.Add(`{"": {"a": 1}, "a": 2}`, ".a")
	f.Add("{\"\xff\": [1], \"\xfe\": [2]}", "\xff")
	f.Fuzz(func(t *testing.T, text, path string) {
		r := &result.Result{Stdout: result.Text(text)}
		whole, err := r.JSON()
		if err != nil {
			return
		}
		want, err := values.At(whole, path)
		if err != nil {
			return
		}
		spaced, err := spacedJSON(r, path)
		got, parseErr := result.ParseJSON(spaced)
		if err != nil || parseErr != nil || values.JSON(got) != values.JSON(want) {
			t.Errorf("got %q, %v; want %v", spaced, err, want)
		}
	})
}
