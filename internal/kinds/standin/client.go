package standin

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/journey/journey/internal/kinds/stub"
)

const (
	// binDirName is the folder that holds the stand-ins. A binary that is started from such a folder acts as one.
	binDirName = "journey-stand-ins.v1"
	// socketName is beside that folder.
	socketName = "s"
	// cannotRunCode is the shell's exit code for a program that exists but cannot be run.
	cannotRunCode = 126
)

// greeting is the first message of a call, from the stand-in to the worker.
type greeting struct {
	PID      int
	Argv     []string
	Dir      string
	Env      []string
	Terminal bool
	Outputs  []fileID
}

// answer is the worker's reply to a greeting.
type answer struct {
	Mode     Mode
	Path     string // the product
	Recorded *Call  // the call that a lie replaces, if known
}

// event is a later message of a call that is recorded. The worker closes the connection when it has handled the last.
type event struct {
	Chunk     *Chunk
	Signalled bool
	Ended     bool
	Code      int
	InputSize int64
}

// Main acts as the stand-in if this binary was started as one. It returns the exit code, and reports whether it was.
func Main() (code int, isStandIn bool) {
	self, err := os.Executable()
	if err != nil || filepath.Base(filepath.Dir(self)) != binDirName {
		return 0, false
	}
	code, err = standIn(self)
	if err != nil {
		fmt.Fprintf(os.Stderr, "journey: the stand-in for %s: %v\n", filepath.Base(self), err)
	}
	return code, true
}

func standIn(self string) (int, error) {
	conn, err := net.Dial("unix", filepath.Join(filepath.Dir(self), "..", socketName))
	if err != nil {
		return cannotRunCode, err
	}
	defer conn.Close()
	dir, _ := os.Getwd() // The product may be started in a folder that is gone.
	c := &client{conn: conn, encoder: gob.NewEncoder(conn)}
	var a answer
	err = c.encoder.Encode(greeting{
		PID:      os.Getpid(),
		Argv:     append([]string{filepath.Base(self)}, os.Args[1:]...),
		Dir:      dir,
		Env:      os.Environ(),
		Terminal: term.IsTerminal(syscall.Stdout),
		Outputs:  []fileID{idOf(os.Stdout.Stat()), idOf(os.Stderr.Stat())},
	})
	if err = errors.Join(err, gob.NewDecoder(conn).Decode(&a)); err != nil {
		return cannotRunCode, err
	}
	product := stub.Real{Self: self, Path: a.Path}
	switch a.Mode {
	case Real:
		return cannotRunCode, product.Exec()
	case Record, Garbled:
		return c.run(product, a.Mode)
	}
	return pretend(a), nil
}

// client is the stand-in's end of the connection.
type client struct {
	conn      net.Conn
	mu        sync.Mutex
	encoder   *gob.Encoder
	inputSize counter
}

// send reports an event. A worker that no longer listens must not stop the product.
func (c *client) send(e event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.encoder.Encode(e)
}

// run runs the product, and records or garbles its output.
func (c *client) run(product stub.Real, mode Mode) (int, error) {
	began := time.Now()
	taps, err := tapOutput(func(isStderr bool, data []byte) {
		if mode == Garbled {
			garble(data)
		} else {
			c.send(event{Chunk: &Chunk{Stderr: isStderr, At: time.Since(began), Data: data}})
		}
	})
	if err != nil {
		return cannotRunCode, err
	}
	product.Stdout, product.Stderr = taps.files[0], taps.files[1]
	product.Input, product.Started = &c.inputSize, taps.start
	inputMissed := false
	product.MissesInput = func() error {
		inputMissed = true
		return nil
	}
	product.Signalled = func(sig syscall.Signal) {
		if slices.Contains(stopSignals(), os.Signal(sig)) {
			c.send(event{Signalled: true})
		}
	}
	product.Ended = func(code int) error {
		taps.finish()
		// Input that could not be counted was read to its end if none is left, and a lie must then read it all too.
		if inputMissed && stub.StdinIsSpent() {
			c.inputSize = math.MaxInt64
		}
		c.send(event{Ended: true, Code: code, InputSize: int64(c.inputSize)})
		_, _ = io.Copy(io.Discard, c.conn) // The caller must not change a file before the worker has looked.
		return nil
	}
	return product.Run()
}

func stopSignals() []os.Signal { return []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} }

// counter counts the bytes that are written to it.
type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
