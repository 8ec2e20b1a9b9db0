package standin

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/worker"
)

// Ops returns the operations that a worker must serve for this package.
func Ops() []worker.Handler { return []worker.Handler{instructOp, collectOp, commandOp} }

var instructOp = worker.InBox("stand-in", func(_ context.Context, b *box.Box, o Order) (worker.None, error) {
	s := serverOf(b)
	if s.bin == "" {
		if err := s.install(b, programsOf(b), watcher{scanners: []*box.Scanner{b.NewScanner()}}); err != nil {
			return worker.None{}, err
		}
		b.Setenv("PATH", s.bin+":"+b.Getenv("PATH"))
	}
	s.setOrder(o)
	return worker.None{}, nil
})

// Instruct gives an order to the stand-in of w's open box. The first one puts it on the box's PATH.
func Instruct(ctx context.Context, w *worker.Client, o Order) error {
	_, err := instructOp.Call(ctx, w, o)
	return err
}

var collectOp = worker.InBox("stand-in-report", func(_ context.Context, b *box.Box, _ worker.None) (Report, error) {
	return serverOf(b).result()
})

// Collect returns what the stand-in of w's open box has done.
func Collect(ctx context.Context, w *worker.Client) (Report, error) {
	return collectOp.Call(ctx, w, worker.None{})
}

// Redirect returns the words of a command with the stand-in's path in place of the product's.
// They stay as they are unless the box has a stand-in that counts the calls.
func Redirect(b *box.Box, words ...string) []string {
	s := serverOf(b)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.order.Step == "" {
		return words
	}
	redirected := make([]string, len(words))
	for i, word := range words {
		redirected[i] = s.redirect.String(word)
	}
	return redirected
}

// program is a file that has a stand-in.
type program struct {
	path string
	// prefix is the arguments that make an interpreter the product.
	prefix []string
}

func (p program) isProduct(args []string) bool {
	return len(args) >= len(p.prefix) && slices.Equal(args[:len(p.prefix)], p.prefix)
}

// programsOf returns the product's programs by name: those in the stage, and the one that its argv starts with.
func programsOf(b *box.Box) map[string]program {
	programs := map[string]program{}
	if len(b.Product) > 0 {
		if path, err := process.LookPath(b.Product[0], b.Environ(nil), b.Project); err == nil {
			programs[filepath.Base(path)] = program{path: path, prefix: b.Product[1:]}
		}
	}
	staged, _ := os.ReadDir(b.Stage) // A box may have no stage.
	for _, entry := range staged {
		path := filepath.Join(b.Stage, entry.Name())
		isScript := slices.Index(b.Product, path) > 0 // An interpreter could not read a stand-in.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 && !isScript {
			programs[entry.Name()] = program{path: path}
		}
	}
	return programs
}
