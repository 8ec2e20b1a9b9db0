package engine

import (
	"context"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/commands/boxes"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/box"
)

// ErrFailed marks an error that came after something had begun to run, as opposed to a refusal.
var ErrFailed = run.ErrFailed

type (
	// Box describes a box that outlives its command: one that a person brought up, or that a run kept.
	Box = pool.Record
	// Origin is what a box is forked from: a checkpoint, a named snapshot, or with neither, nothing.
	Origin = run.Origin
	// Warmed is a checkpoint that later runs will find ready.
	Warmed = boxes.Warmed
	// Command is one program for Exec to run.
	Command = boxes.Command
	// Copy is a login, or another sensitive file or folder, to copy into a box.
	Copy = boxes.Copy
	// Executed is how a Command went.
	Executed = boxes.Executed
	// Terminal is the streams of a Shell.
	Terminal = boxes.Terminal
	// Log is what one run did in a box.
	Log = boxes.Log
	// Collection is what GC removed.
	Collection = boxes.Collection
)

// Up makes a box that stays until Down. Without a name it becomes the current box.
func (s *Session) Up(ctx context.Context, o Origin, name string) (*Box, error) {
	return boxes.Up(ctx, s.core, o, name, nil)
}

// UpWithCopies is Up for a box that starts with copies, which stay in it.
func (s *Session) UpWithCopies(ctx context.Context, o Origin, name string, copies []Copy) (*Box, error) {
	return boxes.Up(ctx, s.core, o, name, copies)
}

// Down removes a box that is up or kept.
func (s *Session) Down(ctx context.Context, b *Box) error { return s.core.RemoveBox(ctx, b) }

// FindBox returns the box with that id or name. For the empty string it returns the current box.
func (s *Session) FindBox(idOrName string) (*Box, error) { return s.core.Pool.Records.Find(idOrName) }

// Boxes returns the boxes that are up or kept, oldest first, and the current one among them.
func (s *Session) Boxes() (all []*Box, current *Box, err error) {
	all, err = s.core.Pool.Records.All()
	return all, pool.Current(all), err
}

// Present reports whether a box is still where its record says.
func (s *Session) Present(ctx context.Context, b *Box) (bool, error) {
	return s.core.Pool.Exists(ctx, b)
}

// Warmup stages the product and builds the named checkpoints, or all, as a run would before its first row.
func (s *Session) Warmup(ctx context.Context, seeds []string) ([]Warmed, error) {
	return boxes.Warmup(ctx, s.core, seeds)
}

// Seed resets a box that is up to a checkpoint. It first saves what the box held as a snapshot, and returns that name.
func (s *Session) Seed(ctx context.Context, b *Box, seed string) (backup string, err error) {
	return boxes.Seed(ctx, s.core, b, seed)
}

// Sync brings the working tree to a box's {repo_root}, and returns a summary of what it did.
func (s *Session) Sync(ctx context.Context, b *Box, full bool) (did string, err error) {
	return boxes.Sync(ctx, s.core, b, full)
}

// Exec runs one command in a temporary box, or in one that is up.
func (s *Session) Exec(ctx context.Context, c Command) (*Executed, error) {
	return boxes.Exec(ctx, s.core, c)
}

// Commands returns the log of what Exec has run in a box.
func (s *Session) Commands(b *Box) string { return boxes.Commands(s.core, b) }

// Shell runs argv, or a shell, in a box, and returns its exit code. If term is nil, it only returns what it would run.
func (s *Session) Shell(ctx context.Context, b *Box, argv []string, term *Terminal) (shell box.Shell, code int, err error) {
	return boxes.Shell(ctx, s.core, b, argv, term)
}

// Logs returns what the runs that are still kept did in a box, oldest first.
func (s *Session) Logs(b *Box) (logs []Log, err error) { return boxes.Logs(s.core, b) }

// BundleBox writes a box's record, reports and evidence into one archive, and returns its path.
func (s *Session) BundleBox(b *Box, path string) (string, error) {
	return boxes.BundleBox(s.core, b, path)
}

// BundleRun writes a run's report and evidence into one archive in its folder, and returns its path.
func BundleRun(doc *Report) (string, error) { return boxes.BundleRun(doc) }

// Snapshot saves the state of a box under a name.
func (s *Session) Snapshot(ctx context.Context, b *Box, name string) (saved *checkpoints.Built, err error) {
	return boxes.Snapshot(ctx, s.core, b, name)
}

// Snapshots returns the named snapshots and those of checkpoints.
func (s *Session) Snapshots() (all []checkpoints.Snapshot, err error) { return boxes.Snapshots(s.core) }

// HasSnapshot reports whether a person has saved a snapshot under that name.
func (s *Session) HasSnapshot(name string) bool { return boxes.HasSnapshot(s.core, name) }

// RemoveSnapshot removes a named snapshot, or else a checkpoint's, which is then built again.
func (s *Session) RemoveSnapshot(name string) error { return boxes.RemoveSnapshot(s.core, name) }

// GC removes the snapshots, boxes, runs and staged products that nothing needs.
func (s *Session) GC(ctx context.Context, o checkpoints.GCOptions) (*Collection, error) {
	return boxes.GC(ctx, s.core, o)
}
