package assertions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/result"
)

func TestGoldenCompares(t *testing.T) {
	dir := t.TempDir()
	r := newRow(t, "one\r\ntwo\n")
	r.goldens, r.results[""].Stderr = NewGoldens(dir, false), result.Text("one\nthree\n")
	writeFile(t, filepath.Join(r.project, "out.txt"), "one\ntwo\n")
	for name, content := range map[string]string{
		"clean": "one\ntwo\n", "windows": "\uFEFFone\r\ntwo\r\n", "utf16": "\xff\xfeo\x00n\x00e\x00\n\x00t\x00w\x00o\x00\n\x00", "short": "one\ntwo",
	} {
		writeFile(t, filepath.Join(dir, name), content)
	}
	r.try(t, []example{
		{"golden", `file = "clean"`, holds},
		{"golden", `file = "windows"`, holds},
		{"golden", `file = "utf16"`, holds},
		{"golden", `file = "clean", path = "out.txt"`, holds},
		{"golden", `file = "clean", stream = "stderr", scrub = [{match = '(t)hree', with = "${1}wo"}]`, holds},
		{"golden", `file = "clean", stream = "stderr"`, "--- golden/clean\n+++ stderr\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n"},
		{"golden", `file = "short"`, "No newline at end of file"},
		{"golden", `file = "clean", path = "gone.txt"`, "gone.txt does not exist"},
		{"golden", `file = "new"`, "golden/new does not exist: run again with --update"},
		{"golden", `file = "../clean"`, "invalid"},
		{"golden", `file = "clean", stream = "stdout", path = "out.txt"`, "invalid"},
	}...)
	if updated, err := r.goldens.Finish(); updated != nil || err != nil {
		t.Errorf("a run without --update wrote %v, %v", updated, err)
	}
}

func TestUpdateWritesWhatAnotherRowThenMatches(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "golden")
	rowWith := func(update bool) *row {
		r := newRow(t, "")
		r.results[""].Stdout = result.Text(r.project + "/a " + filepath.Dir(r.project) + "/b :40123 140123 x-n0nc3 " + secret + " \xff\r\r\n")
		r.goldens = NewGoldens(dir, update)
		return r
	}
	for _, want := range [][]string{{"deep/a.txt"}, nil} {
		r := rowWith(true)
		r.try(t, example{"golden", `file = "deep/a.txt"`, holds}, example{"golden", `file = "./deep/a.txt"`, holds})
		if updated, err := r.goldens.Finish(); !slices.Equal(updated, want) || err != nil {
			t.Fatalf("updated %v, %v; want %v", updated, err, want)
		}
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "deep/a.txt")); string(got) != "{project}/a {box_root}/b :{port} 140123 x-{nonce} {secret.TOKEN} \xff\r\r\n" {
		t.Errorf("the file holds %q", got)
	}
	if entries, _ := os.ReadDir(filepath.Join(dir, "deep")); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	rowWith(false).try(t, example{"golden", `file = "deep/a.txt"`, holds})
}

func TestRowsThatDisagreeWriteNothing(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "shared"), "old\n")
	goldens := NewGoldens(dir, true)
	for _, name := range []string{"bash", "dash"} {
		r := newRow(t, name+"\n")
		r.name, r.goldens = "row-"+name, goldens
		r.try(t, example{"golden", `file = "shared"`, holds}, example{"golden", `file = "` + name + `"`, holds})
	}
	updated, err := goldens.Finish()
	if !slices.Equal(updated, []string{"bash", "dash"}) || err == nil || !strings.Contains(err.Error(), "--- row-bash\n+++ row-dash") {
		t.Errorf("updated %v, %v", updated, err)
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "shared")); string(got) != "old\n" {
		t.Errorf("the shared file became %q", got)
	}
}

func TestUpdateWritesOnlyUnderGolden(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	r := newRow(t, "text")
	r.goldens, r.vars["up"] = NewGoldens(dir, true), ".."
	r.try(t, example{"golden", `file = "later/a"`, holds})
	for name, target := range map[string]string{"folder": outside, "later": outside, "file": filepath.Join(outside, "a")} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	r.try(t, []example{
		{"golden", `file = "folder/a"`, "is a symlink"},
		{"golden", `file = "file"`, "is a symlink"},
		{"golden", `file = "{up}/a"`, "not a file under golden/"},
		{"golden", `file = "{project}/a"`, "not a file under golden/"},
	}...)
	r.results[""].TimedOut = true
	r.try(t, example{"golden", `file = "a"`, "did not run to its end"})
	updated, err := r.goldens.Finish()
	if entries, _ := os.ReadDir(outside); len(entries) > 0 || updated != nil || err == nil {
		t.Errorf("outside there is %v, and updated is %v, %v", entries, updated, err)
	}
}
