package stream

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/host/box"
)

// readFramed writes the pieces to a log, and returns the messages from offset on, as it read them after each
// piece. It stops at a fault.
func readFramed(offset int64, pieces ...string) (got []string) {
	log := NewLog(new(box.Box))
	reader := Framed(log).From(offset)
	for _, piece := range pieces {
		log.write([]byte(piece))
		for {
			message, found, err := reader.Next()
			if err != nil {
				return append(got, "fault")
			}
			if !found {
				break
			}
			got = append(got, message.Text)
		}
	}
	return got
}

func frame(text string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(text), text) }

func TestAReaderSkipsAMessageThatBeganBeforeItsOffset(t *testing.T) {
	if got := readFramed(1, frame(frame("inner")), frame("b")); !slices.Equal(got, []string{"b"}) {
		t.Errorf("got %q", got)
	}
}

func TestAWrongHeaderIsAFault(t *testing.T) {
	for _, text := range []string{
		"\r\n", "Content-Length: 1\n\na", "Content-Length: -1\r\n", "Content-Length: x\r\n", "Other: 1\r\n\r\n", "{\"a\":1}\r\n", strings.Repeat("x", 5000),
	} {
		if got := readFramed(0, frame("a"), text); !slices.Equal(got, []string{"a", "fault"}) {
			t.Errorf("%.30q: got %q", text, got)
		}
	}
}

func FuzzFramesDoNotDependOnHowTheyArrive(f *testing.F) {
	f.Add(frame("a")+frame("")+frame("é\r\n"), uint(20))
	f.Add(frame("a")+"stray\n", uint(3))
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		cut %= uint(len(text)) + 1
		if whole, split := readFramed(0, text), readFramed(0, text[:cut], text[cut:]); !slices.Equal(whole, split) {
			t.Errorf("whole: %q\nin two: %q", whole, split)
		}
	})
}
