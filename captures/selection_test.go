package captures

import (
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/testkit"
)

// files are the texts of a box's files, by path under its root.
type files map[string]string

const (
	login  = `{"token": "a login of the user"}`
	secret = "s3cr3t-value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newBox returns a box that has these files, after running a script in its project folder.
func newBox(t *testing.T, content files, script string) *box.Box {
	t.Helper()
	root := t.TempDir()
	b := &box.Box{Paths: box.Paths{Root: root, Project: root + "/project", Home: root + "/home"}}
	must(t, os.Mkdir(b.Project, 0o755))
	for name, text := range content {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	if script == "" {
		return b
	}
	if strings.Contains(script, "git ") {
		testkit.Need(t, "git")
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = b.Project
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.Home}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return b
}

func TestACaptureLeavesOutWhatIsExcludedAndWithholdsCredentials(t *testing.T) {
	for name, c := range map[string]struct {
		files                   files
		exclude, kept, withheld []string
	}{
		"an exclude under the root": {
			files:   files{"project/a": "", "project/build/b": "", "home/build/c": ""},
			exclude: []string{"project/build"},
			kept:    []string{"home/build/c", "project/a"},
		},
		"an exclude under the project or the home": {
			files:   files{"project/a.log": "", "project/out/b": "", "home/.cache/c": "", "home/out/d": ""},
			exclude: []string{"*.log", "out", "~/.cache"},
			kept:    []string{"home/out/d"},
		},
		"well-known credential files": {
			files:    files{"home/.ssh/id": "", "project/deep/.netrc": "", "home/.env": "", "project/.env": ""},
			kept:     []string{"project/.env"},
			withheld: []string{"home/.env", "home/.ssh", "project/deep/.netrc"},
		},
		"a sensitive file and its copy": {
			files:    files{box.SensitiveList: "home/login\n", "home/login": login, "project/copy": login, "project/same-size": strings.ToUpper(login)},
			kept:     []string{"project/same-size"},
			withheld: []string{"home/login", "project/copy"},
		},
		"a tiny file that equals a sensitive one": {
			files:    files{box.SensitiveList: "home/login\n", "home/login": "{}", "project/empty.json": "{}"},
			kept:     []string{"project/empty.json"},
			withheld: []string{"home/login"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			selected, err := selectAndCheck(t.Context(), newBox(t, c.files, ""), packRequest{Exclude: c.exclude})
			must(t, err)
			kept := slices.DeleteFunc(slices.Sorted(maps.Keys(selected.kept)), selected.hasFolder)
			if !slices.Equal(kept, c.kept) || !slices.Equal(selected.withheld, c.withheld) {
				t.Errorf("kept %q and withheld %q, want %q and %q", kept, selected.withheld, c.kept, c.withheld)
			}
		})
	}
}

func TestACaptureIsRefusedIfItHoldsASecretOrLacksAnExpectedPath(t *testing.T) {
	const commitAndDelete = "git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a; rm old"
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, err := compressor.Write([]byte(strings.Repeat(secret, 100)))
	must(t, err)
	must(t, compressor.Close())

	for name, c := range map[string]struct {
		files             files
		script            string
		exclude, expected []string
		want              string // a part of the error, or "" for none
	}{
		"in a file":           {files: files{"project/a": "key=" + secret}, want: "project/a holds the secret TOKEN"},
		"in an excluded file": {files: files{"project/a": secret}, exclude: []string{"a"}},
		"in a name":           {files: files{"project/" + secret: ""}, want: "holds the secret TOKEN"},
		"in a link's target":  {script: "ln -s " + secret + " a", want: "project/a holds the secret TOKEN"},
		"in a gzip file":      {files: files{"project/a.gz": packed.String()}, want: "project/a.gz holds the secret TOKEN"},
		"in git's history":    {files: files{"project/old": secret}, script: commitAndDelete, want: "project/.git holds the secret TOKEN, in the git object"},
		"a clean history":     {files: files{"project/old": "nothing much"}, script: commitAndDelete},
		"a credential file in git's history": {
			files:  files{"project/old": login, "home/.netrc": login},
			script: commitAndDelete,
			want:   "project/.git holds a sensitive or credential file",
		},
		"an expected path that is withheld": {files: files{"home/.ssh/id": ""}, expected: []string{"home/.ssh/id"}, want: "is among expected_paths"},
		"an expected path behind a symlink": {files: files{"project/real/a": ""}, script: "ln -s real link", expected: []string{"project/link/a"}},
	} {
		t.Run(name, func(t *testing.T) {
			request := packRequest{Exclude: c.exclude, Expected: c.expected, Secrets: map[string]string{"TOKEN": secret}}
			_, err := selectAndCheck(t.Context(), newBox(t, c.files, c.script), request)
			if c.want == "" {
				must(t, err)
				return
			}
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
				t.Errorf("got %v, want %q without the secret's value", err, c.want)
			}
		})
	}
}

func TestARestoreClearsWhatWasDeletedAndEveryGitFolder(t *testing.T) {
	b := newBox(t, files{"project/stays": "", "project/excluded": ""}, "mkdir -p .git/objects .git/refs; touch .git/HEAD")
	selected, err := selectAndCheck(t.Context(), b, packRequest{Exclude: []string{"excluded"}})
	must(t, err)
	base := []string{"project", "project/stays", "project/excluded", "project/gone", "project/gone/inside", "tmp"}
	if got, want := selected.clears(b.Root, base), []string{"project/.git", "project/gone"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
