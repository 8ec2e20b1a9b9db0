package platform

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"
)

func TestAnOldMacGetsALocaleThatItHas(t *testing.T) {
	locales := fstest.MapFS{"en_US.UTF-8/LC_CTYPE": {}}
	if got := localeAmong(locales); got != "en_US.UTF-8" {
		t.Errorf("got %s", got)
	}
	locales["C.UTF-8/LC_CTYPE"] = &fstest.MapFile{}
	if got := localeAmong(locales); got != "C.UTF-8" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTheTemporaryFolderThatMacOSAssignsIsReplaced(t *testing.T) {
	for dir, want := range map[string]string{
		"/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T/": "/tmp",
		"/scratch/a/long/folder/that/the/user/has/chosen":   "/scratch/a/long/folder/that/the/user/has/chosen",
	} {
		t.Setenv("TMPDIR", dir)
		if got := ShortTempDir(); got != want {
			t.Errorf("got %s for %s", got, dir)
		}
	}
}

func TestDescriptorsAreFoundWithAndWithoutProc(t *testing.T) {
	defer func(was string) { likeMac = was }(likeMac)
	file, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, likeMac = range []string{"", "yes"} {
		if got := Descriptors(); !slices.Contains(got, int(file.Fd())) || slices.Contains(got, maxProbedDescriptor) {
			t.Errorf("like a Mac %q: got %v, and %d is open", likeMac, got, file.Fd())
		}
	}
}
