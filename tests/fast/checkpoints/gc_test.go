package checkpoints_test

import (
	"os"
	"testing"
	"time"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/testkit"
)

func TestGCSparesWhatALiveRunUses(t *testing.T) {
	t.Parallel()
	files := twoLinks()
	files["e2e/journeys/j.toml"] += gated("gate")
	p := newProject(t, files)
	run := p.Start("j", "--repeat", "2", "-j", "1")
	awaitGate(t, p, "gate")
	p.Run("gc", "--all").Want(0, "removed 0 snapshots", "2 kept")
	p.Run("snapshot-rm", "a").Want(0)
	if left := stored(t, p, "manifests/*"); len(left) != 2 {
		t.Errorf("the live run's snapshots are now %q", left)
	}
	p.Write(testkit.Files{"gate": ""})
	run.Wait().Want(0, "2 passed")
	wantBuilds(t, p, "a b")
	p.Run("j").Want(0)
	wantBuilds(t, p, "a b", "after snapshot-rm")
	p.WantNothingLeft()
}

func TestGCSparesWhatAPersonMade(t *testing.T) {
	t.Parallel()
	files := twoLinks()
	files["e2e/journeys/fails.toml"] = shell("false")
	p := newProject(t, files)
	p.Run("up", "--seed", "b").Want(0)
	p.Run("snapshot", "mine").Want(0)
	p.Run("snapshot", "mine").Want(2, "already")
	p.Run("snapshot", "../mine").Want(2)
	p.Run("fails").Want(1)
	must(t, os.RemoveAll(p.Dir+"/.journey/runs"))
	long := time.Now().AddDate(-1, 0, 0)
	for _, record := range append(stored(t, p, "records/*"), stored(t, p, "named/records/*")...) {
		must(t, os.Chtimes(record, long, long))
	}
	var c engine.Collection
	if p.Run("gc", "--json").Want(0).JSON(&c); len(c.Removed) != 2 || c.Kept != 1 || c.Boxes != 1 || len(p.Left()) != 1 {
		t.Fatalf("got %+v, and the boxes %q", c, p.Left())
	}
	p.Run("down").Want(0)

	var up engine.Box
	p.Run("up", "--from", "mine", "--json").Want(0).JSON(&up)
	if where := p.Read(up.Project + "/where"); where != up.Project+"\n" || up.Vars["place"] != up.Project+"/b" {
		t.Errorf("the fork of the named snapshot has %q and %v", where, up.Vars)
	}
	p.Run("down").Want(0)

	must(t, os.Truncate(stored(t, p, "named/packs/*")[0], 1))
	if out := p.Run("up", "--from", "mine"); out.Code == 0 {
		t.Errorf("a damaged named snapshot was used: %s", out)
	} else {
		out.Want(out.Code, "damaged")
	}
	p.Run("snapshot-rm", "mine").Want(0)
	if left := stored(t, p, "named/packs/*"); len(left) > 0 {
		t.Errorf("snapshot-rm left %q", left)
	}
	p.WantNothingLeft()
}
