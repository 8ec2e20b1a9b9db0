package steps

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

func TestATimeoutIsAResultUnlessTheMachineFailed(t *testing.T) {
	for _, c := range []struct {
		err      error
		timedOut bool
		failure  string
	}{
		{nil, true, ""},
		{context.DeadlineExceeded, true, ""},
		{errors.New("never ready"), true, "never ready"},
		{worker.ErrLost, false, ""},
		{result.ErrUnavailable, false, ""},
	} {
		r, err := runWithTimeout(t.Context(), time.Nanosecond, func(ctx context.Context) (*result.Result, error) {
			<-ctx.Done()
			return nil, c.err
		})
		hasTimeoutCode := r.Returncode == result.TimedOutCode
		if r.TimedOut != c.timedOut || hasTimeoutCode != c.timedOut || r.Failure != c.failure || (err == nil) != c.timedOut {
			t.Errorf("after %v: got %+v, %v", c.err, r, err)
		}
	}
}

func TestLiveOutputKeepsItsStreamsApart(t *testing.T) {
	var stdout, stderr strings.Builder
	connection := demuxWriter{stdout: &stdout, stderr: &stderr}
	for _, write := range []struct {
		stream byte
		text   string
	}{{stdoutStream, "a"}, {stderrStream, "b"}, {stdoutStream, "\x01c"}} {
		n, err := muxWriter{w: connection, stream: write.stream}.Write([]byte(write.text))
		if n != len(write.text) || err != nil {
			t.Fatalf("writing %q: %d, %v", write.text, n, err)
		}
	}
	if stdout.String() != "a\x01c" || stderr.String() != "b" {
		t.Errorf("stdout is %q, and stderr is %q", &stdout, &stderr)
	}
}
