package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/authoring/scaffold"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/steps"
)

// Call is one run of the product to write a journey from.
type Call struct {
	Args    []string // with placeholders, as in a step's argv
	Seed    string
	Stdin   *string
	Timeout time.Duration // none is a step's default
}

// Limits on what Observe reads of a box.
const (
	observedBytes = 64 << 10
	observedFiles = 2000
)

// Observe runs the product once in a fresh fork, as a row's step would, and tells what it did.
func (s *Session) Observe(ctx context.Context, c Call) (*scaffold.Seen, error) {
	if len(s.cat.Project.CLI.Argv) == 0 && s.opts.Product == "" {
		return nil, errors.New("journey.toml names no product: set argv under [cli]")
	}
	t, err := s.fork(ctx, Origin{Seed: c.Seed})
	if err != nil {
		return nil, err
	}
	seen, err := t.observe(ctx, c)
	_, closeErr := t.finish(ctx, closing{})
	return seen, failedAt(errors.Join(err, closeErr))
}

func (t *trial) observe(ctx context.Context, c Call) (*scaffold.Seen, error) {
	w, view := t.box.worker, t.top.view(ctx, t.box)
	names := scaffold.Names{Known: t.s.cat.Names}
	seen := &scaffold.Seen{Names: names, Stdin: c.Stdin, Timeout: c.Timeout, Mask: t.s.Mask}
	for _, arg := range c.Args {
		seen.Args = append(seen.Args, seen.Argument(arg))
	}
	args, err := view.placeholders().Argv(seen.Args)
	if err != nil {
		return nil, err
	}
	files := w.Files(ctx)
	modes, staged := homeModes(files, w.Box), t.gitIndex(ctx)
	mark, err := w.Mark(ctx)
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	res, err := steps.Command(ctx, w, slices.Concat(t.box.product, args), steps.Request{Timeout: timeout, Stdin: c.Stdin})
	switch {
	case err != nil:
		return nil, err
	case res.TimedOut:
		return nil, fmt.Errorf("the product was still running after %v: a server takes a service step, and a program that asks questions a tmux step", timeout)
	case res.NotFound:
		return nil, fmt.Errorf("the product could not be started: %s", bytes.TrimSpace(res.Stderr.Data))
	}
	changes, err := w.Changes(ctx, mark)
	if err != nil {
		return nil, err
	}
	if staged != "" && staged == t.gitIndex(ctx) {
		// git rewrites the times in its index, or not, by the tick of the clock.
		seen.Ignored = []string{".git/index"}
		changes = slices.DeleteFunc(changes, func(c box.Change) bool { return c.Path == "project/.git/index" })
	}
	for i, change := range changes {
		seen.Changes = append(seen.Changes, scaffold.Change{Change: change})
		if i < observedFiles && change.Kind != "deleted" {
			look(files, filepath.Join(w.Box.Root, change.Path), modes, &seen.Changes[i])
		}
	}
	seen.Returncode, seen.Stdout, seen.Stderr = res.Returncode, startOf(res.Stdout), startOf(res.Stderr)
	seen.Values = t.passingValues()
	return seen, nil
}

// passingValues gives the variables whose values a journey must not spell out.
func (t *trial) passingValues() map[string]string {
	paths := t.box.worker.Box
	values := map[string]string{
		"project": paths.Project, "home": paths.Home, "tmp": paths.Tmp, "box_root": paths.Root, "box_id": paths.ID,
		"repo_root": paths.RepoRoot, "stage": paths.Stage, "nonce": t.vars.nonce,
	}
	for name, value := range t.vars.state() {
		// A shorter one could be in the output by chance.
		if text, ok := value.(string); ok && len(text) >= 12 {
			values[name] = text
		}
	}
	for name, port := range t.box.ports {
		values[strings.TrimSuffix("port."+name, ".")] = fmt.Sprint(port)
	}
	for name, value := range t.s.declared {
		values["env."+name] = value
	}
	return values
}

// gitIndex lists what the project's git index holds, or nothing where it has none.
func (t *trial) gitIndex(ctx context.Context) string {
	w := t.box.worker
	if _, found, _ := w.Files(ctx).Stat(".git/index"); !found {
		return ""
	}
	res, err := steps.Command(ctx, w, []string{"sh", "-c", "git ls-files --stage | cksum"}, steps.Request{Timeout: probeTimeout})
	if err != nil {
		return ""
	}
	return string(res.Stdout.Data)
}

func homeModes(files box.Files, paths box.Paths) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	names, _ := files.Glob(paths.Home, "**", true) // without them, a change is taken as one of content
	for _, name := range names[:min(len(names), observedFiles)] {
		path := filepath.Join(paths.Home, name)
		if info, found, _ := files.Stat(path); found {
			modes[path] = info.Mode
		}
	}
	return modes
}

// look reads a changed file. One that cannot be read is checked by its name alone.
func look(files box.Files, path string, modes map[string]fs.FileMode, c *scaffold.Change) {
	info, found, _ := files.Stat(path)
	before, known := modes[path]
	c.Chmod = known && before != info.Mode
	var content strings.Builder
	if found && info.Mode.IsRegular() && info.Size <= observedBytes && files.Read(path, &content) == nil {
		c.Content = content.String()
	}
}

func startOf(out result.Output) scaffold.Stream {
	data := out.Data[:min(len(out.Data), observedBytes)]
	return scaffold.Stream{Text: string(data), Truncated: int64(len(data)) < out.Size}
}
