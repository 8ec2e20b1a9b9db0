package paths

import "testing"

func TestBelow(t *testing.T) {
	for _, c := range []struct {
		dir, path, rest string
		inside          bool
	}{
		{"/a", "/a", "", true},
		{"/a", "/a/b/c", "b/c", true},
		{"/a", "/ab", "", false},
		{"/a/b", "/a", "", false},
		{"/", "/a", "a", true},
		{"a", "a/b", "b", true},
	} {
		rest, inside := Below(c.dir, c.path)
		if rest != c.rest || inside != c.inside || Contains(c.dir, c.path) != c.inside {
			t.Errorf("Below(%q, %q) = %q, %v, want %q, %v", c.dir, c.path, rest, inside, c.rest, c.inside)
		}
	}
}

func TestResolve(t *testing.T) {
	for path, want := range map[string]string{"b/../c": "/a/c", "/x/./y": "/x/y", "": "/a"} {
		if got := Resolve("/a", path); got != want {
			t.Errorf("Resolve(/a, %q) = %q, want %q", path, got, want)
		}
	}
}
