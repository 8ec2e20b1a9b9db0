package inventory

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
	"time"

	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/authoring/helptext"
	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/lang/values"
)

const (
	// searchTimeout bounds the whole search for the product's commands.
	searchTimeout = 5 * time.Minute
	// listerAdvice ends an error about a product whose help cannot be used.
	listerAdvice = "set commands under [inventory] in journey.toml to a command that prints them, one a line"
)

// productCommands returns the tree of the product's commands. If needFlags is set, the
// tree also knows the flags that may come before a command.
func productCommands(ctx context.Context, s *run.Session, needFlags bool) (root *helptext.Command, err error) {
	if err := s.Prepare(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, searchTimeout, fmt.Errorf("it took more than %s", searchTimeout))
	defer cancel()
	help := &helpRunner{session: s}
	defer func() { err = errors.Join(err, help.close(ctx)) }()

	if !hasLister(s) {
		return commandsFromHelp(ctx, s, help)
	}
	root, err = commandsFromLister(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("commands under [inventory]: %w", err)
	}
	switch hasProduct := len(s.Pool.Product.Argv) > 0; {
	case s.Catalogue.Project.Inventory.Flags && !hasProduct:
		return nil, errors.New("there is no product to ask for its flags: name it as argv under [cli]")
	case s.Catalogue.Project.Inventory.Flags:
		if err := root.LearnAllFlags(ctx, help.run, s.Options.Jobs); err != nil {
			return nil, fmt.Errorf("reading the product's help for its flags: %w", err)
		}
	case needFlags && hasProduct:
		text, _ := help.run(ctx, []string{"--help"}) // a product that needs a lister may well have no help
		root.LearnFlags(text)
	}
	return root, context.Cause(ctx)
}

// hasLister reports whether journey.toml names a program that prints the product's commands.
func hasLister(s *run.Session) bool { return len(s.Catalogue.Project.Inventory.Commands) > 0 }

// commandsFromLister runs the project's lister as the build is run: on the host, in the repository.
func commandsFromLister(ctx context.Context, s *run.Session) (*helptext.Command, error) {
	stage := s.Pool.Product.Stage
	argv, err := s.Project.Placeholders(stage).Argv(s.Catalogue.Project.Inventory.Commands)
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	env = append(env, "PATH="+stage+":"+os.Getenv("PATH"))

	var stdout, stderr bytes.Buffer
	exit, err := process.Run(ctx, process.Spec{Argv: argv, Env: env, Dir: s.Catalogue.Root}, nil, &stdout, &stderr)
	line := shellword.Join(argv...)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, fmt.Errorf("`%s`: %w", line, err)
	}
	if exit.Code != 0 {
		return nil, fmt.Errorf("`%s` exited %d: %s", line, exit.Code, values.Shorten(s.Mask(strings.TrimSpace(stderr.String()))))
	}
	root := helptext.FromList(s.Mask(stdout.String()))
	if len(root.Commands) == 0 {
		return nil, fmt.Errorf("`%s` printed no command: it must print one a line", line)
	}
	return root, nil
}

// commandsFromHelp reads the product's help, and that of each command in it, unless the result is cached.
func commandsFromHelp(ctx context.Context, s *run.Session, help *helpRunner) (*helptext.Command, error) {
	if len(s.Pool.Product.Argv) == 0 {
		return nil, errors.New("there is no product to ask for its commands: name it as argv under [cli], or " + listerAdvice)
	}
	// The product's digest says nothing of a program that is installed in a guest.
	cacheable := drivers.TraitsOf(s.Options.Driver).SeesHostFiles
	if cacheable {
		if root := readCache(s); root != nil {
			return root, nil
		}
	}
	root, err := helptext.Crawl(ctx, help.run, s.Options.Jobs)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, fmt.Errorf("reading the product's help: %w: mend that, or %s", err, listerAdvice)
	}
	if !hasSubcommands(root) && len(root.FlagNames) == 0 {
		return nil, errors.New("found no command and no flag in the product's --help: " + listerAdvice)
	}
	if !cacheable || help.someFailed {
		return root, nil
	}
	return root, writeCache(s, root)
}

func hasSubcommands(root *helptext.Command) bool {
	return slices.ContainsFunc(root.Commands, func(c *helptext.Command) bool { return c.Name != "help" })
}

// cacheFile is the name, under .journey, of the file that holds a cachedCommands.
const cacheFile = "commands.json"

type cachedCommands struct {
	Version int               `json:"version"`
	Key     string            `json:"key"`
	Root    *helptext.Command `json:"root"`
}

// cacheKey returns a digest of all that the product's help may depend on.
func cacheKey(s *run.Session) string {
	settings := s.Catalogue.Project
	inputs := fmt.Sprintf("%q %q %#v %q", s.Pool.Product.Digest, settings.Env, settings.Vars, s.Project.PassedEnv)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(inputs)))
}

// readCache returns the cached commands, or nil if the file is missing, damaged or stale.
func readCache(s *run.Session) *helptext.Command {
	data, err := os.ReadFile(s.StateDir(cacheFile))
	if err != nil {
		return nil
	}
	var cached cachedCommands
	if json.Unmarshal(data, &cached) != nil || cached.Version != helptext.Version || cached.Key != cacheKey(s) {
		return nil
	}
	return cached.Root
}

func writeCache(s *run.Session, root *helptext.Command) error {
	data, err := json.Marshal(cachedCommands{Version: helptext.Version, Key: cacheKey(s), Root: root})
	if err != nil {
		return err
	}
	return durable.WriteFile(s.StateDir(), s.StateDir(cacheFile), data)
}
