package gitindex

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// indexOf returns the folder of a repository with 300 files, after script, and the paths that git lists.
func indexOf(t testing.TB, script string) (gitDir, paths string) {
	testkit.Need(t, "git")
	cmd := exec.Command("sh", "-ec", "git init -q; mkdir dir; for n in $(seq 100 399); do : >dir/$n; done; git add .; "+script+"; git ls-files")
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return cmd.Dir + "/.git", string(out)
}

func read(t testing.TB, path ...string) []byte {
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

const split = "git config splitIndex.maxPercentChange 100; git update-index --split-index; git rm -qf dir/2??; echo x >dir/350; : >a; git add ."

func TestParseListsWhatGitLists(t *testing.T) {
	for _, script := range []string{":", ": >new; git add -N new", "git update-index --index-version 4", split} {
		gitDir, want := indexOf(t, script)
		index, err := Parse(read(t, gitDir, "index"))
		if err == nil && script == split {
			shared, _ := Parse(read(t, gitDir, index.Shared()))
			joined, _ := index.Join(shared)
			index, err = Parse(joined)
		}
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		var got strings.Builder
		for _, e := range index.Entries {
			got.WriteString(e.Path + "\n")
		}
		if got.String() != want {
			t.Errorf("%s: got\n%s", script, &got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, script := range []string{"git rm -qf dir/[12]??; git update-index --index-version 4", split} {
		gitDir, _ := indexOf(f, script)
		data := read(f, gitDir, "index")
		f.Add(data[:len(data)-20])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		data := append(body[:len(body):len(body)], make([]byte, 20)...) // no checksum
		index, err := Parse(data)
		if err != nil {
			return
		}
		if index.Shared() != "" {
			_, _ = index.Join(index) // it may be refused, and may not panic
		}
		stat := Stat{Size: 7}
		if err := Refresh(data, index.HashSize, len(index.Entries), func(i int) (int, Stat) { return index.Entries[i].Offset, stat }); err != nil {
			t.Fatal(err)
		}
		for _, e := range index.Entries {
			if !e.MatchesStat(stat) {
				t.Fatalf("%s was not refreshed", e.Path)
			}
		}
	})
}
