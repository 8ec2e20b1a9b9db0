package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"sync"

	"github.com/journey/journey/internal/box"
	"github.com/journey/journey/internal/drivers"
	"github.com/journey/journey/internal/result"
	"github.com/journey/journey/internal/worker"
)

// guest is a worker that is ready for one box, wherever its driver started it.
type guest struct {
	worker   *worker.Client
	driver   string
	handle   json.RawMessage // what the driver needs to reach it again
	stage    string          // the staged product, there
	repoRoot string
	product  []string
	spoiled  bool // closing its box went wrong, so it serves no other
}

// vacancy is what a guest is left holding.
type vacancy int

const (
	boxGone vacancy = iota
	boxKept         // a failing row's files; nothing runs there
	boxUp           // a person's box
)

// guests are the workers that wait for their next row.
type guests struct {
	mu   sync.Mutex
	idle []*worker.Client
}

func (g *guests) close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	errs := make([]error, len(g.idle))
	var closing sync.WaitGroup
	for i, w := range g.idle {
		closing.Go(func() { errs[i] = w.Close() })
	}
	closing.Wait()
	g.idle = nil
	return errors.Join(errs...)
}

// acquire gives a guest for a new box. The session is prepared.
func (s *Session) acquire(ctx context.Context, driver string) (*guest, error) {
	if driver != drivers.Local {
		return nil, result.Unavailable(fmt.Errorf("the %s driver is not available", driver))
	}
	g := &guest{driver: driver, repoRoot: s.cat.Root}
	if s.product != nil {
		g.stage, g.product = s.product.Stage, s.product.Argv
	}
	s.guests.mu.Lock()
	if n := len(s.guests.idle); n > 0 {
		g.worker, s.guests.idle = s.guests.idle[n-1], s.guests.idle[:n-1]
	}
	s.guests.mu.Unlock()
	if g.worker != nil {
		return g, nil
	}
	self, err := os.Executable()
	if err == nil {
		g.worker, err = worker.Connect(ctx, exec.Command(self, "__worker"))
	}
	return g, err
}

// reach gives the guest of a box that is up or kept. A prepared session brings
// its own product there, and any other uses the one that the box had.
func (s *Session) reach(ctx context.Context, b *Box) (*guest, error) {
	g, err := s.acquire(ctx, b.Driver)
	if err == nil && s.product == nil {
		g.stage, g.product = b.Stage, b.Product
	}
	return g, err
}

// vacate gives a guest up, once its box is closed.
func (s *Session) vacate(ctx context.Context, g *guest, _ vacancy) error {
	if g.spoiled || g.worker.Lost() {
		err := g.worker.Close()
		_, sweepErr := s.sweep(ctx) // a worker that was killed has left its row behind
		return errors.Join(err, sweepErr)
	}
	s.guests.mu.Lock()
	defer s.guests.mu.Unlock()
	s.guests.idle = append(s.guests.idle, g.worker)
	return nil
}

// platform names what a driver's boxes run on, for a checkpoint's key.
func (s *Session) platform(context.Context, string) (string, error) {
	return runtime.GOOS + "/" + runtime.GOARCH, nil
}

// sweep clears what dead runs left, and counts the boxes.
func (s *Session) sweep(context.Context) (int, error) {
	dir, err := box.Dir()
	if err != nil {
		return 0, err
	}
	return box.Sweep(dir)
}

// destroy removes a box that is up or kept, with its guest. One that is gone already is no error.
func (s *Session) destroy(_ context.Context, b *Box) error { return box.Remove(b.Root) }

// present says whether a box that is up or kept is still there.
func (s *Session) present(_ context.Context, b *Box) (bool, error) {
	_, err := box.ReadMarker(b.Root)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// interactive gives the command that runs this binary in a guest, with a terminal there if tty is set.
func (s *Session) interactive(g *guest, _ bool, args ...string) (*exec.Cmd, error) {
	return exec.Command(g.worker.Hello.Self, args...), nil
}

// syncTree brings the working tree to a remote box's {repo_root}, and says what it did.
func (s *Session) syncTree(context.Context, *openBox, bool) (string, error) {
	return "a local box reads the working tree itself", nil
}
