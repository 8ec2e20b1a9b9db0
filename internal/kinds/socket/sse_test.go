package socket

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// events returns what readEvents makes of a stream.
func events(stream io.Reader) string {
	var got strings.Builder
	err := readEvents(stream, func(data, name, id string) { fmt.Fprintf(&got, "%s#%s=%q ", name, id, data) })
	if err != nil {
		got.WriteString("error")
	}
	return strings.TrimSpace(got.String())
}

var eventStreams = map[string]string{
	"data: a\n\n": `message#="a"`,
	"\uFEFFdata:a\r\ndata:  b\r\n\r\ndata\r\r":       `message#="a\n b" message#=""`,
	": ping\n\nevent: x\n\nretry: 5\ndata: a: b\n\n": `message#="a: b"`,
	"event: x\nid: 1\ndata: a\n\ndata: b\n\n":        `x#1="a" message#1="b"`,
	"data: a\n\ndata: b\n":                           `message#="a" error`,
	"data: a":                                        "error",
}

func TestEventsAreReadAsABrowserReadsThem(t *testing.T) {
	for stream, want := range eventStreams {
		if got := events(strings.NewReader(stream)); got != want {
			t.Errorf("%q: got %s, want %s", stream, got, want)
		}
	}
}

func FuzzEventsDoNotDependOnHowTheyArrive(f *testing.F) {
	for stream := range eventStreams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		whole, dripped := events(strings.NewReader(stream)), events(iotest.OneByteReader(strings.NewReader(stream)))
		if whole != dripped {
			t.Errorf("whole: %s\nbyte by byte: %s", whole, dripped)
		}
	})
}
