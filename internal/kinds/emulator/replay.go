package emulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/journey/journey/internal/base/picture"
)

// maxSide is the most columns, and the most rows, of a recording that is replayed.
const maxSide = 1000

// event is one line of a recording.
type event struct {
	seconds    float64
	kind, data string
}

// Replay plays an asciicast v2 recording, and calls show with the screen at about that many moments at most.
// The last call has the screen at the end.
func Replay(cast []byte, moments int, show func(seconds float64, screen *picture.Picture)) error {
	in := json.NewDecoder(bytes.NewReader(cast))
	var header struct{ Width, Height int }
	if err := in.Decode(&header); err != nil || !isSize(header.Width, header.Height) {
		return errors.New("it is not an asciicast recording")
	}
	var events []event
	for {
		var next event
		if in.Decode(&[3]any{&next.seconds, &next.kind, &next.data}) != nil {
			break // A recording that was cut short plays up to there.
		}
		events = append(events, next)
	}
	e := New(header.Width, header.Height, 0, io.Discard)
	due := 0.0
	for i, next := range events {
		switch next.kind {
		case "o":
			e.Feed(next.data)
		case "r":
			var cols, rows int
			if _, err := fmt.Sscanf(next.data, "%dx%d", &cols, &rows); err == nil && isSize(cols, rows) {
				e.Resize(cols, rows)
			}
		}
		// A screen is shown if it is still there when the next one is due, so none that lasted is left out.
		last := len(events) - 1
		if i == last || events[i+1].seconds > due && !e.modes.on(modeSynchronised) {
			show(next.seconds, e.Picture())
			due = events[min(i+1, last)].seconds + events[last].seconds/float64(moments)
		}
	}
	return nil
}

func isSize(cols, rows int) bool { return min(cols, rows) >= 1 && max(cols, rows) <= maxSide }
