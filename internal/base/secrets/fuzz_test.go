package secrets

import (
	"strings"
	"testing"
)

func FuzzNoSecretSurvivesInTextOrARecording(f *testing.F) {
	const secret = "hunter2&hunter2"
	set := FromValues(map[string]string{"A": secret})
	f.Add("{\"version\": 2, \"title\": \"", "\"}\n")
	f.Add("[0.1, \"o\", \"hunter2&", "\"]\n[0.2, \"i\", \"x\"]")
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + secret + after
		var cast strings.Builder
		if err := set.MaskCast(&cast, strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
		for _, got := range []string{set.MaskOutput(text), set.Tokenize(text, strings.Clone), cast.String()} {
			if strings.Contains(got, secret) {
				t.Errorf("it is in %q", got)
			}
		}
	})
}
