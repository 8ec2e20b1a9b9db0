package drivers

import (
	"errors"
	"os"
	"testing"
)

func TestALimaThatCannotFillATemplateIsKeyedByItsText(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	platform := func(complaint, template string) (string, error) {
		script := "#!/bin/sh\necho '" + complaint + "' >&2; exit 1\n"
		if err := errors.Join(os.WriteFile(dir+"/limactl", []byte(script), 0o755), os.WriteFile(dir+"/vm.yaml", []byte(template), 0o644)); err != nil {
			t.Fatal(err)
		}
		return (&lima{repoRoot: dir}).Platform(t.Context(), "vm.yaml")
	}
	one, errOne := platform("unknown flag: --fill", "cpus: 1")
	two, errTwo := platform("unknown flag: --fill", "cpus: 2")
	if err := errors.Join(errOne, errTwo); err != nil || one == two {
		t.Errorf("two templates gave %q and %q: %v", one, two, err)
	}
	if _, err := platform("the template is broken", "cpus: 1"); err == nil {
		t.Error("another failure was ignored")
	}
}
