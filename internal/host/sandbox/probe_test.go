package sandbox

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheRemedyFitsWhatForbidsNamespaces(t *testing.T) {
	for _, c := range []struct{ file, text, cause, want string }{
		{"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "", `profile journey "/opt/my tools/journey" flags=(unconfined) { userns, }`},
		{"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "", "may not make user namespaces"},
		{"proc/sys/kernel/unprivileged_userns_clone", "0\n", "", "unprivileged_userns_clone=1"},
		{".dockerenv", "", "", "--security-opt seccomp=unconfined"},
		{"any", "", "function not implemented", "Linux 5.12"},
	} {
		got := remedy(fstest.MapFS{c.file: {Data: []byte(c.text)}}, "/opt/my tools/journey", c.cause)
		if !strings.Contains(got, c.want) {
			t.Errorf("with %s = %q: want %q in %q", c.file, c.text, c.want, got)
		}
	}
}
