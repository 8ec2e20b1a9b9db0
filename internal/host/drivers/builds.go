package drivers

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// builds finds the journey binary that a guest can run.
type builds struct {
	named    map[string]string
	repoRoot string
	found    memo[*build]
}

// build is a journey binary, held open so that its digest stays true.
type build struct {
	file     *os.File
	size     int64
	name     string // in a guest: by its digest
	platform string
	dynamic  bool
}

// find prefers the build that the project names, then this binary where it needs no
// libraries, then one beside it, and last this binary in the hope that the guest has them.
func (b *builds) find(platform string) (*build, error) {
	return b.found.get(platform, func() (*build, error) {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		path, beside := b.named[platform], filepath.Join(filepath.Dir(self), "journey-"+platform)
		native := platform == runtime.GOOS+"-"+runtime.GOARCH
		_, noneBeside := os.Stat(beside)
		switch {
		case path != "":
			if !filepath.IsAbs(path) {
				path = filepath.Join(b.repoRoot, path)
			}
		case native && (noneBeside != nil || !isDynamic(self)):
			path = self
		case noneBeside == nil:
			path = beside
		default:
			return nil, result.Unavailable(fmt.Errorf("the guest is %s and this journey is %s-%s: %s", platform, runtime.GOOS, runtime.GOARCH, staticAdvice(platform)))
		}
		found, err := openBuild(path, platform)
		if err != nil {
			return nil, result.Unavailable(fmt.Errorf("reading the worker for %s: %w: %s", platform, err, staticAdvice(platform)))
		}
		return found, nil
	})
}

func staticAdvice(platform string) string {
	system, arch, _ := strings.Cut(platform, "-")
	return fmt.Sprintf("make a static build with `CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o journey-%s ./cmd/journey`, "+
		"and put it beside journey or name it under [drivers.workers]", system, arch, platform)
}

func openBuild(path, platform string) (*build, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &build{file, size, "journey-" + hex.EncodeToString(hash.Sum(nil)[:12]), platform, isDynamic(path)}, nil
}

func isDynamic(path string) bool {
	binary, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer binary.Close()
	return slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

func (b *build) content() io.Reader { return io.NewSectionReader(b.file, 0, b.size) }

// explain adds the likely cause to a failure to run the build.
func (b *build) explain(ctx context.Context, err error) error {
	if !b.dynamic || ctx.Err() != nil {
		return err
	}
	return result.Unavailable(fmt.Errorf("%w\n%s needs C libraries, which the guest may lack: %s", err, b.file.Name(), staticAdvice(b.platform)))
}

// connect starts the build as a worker.
func (b *build) connect(ctx context.Context, argv []string) (*worker.Client, error) {
	client, err := worker.Connect(ctx, exec.Command(argv[0], argv[1:]...))
	if err != nil {
		return nil, b.explain(ctx, err)
	}
	client.Remote = true
	// These become {project} and {home}, which must never read as a path on the host.
	if hello := client.Hello; !filepath.IsAbs(hello.Boxes) || !filepath.IsAbs(hello.Dir) || hello.Home != "" && !filepath.IsAbs(hello.Home) {
		return nil, errors.Join(fmt.Errorf("the guest's folders are not absolute: boxes in %q, home %q", hello.Boxes, hello.Home), client.Close())
	}
	return client, nil
}
