package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// recordingLimit bounds the output in one recording.
const recordingLimit = 32 << 20

// recorder writes a terminal's output as asciicast v2. It leaves out input, which may hold passwords that were
// never displayed.
type recorder struct {
	out     *json.Encoder // nil once nothing more is recorded
	began   time.Time
	written int
}

type castHeader struct {
	Version   int               `json:"version"`
	Width     int               `json:"width"`
	Height    int               `json:"height"`
	Timestamp int64             `json:"timestamp"`
	Env       map[string]string `json:"env"`
}

// newRecorder starts a recording. kind is the value of TERM.
func newRecorder(o Options, kind string) *recorder {
	out := o.Recording
	if out == nil {
		out = io.Discard
	}
	r := &recorder{out: json.NewEncoder(out), began: time.Now()}
	r.out.SetEscapeHTML(false)
	r.encode(castHeader{
		Version:   2,
		Width:     o.Cols,
		Height:    o.Rows,
		Timestamp: r.began.Unix(),
		Env:       map[string]string{"TERM": kind},
	})
	return r
}

func (r *recorder) write(data []byte) {
	if len(data) == 0 || r.out == nil {
		return
	}
	seconds := r.seconds()
	r.written += len(data)
	if r.written > recordingLimit {
		r.encode([]any{seconds, "o", "\r\n[the recording ends here, at its limit of 32 MiB]\r\n"})
		r.out = nil
		return
	}
	r.encode([]any{seconds, "o", string(data)})
}

func (r *recorder) resize(cols, rows int) {
	if r.out != nil {
		r.encode([]any{r.seconds(), "r", fmt.Sprintf("%dx%d", cols, rows)})
	}
}

func (r *recorder) seconds() float64 { return float64(time.Since(r.began).Microseconds()) / 1e6 }

// encode writes one line. A write error ends the recording, but does not fail the program.
func (r *recorder) encode(line any) {
	if r.out.Encode(line) != nil {
		r.out = nil
	}
}
