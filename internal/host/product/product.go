// Package product builds the program under test, and identifies it by a digest.
//
// [Stage] runs the build, or copies the file that --product names, into a stage: a
// read-only folder that is named after the digest and goes first on every box's
// PATH. The digest covers the product's argv, its program, the stage and the
// configured inputs, so checkpoints are rebuilt when any of those changes.
//
// Concurrent runs share stages. A run holds a shared lock on its own until
// [Product.Close], and [Collect] removes those that nobody holds.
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

// Config describes how to build and run the product.
type Config struct {
	Root     string   // the repository's root
	Dir      string   // where stages are kept
	Inputs   []string // patterns of further files that the digest covers
	Path     string   // where a box looks for programs, after its stage
	Prebuilt string   // --product: a file or folder to stage in place of the build
	// Build runs the build's argv in Root, with the host's environment.
	Build func(ctx context.Context, argv []string) error
	// Expand returns the argv and build of the [cli] table, with {stage} replaced by stage.
	Expand func(stage string) (argv, build []string, err error)
}

// Product is a staged product. Close it when the run ends.
type Product struct {
	Stage   string   // the folder
	Argv    []string // the command that runs the product
	Program string   // what Argv[0] resolves to on this machine
	Path    string   // the file that is the product; empty if it is not on this machine
	SHA256  string   // of that file
	Digest  string   // of that file, argv, the stage and the inputs

	config Config
	inUse  *flock.Flock // a shared lock that keeps Collect from removing the stage
}

// Stage builds the product, or copies the given one, into a read-only folder named by its digest.
func Stage(ctx context.Context, config Config) (*Product, error) {
	if err := os.MkdirAll(config.Dir, 0o755); err != nil {
		return nil, err
	}
	// Every build uses the same folder, so that one which embeds that path gives the same bytes each time.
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
	if err := p.build(ctx, building); err != nil {
		return nil, err
	}
	if err := p.computeDigest(building); err != nil {
		return nil, err
	}
	if err := p.publish(building); err != nil {
		return nil, errors.Join(fmt.Errorf("staging the product: %w", err), p.Close())
	}
	return p, nil
}

// build fills stage from --product or by running the build, and checks that the file which argv names is there.
func (p *Product) build(ctx context.Context, stage string) error {
	argv, buildArgv, err := p.config.Expand(stage)
	if err != nil {
		return err
	}
	var whyMissing string
	switch {
	case p.config.Prebuilt != "":
		whyMissing = "--product does not hold"
		err = copyGiven(p.config.Prebuilt, stage, argv)
	case len(buildArgv) > 0:
		whyMissing = "the build did not make"
		err = p.config.Build(ctx, buildArgv)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	if file := stagedFile(argv, stage); file != "" {
		if _, err := os.Stat(file); err != nil {
			return fmt.Errorf("argv under [cli] names {stage}%s, which %s", file[len(stage):], whyMissing)
		}
	}
	return nil
}

// stagedFile returns the first argument that is a path in stage, or "".
func stagedFile(argv []string, stage string) string {
	for _, arg := range argv {
		if isBelow(stage, arg) {
			return arg
		}
	}
	return ""
}

// isBelow reports whether path starts with the folder dir. Unlike paths.Contains it is false for dir itself.
func isBelow(dir, path string) bool { return strings.HasPrefix(path, dir+"/") }

// givenDestination returns where a file from --product is staged: in place of the one that argv names.
func givenDestination(given, stage string, argv []string) string {
	if len(argv) == 0 {
		return filepath.Join(stage, filepath.Base(given))
	}
	return cmp.Or(stagedFile(argv, stage), filepath.Join(stage, filepath.Base(argv[0])))
}

// copyGiven copies the file or folder from --product into stage.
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
	to := givenDestination(given, stage, argv)
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, info.Mode().Perm()|0o400))
}

// resolve sets Stage, Argv, Program and Path for a product in stage.
// The last two are empty if Argv[0] is not a file on this machine.
func (p *Product) resolve(stage string) error {
	argv, _, err := p.config.Expand(stage)
	if err != nil {
		return err
	}
	argv = slices.Clone(argv)
	info, err := os.Stat(p.config.Prebuilt)
	givenIsFile := err == nil && !info.IsDir()
	if givenIsFile && stagedFile(argv, stage) == "" {
		// The given file replaces the program that argv names.
		args := argv[min(1, len(argv)):]
		argv = append([]string{givenDestination(p.config.Prebuilt, stage, argv)}, args...)
	}
	p.Stage = stage
	p.Argv = argv
	p.Program, p.Path = "", ""
	if len(argv) == 0 {
		return nil
	}
	if strings.Contains(argv[0], "/") && !filepath.IsAbs(argv[0]) {
		argv[0] = filepath.Join(p.config.Root, argv[0])
	}
	program, _ := process.LookPath(argv[0], []string{"PATH=" + stage + ":" + p.config.Path}, p.config.Root)
	if !isFile(program) {
		return nil
	}
	p.Program = program
	p.Path = p.mainFile()
	return nil
}

// mainFile returns the file that best stands for the product. For `python3 app.py` that is the script.
func (p *Product) mainFile() string {
	if isBelow(p.Stage, p.Program) {
		return p.Program
	}
	for _, arg := range p.Argv {
		inProject := isBelow(p.Stage, arg) || isBelow(p.config.Root, arg)
		if inProject && isFile(arg) {
			return arg
		}
	}
	return p.Program
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Verify returns an error if the product has changed since it was staged.
func (p *Product) Verify() error {
	now := Product{config: p.config}
	if err := now.computeDigest(p.Stage); err != nil {
		return fmt.Errorf("the product could not be read again after the run: %w", err)
	}
	if now.Digest != p.Digest {
		return errors.New("the product changed during the run, so the results are of no one product: run again")
	}
	return nil
}

// Close releases the stage, so that Collect may remove it.
func (p *Product) Close() error {
	if p == nil || p.inUse == nil {
		return nil
	}
	return p.inUse.Close()
}
