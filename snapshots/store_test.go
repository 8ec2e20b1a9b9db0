package snapshots

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func storeFiles(t testing.TB, s Store) (paths []string, size int64) {
	t.Helper()
	paths, err := filepath.Glob(s.Dir + "/*/*")
	must(t, err)
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		size += info.Size()
	}
	return paths, size
}

// chain saves a parent of 3 MB that does not compress, and a child that adds a little.
func chain(t testing.TB) (s Store, r Roots, parent, child string) {
	s, r = Store{scratch(t)}, newRoots(t, scratch(t), "box")
	sh(t, r, "head -c 3000000 /dev/urandom >large; cp large copy; echo a >small")
	parent, _ = save(t, s, r, "")
	sh(t, r, "mv large moved; echo b >>small")
	child, _ = save(t, s, r, parent)
	return s, r, parent, child
}

func TestAChainStoresItsContentOnceAndOutlivesItsParent(t *testing.T) {
	t.Parallel()
	s, r, parent, child := chain(t)
	if _, size := storeFiles(t, s); size > 3_010_000 {
		t.Errorf("the store takes %d bytes", size)
	}
	must(t, os.WriteFile(s.packPath("notes.txt"), nil, 0o644))
	_, err := s.Sweep(func(digest string, _ time.Time) bool { return digest == child }, false)
	must(t, err)
	if _, err := s.Verify(parent); !errors.Is(err, ErrDamaged) {
		t.Errorf("the parent is still there: %v", err)
	}
	snap, to := open(t, s, child), newRoots(t, scratch(t), "fork")
	_, before := storeFiles(t, s)
	freed, err := s.Sweep(func(string, time.Time) bool { return false }, false)
	if left, _ := storeFiles(t, s); err != nil || freed != before || len(left) != 1 {
		t.Errorf("freed %d of %d bytes and left %q, want only the file that is not ours: %v", freed, before, left, err)
	}
	_, err = snap.Fork(t.Context(), to, nil)
	must(t, err)
	wantSame(t, look(t, to.Box), look(t, r.Box))
}

func TestDamageToAnyFileIsFoundByEveryReader(t *testing.T) {
	t.Parallel()
	s, _, parent, child := chain(t)
	must(t, os.Remove(s.manifestPath(parent)))
	paths, _ := storeFiles(t, s)
	for _, path := range paths {
		whole, err := os.ReadFile(path)
		must(t, err)
		flipped := bytes.Clone(whole)
		flipped[len(whole)*9/10] ^= 1 // in a chunk that the child uses
		for how, data := range map[string][]byte{"cut": whole[:len(whole)/2], "empty": {}, "flipped": flipped, "missing": nil} {
			if must(t, os.Remove(path)); data != nil {
				must(t, os.WriteFile(path, data, 0o644))
			}
			_, verifyErr := s.Verify(child)
			snap, forkErr := s.Open(child)
			if forkErr == nil {
				_, forkErr = snap.Fork(t.Context(), newRoots(t, scratch(t), "fork"), nil)
				snap.Close()
			}
			for _, err := range []error{verifyErr, forkErr, s.Export(io.Discard, child, nil)} {
				if !errors.Is(err, ErrDamaged) {
					t.Errorf("%s %s: got %v", path, how, err)
				}
			}
			must(t, os.WriteFile(path, whole, 0o644))
		}
	}
}

func TestAStreamCarriesOnlyWhatItsReaderLacks(t *testing.T) {
	t.Parallel()
	s, _, parent, child := chain(t)
	other := Store{scratch(t)}
	var whole, rest bytes.Buffer
	must(t, s.Export(&whole, parent, nil))
	for _, cut := range []int{0, 600, whole.Len() / 2} {
		if _, err := other.Import(bytes.NewReader(whole.Bytes()[:cut]), nil); err == nil {
			t.Errorf("a stream cut at %d was accepted", cut)
		}
	}
	if left, _ := storeFiles(t, other); len(left) > 0 {
		t.Errorf("refused streams left %q", left)
	}
	_, err := other.Import(&whole, nil)
	must(t, err)
	info, err := s.Stat(child)
	must(t, err)
	has := other.Intact(info.Packs)
	if must(t, s.Export(&rest, child, has)); rest.Len() > 10_000 {
		t.Errorf("the child's stream has %d bytes", rest.Len())
	}
	if _, err := other.Import(bytes.NewReader(rest.Bytes()), nil); err == nil {
		t.Error("a stream was allowed to refer to a pack that it was not told of")
	}
	digest, err := other.Import(&rest, has)
	must(t, err)
	if _, err := other.Verify(digest); err != nil || digest != child {
		t.Errorf("imported %s: %v", digest, err)
	}
}

func TestNothingIsStoredOfABoxThatInspectRefuses(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"echo hunter2 >z", "touch hunter2", "ln -s hunter2 z"} {
		s, r := Store{scratch(t)}, newRoots(t, scratch(t), "box")
		sh(t, r, "echo fine >a; "+script)
		refused := errors.New("a secret")
		_, _, err := s.Save(t.Context(), r, SaveOptions{Inspect: func(_ string, r io.Reader) error {
			if data, _ := io.ReadAll(r); strings.Contains(string(data), "hunter2") {
				return refused
			}
			return nil
		}})
		if left, _ := storeFiles(t, s); !errors.Is(err, refused) || len(left) > 0 {
			t.Errorf("%s: got %v, and %q in the store", script, err, left)
		}
	}
}
