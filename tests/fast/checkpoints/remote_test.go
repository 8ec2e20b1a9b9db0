package checkpoints_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/testkit"
)

// The drivers' tests cover real guests. Here a local worker stands for one, so that its store can be looked at and damaged.
func TestAGuestIsSentEachSnapshotOnceAndKeepsNoUncachedOne(t *testing.T) {
	t.Parallel()
	files := twoLinks()
	files["e2e/checkpoints/secret.toml"] = "composed_from = \"b\"\ncache = false" + shell("true")
	p := testkit.New(t, files)
	cat, err := catalogue.Load(catalogue.Options{Dir: p.Dir})
	must(t, err)
	cache, err := checkpoints.Open(checkpoints.Config{Catalogue: cat, Dir: p.Dir + "/.journey/snapshots"})
	must(t, err)
	defer cache.Close()

	var guestStore string
	fork := func(from *checkpoints.Built, use func(w *worker.Client) error) error {
		w, err := worker.Connect(t.Context(), p.Command("__worker"))
		must(t, err)
		defer w.Close()
		w.Remote, guestStore = true, w.Hello.Dir+"/snapshots"
		_, err = w.Open(t.Context(), box.Spec{ID: box.NewID()})
		must(t, err)
		if _, err := cache.Fork(t.Context(), w, from); err != nil {
			return err
		}
		return use(w)
	}
	get := func(name string) *checkpoints.Built {
		built, err := cache.Get(t.Context(), name, "guest", func(ctx context.Context, cp *catalogue.Checkpoint, parent *checkpoints.Built, b *checkpoints.Build) error {
			return fork(parent, func(w *worker.Client) error {
				must(t, os.WriteFile(w.Box.Path(cp.Name), []byte(w.Box.Root), 0o644))
				return b.Save(ctx, w, nil)
			})
		})
		must(t, err)
		return built
	}
	wantFork := func(name string, guestPacks int) {
		t.Helper()
		must(t, fork(get(name), func(w *worker.Client) error {
			if got := p.Read(w.Box.Path("a")) + p.Read(w.Box.Path(name)); got != w.Box.Root+w.Box.Root {
				t.Errorf("the fork of %s has %q", name, got)
			}
			return nil
		}))
		if packs, _ := filepath.Glob(guestStore + "/packs/*"); len(packs) != guestPacks {
			t.Fatalf("after %s the guest has the packs %q", name, packs)
		}
	}
	wantFork("b", 2)
	must(t, os.RemoveAll(guestStore))
	wantFork("secret", 1)
	packs, _ := filepath.Glob(guestStore + "/packs/*")
	must(t, os.Truncate(packs[0], 3))
	wantFork("b", 1)

	for _, pack := range stored(t, p, "packs/*") {
		must(t, os.Remove(pack))
	}
	wantFork("b", 1) // from the guest's own copy
	if len(stored(t, p, "packs/*")) > 0 {
		t.Error("the guest's copy was not used")
	}
}
