package faults_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/testkit"
)

// disk is a folder that runs out of space during a command.
type disk struct {
	name  string
	dir   string // under the project
	args  []string
	needs int // about how many pages the command wants there
}

func disks() []disk {
	matrix := []string{"matrix", "--keep=never", "-j", "2"}
	return []disk{
		{"store", ".journey", matrix, 24},
		{"boxes", "../b", matrix, 260},
		{"captures", captureDir, []string{"capture-refresh", "talk"}, 24},
		{"named", ".journey", []string{"snapshot", "another"}, 12},
	}
}

// mountOver gives dir a tmpfs of its own, with the files that it had.
func (t *trial) mountOver(dir string) {
	aside := t.path("aside")
	must(t, os.Rename(dir, aside))
	must(t, os.Mkdir(dir, 0o700))
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", dir).CombinedOutput(); err != nil {
		testkit.Missing(t, fmt.Sprintf("this test mounts a small file system, which needs root: %v: %s", err, out))
	}
	t.Cleanup(func() { must(t, exec.Command("umount", "-l", dir).Run()) })
	must(t, os.CopyFS(dir, os.DirFS(aside)))
}

func (t *trial) resize(dir string, pages uint64) {
	must(t, exec.Command("mount", "-o", fmt.Sprintf("remount,nr_blocks=%d", max(pages, 1)), dir).Run())
}

// fill runs the command with little free space, and reports whether it ran out.
func (t *trial) fill(d disk) (hit bool) {
	dir := t.path(d.dir)
	t.mountOver(dir)
	t.recaptured = d.name == "captures"
	if d.name == "named" {
		t.warm()
		t.run("up", "--seed", "talked").Want(0)
	}
	var space unix.Statfs_t
	must(t, unix.Statfs(dir, &space))
	free := uint64(float64(t.random.IntN(d.needs)) * t.reach)
	t.resize(dir, space.Blocks-space.Bfree+free)
	out := t.run(d.args...)
	t.Logf("with %d pages free: %s", free, out)
	t.resize(dir, space.Blocks)

	// A failed refresh leaves its box up, for a person to look at.
	if d.args[0] != "matrix" {
		t.run("down", "--all").Want(0)
	}
	if d.name == "named" && out.Code == 0 {
		t.run("snapshot-rm", "another").Want(0)
	}
	if out.Code == 0 {
		return false
	}
	if text := strings.ToLower(out.Stdout + out.Stderr); d.name != "boxes" && !strings.Contains(text, "no space left") {
		t.Errorf("the cause is not named: %s", out) // in a box it is for the step's own program to say
	}
	return true
}

// damage spoils one to three files of a warm project, and reports whether any is now different.
// The part "state" is all that runs keep outside the store.
func (t *trial) damage(part string) (hit bool) {
	t.warm()
	dir := t.path(storeDir + "/" + part)
	if part == "state" {
		t.run("matrix").Want(0)
		dir = t.path(".journey")
	}
	var files []string
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && (part != "state" || !strings.HasPrefix(path, t.path(storeDir))) {
			files = append(files, path)
		}
		return err
	}))
	t.random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	for _, path := range files[:min(len(files), 1+t.random.IntN(3))] {
		data, err := os.ReadFile(path)
		must(t, err)
		before := string(data)
		must(t, os.Chmod(filepath.Dir(path), 0o755)) // the stage is read-only
		must(t, os.Remove(path))
		at, how := t.random.IntN(max(len(data), 1)), t.random.IntN(5)
		t.Logf("damage %d at byte %d of %s", how, at, path)
		switch {
		case how == 0:
			hit = true
			continue
		case how == 1:
			data = data[:at]
		case how == 2:
			clear(data[at:])
		case how == 3 && len(data) > 0:
			data[at] ^= 1 << t.random.IntN(8)
		default:
			data = append(data, "more"...)
		}
		must(t, os.WriteFile(path, data, 0o644))
		hit = hit || string(data) != before
	}
	return hit
}
