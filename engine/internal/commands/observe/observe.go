// Package observe runs the product once, so that a journey can be written from what it did.
//
// Observe forks a fresh box, calls the product as a step would, and returns the exit
// code, the output, the changed files and the values that would differ in another box.
// The scaffold package turns that into a journey, and masks the secrets in it.
// Demonstrate does the same with a person at a terminal, and returns what they did.
package observe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/authoring/scaffold"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/steps"
)

const (
	// maxBytes is the most that is read of one stream or one file.
	maxBytes = 64 << 10
	// maxFiles is the most files that are looked at.
	maxFiles = 2000
	// minValueLength is the length below which a saved value could be in the output by chance.
	minValueLength = 12
)

// Call is one run of the product to write a journey from.
type Call struct {
	Args    []string // with placeholders, as in a step's argv
	Seed    string
	Stdin   *string
	Timeout time.Duration // zero means a step's default
	// Files are put in the project first, by path, unless the checkpoint has them.
	Files map[string]string
}

// Observe runs the product once in a fresh fork, as a row's step would, and returns what it did.
func Observe(ctx context.Context, s *run.Session, c Call) (*scaffold.Seen, error) {
	e, err := fork(ctx, s, c)
	if err != nil {
		return nil, err
	}
	seen, err := observeIn(ctx, s, e, c)
	_, closeErr := e.Close(ctx, row.CloseOptions{})
	return seen, run.MarkFailed(errors.Join(err, closeErr))
}

// fork returns a fresh box to run the product in.
func fork(ctx context.Context, s *run.Session, c Call) (*row.Execution, error) {
	if len(s.Catalogue.Project.CLI.Argv) == 0 && s.Options.Product == "" {
		return nil, errors.New("journey.toml names no product: set argv under [cli]")
	}
	return s.Fork(ctx, run.Origin{Seed: c.Seed})
}

// describeCall returns what is known of a run before it starts, and its arguments with placeholders replaced.
func describeCall(ctx context.Context, s *run.Session, e *row.Execution, c Call) (*scaffold.Seen, []string, error) {
	known := s.Catalogue.Names
	seen := &scaffold.Seen{
		Names:   scaffold.Names{Known: known},
		Stdin:   c.Stdin,
		Timeout: c.Timeout,
		Mask:    s.Mask,
	}
	for _, arg := range c.Args {
		seen.Args = append(seen.Args, seen.Argument(arg))
	}
	args, err := e.Resolver(ctx).Placeholders().Argv(seen.Args)
	return seen, args, err
}

func observeIn(ctx context.Context, s *run.Session, e *row.Execution, c Call) (*scaffold.Seen, error) {
	seen, args, err := describeCall(ctx, s, e, c)
	if err != nil {
		return nil, err
	}
	if seen.Files, err = putFiles(ctx, e, c.Files); err != nil {
		return nil, err
	}
	before, err := takeBaseline(ctx, e.Worker())
	if err != nil {
		return nil, err
	}
	res, err := callProduct(ctx, e, args, c)
	if err != nil {
		return nil, err
	}
	if err := addChanges(ctx, e.Worker(), before, seen); err != nil {
		return nil, err
	}
	seen.Returncode = res.Returncode
	seen.Stdout = startOf(res.Stdout)
	seen.Stderr = startOf(res.Stderr)
	seen.Values = volatileValues(ctx, s, e)
	return seen, nil
}

// callProduct runs the product. It returns an error if the product did not start or did not finish.
func callProduct(ctx context.Context, e *row.Execution, args []string, c Call) (*result.Result, error) {
	timeout := cmp.Or(c.Timeout, row.DefaultTimeout)
	res, err := steps.Command(ctx, e.Worker(), slices.Concat(e.Product(), args), steps.Request{Timeout: timeout, Stdin: c.Stdin})
	switch {
	case err != nil:
		return nil, err
	case res.TimedOut:
		return nil, fmt.Errorf("the product was still running after %v: a server takes a service step, and a program that asks questions a terminal step, which --terminal records", timeout)
	case res.NotFound:
		return nil, fmt.Errorf("the product could not be started: %s", bytes.TrimSpace(res.Stderr.Data))
	}
	return res, nil
}

// volatileValues returns, by variable name, the values that a journey must write as placeholders.
func volatileValues(ctx context.Context, s *run.Session, e *row.Execution) map[string]string {
	values := map[string]string{}
	for name, value := range e.Scope().Persistent() {
		if text, ok := value.(string); ok && len(text) >= minValueLength {
			values[name] = text
		}
	}
	maps.Copy(values, e.Resolver(ctx).Volatile())
	delete(values, "catalogue") // a path there is written with {repo_root}, on every driver
	for name, value := range s.Project.SecretEnv {
		values["env."+name] = value
	}
	return values
}

// startOf returns the first maxBytes of an output.
func startOf(out result.Output) scaffold.Stream {
	data := out.Data[:min(len(out.Data), maxBytes)]
	return scaffold.Stream{Text: string(data), Truncated: int64(len(data)) < out.Size}
}

// putFiles writes the files that the box does not have, and returns those.
func putFiles(ctx context.Context, e *row.Execution, files map[string]string) (map[string]string, error) {
	const script = `test -e "$1" && exit; mkdir -p -- "$(dirname -- "$1")"; cat >"$1"; echo written`
	written := map[string]string{}
	for path, content := range files {
		res, err := steps.Command(ctx, e.Worker(), []string{"sh", "-ec", script, "sh", path}, steps.Request{Timeout: row.DefaultTimeout, Stdin: &content})
		if err == nil && res.Returncode != 0 {
			err = errors.New(string(bytes.TrimSpace(res.Stderr.Data)))
		}
		if err != nil {
			return nil, fmt.Errorf("putting %s in the box: %w", path, err)
		}
		if res.Stdout.Size > 0 {
			written[path] = content
		}
	}
	return written, nil
}
