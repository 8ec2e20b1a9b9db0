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

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// builds finds the journey binary that a guest can run.
type builds struct {
	configured map[string]string // [drivers.workers]: paths by platform
	repoRoot   string
	opened     lazy.Map[string, *build] // by platform
}

// build is a journey binary, held open so that its digest stays true.
type build struct {
	file     *os.File
	size     int64
	name     string // its file name in a guest, which holds its digest
	platform string
	dynamic  bool // it needs shared libraries
}

// find returns the binary for a platform, such as linux-arm64.
func (b *builds) find(ctx context.Context, platform string) (*build, error) {
	return b.opened.Get(ctx, platform, func() (*build, error) {
		path, err := b.choosePath(platform)
		if err != nil {
			return nil, err
		}
		found, err := openBuild(path, platform)
		if err != nil {
			return nil, result.Unavailable(fmt.Errorf("reading the worker for %s: %w: %s", platform, err, staticAdvice(platform)))
		}
		return found, nil
	})
}

// choosePath prefers the build that the project configures, then this binary if it needs no libraries,
// then journey-<platform> beside it, and last this binary in the hope that the guest has the libraries.
func (b *builds) choosePath(platform string) (string, error) {
	if path := b.configured[platform]; path != "" {
		return paths.Resolve(b.repoRoot, path), nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	samePlatform := platform == runtime.GOOS+"-"+runtime.GOARCH
	if samePlatform && !isDynamic(self) {
		return self, nil
	}
	beside := filepath.Join(filepath.Dir(self), "journey-"+platform)
	if _, err := os.Stat(beside); err == nil {
		return beside, nil
	}
	if samePlatform {
		return self, nil
	}
	return "", result.Unavailable(fmt.Errorf("the guest is %s and this journey is %s-%s: %s", platform, runtime.GOOS, runtime.GOARCH, staticAdvice(platform)))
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
	return &build{
		file:     file,
		size:     size,
		name:     "journey-" + hex.EncodeToString(hash.Sum(nil)[:12]),
		platform: platform,
		dynamic:  isDynamic(path),
	}, nil
}

// isDynamic reports whether path is an ELF program that needs a dynamic linker.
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

// connect runs argv, which starts this build as a worker in a guest.
func (b *build) connect(ctx context.Context, argv []string) (*worker.Client, error) {
	client, err := worker.Connect(ctx, exec.Command(argv[0], argv[1:]...))
	if err != nil {
		return nil, b.explain(ctx, err)
	}
	client.Remote = true
	// These become {project} and {home}, which must never read as a path on the host.
	hello := client.Hello
	homeOK := hello.Home == "" || filepath.IsAbs(hello.Home)
	if !filepath.IsAbs(hello.Boxes) || !filepath.IsAbs(hello.Dir) || !homeOK {
		return nil, errors.Join(fmt.Errorf("the guest's folders are not absolute: boxes in %q, home %q", hello.Boxes, hello.Home), client.Close())
	}
	return client, nil
}
