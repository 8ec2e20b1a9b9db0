package box

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/journey/journey/internal/host/process"
)

// maxSpares bounds the trees that one worker keeps for recycling.
const maxSpares = 4

// Dir gives the folder that this user's boxes live in, and makes it.
func Dir() (string, error) {
	dir, chosen := os.Getenv("JOURNEY_BOXES"), true
	if dir == "" {
		dir, chosen = filepath.Join(os.TempDir(), "journey-"+strconv.Itoa(os.Getuid())), false
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("making the folder for boxes: %w; set JOURNEY_BOXES to another", err)
	}
	var stat syscall.Stat_t
	if !chosen && (syscall.Lstat(dir, &stat) != nil || int(stat.Uid) != os.Getuid() || stat.Mode != syscall.S_IFDIR|0o700) {
		return "", fmt.Errorf("%s is not a 0700 folder of yours: remove it, or set JOURNEY_BOXES to another", dir)
	}
	// Programs print resolved paths, and those must equal {box_root}.
	return filepath.EvalSymlinks(dir)
}

// Host makes and removes the boxes of one worker, one at a time.
type Host struct {
	Dir    string
	Self   string
	Ports  Ports
	ledger *ledger
	spares []*Box // oldest first
}

// NewHost readies this process to serve boxes, until Close.
func NewHost(ctx context.Context) (*Host, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	l, err := newLedger(dir)
	if err != nil {
		return nil, fmt.Errorf("using %s for boxes: %w", dir, err)
	}
	h := &Host{Dir: dir, Self: self, ledger: l}
	if err := process.Adopt(ctx, l.setProcesses); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// Open makes a box, recycles one, or opens one that is up.
func (h *Host) Open(spec Spec) (*Box, error) {
	paths := spec.Paths(h.Dir)
	b := &Box{
		Paths: paths, Product: spec.Product, Program: spec.Program, Self: h.Self,
		spec: spec, ports: &h.Ports, env: environment(paths, spec.Env),
	}
	if spec.Existing != "" {
		if _, err := ReadMarker(paths.Root); err != nil {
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
	if h.recycle(b) {
		return b, nil
	}
	if err := os.Mkdir(paths.Root, 0o700); err != nil {
		return nil, errors.Join(fmt.Errorf("making a box: %w", err), h.ledger.release(spec.ID))
	}
	if err := b.shape.create(paths.Root); err != nil {
		return nil, errors.Join(fmt.Errorf("making a box: %w", err), h.remove(b))
	}
	return b, nil
}

// recycle gives b the tree of an earlier row that was forked from the same snapshot.
func (h *Host) recycle(b *Box) bool {
	at := slices.IndexFunc(h.spares, func(spare *Box) bool { return spare.spec.Reuse == b.spec.Reuse })
	if at < 0 {
		return false
	}
	spare := h.spares[at]
	if syscall.Rename(spare.Root, b.Root) != nil {
		return false
	}
	h.spares = slices.Delete(h.spares, at, at+1)
	h.ledger.forget(spare.ID)
	b.Baseline, b.shape = spare.Baseline, spare.shape
	return true
}

// Fate is what becomes of a box's files.
type Fate struct {
	// Keep, when set, is written into the box, which stays.
	Keep *Marker `cbor:",omitempty"`
	// Secrets, when set, take every file that holds one out of a kept box.
	Secrets map[string]string `cbor:",omitempty"`
	// Paused leaves a kept box's sensitive files, since the same row will open it again.
	Paused bool `cbor:",omitempty"`
	// Recycle offers the tree to a later row. Only a passing row's may be.
	Recycle bool `cbor:",omitempty"`
}

// Release removes a box, keeps it or sets it aside. Its processes must have ended.
// A box that was already up stays up.
func (h *Host) Release(b *Box, fate Fate) error {
	h.Ports.Release()
	for _, file := range b.spills {
		file.Close()
	}
	scrub := b.RemoveSensitive
	if fate.Paused {
		scrub = func() error { return nil }
	}
	switch {
	case b.spec.Existing != "":
		return errors.Join(scrub(), RemoveAll(b.privateRoot()))
	case fate.Keep != nil:
		// A step may have removed the box's folders, and the report will still send its reader there.
		err := errors.Join(os.MkdirAll(b.Root, 0o700), os.Chmod(b.Root, 0o700), scrub(), b.removeHolders(fate.Secrets), RemoveAll(b.Runtime), os.Mkdir(b.Runtime, 0o700))
		if err == nil {
			err = fate.Keep.write(b.Root)
		}
		if err != nil {
			return errors.Join(fmt.Errorf("keeping box %s: %w", b.ID, err), h.remove(b))
		}
		return h.ledger.release(b.ID)
	case fate.Recycle && (b.spec.Reuse == "") == (b.Baseline == nil) && b.shape.reset(b.Root, b.Baseline == nil):
		h.spares = append(h.spares, &Box{Paths: b.Paths, Baseline: b.Baseline, spec: b.spec, shape: b.shape})
		if len(h.spares) <= maxSpares {
			return nil
		}
		b, h.spares = h.spares[0], h.spares[1:]
	}
	return h.remove(b)
}

func (h *Host) remove(b *Box) error {
	if err := RemoveAll(b.Root); err != nil {
		return fmt.Errorf("removing box %s: %w", b.ID, err)
	}
	return h.ledger.release(b.ID)
}

// Close removes the spare trees.
func (h *Host) Close() (err error) {
	for _, spare := range h.spares {
		err = errors.Join(err, h.remove(spare))
	}
	h.spares = nil
	return errors.Join(err, h.ledger.close())
}
