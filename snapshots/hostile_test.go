package snapshots

import (
	"archive/tar"
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"
)

// besieged makes a box beside a folder that nothing may change, and gives the check that nothing did.
func besieged(t *testing.T) (r Roots, outside string, check func()) {
	dir := scratch(t)
	r, outside = newRoots(t, dir, "box"), dir+"/outside"
	must(t, os.Mkdir(outside, 0o755))
	must(t, os.WriteFile(outside+"/victim", []byte("mine"), 0o644))
	must(t, os.Symlink(outside, r.Box+"/door"))
	must(t, os.Symlink(outside+"/victim", r.Box+"/window"))
	before := look(t, outside)
	return r, outside, func() {
		wantSame(t, look(t, outside), before, "something outside the box changed")
		if beside, _ := os.ReadDir(dir); len(beside) != 2 {
			t.Fatalf("beside the box: %v", beside)
		}
	}
}

// archiveOf leaves out the content of a file that declares a size.
func archiveOf(t testing.TB, headers ...tar.Header) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, h := range headers {
		if h.Mode == 0 {
			h.Mode = 0o777
		}
		must(t, w.WriteHeader(&h))
	}
	w.Close()
	return out.Bytes()
}

func hostileArchives(outside string) map[string][]tar.Header {
	file := func(name string) tar.Header { return tar.Header{Name: name, Typeflag: tar.TypeReg} }
	link := func(kind byte, name, to string) tar.Header {
		return tar.Header{Name: name, Typeflag: kind, Linkname: to}
	}
	return map[string][]tar.Header{
		"outside the box: dots":             {file("../outside/victim")},
		"outside the box: dots inside":      {file("a/../../outside/new")},
		"outside the box: absolute":         {file(outside + "/victim")},
		"through: its own symlink":          {link(tar.TypeSymlink, "a", outside), file("a/victim")},
		"through: a relative symlink":       {link(tar.TypeSymlink, "a", ".."), file("a/outside/new")},
		"through: the box's symlink":        {file("door/victim")},
		"taken: a file over its symlink":    {link(tar.TypeSymlink, "a", outside+"/victim"), file("a")},
		"taken: a symlink over its folder":  {file("a/b"), link(tar.TypeSymlink, "a", outside), file("a/victim")},
		"taken: the root":                   {link(tar.TypeSymlink, ".", outside)},
		"hard link: absolute":               {link(tar.TypeLink, "a", outside+"/victim")},
		"hard link: dots":                   {link(tar.TypeLink, "a", "../outside/victim")},
		"hard link: through a symlink":      {link(tar.TypeLink, "a", "door/victim")},
		"device: character":                 {{Name: "null", Typeflag: tar.TypeChar, Devmajor: 1, Devminor: 3}},
		"device: block":                     {{Name: "disk", Typeflag: tar.TypeBlock}},
		"own files: the marker":             {file(".journey-box")},
		"at most 4 GiB: one file":           {{Name: "bomb", Typeflag: tar.TypeReg, Size: 4<<30 + 1}},
		"at most 4 GiB: one that overflows": {{Name: "bomb", Typeflag: tar.TypeReg, Size: 1<<63 - 1}},
		"longer than: a path":               {file(strings.Repeat("a", 5000))},
		"deeper than: a path":               {file(strings.Repeat("a/", 200) + "a")},
	}
}

func TestHostileArchivesAreRefused(t *testing.T) {
	t.Parallel()
	for name := range hostileArchives("") {
		t.Run(name, func(t *testing.T) {
			r, outside, check := besieged(t)
			err := ExtractTar(t.Context(), bytes.NewReader(archiveOf(t, hostileArchives(outside)[name]...)), r.Box, Roots{}, r)
			if why, _, _ := strings.Cut(name, ":"); err == nil || !strings.Contains(err.Error(), why) {
				t.Errorf("got %v", err)
			}
			check()
		})
	}
}

