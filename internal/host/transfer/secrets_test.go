package transfer

import (
	"slices"
	"strings"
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

func TestAPasswordIsFoundHoweverItsFileWasSaved(t *testing.T) {
	for _, text := range []string{
		"// mine\n{\"password\": \"a b/c\"}",
		`{"user": "me", "password":"a b\/c",}`,
		`password = "a b/c" # renewed in May`,
		`site = { user = 'me', password = 'a b/c' }`,
		"user = me\rpassword = a b/c\rport = 1\r",
		"\ufeffpassword = a b/c",
		"\xff\xfek\x00e\x00y\x00=\x00a\x00 \x00b\x00/\x00c\x00",
	} {
		if got := secretValues([]byte(text)); !slices.Contains(got, "a b/c") || !slices.Contains(got, strings.TrimSpace(text)) {
			t.Errorf("%q gives only %q", text, got)
		}
	}
}

func TestOnlyWhatOtherFilesCannotKnowTellsOfALogin(t *testing.T) {
	for value, want := range map[string]bool{
		"tok-4f9a1c77e2":                        true,
		"correct horse":                         true,
		"https://hooks.example.com/T0/Zx81kQw7": true,
		"/Xk3vQ9/pLm2+aB7":                      true,
		"1.2.3":                                 false,
		"alice@mail.example.com":                false,
		"https://api.example.com/v1":            false,
		"/home/alice/projects":                  false,
		"2030-01-31T10:00:00Z":                  false,
	} {
		if isTelling(value) != want {
			t.Errorf("isTelling(%q) is not %v", value, want)
		}
	}
}
