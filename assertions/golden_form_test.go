package assertions

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/journey/journey/internal/base/secrets"
)

func (r *row) Secrets() *secrets.Set { return r.secrets }

func TestGoldenSeesTheProductsBytes(t *testing.T) {
	for _, c := range []struct{ name, file, output, keys, failure string }{
		{"a secret has its token", "key={secret.TOKEN}\n", "key=" + secret + "\n", "", holds},
		{"stars are not the secret", "key={secret.TOKEN}\n", "key=***\n", "", "+key=***"},
		{"the token is not the secret", "key={secret.TOKEN}\n", "key={secret.TOKEN}\n", "", "+key={literal:secret.TOKEN}"},
		{"another secret", "key={secret.OTHER}\n", "key=" + secret + "\n", "", "+key={secret.TOKEN}"},
		{"half of the secret", "key={secret.TOKEN}", "key=" + secret[:8], "", "+key={secret.TOKEN:altered}"},
		{"exact does not mask", "key=***\n", "key=" + secret + "\n", ", exact = true", "+key={secret.TOKEN}"},
		{"binary", "\x00\r\n", "\x00\r\n", "", holds},
		{"binary that lost a CR", "\x00\r\n", "\x00\n", "", `from byte 1 on, where it has "\n" and not "\r\n"`},
		{"invalid UTF-8 that lost a CR", "\x89PNG\r\n", "\x89PNG\n", "", "from byte 4 on"},
		{"binary that lost a mark", "\uFEFF\x00", "\x00", "", "from byte 0 on"},
		{"binary that starts like UTF-16", "\xff\xfea\x00", "\xff\xfea\x00", "", holds},
		{"text", "a\n", "a\r\r\n", "", holds},
		{"exact text", "a\r\n", "a\r\n", ", exact = true", holds},
		{"exact text with CRs", "a\n", "a\r\r\n", ", exact = true", `where it has "\r\r\n" and not "\n"`},
		{"exact text with a mark", "a\n", "\uFEFFa\n", ", exact = true", `where it has "\ufeffa\n"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRow(t, c.output)
			dir := t.TempDir()
			writeFile(t, filepath.Join(dir, "f"), c.file)
			r.goldens = NewGoldens(dir, false)
			r.try(t, example{"golden", `file = "f"` + c.keys, c.failure})
		})
	}
}

func TestALooseGoldenFileStillMatchesAndIsRenewed(t *testing.T) {
	for _, c := range []struct{ file, output, renewed string }{
		{"key=***\n", "key=" + secret + "\n", "key={secret.TOKEN}\n"},
		{"\x00\n", "\x00\r\n", "\x00\r\n"},
		{"{project} {other}\n", "{project} {other}\n", "{literal:project} {other}\n"},
		{"\xff\xfea\x00", "a", "a"},
	} {
		r := newRow(t, c.output)
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "f"), c.file)
		for _, update := range []bool{false, true, false} {
			r.goldens = NewGoldens(dir, update)
			r.try(t, example{"golden", `file = "f"`, holds})
			if _, err := r.goldens.Finish(); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(filepath.Join(dir, "f")); string(got) != c.renewed {
			t.Errorf("%q became %q, want %q", c.file, got, c.renewed)
		}
	}
}
