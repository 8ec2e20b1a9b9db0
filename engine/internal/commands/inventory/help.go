package inventory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/steps"
)

// helpTimeout bounds one call of the product for help.
const helpTimeout = 20 * time.Second

// helpRunner asks the product for help. It opens one empty box for each concurrent call, and reuses them.
type helpRunner struct {
	session *run.Session

	mu         sync.Mutex
	idle       []*row.Execution
	someFailed bool // some help could not be read, so commands may be missing
}

// run returns what the product prints for args, on both streams. It is safe for concurrent use.
func (h *helpRunner) run(ctx context.Context, args []string) (string, error) {
	box, err := h.acquire(ctx)
	if err != nil {
		return "", err
	}
	res, err := steps.Command(ctx, box.Worker(), slices.Concat(box.Product(), args), steps.Request{Timeout: helpTimeout})

	h.mu.Lock()
	defer h.mu.Unlock()
	h.idle = append(h.idle, box)
	line := shellword.Join(args...)
	switch {
	case err != nil:
		return "", err
	case res.NotFound:
		return "", errors.New(strings.TrimSpace(string(res.Stderr.Data)))
	case res.TimedOut:
		return "", fmt.Errorf("`%s` did not end within %s", line, helpTimeout)
	case res.Stdout.Spill != "" || res.Stderr.Spill != "":
		return "", fmt.Errorf("`%s` printed more than %d MiB", line, result.MemoryLimit>>20)
	}
	text := string(res.Stdout.Data) + string(res.Stderr.Data)
	// Many programs print their usage and then exit with an error.
	failed := res.Returncode != 0 && !strings.Contains(strings.ToLower(text), "usage")
	if failed && !hasLister(h.session) {
		h.someFailed = true
		firstLine, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		h.session.Events.Notice(fmt.Sprintf("the product's `%s` exited %d, so commands below it may be missing: %s", line, res.Returncode, firstLine))
	}
	return text, nil
}

// acquire returns an idle box, or opens a new one.
func (h *helpRunner) acquire(ctx context.Context) (*row.Execution, error) {
	if box := h.takeIdle(); box != nil {
		return box, nil
	}
	return row.Open(ctx, h.session.Deps(), row.OpenOptions{Label: "help", Scope: h.session.Project.Base()})
}

func (h *helpRunner) takeIdle() *row.Execution {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.idle) == 0 {
		return nil
	}
	last := len(h.idle) - 1
	box := h.idle[last]
	h.idle = h.idle[:last]
	return box
}

// close removes the boxes. Every call of run must have returned.
func (h *helpRunner) close(ctx context.Context) error {
	var errs []error
	for _, box := range h.idle {
		_, err := box.Close(ctx, row.CloseOptions{})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
