package product

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkout returns the configuration of a new repository. Its build writes a script and
// a symlink that both mention the stage, and its one input has the given content.
func checkout(t *testing.T, input string) Config {
	root := t.TempDir()
	must(t, os.WriteFile(root+"/input.txt", []byte(input), 0o644))
	return Config{
		Root:   root,
		Dir:    root + "/.journey/stages",
		Inputs: []string{"*.txt"},
		Expand: func(stage string) (argv, build []string, err error) {
			return []string{stage + "/tool", "--config=" + root + "/input.txt"}, []string{stage}, nil
		},
		Build: func(_ context.Context, argv []string) error {
			stage := argv[0]
			return errors.Join(
				os.WriteFile(stage+"/tool", []byte("#!"+stage+"/python\n"), 0o755),
				os.Symlink(stage+"/tool", stage+"/link"))
		},
	}
}

func stage(t *testing.T, config Config) *Product {
	t.Helper()
	p, err := Stage(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(p.Close(), Collect(config.Dir, spareNone))) })
	return p
}

func spareNone() []string { return nil }

func TestTheDigestFollowsTheInputsAndNotTheCheckoutsPath(t *testing.T) {
	first := stage(t, checkout(t, "one"))
	// The digest is part of every cache key, so a change here rebuilds every user's checkpoints.
	const released = "949d2ee8842da246c462717caed1d3310a39c78852f8cb0ba57a665027c74024"
	if first.Digest != released {
		t.Errorf("the digest is %s, want %s", first.Digest, released)
	}
	if other := stage(t, checkout(t, "two")); other.Digest == first.Digest {
		t.Error("another input has the same digest")
	}
}

func TestScriptsAndSymlinksFollowTheBuildToItsStage(t *testing.T) {
	p := stage(t, checkout(t, "one"))
	script, err := os.ReadFile(filepath.Join(p.Stage, "link"))
	must(t, err)
	if want := "#!" + p.Stage + "/python\n"; string(script) != want {
		t.Errorf("the script is %q, want %q", script, want)
	}
}

func TestVerifyNoticesAnInputThatChanged(t *testing.T) {
	config := checkout(t, "one")
	p := stage(t, config)
	must(t, p.Verify())
	must(t, os.WriteFile(config.Root+"/input.txt", []byte("two"), 0o644))
	if p.Verify() == nil {
		t.Error("the change was not noticed")
	}
}

func TestAStageIsCollectedOnlyOnceNobodyWantsIt(t *testing.T) {
	config := checkout(t, "one")
	p := stage(t, config)
	survives := func(spared ...string) bool {
		must(t, Collect(config.Dir, func() []string { return spared }))
		return isFile(p.Path)
	}
	if !survives() {
		t.Fatal("a stage in use was removed")
	}
	must(t, p.Close())
	if !survives(p.Stage) {
		t.Fatal("a spared stage was removed")
	}
	if survives() {
		t.Error("an unused stage was left")
	}
}
