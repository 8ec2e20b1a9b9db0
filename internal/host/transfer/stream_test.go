package transfer

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/untar"
	"github.com/journey/journey/internal/host/worker"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratch(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() { must(t, box.RemoveAll(dir)) })
	return dir
}

// listing describes a tree, one entry a line.
func listing(t testing.TB, dir string) (lines []string) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		lines = append(lines, strings.TrimSpace(path[len(dir)+1:]+" "+info.Mode().String()+" "+content))
		return nil
	}))
	return lines
}

func streamOf(t testing.TB, headers ...tar.Header) []byte {
	var stream bytes.Buffer
	archive := tar.NewWriter(&stream)
	for _, header := range headers {
		header.Mode |= 0o755
		must(t, archive.WriteHeader(&header))
	}
	_ = archive.Close() // a test may promise more content than it gives
	return stream.Bytes()
}

func folder(name string) tar.Header { return tar.Header{Typeflag: tar.TypeDir, Name: name} }
func file(name string) tar.Header   { return tar.Header{Typeflag: tar.TypeReg, Name: name} }
func link(name, target string) tar.Header {
	return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
}

func TestAFolderArrivesWithItsModesSymlinksAndEmptyFolders(t *testing.T) {
	from, to := scratch(t), scratch(t)
	must(t, os.MkdirAll(from+"/locked/empty", 0o750))
	must(t, os.WriteFile(from+"/locked/a b\xff.sh", []byte("echo"), 0o555))
	must(t, os.Symlink("locked/nowhere", from+"/link"))
	must(t, os.Chmod(from+"/locked", 0o555))
	var stream bytes.Buffer
	must(t, pack(t.Context(), &stream, from, packOptions{}))
	must(t, (&unpacker{to: to}).unpack(t.Context(), &stream))
	if got, want := listing(t, to), listing(t, from); len(want) != 4 || !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestAStreamThatIsNotAPlainTreeIsRefusedAndWritesNothingOutside(t *testing.T) {
	base := scratch(t)
	outside := base + "/outside"
	must(t, os.Mkdir(outside, 0o755))
	for name, headers := range map[string][]tar.Header{
		"empty":                {},
		"no top":               {file("a")},
		"a symlink as the top": {link(".", outside)},
		"below a file":         {file("."), file("a")},
		"dot dot":              {folder("."), file("../outside/a")},
		"dot dot inside":       {folder("."), folder("a"), file("a/../../outside/a")},
		"absolute":             {folder("."), file(outside + "/a")},
		"through a symlink":    {folder("."), link("l", outside), file("l/a")},
		"a symlink made anew":  {folder("."), link("l", outside), folder("l"), file("l/a")},
		"through one of ours":  {folder("."), folder("planted"), file("planted/a")},
		"hard link":            {folder("."), {Typeflag: tar.TypeLink, Name: "a", Linkname: outside}},
		"device":               {folder("."), {Typeflag: tar.TypeChar, Name: "a"}},
		"too large":            {folder("."), {Typeflag: tar.TypeReg, Name: "a", Size: maxBytes + 1}},
		"cut short":            {folder("."), {Typeflag: tar.TypeReg, Name: "a", Size: 10}},
	} {
		to := filepath.Join(base, name, "to")
		if name == "through one of ours" {
			must(t, os.MkdirAll(to, 0o755))
			must(t, os.Symlink(outside, to+"/planted"))
		}
		if err := (&unpacker{to: to}).unpack(t.Context(), bytes.NewReader(streamOf(t, headers...))); err == nil {
			t.Errorf("%s: it was taken", name)
		}
		if found := listing(t, outside); len(found) > 0 {
			t.Fatalf("%s: wrote %q", name, found)
		}
		if drafts, _ := filepath.Glob(to + "/.journey-*"); len(drafts) > 0 {
			t.Errorf("%s: left %q", name, drafts)
		}
	}
}

func TestASetuidBitDoesNotArrive(t *testing.T) {
	to := scratch(t) + "/a"
	must(t, (&unpacker{to: to}).unpack(t.Context(), bytes.NewReader(streamOf(t, tar.Header{Name: ".", Mode: 0o4755}))))
	if got := listing(t, filepath.Dir(to)); !slices.Equal(got, []string{"a -rwxr-xr-x"}) {
		t.Fatal(got)
	}
}

func TestAGuestsSymlinkReachesTheHostOnlyIfItStaysInside(t *testing.T) {
	fromGuest := Copy{From: Place{Worker: &worker.Client{Remote: true}}, To: Place{Worker: &worker.Client{}}}
	for target, inside := range map[string]bool{
		"b": true, "../b": true, "..": true, "./b/c": true,
		"/etc": false, "../..": false, "../../to/b": false, "up/..": false, "b/../../..": false,
	} {
		stream := streamOf(t, folder("."), folder("a"), link("a/up", ".."), link("a/l", target))
		if err := fromGuest.inspect(bytes.NewReader(stream), &putRequest{}); (err == nil) != inside {
			t.Errorf("%s: %v", target, err)
		}
	}
}

func FuzzNoEntryLiesOutsideItsTop(f *testing.F) {
	f.Add(streamOf(f, folder("."), folder("a"), link("a/l", ".."), file("a/l/b")))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var links []string
		_ = eachEntry(bytes.NewReader(stream), 1<<20, func(entry untar.Entry) error {
			header := entry.Header
			if !filepath.IsLocal(header.Name) || slices.ContainsFunc(links, func(l string) bool { return strings.HasPrefix(header.Name, l) }) {
				t.Fatalf("took %q", header.Name)
			}
			if header.Typeflag == tar.TypeSymlink {
				links = append(links, header.Name+"/")
			}
			return nil
		})
	})
}
