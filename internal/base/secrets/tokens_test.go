package secrets

import (
	"strings"
	"testing"
)

func TestTokensTellSecretsAndTheirFormsApart(t *testing.T) {
	set := FromValues(map[string]string{"A": "hunter2-one", "B": "hunter2-one-more", "C": "more&more"})
	for text, want := range map[string]string{
		"key=***":                        "KEY=***",
		"hunter2-one, hunter2-one-more.": "{secret.A}, {secret.B}.",
		"hunter2-one-more&more\n":        "{secret.B}{secret.C:altered}\n",
		"more%26more aHVudGVyMi1vbmU=\n": "{secret.C:altered} {secret.A:altered}\n",
		"cut at more&mo":                 "CUT AT {secret.C:altered}",
	} {
		if got := set.Tokenize(text, strings.ToUpper); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
