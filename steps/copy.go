package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/keys"
)

// hostName is the prefix in host:PATH. It means the machine that journey runs on.
const hostName = "host"

var (
	// boxPrefix matches BOX:PATH. The box's name may contain placeholders.
	boxPrefix = lazy.Regexp(`^([\w{}][\w{}.-]*):(.*)$`)
	// boxPath matches a path that starts in one of the box's own folders.
	boxPath = lazy.Regexp(`^(~|\{(project|home|tmp|box_root|stage)\})(/|$)`)
)

// copyStep copies a file or folder into a box.
type copyStep struct {
	From      string   `toml:"from" required:"true" help:"A path in the catalogue, such as templates/NAME; one in this box, such as {project}/out; BOX:path in a lab or named box; or host:~/path, which is only ever read."`
	To        string   `toml:"to" help:"A path, or LAB:path. A folder's contents go into it. Default: the project."`
	Overwrite *bool    `toml:"overwrite" help:"Whether files that are there may be replaced. Default: true, but false with sensitive."`
	MergeKeys []string `toml:"merge_keys" help:"Copy only these top-level fields of a JSON file, into the one that is there."`

	// readsHost is set by Validate if the journey file itself says host:. A box can
	// control a variable's value, so a host: that comes from a variable is refused.
	readsHost bool
}

// splitPlace splits BOX:PATH. The name is empty if there is no such prefix.
func splitPlace(place string) (name, path string) {
	if match := boxPrefix().FindStringSubmatch(place); match != nil {
		return match[1], match[2]
	}
	return "", place
}

func (s *copyStep) Validate() error {
	var errs []error
	if name, _ := splitPlace(s.To); name == hostName {
		errs = append(errs, keys.Invalid("to", "the host is only ever read: copy to a path in a box"))
	}
	name, path := splitPlace(s.From)
	s.readsHost = name == hostName
	mayBeAbsolute := strings.HasPrefix(path, "~/") || strings.HasPrefix(path, "/") || strings.HasPrefix(path, "{")
	switch {
	case path == "":
		errs = append(errs, keys.Invalid("from", "from needs a path"))
	case s.readsHost && !mayBeAbsolute:
		errs = append(errs, keys.Invalid("from", "a path on the host starts with ~/ or /, as in host:~/%s", path))
	}
	if s.MergeKeys != nil && len(s.MergeKeys) == 0 {
		errs = append(errs, keys.Invalid("merge_keys", "merge_keys names no field: name one, or leave it out to copy the whole file"))
	}
	return errors.Join(errs...)
}

// Reads returns the source, unless it is in a box or has the host: prefix.
func (s *copyStep) Reads() []string {
	name, _ := splitPlace(s.From)
	if name != "" || boxPath().MatchString(s.From) {
		return nil
	}
	return []string{s.From}
}

func (s *copyStep) Drive(ctx context.Context, r Runner) (*result.Result, error) {
	own, err := r.Box(ctx, "")
	if err != nil {
		return nil, err
	}
	job := transfer.Copy{MergeKeys: s.MergeKeys, Replace: !r.Sensitive() || len(s.MergeKeys) > 0}
	if s.Overwrite != nil {
		job.Replace = *s.Overwrite
	}
	if r.Sensitive() {
		job.OnSecret = r.AddSecret
	}
	if job.From, err = s.source(ctx, r, own); err != nil {
		return nil, result.OwnError{Err: err}
	}
	if job.From.Worker == nil && !r.Sensitive() {
		if err := own.NoteRead(ctx, job.From.Path); err != nil {
			return nil, err
		}
	}
	if job.To, err = boxPlace(ctx, r, own, s.To); err != nil {
		return nil, result.OwnError{Err: err}
	}
	if err := r.Labs().Spare(job.To.Worker); err != nil {
		return nil, err
	}
	job.RestoreOnClose = !r.Labs().Holds(job.To.Worker)
	res := &result.Result{Command: "copy " + s.From + " " + cmp.Or(s.To, ".")}
	err = job.Run(ctx)
	if refusal, ok := errors.AsType[transfer.Refusal](err); ok {
		setExitError(res, 1, refusal)
		res.OwnError = string(refusal)
		return res, nil
	}
	return res, err
}

// source resolves the from key to a path on the host or in a box. own is the step's own box.
func (s *copyStep) source(ctx context.Context, r Runner, own *worker.Client) (transfer.Place, error) {
	repoRoot, catalogue := r.Dirs()
	name, path := splitPlace(s.From)
	switch {
	case name == hostName && !s.readsHost:
		return transfer.Place{}, fmt.Errorf("%s comes from a variable, and only the file can ask for the host: write from = \"host:{NAME}\"", s.From)
	case name == hostName:
		if rest, found := strings.CutPrefix(path, "~/"); found {
			home, err := os.UserHomeDir()
			if err != nil {
				return transfer.Place{}, err
			}
			path = filepath.Join(home, rest)
		}
	case name != "" || boxPath().MatchString(path):
		return boxPlace(ctx, r, own, s.From)
	case !filepath.IsAbs(path):
		path = filepath.Join(catalogue, path)
		if !paths.Contains(filepath.Clean(repoRoot), path) && !paths.Contains(filepath.Clean(catalogue), path) {
			return transfer.Place{}, fmt.Errorf("%s is outside the repository: write host:%s to read it", s.From, path)
		}
	default:
		// A path under a remote box's {repo_root} is read from the host's repository,
		// whether or not that was synced. Any other absolute path is read in the box.
		clean := filepath.Clean(path)
		rest, inRepo := paths.Below(filepath.Clean(own.Box.RepoRoot), clean)
		inLocalBox := !own.Remote && paths.Contains(filepath.Clean(own.Box.Root), clean)
		if !inRepo || inLocalBox {
			return transfer.Place{Worker: own, Path: path}, nil
		}
		path = filepath.Join(repoRoot, rest)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return transfer.Place{}, fmt.Errorf("%s is not there to copy (%s)", s.From, path)
	}
	return transfer.Place{Path: path}, nil
}

// boxPlace resolves PATH or BOX:PATH to a box and a path in it. In BOX:{home}/x the
// placeholder was replaced with the home of the step's own box, but means the other
// box's, so such a path is translated.
func boxPlace(ctx context.Context, r Runner, own *worker.Client, place string) (transfer.Place, error) {
	name, path := splitPlace(place)
	if name == "" {
		return transfer.Place{Worker: own, Path: path}, nil
	}
	other, err := r.Box(ctx, name)
	if err != nil {
		return transfer.Place{}, err
	}
	for _, dir := range []struct{ own, other string }{
		{own.Box.Project, other.Box.Project},
		{own.Box.Home, other.Box.Home},
		{own.Box.Tmp, other.Box.Tmp},
	} {
		if paths.Contains(filepath.Clean(dir.own), filepath.Clean(path)) {
			return transfer.Place{Worker: other, Path: dir.other + strings.TrimPrefix(path, dir.own)}, nil
		}
	}
	return transfer.Place{Worker: other, Path: path}, nil
}

func (*copyStep) Collects() (stdout, stderr bool) { return false, false }
