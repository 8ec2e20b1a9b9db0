package box

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/trace"
)

// maxSpares bounds the trees that one worker keeps for recycling.
const maxSpares = 4

// Dir makes and returns the folder for this user's boxes: $JOURNEY_BOXES, or else one in the temporary folder.
func Dir() (string, error) {
	dir := os.Getenv("JOURNEY_BOXES")
	isDefault := dir == ""
	if isDefault {
		dir = filepath.Join(platform.ShortTempDir(), "journey-"+strconv.Itoa(os.Getuid()))
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("making the folder for boxes: %w; set JOURNEY_BOXES to another", err)
	}
	// Another user could have made the default folder first.
	if isDefault && !isOwnPrivateDir(dir) {
		return "", fmt.Errorf("%s is not a 0700 folder of yours: remove it, or set JOURNEY_BOXES to another", dir)
	}
	// Programs print resolved paths, and those must equal {box_root}.
	return filepath.EvalSymlinks(dir)
}

func isOwnPrivateDir(dir string) bool {
	var stat syscall.Stat_t
	if syscall.Lstat(dir, &stat) != nil {
		return false
	}
	return int(stat.Uid) == os.Getuid() && stat.Mode == syscall.S_IFDIR|0o700
}

// Host makes and removes the boxes of one worker, one at a time.
type Host struct {
	Dir   string // the folder of boxes
	Self  string // the path of this executable
	Ports Ports
	// Sandbox is nil for a worker that is in none.
	Sandbox Sandbox

	ledger *ledger
	mounts mountTable
	spares []*Box // released boxes whose trees can be recycled, oldest first

	canTrace func() error // probes once
}

