package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/authoring/helptext"
	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/steps"
)

const (
	helpTimeout  = 20 * time.Second
	crawlTimeout = 5 * time.Minute
	setCommands  = "set commands under [inventory] in journey.toml to a command that prints them, one a line"
)

// productCommands finds the product's commands. needFlags says that some step puts a flag before its command.
func (s *Session) productCommands(ctx context.Context, needFlags bool) (root *helptext.Command, err error) {
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, crawlTimeout, fmt.Errorf("it took more than %s", crawlTimeout))
	defer cancel()
	h := &helpDesk{s: s}
	defer func() { err = errors.Join(err, h.close(ctx)) }()
	if len(s.cat.Project.Inventory.Commands) == 0 {
		return h.crawl(ctx)
	}
	if root, err = s.listedCommands(ctx); err != nil {
		return nil, fmt.Errorf("commands under [inventory]: %w", err)
	}
	if needFlags && len(s.product.Argv) > 0 {
		help, _ := h.ask(ctx, []string{"--help"}) // a product that needs a list may well have no help
		root.LearnFlags(help)
	}
	return root, context.Cause(ctx)
}

// listedCommands runs the project's own lister as it runs the build: on the host, in the repository.
func (s *Session) listedCommands(ctx context.Context) (*helptext.Command, error) {
	argv, err := s.hostScope(nil, s.product.Stage).Argv(s.cat.Project.Inventory.Commands)
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	env = append(env, "PATH="+s.product.Stage+":"+os.Getenv("PATH"))
	var stdout, stderr bytes.Buffer
	exit, err := process.Run(ctx, process.Spec{Argv: argv, Env: env, Dir: s.cat.Root}, nil, &stdout, &stderr)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, fmt.Errorf("`%s`: %w", shellLine(argv), err)
	} else if exit.Code != 0 {
		return nil, fmt.Errorf("`%s` exited %d: %s", shellLine(argv), exit.Code, values.Shorten(s.Mask(strings.TrimSpace(stderr.String()))))
	}
	root := helptext.FromList(s.Mask(stdout.String()))
	if len(root.Commands) == 0 {
		return nil, fmt.Errorf("`%s` printed no command: it must print one a line", shellLine(argv))
	}
	return root, nil
}

// helpDesk asks the product for help, in as many empty boxes as there are questions at once.
type helpDesk struct {
	s        *Session
	mu       sync.Mutex
	idle     []*trial
	doubtful bool // some help failed, so what was found is not worth keeping
}

// crawled is .journey/commands.json.
type crawled struct {
	Version int               `json:"version"`
	Key     string            `json:"key"`
	Root    *helptext.Command `json:"root"`
}

func (h *helpDesk) crawl(ctx context.Context) (*helptext.Command, error) {
	s := h.s
	if len(s.product.Argv) == 0 {
		return nil, errors.New("there is no product to ask for its commands: name it as argv under [cli], or " + setCommands)
	}
	seen := fmt.Sprintf("%q %q %#v %q", s.product.Digest, s.cat.Project.Env, s.cat.Project.Vars, s.passed)
	path, key := s.stateDir("commands.json"), fmt.Sprintf("%x", sha256.Sum256([]byte(seen)))
	cacheable := s.opts.Driver == drivers.Local // the digest says nothing of a program in a guest
	var last crawled
	data, _ := os.ReadFile(path) // a missing or damaged one only costs a crawl
	if cacheable && json.Unmarshal(data, &last) == nil && last.Version == helptext.Version && last.Key == key && last.Root != nil {
		return last.Root, nil
	}
	root, err := helptext.Crawl(ctx, h.ask, s.opts.Jobs)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, fmt.Errorf("reading the product's help: %w: mend that, or %s", err, setCommands)
	}
	if !slices.ContainsFunc(root.Commands, func(c *helptext.Command) bool { return c.Name != "help" }) {
		return nil, errors.New("found no command in the product's --help: " + setCommands)
	}
	if data, err = json.Marshal(crawled{helptext.Version, key, root}); err == nil && cacheable && !h.doubtful {
		err = durable.WriteFile(s.stateDir(), path, data)
	}
	return root, err
}

func (h *helpDesk) ask(ctx context.Context, args []string) (string, error) {
	t, err := h.take(ctx)
	if err != nil {
		return "", err
	}
	res, err := steps.Command(ctx, t.box.worker, slices.Concat(t.box.product, args), steps.Request{Timeout: helpTimeout})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.idle = append(h.idle, t)
	switch asked := shellLine(args); {
	case err != nil:
		return "", err
	case res.NotFound:
		return "", errors.New(strings.TrimSpace(string(res.Stderr.Data)))
	case res.TimedOut:
		return "", fmt.Errorf("`%s` did not end within %s", asked, helpTimeout)
	case res.Stdout.Spill != "" || res.Stderr.Spill != "":
		return "", fmt.Errorf("`%s` printed more than %d MiB", asked, result.MemoryLimit>>20)
	}
	text := string(res.Stdout.Data) + string(res.Stderr.Data)
	if res.Returncode != 0 && !strings.Contains(strings.ToLower(text), "usage") && len(h.s.cat.Project.Inventory.Commands) == 0 {
		h.doubtful = true
		first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		h.s.observer.Notice(fmt.Sprintf("the product's `%s` exited %d, so commands below it may be missing: %s", shellLine(args), res.Returncode, first))
	}
	return text, nil
}

func (h *helpDesk) take(ctx context.Context) (t *trial, err error) {
	h.mu.Lock()
	if last := len(h.idle) - 1; last >= 0 {
		t, h.idle = h.idle[last], h.idle[:last]
	}
	h.mu.Unlock()
	if t != nil {
		return t, nil
	}
	t = h.s.newTrial("help", h.s.newScope(), h.s.cat.Names)
	return t, t.start(ctx, opening{})
}

func (h *helpDesk) close(ctx context.Context) (err error) {
	for _, t := range h.idle {
		_, failure := t.finish(ctx, closing{})
		err = errors.Join(err, failure)
	}
	return err
}