func TestAnArchiveReplacesLinksInsteadOfFollowingThem(t *testing.T) {
	t.Parallel()
	r, outside, check := besieged(t)
	sh(t, r, "mkdir -p was-folder/x closed; echo old >closed/kept; chmod 555 closed; echo old >a; ln a b")
	must(t, ExtractTar(t.Context(), bytes.NewReader(archiveOf(t,
		tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "door/", Typeflag: tar.TypeDir},
		tar.Header{Name: "door/victim"}, tar.Header{Name: "window"}, tar.Header{Name: "was-folder"},
		tar.Header{Name: "closed/new"}, tar.Header{Name: "a", Mode: 0o6755},
		tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside + "/victim"},
	)), r.Box, Roots{}, r))
	check()
	got := sh(t, r, "stat -c '%n %a %F' . door window was-folder closed closed/new a; cat b closed/kept")
	want := ". 700 directory\ndoor 777 directory\nwindow 777 regular empty file\nwas-folder 777 regular empty file\n" +
		"closed 555 directory\nclosed/new 777 regular empty file\na 755 regular empty file\nold\nold\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func hostileManifests(outside string) map[string]*manifest {
	with := func(entries ...entry) *manifest {
		return &manifest{Version: Version, Entries: append([]entry{{Kind: folder, Mode: 0o700}}, entries...)}
	}
	door := entry{Name: "a", Kind: symlink, Target: outside}
	future, badPack, badIndex := with(), with(), with(entry{Name: "a", Kind: symlink, Target: outside + "/victim"})
	future.Version++
	badPack.Packs = []pack{{Digest: "../../outside/victim"}}
	badIndex.Indexes = []gitIndex{{Entry: 1, HashSize: 20}}
	return map[string]*manifest{
		"dots":                     with(entry{Name: "..", Kind: folder}),
		"a slash":                  with(entry{Name: "../outside/new", Kind: regular}),
		"a symlink as a parent":    with(door, entry{Parent: 1, Name: "new", Kind: regular}),
		"one name twice":           with(door, entry{Name: "a", Kind: folder}, entry{Parent: 2, Name: "new", Kind: regular}),
		"a file over a symlink":    with(entry{Name: "a", Kind: symlink, Target: outside + "/victim"}, entry{Name: "a", Kind: regular}),
		"its own parent":           with(entry{Parent: 1, Name: "a", Kind: folder}),
		"a link to nothing":        with(entry{Name: "a", Kind: hardLink, Link: 7}),
		"the marker":               with(entry{Name: ".journey-box", Kind: regular}),
		"a chunk that is not":      with(entry{Name: "a", Kind: regular, Size: 1, Chunks: []int{3}}),
		"a size without chunks":    with(entry{Name: "a", Kind: regular, Size: 1 << 40}),
		"no root":                  {Version: Version},
		"a later version":          future,
		"a pack outside the store": badPack,
		"a symlink as an index":    badIndex,
	}
}

// forkManifest stores a manifest under its right digest, as a guest could, and forks it twice.
func forkManifest(t *testing.T, plain []byte, to Roots) error {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	must(t, err)
	data, s := encoder.EncodeAll(plain, nil), Store{scratch(t)}
	must(t, os.Mkdir(s.manifestPath(""), 0o755))
	must(t, os.WriteFile(s.manifestPath(digestOf(data)), data, 0o644))
	snap, err := s.Open(digestOf(data))
	if err != nil {
		return err
	}
	defer snap.Close()
	used, err := snap.Fork(t.Context(), to, nil)
	if err == nil {
		_, err = snap.Fork(t.Context(), to, used)
	}
	return err
}

func TestHostileManifestsAreRefused(t *testing.T) {
	t.Parallel()
	for name := range hostileManifests("") {
		t.Run(name, func(t *testing.T) {
			r, outside, check := besieged(t)
			plain, err := cbor.Marshal(hostileManifests(outside)[name])
			must(t, err)
			if forkManifest(t, plain, r) == nil {
				t.Error("it was forked")
			}
			check()
		})
	}
}

func FuzzExtractTar(f *testing.F) {
	for _, headers := range hostileArchives("../outside") {
		f.Add(archiveOf(f, headers...))
	}
	f.Fuzz(func(t *testing.T, archive []byte) {
		r, _, check := besieged(t)
		_ = ExtractTar(t.Context(), bytes.NewReader(archive), r.Box, Roots{Box: "/old/box"}, r) // most are refused
		check()
	})
}

func FuzzManifest(f *testing.F) {
	for _, m := range hostileManifests("../outside") {
		plain, err := cbor.Marshal(m)
		must(f, err)
		f.Add(plain)
	}
	f.Fuzz(func(t *testing.T, plain []byte) {
		r, _, check := besieged(t)
		_ = forkManifest(t, plain, r) // most are refused
		check()
	})
}