// NewHost prepares this process to serve boxes. It reaps orphaned descendants until ctx ends.
// sandbox may be nil. The caller must Close the host.
func NewHost(ctx context.Context, sandbox Sandbox) (*Host, error) {
	self, err := platform.Executable()
	if err != nil {
		return nil, err
	}
	h := &Host{Self: self, Sandbox: sandbox, canTrace: sync.OnceValue(func() error { return trace.Probe(self) })}
	if sandbox != nil {
		h.Dir = sandbox.Boxes()
	} else if h.Dir, err = Dir(); err != nil {
		return nil, err
	}
	if h.ledger, err = newLedger(h.ForWriting(h.Dir)); err != nil {
		return nil, fmt.Errorf("using %s for boxes: %w", h.Dir, err)
	}
	if err := process.Adopt(ctx, h.ledger.setProcesses); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// ForWriting returns the path by which this process can write to a path in the folder of boxes or in the host's store.
func (h *Host) ForWriting(path string) string {
	if h.Sandbox == nil {
		return path
	}
	return h.Sandbox.ForWriting(path)
}

// enter makes a box's Root lead to its Tree.
func (h *Host) enter(b *Box) error {
	if h.Sandbox == nil {
		return nil
	}
	return h.Sandbox.Enter(filepath.Base(b.Tree))
}

// Open makes a box, recycles the tree of an earlier one, or opens a kept one.
func (h *Host) Open(spec Spec) (*Box, error) {
	paths := spec.Paths(h.Dir)
	paths.Tree = h.ForWriting(paths.Tree)
	spec.Env = withGuestEnv(paths, spec)
	b := &Box{
		Paths:   paths,
		Product: spec.Product,
		Program: spec.Program,
		Self:    h.Self,
		spec:    spec,
		ports:   &h.Ports,
		env:     environment(paths, spec.Env),
	}
	if spec.Existing != "" {
		if _, err := ReadMarker(paths.Tree); err != nil {
			return nil, err
		}
		if err := h.enter(b); err != nil {
			return nil, err
		}
		return b, os.MkdirAll(paths.Runtime, 0o700)
	}
	if !isID(spec.ID) {
		return nil, fmt.Errorf("%q is not a box's id", spec.ID)
	}
	if err := h.ledger.claim(spec.ID); err != nil {
		return nil, fmt.Errorf("making a box: %w", err)
	}
	var err error
	if !h.recycle(b) {
		if err := os.Mkdir(paths.Tree, 0o700); err != nil {
			return nil, errors.Join(fmt.Errorf("making a box: %w", err), h.ledger.release(spec.ID))
		}
		err = b.layout.create(paths.Tree)
	}
	if err == nil {
		err = h.enter(b)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making a box: %w", err), h.remove(b))
	}
	return b, nil
}

// recycle moves a spare tree that was forked from the same snapshot to b's root, and reports whether there was one.
func (h *Host) recycle(b *Box) bool {
	at := slices.IndexFunc(h.spares, func(spare *Box) bool { return spare.spec.Reuse == b.spec.Reuse })
	if at < 0 {
		return false
	}
	spare := h.spares[at]
	if syscall.Rename(spare.Tree, b.Tree) != nil {
		return false
	}
	h.spares = slices.Delete(h.spares, at, at+1)
	h.ledger.forget(spare.ID)
	b.Baseline = spare.Baseline
	b.layout = spare.layout
	return true
}

// ReleaseOptions tells Release what to do with a box's files. The zero value removes them.
type ReleaseOptions struct {
	// Keep, if set, keeps the box and is written into it.
	Keep *Marker `cbor:",omitempty"`
	// Secrets are values that must not stay on disk. Files that contain one are removed from a kept box.
	Secrets map[string]string `cbor:",omitempty"`
	// Paused leaves a kept box's sensitive files, since the same row will open it again.
	Paused bool `cbor:",omitempty"`
	// Recycle offers the tree to a later row. Set it only for a row that passed.
	Recycle bool `cbor:",omitempty"`
}

// Release removes a box, keeps it, or sets it aside for recycling. Its processes must have ended.
// A box that was opened through Spec.Existing always stays.
func (h *Host) Release(b *Box, options ReleaseOptions) error {
	h.Ports.Release()
	process.Trace(nil)
	for _, file := range b.spillFiles {
		file.Close()
	}
	if b.spec.Existing != "" {
		return errors.Join(b.removeSensitiveUnlessPaused(options), RemoveAll(b.privateRoot()))
	}
	hadMounts, err := h.mounts.unmount(b.Tree)
	switch {
	case err != nil:
		return errors.Join(fmt.Errorf("releasing box %s: %w", b.ID, err), h.remove(b))
	case options.Keep != nil:
		return h.keep(b, options)
	case options.Recycle && !hadMounts && b.resetForRecycling():
		return h.addSpare(b)
	}
	return h.remove(b)
}

func (b *Box) removeSensitiveUnlessPaused(options ReleaseOptions) error {
	if options.Paused {
		return nil
	}
	return b.RemoveSensitive()
}

// keep cleans a box of secrets and marks it as kept. If that fails, the box is removed.
func (h *Host) keep(b *Box, options ReleaseOptions) error {
	b.dropBaseline()
	// A step may have removed, replaced or locked the root, and the report will still point there.
	if !isRealDir(b.Root) {
		if err := RemoveAll(b.Root); err != nil {
			return fmt.Errorf("keeping box %s: %w", b.ID, err)
		}
	}
	unprotectAt(unix.AT_FDCWD, b.Root)
	err := errors.Join(
		os.MkdirAll(b.Root, 0o700),
		os.Chmod(b.Root, 0o700),
		b.removeSensitiveUnlessPaused(options),
		b.removeFilesWithSecrets(options.Secrets),
		RemoveAll(b.Runtime),
		os.Mkdir(b.Runtime, 0o700),
	)
	if err == nil {
		err = options.Keep.write(b.Root)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("keeping box %s: %w", b.ID, err), h.remove(b))
	}
	return h.ledger.release(b.ID)
}

// resetForRecycling cleans the box's tree, and reports whether a later row can use it.
func (b *Box) resetForRecycling() bool {
	meantToFork := b.spec.Reuse != ""
	forked := b.Baseline != nil
	if forked != meantToFork {
		return false
	}
	// The next fork restores a forked tree, so its files stay.
	return b.layout.reset(b.Root, forked)
}

// addSpare offers a box's tree to later rows, and removes the oldest spare if there are too many.
func (h *Host) addSpare(b *Box) error {
	h.spares = append(h.spares, &Box{Paths: b.Paths, Baseline: b.Baseline, spec: b.spec, layout: b.layout})
	if len(h.spares) <= maxSpares {
		return nil
	}
	oldest := h.spares[0]
	h.spares = h.spares[1:]
	return h.remove(oldest)
}

func (h *Host) remove(b *Box) error {
	b.dropBaseline()
	if err := RemoveAll(b.Tree); err != nil {
		return fmt.Errorf("removing box %s: %w", b.ID, err)
	}
	return h.ledger.release(b.ID)
}

// Close removes the spare trees and the ledger.
func (h *Host) Close() (err error) {
	for _, spare := range h.spares {
		err = errors.Join(err, h.remove(spare))
	}
	h.spares = nil
	h.mounts.close()
	return errors.Join(err, h.ledger.close())
}
