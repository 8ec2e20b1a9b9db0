package pool

import (
	"os"
	"strings"
	"testing"
	"time"
)

func storeAll(t *testing.T, all ...*Record) Records {
	t.Helper()
	records := Records{Dir: t.TempDir()}
	for i, r := range all {
		r.Created = time.Unix(int64(i), 0)
		if err := records.Store(r); err != nil {
			t.Fatal(err)
		}
	}
	return records
}

func TestBoxIsFoundByIDOrNameOrAsTheCurrentOne(t *testing.T) {
	records := storeAll(t, &Record{ID: "old"}, &Record{ID: "new"}, &Record{ID: "named", Name: "db"}, &Record{ID: "kept", Run: "run"})
	for asked, want := range map[string]string{"old": "old", "db": "named", "": "new"} {
		if r, err := records.Find(asked); err != nil || r.ID != want {
			t.Errorf("%q: got %+v, %v, want %s", asked, r, err, want)
		}
	}
}

func TestForgottenBoxIsNotFound(t *testing.T) {
	r := &Record{ID: "a"}
	records := storeAll(t, r)
	if err := records.Forget(r); err != nil {
		t.Fatal(err)
	}
	for asked, want := range map[string]string{"a": `there is no box "a"`, "": "there is no current box"} {
		if _, err := records.Find(asked); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRecordKeepsLargeIntegersExact(t *testing.T) {
	const large = int64(1<<62 + 1)
	r, err := storeAll(t, &Record{ID: "a", Vars: savedVars{"n": large}}).Find("a")
	if err != nil || r.Vars["n"] != large {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestUnreadableRecordIsReportedAndHidesNoOther(t *testing.T) {
	for text, want := range map[string]string{
		`{`:                               "bad.json",
		`{"version": 2, "box_id": "bad"}`: "upgrade journey",
		`{"version": 1, "box_id": "a"}`:   "another box",
	} {
		records := storeAll(t, &Record{ID: "a"})
		if err := os.WriteFile(records.Path("bad"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if all, err := records.All(); len(all) != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %d records and %v", text, len(all), err)
		}
	}
}

func TestNameCannotBeAPathOrAFlag(t *testing.T) {
	for _, name := range []string{"", "..", ".a", "-a", "a/b", "a b", "aéa", strings.Repeat("a", 101)} {
		if CheckName("box", name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	if err := CheckName("box", "Db_1.2-x"); err != nil {
		t.Error(err)
	}
}
