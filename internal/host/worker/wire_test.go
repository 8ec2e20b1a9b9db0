package worker

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/journey/journey/internal/base/result"
)

var (
	echoOp = Op[string, int64]{"echo", func(_ context.Context, _ *Server, _ string, stream Stream) (int64, error) {
		return io.Copy(stream, stream)
	}}
	waitOp = Op[None, string]{"wait", func(ctx context.Context, _ *Server, _ None, stream Stream) (string, error) {
		_, err := stream.Write([]byte("waiting"))
		<-ctx.Done()
		return "cancelled", err
	}}
	faultOp = Op[bool, None]{"fault", func(_ context.Context, _ *Server, panics bool, _ Stream) (None, error) {
		if panics {
			panic("oops")
		}
		return None{}, result.Unavailable(errors.New("no display"))
	}}
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "__worker" {
		if Serve(nil, echoOp, waitOp, faultOp) != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func connect(t *testing.T, script string) (*Client, error) {
	cmd := exec.Command("sh", "-c", script, os.Args[0])
	cmd.Env = append(os.Environ(), "JOURNEY_BOXES="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	return Connect(t.Context(), cmd)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAWorkerGoesOnAfterEveryWayThatACallCanEnd(t *testing.T) {
	c, err := connect(t, `echo a login banner; exec "$0" __worker`)
	if err != nil {
		t.Fatal(err)
	}
	data, full := bytes.Repeat([]byte("0123456789"), 300_000), errors.New("full")
	if _, err := echoOp.Stream(t.Context(), c, "", bytes.NewReader(data), writerFunc(func([]byte) (int, error) { return 0, full })); !errors.Is(err, full) {
		t.Errorf("a failing writer gave %v", err)
	}
	if _, err := echoOp.Stream(t.Context(), c, "", iotest.ErrReader(full), nil); !errors.Is(err, full) {
		t.Errorf("a failing reader gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if got, err := waitOp.Stream(ctx, c, None{}, nil, writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })); got != "cancelled" {
		t.Errorf("a cancel gave %q, %v", got, err)
	}
	if _, err := faultOp.Stream(t.Context(), c, false, bytes.NewReader(data), nil); !errors.Is(err, result.ErrUnavailable) {
		t.Errorf("an error came as %v", err)
	}
	if _, err := faultOp.Call(t.Context(), c, true); err == nil || !strings.Contains(err.Error(), "oops") {
		t.Errorf("a panic came as %v", err)
	}
	var back bytes.Buffer
	if _, err := echoOp.Stream(t.Context(), c, "", bytes.NewReader(data), &back); err != nil || !bytes.Equal(back.Bytes(), data) {
		t.Errorf("%d bytes came back, %v", back.Len(), err)
	}
	if err := c.Close(); err != nil {
		t.Error(err)
	}
}

func TestWhatIsNotOurWorkerIsRefused(t *testing.T) {
	for script, says := range map[string]string{
		"echo journey-worker 99":                `protocol "99"`,
		"echo exec format error >&2":            "exec format error",
		"echo journey-worker 1; echo xxxx; cat": "not the start of a frame",
	} {
		if _, err := connect(t, script); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gave %v", script, err)
		}
	}
}

// FuzzFrames feeds the runner whatever a guest might send.
func FuzzFrames(f *testing.F) {
	var seed bytes.Buffer
	w := frameWriter{w: &seed}
	reply, _ := Marshal(result.Result{Argv: []string{"x"}, Vars: map[string]any{"n": 1}})
	_, _ = w.send(frameData, []byte("data")), w.send(frameReply, []byte{0}, reply)
	f.Add(seed.Bytes())
	f.Add([]byte{byte(frameReply), 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, sent []byte) {
		exited := make(chan struct{})
		close(exited)
		c := &Client{cmd: &exec.Cmd{ProcessState: &os.ProcessState{}}, exited: exited, frames: frameReader{r: bufio.NewReader(bytes.NewReader(sent))}}
		var out bytes.Buffer
		err := c.receive(&out, new(result.Result), nil)
		if out.Len() > len(sent) || errors.Is(err, ErrLost) != c.Lost() {
			t.Fatalf("%d bytes of %d, %v, lost %v", out.Len(), len(sent), err, c.Lost())
		}
	})
}
