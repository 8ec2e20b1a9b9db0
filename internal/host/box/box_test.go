package box

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/result"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHost returns a host in a folder of its own. Unlike NewHost, it does not make the test a subreaper.
func newHost(t *testing.T) *Host {
	t.Helper()
	dir := t.TempDir()
	l, err := newLedger(dir)
	must(t, err)
	t.Cleanup(func() { l.file.Close() })
	return &Host{Dir: dir, ledger: l}
}

func open(t *testing.T, h *Host, spec Spec) *Box {
	t.Helper()
	spec.ID = NewID()
	b, err := h.Open(spec)
	must(t, err)
	return b
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestTheEnvironmentTakesOnlyPathFromTheHost(t *testing.T) {
	t.Setenv("PATH", "/host/bin")
	t.Setenv("HOST_ONLY", "1")
	t.Setenv("TZ", "Asia/Tokyo")
	b := open(t, newHost(t), Spec{Stage: "/stage", Env: map[string]string{"LANG": "fr"}})
	for name, want := range map[string]string{
		"PATH": "/stage:/host/bin", "HOST_ONLY": "", "TZ": "UTC", "LANG": "fr",
		"HOME": b.Root + "/home", "TMPDIR": b.Root + "/tmp", "XDG_CONFIG_HOME": b.Root + "/home/.config",
	} {
		if got := b.Getenv(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	b.Configure(map[string]string{"PATH": "/other"})
	if path, lang := b.Getenv("PATH"), b.Getenv("LANG"); path != "/stage:/other" || lang != "fr" {
		t.Errorf("after Configure, PATH is %q and LANG is %q", path, lang)
	}
}

func TestSetenvLastsAndAStepsOwnVariablesDoNot(t *testing.T) {
	b := open(t, newHost(t), Spec{})
	if !slices.Contains(b.Environ(map[string]string{"A": "step"}), "A=step") || slices.Contains(b.Environ(nil), "A=step") {
		t.Error("a step's variable must be in its own environment only")
	}
	b.Setenv("A", "set")
	if !slices.Contains(b.Environ(nil), "A=set") {
		t.Error("Setenv did not reach Environ")
	}
	b.Unsetenv("A")
	if slices.Contains(b.Environ(nil), "A=set") {
		t.Error("Unsetenv did not reach Environ")
	}
}

func TestAGuestsOwnHomeKeepsItsUsualFolders(t *testing.T) {
	b := open(t, newHost(t), Spec{GuestHome: "/home/guest"})
	if b.Getenv("HOME") != "/home/guest" || b.Getenv("TMPDIR") != "" || b.Getenv("XDG_DATA_HOME") != "" {
		t.Errorf("the environment is %q", b.Environ(nil))
	}
}

func TestChangesAreOfContentAndModeAndLeaveOutOurFiles(t *testing.T) {
	b := open(t, newHost(t), Spec{})
	for _, name := range []string{"edited", "rewritten", "chmod", "deleted"} {
		write(t, b.Path(name), "old")
	}
	must(t, os.Symlink("a", b.Path("link")))
	mark := b.Mark()

	write(t, b.Path("edited"), "new")
	write(t, b.Path("rewritten"), "old")
	write(t, b.Home+"/dir/file", "")
	write(t, b.Runtime+"/pid", "")
	must(t, os.Chmod(b.Path("chmod"), 0o700))
	must(t, os.Remove(b.Path("deleted")))
	must(t, os.Remove(b.Path("link")))
	must(t, os.Symlink("b", b.Path("link")))
	must(t, b.MarkSensitive("edited"))
	private, err := b.PrivateDir("logs")
	must(t, err)
	write(t, private+"/log", "")

	got, err := b.Changes(mark)
	must(t, err)
	want := []Change{
		{"home/dir", "created", true, false}, {"home/dir/file", "created", false, false},
		{"project/chmod", "modified", false, false}, {"project/deleted", "deleted", false, false},
		{"project/edited", "modified", false, false}, {"project/link", "modified", false, true},
		{"run/pid", "created", false, false},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := b.Changes(mark + 1); err == nil {
		t.Error("an unknown mark was accepted")
	}
}

func TestRemoveRequiresTheBoxsOwnMarker(t *testing.T) {
	h := newHost(t)
	b := open(t, h, Spec{})
	if Remove(b.Root) == nil || !exists(b.Project) {
		t.Fatal("a folder without a marker was removed")
	}
	must(t, h.Release(b, ReleaseOptions{Keep: &Marker{ID: b.ID}}))
	copied := filepath.Join(h.Dir, "copied")
	must(t, os.CopyFS(copied, os.DirFS(b.Root)))
	if Remove(copied) == nil || !exists(copied) {
		t.Error("a person's copy of a box was removed")
	}
	must(t, Remove(b.Root))
	if exists(b.Root) {
		t.Error("the kept box is still there")
	}
	must(t, Remove(b.Root))
}

func TestOnlyBoxesWhoseRunIsGoneAreStrays(t *testing.T) {
	h := newHost(t)
	keep := func(run string) string {
		b := open(t, h, Spec{})
		must(t, h.Release(b, ReleaseOptions{Keep: &Marker{ID: b.ID, Run: run}}))
		return b.Root
	}
	byHand, current, stray := keep(""), keep(t.TempDir()), keep(h.Dir+"/gone")
	removed, err := RemoveStrays(h.Dir)
	must(t, err)
	if removed != 1 || exists(stray) || !exists(byHand) || !exists(current) {
		t.Errorf("removed %d; left: stray %v, by hand %v, current %v", removed, exists(stray), exists(byHand), exists(current))
	}
}

func TestAKeptBoxLosesItsSecrets(t *testing.T) {
	for _, paused := range []bool{false, true} {
		h := newHost(t)
		b := open(t, h, Spec{})
		write(t, b.Path("plain"), "nothing here")
		write(t, b.Path("config"), "token=open-sesame")
		write(t, b.Path("key"), "marked")
		must(t, b.MarkSensitive("key"))
		must(t, h.Release(b, ReleaseOptions{Keep: &Marker{ID: b.ID}, Paused: paused, Secrets: map[string]string{"T": "open-sesame"}}))
		for name, want := range map[string]bool{"plain": true, "config": false, "key": paused} {
			if got := exists(b.Path(name)); got != want {
				t.Errorf("paused %v: %s exists: %v", paused, name, got)
			}
		}
	}
}

func TestReleaseRemovesLockedFoldersAndFollowsNoSymlink(t *testing.T) {
	for _, recycle := range []bool{false, true} {
		h := newHost(t)
		b := open(t, h, Spec{})
		outside := t.TempDir()
		write(t, outside+"/precious", "")
		write(t, b.Path("locked/file"), "")
		must(t, os.Chmod(b.Path("locked"), 0))
		must(t, os.Remove(b.Home))
		must(t, os.Symlink(outside, b.Home))
		must(t, h.Release(b, ReleaseOptions{Recycle: recycle}))
		must(t, h.Close())
		left, err := readNames(h.Dir)
		must(t, err)
		if len(left) > 0 || !exists(outside+"/precious") {
			t.Errorf("recycle %v: %q is left; the file outside exists: %v", recycle, left, exists(outside+"/precious"))
		}
	}
}

func TestTheBoxAfterARecycledOneIsEmpty(t *testing.T) {
	h := newHost(t)
	first := open(t, h, Spec{})
	for _, dir := range []string{first.Root, first.Project, first.Home, first.Tmp, first.Runtime} {
		write(t, dir+"/left", "")
	}
	must(t, h.Release(first, ReleaseOptions{Recycle: true}))
	second := open(t, h, Spec{})
	contents, err := second.Contents()
	must(t, err)
	if len(contents) > 0 || exists(second.Runtime+"/left") || exists(first.Root) {
		t.Errorf("the next box holds %q; the first is still there: %v", contents, exists(first.Root))
	}
}

func TestSweepRemovesOnlyTheBoxesOfDeadWorkers(t *testing.T) {
	h := newHost(t)
	kept := open(t, h, Spec{})
	must(t, Marker{ID: kept.ID}.write(kept.Root))
	b := open(t, h, Spec{})
	write(t, h.Dir+"/foreign/file", "")
	if swept, err := Sweep(h.Dir); swept != 0 || err != nil || !exists(b.Root) {
		t.Fatalf("swept %d boxes of a live worker: %v", swept, err)
	}
	must(t, h.ledger.file.Close()) // this frees the lock, as the worker's death would
	swept, err := Sweep(h.Dir)
	must(t, err)
	left, err := readNames(h.Dir)
	must(t, err)
	if swept != 1 || len(left) != 2 || !exists(kept.Root) || !exists(h.Dir+"/foreign/file") {
		t.Errorf("swept %d, and left %q", swept, left)
	}
}

func TestAnIDCannotLeaveTheFolderOfBoxes(t *testing.T) {
	h := newHost(t)
	for _, id := range []string{"", ".", "../x", "a/b"} {
		if _, err := h.Open(Spec{ID: id}); err == nil || !strings.Contains(err.Error(), "is not a box's id") {
			t.Errorf("%q: got %v", id, err)
		}
	}
}

func TestAPortIsFreeForTheProductAndReservedFromOtherRows(t *testing.T) {
	var ports Ports
	defer ports.Release()
	get := func(name string) int {
		port, err := ports.Get(name)
		must(t, err)
		return port
	}
	web := get("web")
	if get("web") != web || get("db") == web {
		t.Error("each name must have one port of its own")
	}
	if _, err := reservePort(web); err == nil {
		t.Error("another row could reserve the port")
	}
	listener, err := net.Listen("tcp", ":"+strconv.Itoa(web))
	must(t, err)
	ports.Release()
	if _, err := reservePort(web); err == nil {
		t.Error("a port that is listened on could be reserved")
	}
	must(t, listener.Close())
	reservation, err := reservePort(web)
	must(t, err)
	must(t, reservation.Close())
}

func TestOutputMovesToDiskPastTheMemoryLimit(t *testing.T) {
	c := open(t, newHost(t), Spec{}).NewOutput()
	all := bytes.Repeat([]byte("a"), result.MemoryLimit)
	_, err := c.Write(all)
	must(t, err)
	if out := c.Output(); out.Spill != "" || !bytes.Equal(out.Data, all) {
		t.Fatalf("at the limit, %d bytes are in memory and the file is %q", len(out.Data), out.Spill)
	}
	_, err = c.Write([]byte("z"))
	must(t, err)
	all = append(all, 'z')
	out := c.Output()
	onDisk, err := os.ReadFile(out.Spill)
	must(t, err)
	if !bytes.Equal(onDisk, all) || out.Size != int64(len(all)) || out.Cut {
		t.Errorf("%d of %d bytes are on disk; size %d, cut %v", len(onDisk), len(all), out.Size, out.Cut)
	}
	if !bytes.Equal(out.Data, all[:result.EdgeSize]) || !bytes.Equal(out.Tail, all[len(all)-result.EdgeSize:]) {
		t.Error("the excerpts are not the two ends of the output")
	}
}

func TestOutputThatCannotGoToDiskIsMarkedAsCut(t *testing.T) {
	b := open(t, newHost(t), Spec{})
	write(t, b.privateRoot(), "a file in the folder's place")
	c := b.NewOutput()
	_, err := c.Write([]byte("start"))
	must(t, err)
	if _, err := c.Write(make([]byte, result.MemoryLimit)); err == nil {
		t.Error("the failed write was not reported")
	}
	_, err = c.Write([]byte("after the gap"))
	must(t, err)
	if out := c.Output(); !out.Cut || string(out.Data) != "start" {
		t.Errorf("got %q, cut %v", out.Data, out.Cut)
	}
}
