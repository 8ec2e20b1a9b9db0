package assertions

import (
	"bytes"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/result"
)

// onDisk is an output of so many 128 KiB blocks of filler and then the pieces, made as it is read.
func onDisk(blocks int, pieces ...string) result.Output {
	filler := bytes.Repeat([]byte("some filler...!\n"), 8<<10)
	return result.Output{
		Data: filler[:result.EdgeSize], Tail: []byte(strings.Join(pieces, "")), Spill: "stdout", Size: int64(blocks * len(filler)),
		Fetch: func(_ string, _ int64, w io.Writer) (err error) {
			for i := 0; i < blocks && err == nil; i++ {
				_, err = w.Write(filler)
			}
			for i := 0; i < len(pieces) && err == nil; i++ {
				_, err = io.WriteString(w, pieces[i])
			}
			return err
		},
	}
}

func TestLongOutputIsSearchedWholeWithoutBeingHeld(t *testing.T) {
	r := newRow(t, "")
	r.results[""].Stdout = onDisk(1024, "the nee", "d", "le 42 ", secret[:7], secret[7:])
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.try(t, []example{
		{"stdout_contains", `value = "needle"`, holds},
		{"stdout_contains", `value = "absent"`, `the needle 42 ***" (134217728 bytes)`},
		{"stdout_not_contains", `value = "absent"`, holds},
		{"stdout_not_contains", `value = "needle"`, `\nthe needle 42 ***"`},
		{"stdout_regex", `value = 'needle \d+'`, holds},
		{"stdout_regex", `value = 'needle \d{3}'`, "does not match"},
		{"stdout_regex", `value = '^some'`, holds},
		{"stdout_regex", `value = '^filler'`, "does not match"},
		{"stdout_json", ``, "at most 16 MiB"},
	}...)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 32<<20 {
		t.Errorf("searching 128 MiB allocated %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}

func TestNothingHoldsOnOutputThatIsNotAllThere(t *testing.T) {
	broken := result.Output{Spill: "stdout", Fetch: func(_ string, _ int64, w io.Writer) error {
		_, _ = io.WriteString(w, "{}")
		return io.ErrUnexpectedEOF
	}}
	for failure, own := range map[string]*result.Result{
		"was cut":        {Stdout: result.Output{Data: []byte("{}"), Size: 2, Cut: true}},
		"unexpected EOF": {Stdout: broken},
		"never ran":      nil,
	} {
		r := newRow(t, "")
		r.results[""], r.goldens = own, NewGoldens(t.TempDir(), true)
		r.try(t, []example{
			{"stdout_contains", `value = "{"`, failure},
			{"stdout_not_contains", `value = "x"`, failure},
			{"stdout_regex", `value = '}$'`, failure},
			{"stdout_json_path_absent", `path = "a"`, failure},
			{"golden", `file = "a"`, failure},
		}...)
		if own == nil {
			r.try(t, example{"files_changed", ``, failure}, example{"returncode", `equals = 0`, failure})
		}
	}
}

func TestShorteningNeverShowsHalfASecret(t *testing.T) {
	for _, before := range []int{110, 292} {
		r := newRow(t, "x"+strings.Repeat("-", before)+secret+strings.Repeat("-", 2000))
		r.try(t, []example{
			{"stdout_contains", `value = "absent"`, "-***-"},
			{"stdout_not_contains", `value = "x"`, `"x---`},
			{"stdout_contains", `value = "` + secret + `"`, holds},
			{"stdout_not_contains", `value = "` + secret + `"`, "-***-"},
			{"expr", `expr = 'stdout == ""'`, "-***-"},
		}...)
	}
}

func BenchmarkSearchAGibibyte(b *testing.B) {
	r := newRow(b, "")
	r.results[""].Stdout = onDisk(8<<10, "the end")
	for _, kind := range []string{"stdout_contains", "stdout_regex"} {
		b.Run(kind, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if failure := r.check(b, kind, `value = "end"`); failure != holds {
					b.Fatal(failure)
				}
			}
		})
	}
}
