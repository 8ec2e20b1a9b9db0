package transfer

import (
	"slices"
	"testing"
)

func TestTheValuesOfACredentialFileAreSecretsAndItsPlainWordsAreNot(t *testing.T) {
	for _, c := range []struct {
		file          string
		secret, plain []string
	}{
		{"\ufeffhunter\r\n", []string{"hunter"}, nil},
		{`{"oauth":{"accessToken":"abcd","ids":["k3y-0123456"],"plan":"enterprise"}}`, []string{"abcd", "k3y-0123456"}, []string{"enterprise", "accessToken"}},
		{"[default]\r\naws_secret_access_key = wJalr/K7MD\r\nregion = london\r\n", []string{"wJalr/K7MD"}, []string{"london", "region"}},
		{"export API_TOKEN='two words'\nDEBUG=true\n", []string{"two words"}, []string{"true"}},
		{"github.com:\n  oauth_token: gho_abc\n  user: someone\n", []string{"gho_abc"}, []string{"someone"}},
		{"machine example.org login me password sesame\n", []string{"sesame"}, []string{"machine", "example.org"}},
		{"https://me:sesame@example.org\nhttps://you:barley@example.org\n", []string{"sesame", "barley"}, nil},
		{"-----BEGIN KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA\nAAAAC3NzaC1lZDI1NTE5AA==\n", []string{"b3BlbnNzaC1rZXktdjEAAAAA", "AAAAC3NzaC1lZDI1NTE5AA=="}, []string{"-----BEGIN"}},
		{"{}\n", nil, []string{"{}"}},
	} {
		got := secretValues([]byte(c.file))
		for _, value := range slices.Concat(c.secret, c.plain) {
			if want := slices.Contains(c.secret, value); slices.Contains(got, value) != want {
				t.Errorf("%q: want %q secret: %v, got %q", c.file, value, want, got)
			}
		}
	}
}
