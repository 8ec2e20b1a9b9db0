package row

import (
	"context"
	"fmt"
	"io"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/steps"
)

// Box is what the step loop needs of a worker's open box.
type Box interface {
	// Paths returns the box's id and folders.
	Paths() box.Paths
	// Step runs one step whose placeholders have been replaced.
	Step(ctx context.Context, kind steps.Kind, req steps.Request, runner steps.Runner) (*result.Result, error)
	// Fetch returns a function that reads output which was too long to send with its result.
	Fetch(ctx context.Context) func(path string, size int64, w io.Writer) error
	// Files returns the box's files.
	Files(ctx context.Context) box.Files
	// Mark notes the state of the files, and Changes returns what differs from a mark.
	Mark(ctx context.Context) (int, error)
	Changes(ctx context.Context, mark int) ([]box.Change, error)
	// Port reserves a free port under a name.
	Port(ctx context.Context, name string) (int, error)
	// Records returns what a stub or a mock has recorded.
	Records(ctx context.Context, kind, name string) ([]map[string]any, error)
	// Failed asks for evidence of a failure, such as a screenshot, and returns the names of the files.
	Failed(ctx context.Context) ([]string, error)
	// Check returns what went wrong in the background, such as a service that died.
	Check(ctx context.Context) (failures, notices []string, err error)
	// Warnings returns those about what earlier steps started, such as a mock.
	Warnings(ctx context.Context) ([]box.LateWarning, error)
	// Lost reports whether the worker has stopped answering.
	Lost() bool
}

// workerBox is the Box of a real worker.
type workerBox struct{ *worker.Client }

func (w workerBox) Paths() box.Paths { return w.Box }

func (w workerBox) Step(ctx context.Context, kind steps.Kind, req steps.Request, runner steps.Runner) (*result.Result, error) {
	return steps.Run(ctx, kind, req, w.Client, runner)
}

// openBox is a box that an execution has open: its own, a lab, or a named box that it visits.
// It implements scope.Box.
type openBox struct {
	Box
	lease    *pool.Lease
	name     string // empty for the execution's own box
	spec     box.Spec
	product  []string           // the product's command line there
	origin   *checkpoints.Built // what it is a fork of, if anything
	existing *pool.Record       // set if it was up already
	logins   []string           // the values that it is known to hold of logins that outlive this execution
	copied   []string           // the values of the other sensitive copies, which matter only if it is kept

	env        map[string]string // the variables that [env] tables set
	journeyEnv map[string]string // the journey's [env], with its placeholders

	calls map[string][]map[string]any // a lab's calls by program, saved when it was last stopped or taken down

	ports     map[string]int
	portOwner *openBox // if set, the box that reserves the ports, so that {port} is the same in a lab

	hostRepo    string // the repository on the host
	repoSynced  bool
	onlyFiles   bool   // it is a person's box, and still has the product of an earlier run
	coverDir    string // where its programs write their counts, if those are gathered
	whyUntraced string // set if the row needs a trace, and this box has none
	stepsSeen   int    // how many of Execution.started its worker knows of
}

func (b *openBox) SearchPath() string { return b.lease.Worker.Hello.Path }

func (b *openBox) Remote() bool { return !b.lease.Traits.SeesHostFiles }

func (b *openBox) Ports() map[string]int { return b.ports }

// Port returns the same port for a name every time.
func (b *openBox) Port(ctx context.Context, name string) (int, error) {
	if b.portOwner != nil {
		return b.portOwner.Port(ctx, name)
	}
	if port, found := b.ports[name]; found {
		return port, nil
	}
	port, err := b.Box.Port(ctx, name)
	if err != nil {
		return 0, AsError(err)
	}
	if b.ports == nil {
		b.ports = map[string]int{}
	}
	b.ports[name] = port
	return port, nil
}

// EnsureRepo syncs a remote box the first time that {repo_root} is used, so that a journey needs no change to run there.
func (b *openBox) EnsureRepo(ctx context.Context) error {
	if b.repoSynced {
		return nil
	}
	_, err := b.syncRepo(ctx, false)
	return AsError(err)
}

func (b *openBox) syncRepo(ctx context.Context, full bool) (summary string, err error) {
	if !b.Remote() {
		return "a local box reads the working tree itself", nil
	}
	done, err := transfer.Sync(ctx, b.lease.Worker, b.hostRepo, full)
	if err != nil {
		return "", fmt.Errorf("syncing %s: %w", b.hostRepo, err)
	}
	b.repoSynced = true
	return fmt.Sprintf("%d files: %d sent (%d bytes), %d updated, %d deleted", done.Files, done.Sent, done.Bytes, done.Updated, done.Deleted), nil
}
