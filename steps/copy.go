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
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/keys"
)

// hostName stands for the machine that journey runs on where a box's name would.
const hostName = "host"

var (
	boxPrefix = lazy.Regexp(`^([\w{}][\w{}.-]*):(.*)$`)
	ownPath   = lazy.Regexp(`^(~|\{(project|home|tmp|box_root|stage)\})(/|$)`)
)

// copyStep brings a file or folder into a box.
type copyStep struct {
	From      string   `toml:"from" required:"true" help:"A path in the catalogue, such as templates/NAME; one in this box, such as {project}/out; BOX:path in a lab or named box; or host:~/path, which is only ever read."`
	To        string   `toml:"to" help:"A path, or LAB:path. A folder's contents go into it. Default: the project."`
	Overwrite *bool    `toml:"overwrite" help:"Whether files that are there may be replaced. Default: true, but false with sensitive."`
	MergeKeys []string `toml:"merge_keys" help:"Copy only these top-level fields of a JSON file, into the one that is there."`

	// readsHost says that the file itself has host:. A variable, which a guest may have filled, cannot say it.
	readsHost bool
}

func splitBox(place string) (name, path string) {
	if match := boxPrefix().FindStringSubmatch(place); match != nil {
		return match[1], match[2]
	}
	return "", place
}

func (c *copyStep) Validate() error {
	var faults []error
	if name, _ := splitBox(c.To); name == hostName {
		faults = append(faults, keys.Invalid("to", "the host is only ever read: copy to a path in a box"))
	}
	name, path := splitBox(c.From)
	switch c.readsHost = name == hostName; {
	case path == "":
		faults = append(faults, keys.Invalid("from", "from needs a path"))
	case name == hostName && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "{"):
		faults = append(faults, keys.Invalid("from", "a path on the host starts with ~/ or /, as in host:~/%s", path))
	}
	if c.MergeKeys != nil && len(c.MergeKeys) == 0 {
		faults = append(faults, keys.Invalid("merge_keys", "merge_keys names no field: name one, or leave it out to copy the whole file"))
	}
	return errors.Join(faults...)
}

func (c *copyStep) Reads() []string {
	if name, _ := splitBox(c.From); name != "" || ownPath().MatchString(c.From) {
		return nil
	}
	return []string{c.From}
}

// ReadsLive says that the step reads what no cache key covers: the host's files, or those of a box by that name.
func (c *copyStep) ReadsLive() (name string, live bool) {
	name, _ = splitBox(c.From)
	return name, name != ""
}

func (c *copyStep) Drive(ctx context.Context, r Runner) (*result.Result, error) {
	own, err := r.Box(ctx, "")
	if err != nil {
		return nil, err
	}
	job := transfer.Copy{MergeKeys: c.MergeKeys, Replace: !r.Sensitive() || len(c.MergeKeys) > 0}
	if c.Overwrite != nil {
		job.Replace = *c.Overwrite
	}
	if r.Sensitive() {
		job.Secret = r.AddSecret
	}
	if job.From, err = c.source(ctx, r, own); err != nil {
		return nil, err
	}
	if job.To, err = inBoxNamed(ctx, r, own, c.To); err != nil {
		return nil, err
	}
	if err := r.Labs().Spare(job.To.Worker); err != nil {
		return nil, err
	}
	job.Lent = !r.Labs().Holds(job.To.Worker)
	done := &result.Result{Command: "copy " + c.From + " " + cmp.Or(c.To, ".")}
	var refusal transfer.Refusal
	if err = job.Run(ctx); errors.As(err, &refusal) {
		done.Returncode, done.Stderr = 1, result.Text(refusal.Error()+"\n")
		return done, nil
	}
	return done, err
}

func (c *copyStep) source(ctx context.Context, r Runner, own *worker.Client) (transfer.Place, error) {
	repoRoot, catalogue := r.Dirs()
	name, path := splitBox(c.From)
	switch {
	case name == hostName && !c.readsHost:
		return transfer.Place{}, fmt.Errorf("%s comes from a variable, and only the file can ask for the host: write from = \"host:{NAME}\"", c.From)
	case name == hostName:
		if rest, found := strings.CutPrefix(path, "~/"); found {
			home, err := os.UserHomeDir()
			if err != nil {
				return transfer.Place{}, err
			}
			path = filepath.Join(home, rest)
		}
	case name != "" || ownPath().MatchString(path):
		return inBoxNamed(ctx, r, own, c.From)
	case !filepath.IsAbs(path):
		path = filepath.Join(catalogue, path)
		if _, inside := below(repoRoot, path); !inside {
			if _, inside = below(catalogue, path); !inside {
				return transfer.Place{}, fmt.Errorf("%s is outside the repository: write host:%s to read it", c.From, path)
			}
		}
	default:
		// A guest's {repo_root} stands for the host's, whether or not it was synced.
		rest, inside := below(own.Box.RepoRoot, path)
		if _, inBox := below(own.Box.Root, path); !inside || inBox && !own.Remote {
			return transfer.Place{Worker: own, Path: path}, nil
		}
		path = filepath.Join(repoRoot, rest)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return transfer.Place{}, fmt.Errorf("%s is not there to copy (%s)", c.From, path)
	}
	return transfer.Place{Path: path}, nil
}

// inBoxNamed finds the box of a place. In BOX:{home}/x the variable was this box's, and means that one's.
func inBoxNamed(ctx context.Context, r Runner, own *worker.Client, place string) (transfer.Place, error) {
	name, path := splitBox(place)
	if name == "" {
		return transfer.Place{Worker: own, Path: path}, nil
	}
	other, err := r.Box(ctx, name)
	if err != nil {
		return transfer.Place{}, err
	}
	for _, dirs := range [][2]string{{own.Box.Project, other.Box.Project}, {own.Box.Home, other.Box.Home}, {own.Box.Tmp, other.Box.Tmp}} {
		if _, inside := below(dirs[0], path); inside {
			return transfer.Place{Worker: other, Path: dirs[1] + strings.TrimPrefix(path, dirs[0])}, nil
		}
	}
	return transfer.Place{Worker: other, Path: path}, nil
}

// below gives the part of path under dir.
func below(dir, path string) (rest string, inside bool) {
	rest, err := filepath.Rel(dir, path)
	return rest, err == nil && filepath.IsLocal(rest)
}
