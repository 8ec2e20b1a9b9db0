package checkpoints

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/values"
)

// whyNeverTraced returns what in a checkpoint's file keeps its builds from being traced, or "".
func whyNeverTraced(cp *catalogue.Checkpoint) string {
	if cp.Trace != nil && !*cp.Trace {
		return "it has trace = false"
	}
	return ""
}

// whyPartlyTraced returns why a trace of a checkpoint's own box does not show all that it reads, or "".
func whyPartlyTraced(cat *catalogue.Catalogue, cp *catalogue.Checkpoint) string {
	for step := range cat.Walk(cp.Steps, cp.Audit) {
		if step.On != "" || isLab(step) {
			return "it uses another box"
		}
	}
	return ""
}

func hasSensitiveStep(cat *catalogue.Catalogue, cp *catalogue.Checkpoint) bool {
	for step := range cat.Walk(cp.Steps, cp.Audit) {
		if step.Sensitive {
			return true
		}
	}
	return false
}

// StartTrace begins to observe what the build reads in w's box, if that can be done.
// A Builder calls it before the first step. Without it, the declared rule holds.
func (b *Build) StartTrace(ctx context.Context, w *worker.Client) (err error) {
	if b.recipe.uncached {
		return nil
	}
	b.whyUntraced = cmp.Or(b.whyUntraced, whyNeverTraced(b.recipe.checkpoint))
	if w.Remote {
		b.whyUntraced = cmp.Or(b.whyUntraced, "it is built on a guest, which has other files")
	}
	if b.whyUntraced == "" {
		b.whyUntraced, err = w.StartTrace(ctx)
	}
	if b.whyUntraced != "" {
		b.declaredBefore, _ = b.cache.declaredInputs(b.recipe.checkpoint) // Save reports the error.
	}
	return err
}

// Disturbed reports whether tracing may have changed what the steps did. The Builder must then
// start again in a new box, where StartTrace will trace nothing.
func (b *Build) Disturbed(ctx context.Context, w *worker.Client) bool {
	if !w.Traced || ctx.Err() != nil {
		return false
	}
	log, err := w.Trace(ctx, false)
	if err != nil || log.Disturbed == "" {
		return false // Closing the box reports a worker that does not answer.
	}
	b.whyUntraced = log.Disturbed
	b.cache.notice("checkpoint %s is built again untraced, because %s: set trace = false in %s to save the first try",
		b.recipe.name, log.Disturbed, b.recipe.checkpoint.Path)
	return true
}

// gatherEvidence returns what the build in w's box depends on, which saved vars. If later
// runs may not use its snapshot, it returns the reason too.
func (b *Build) gatherEvidence(ctx context.Context, w *worker.Client, vars map[string]any) (e *evidence, whyNotKept string, err error) {
	c, cp := b.cache, b.recipe.checkpoint
	e = newEvidence()
	why, changed := cmp.Or(b.whyUntraced, "its build was not traced"), ""
	if w.Traced {
		log, err := w.Trace(ctx, false)
		if err != nil {
			return nil, "", err
		}
		why = cmp.Or(log.Partial, log.Disturbed, whyPartlyTraced(c.config.Catalogue, cp))
		if hasSensitiveStep(c.config.Catalogue, cp) {
			log.Files = slices.DeleteFunc(log.Files, c.host.mayBeCredential)
		}
		e.Seen, changed = c.host.inputsOf(log.Files, w.Box.Root)
		if err := b.addStoredStage(ctx, w, vars, e.Seen); err != nil {
			return nil, "", err
		}
	}
	if why != "" {
		now, err := c.declaredInputs(cp)
		if err != nil {
			return e, fmt.Sprintf("the files of checkpoint %s cannot be read (%v)", cp.Name, err), nil
		}
		if b.declaredBefore != nil {
			changed = firstInput(b.declaredBefore.diff(now))
		}
		e.Declared[cp.Name] = declared{Why: why, Inputs: now}
	}
	for _, source := range b.sources() {
		if source.uncached {
			return e, "checkpoint " + cp.Name + " is built from " + source.Name + ", which is not kept", nil
		}
		changed = cmp.Or(e.include(source.record.Evidence), changed)
	}
	files, err := c.hashFiles(cp, c.analyse(cp))
	if err != nil {
		return e, fmt.Sprintf("the files of checkpoint %s cannot be read (%v)", cp.Name, err), nil
	}
	if changed = cmp.Or(firstInput(b.recipe.files.diff(files)), changed); changed != "" {
		return e, fmt.Sprintf("the files of checkpoint %s changed while it was built (%s)", cp.Name, changed), nil
	}
	return e, "", nil
}

func firstInput(changes []Change) string {
	if len(changes) == 0 {
		return ""
	}
	return changes[0].Input
}

// sources returns the snapshots that the build may have forked: its parent, and those of its labs on any platform.
func (b *Build) sources() (all []*Built) {
	if b.parent != nil {
		all = append(all, b.parent)
	}
	b.cache.mu.Lock()
	got := maps.Clone(b.cache.got)
	b.cache.mu.Unlock()
	for _, name := range labCheckpoints(b.cache.config.Catalogue, b.recipe.checkpoint) {
		for t, built := range got {
			if t.name == name {
				all = append(all, built)
			}
		}
	}
	return all
}

// addStoredStage makes the product an input if the box or a variable holds the path of its stage.
// A fork cannot rewrite that path in every file.
func (b *Build) addStoredStage(ctx context.Context, w *worker.Client, vars map[string]any, seen inputs) (err error) {
	if w.Box.Stage == "" || seen[productInput] != "" {
		return nil
	}
	// The folder's own name is a digest, which no way of quoting a path changes.
	name := filepath.Base(w.Box.Stage)
	stored := strings.Contains(values.JSON(vars), name)
	if !stored {
		stored, err = holdsOp.Call(ctx, w, name)
	}
	if stored {
		seen[productInput] = b.cache.host.digest(productInput)
	}
	return err
}

// holdsOp reports whether a file or a symlink in the box holds a text. One that cannot be read may.
var holdsOp = worker.InBox("snapshot.holds", func(_ context.Context, b *box.Box, text string) (bool, error) {
	errHolds := errors.New("found")
	buffer := make([]byte, 128<<10)
	err := filepath.WalkDir(b.Root, func(path string, entry fs.DirEntry, err error) error {
		holds := false
		switch {
		case err != nil:
		case entry.Type() == fs.ModeSymlink:
			var target string
			target, err = os.Readlink(path)
			holds = strings.Contains(target, text)
		case entry.Type().IsRegular():
			holds, err = fileHolds(path, []byte(text), buffer)
		}
		if holds {
			return errHolds
		}
		return err
	})
	return err != nil, nil
})

func fileHolds(path string, text, buffer []byte) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	// Each piece overlaps the last, so that a text which spans two is found.
	for offset := int64(0); ; offset += int64(len(buffer) - len(text)) {
		n, err := file.ReadAt(buffer, offset)
		if bytes.Contains(buffer[:n], text) {
			return true, nil
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
}
