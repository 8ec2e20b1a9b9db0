package sandbox

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheRemedyFitsWhatForbidsNamespaces(t *testing.T) {
	for _, c := range []struct{ system, file, text, cause, want string }{
		{"darwin", "any", "", "", `["sandbox", "local"]`},
		{"linux", "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "", `profile journey "/opt/my tools/journey" flags=(unconfined) { userns, }`},
		{"linux", "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "", "may not make user namespaces"},
		{"linux", "proc/sys/kernel/unprivileged_userns_clone", "0\n", "", "unprivileged_userns_clone=1"},
		{"linux", ".dockerenv", "", "", "--security-opt seccomp=unconfined"},
		{"linux", "any", "", "function not implemented", "Linux 5.12"},
	} {
		got := remedy(fstest.MapFS{c.file: {Data: []byte(c.text)}}, c.system, "/opt/my tools/journey", c.cause)
		if !strings.Contains(got, c.want) {
			t.Errorf("with %s = %q: want %q in %q", c.file, c.text, c.want, got)
		}
	}
}
