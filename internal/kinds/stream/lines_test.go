package stream

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/journey/journey/internal/host/box"
)

// feed returns a log that follows a new pipe, and a way to write to that.
func feed(t rapid.TB, log *Log) (write func(string), end func()) {
	r, w, err := os.Pipe()
	if err == nil {
		err = log.Follow(r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) { _, _ = w.WriteString(text) }, func() { w.Close(); log.Close() }
}

func drain(t rapid.TB, lines *Lines) (texts []string) {
	for {
		line, found, err := lines.Next()
		if err != nil {
			t.Fatal(err)
		}
		if !found {
			return texts
		}
		texts = append(texts, line.Text)
	}
}

// However sources are cut into writes, a reader that starts at a step gets just the lines that began after it.
func TestLinesAreThoseThatBeganAfterTheStep(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		sources := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[ab\r\n]{0,4}`), 1, 5), 1, 3).Draw(t, "writes")
		markAt := rapid.IntRange(0, len(slices.Concat(sources...))-1).Draw(t, "mark")
		b := new(box.Box)
		log := NewLog(b)
		var lines *Lines
		var got, want []string
		size, mark, writes := 0, -1, 0
		for _, source := range sources {
			start := size
			write, end := feed(t, log)
			for _, text := range source {
				if writes == markAt {
					log.markStep("step", 0)
					lines, mark = log.Lines(log.Mark("step")), size
				}
				write(text)
				if size, writes = size+len(text), writes+1; lines != nil {
					got = append(got, drain(t, lines)...)
				}
			}
			end()
			for line := range strings.Lines(strings.Join(source, "")) {
				if mark >= 0 && start >= mark {
					want = append(want, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
				}
				start += len(line)
			}
		}
		if got = append(got, drain(t, lines)...); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAStepThatIsHeardOfLateKeepsWhatCameSinceItBegan(t *testing.T) {
	log := NewLog(new(box.Box))
	write, end := feed(t, log)
	defer end()
	write("caused by it\n")
	log.Flush()
	log.markStep("elsewhere", time.Hour)
	if got := drain(t, log.Lines(log.Mark("elsewhere"))); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}
