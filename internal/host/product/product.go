// Package product builds the program under test, stages it, and names it by its digest.
package product

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
)

// Config says what the product is.
type Config struct {
	Root   string // the repository's
	Dir    string // where stages are kept
	Inputs []string
	Path   string // where a box looks for programs, after its stage
	Given  string // --product: a file or folder to stage in place of the build
	// Build runs the build's argv in Root, with the host's environment.
	Build func(ctx context.Context, argv []string) error
	// Expand gives [cli]'s argv and build with {stage} as that folder.
	Expand func(stage string) (argv, build []string, err error)
}

// Product is a staged product. Close it when the run ends.
type Product struct {
	Stage   string
	Argv    []string
	Program string // what Argv[0] resolves to on this machine
	Path    string // the file that is the product; none when it is not on this machine
	SHA256  string // of that file
	Digest  string // of that file, argv, the stage and the inputs

	config Config
	inUse  *flock.Flock
}

// Stage builds the product, or copies the given one, into a read-only folder named by its digest.
func Stage(ctx context.Context, config Config) (*Product, error) {
	if err := os.MkdirAll(config.Dir, 0o755); err != nil {
		return nil, err
	}
	// The build's folder is always the same, so that a build which writes it into its output repeats itself.
	building := filepath.Join(config.Dir, buildName)
	lock := flock.New(building + lockSuffix)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, err
	}
	if err := errors.Join(box.RemoveAll(building), os.Mkdir(building, 0o755)); err != nil {
		return nil, err
	}
	defer func() { _ = box.RemoveAll(building) }() // the next build tries again
	p := &Product{config: config}
	if err := p.fill(ctx, building); err != nil {
		return nil, err
	}
	if err := p.measure(building); err != nil {
		return nil, err
	}
	if err := p.publish(building); err != nil {
		return nil, errors.Join(fmt.Errorf("staging the product: %w", err), p.Close())
	}
	return p, nil
}

func (p *Product) fill(ctx context.Context, stage string) error {
	argv, build, err := p.config.Expand(stage)
	source := "the build did not make"
	switch {
	case err != nil:
		return err
	case p.config.Given != "":
		source, err = "--product does not hold", copyGiven(p.config.Given, stage, argv)
	case len(build) > 0:
		err = p.config.Build(ctx, build)
	default:
		return nil
	}
	if file := stagedFile(argv, stage); err == nil && file != "" {
		if _, err := os.Stat(file); err != nil {
			return fmt.Errorf("argv under [cli] names {stage}%s, which %s", file[len(stage):], source)
		}
	}
	return err
}

// stagedFile gives the first part of argv that is in the stage.
func stagedFile(argv []string, stage string) string {
	if at := slices.IndexFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, stage+"/") }); at >= 0 {
		return argv[at]
	}
	return ""
}

// givenName is where a file from --product goes: in the place of the one that argv names.
func givenName(given, stage string, argv []string) string {
	if len(argv) == 0 {
		return filepath.Join(stage, filepath.Base(given))
	}
	return cmp.Or(stagedFile(argv, stage), filepath.Join(stage, filepath.Base(argv[0])))
}

func copyGiven(given, stage string, argv []string) error {
	info, err := os.Stat(given)
	if err != nil {
		return fmt.Errorf("--product: %w", err)
	}
	if info.IsDir() {
		return os.CopyFS(stage, os.DirFS(given))
	}
	data, err := os.ReadFile(given)
	if err != nil {
		return fmt.Errorf("--product: %w", err)
	}
	to := givenName(given, stage, argv)
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, info.Mode().Perm()|0o400))
}

// resolve sets Argv and Path for a stage.
func (p *Product) resolve(stage string) (program string, err error) {
	argv, _, err := p.config.Expand(stage)
	if err != nil {
		return "", err
	}
	argv = slices.Clone(argv)
	if info, err := os.Stat(p.config.Given); err == nil && !info.IsDir() && stagedFile(argv, stage) == "" {
		argv = append([]string{givenName(p.config.Given, stage, argv)}, argv[min(1, len(argv)):]...)
	}
	p.Stage, p.Argv, p.Path, p.Program = stage, argv, "", ""
	if len(argv) == 0 {
		return "", nil
	}
	if strings.Contains(argv[0], "/") && !filepath.IsAbs(argv[0]) {
		argv[0] = filepath.Join(p.config.Root, argv[0])
	}
	program, _ = process.LookPath(argv[0], []string{"PATH=" + stage + ":" + p.config.Path}, p.config.Root)
	if !isFile(program) {
		return "", nil
	}
	// An interpreter's script says more of the product than the interpreter does.
	p.Program, p.Path = program, program
	if !strings.HasPrefix(program, stage+"/") {
		ours := func(arg string) bool {
			return (strings.HasPrefix(arg, stage+"/") || strings.HasPrefix(arg, p.config.Root+"/")) && isFile(arg)
		}
		if at := slices.IndexFunc(argv, ours); at >= 0 {
			p.Path = argv[at]
		}
	}
	return program, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Verify says whether the product is still the one that was staged.
func (p *Product) Verify() error {
	now := Product{config: p.config}
	if err := now.measure(p.Stage); err != nil {
		return fmt.Errorf("the product could not be read again after the run: %w", err)
	}
	if now.Digest != p.Digest {
		return errors.New("the product changed during the run, so the results are of no one product: run again")
	}
	return nil
}

// Close lets the stage be collected.
func (p *Product) Close() error {
	if p == nil || p.inUse == nil {
		return nil
	}
	return p.inUse.Close()
}
