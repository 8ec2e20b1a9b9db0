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
	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// builds finds the journey binary that a guest can run.
type builds struct {
	configured map[string]string // [drivers.workers]: paths by platform
	repoRoot   string
	notice     func(string)
	opened     lazy.Map[string, *build] // by platform
}

// build is a journey binary, held open so that its digest stays true.
type build struct {
	file     *os.File
	size     int64
	name     string // its file name in a guest, which holds its digest
	platform string
	dynamic  bool // it needs shared libraries
	// whyDynamic is why no static build could be made, if that was tried.
	whyDynamic error
}

// find returns the binary for a platform, such as linux-arm64.
func (b *builds) find(ctx context.Context, target string) (*build, error) {
	return b.opened.Get(ctx, target, func() (*build, error) {
		path, whyDynamic, err := b.choosePath(ctx, target)
		if err != nil {
			return nil, err
		}
		found, err := openBuild(path, target)
		if err != nil {
			return nil, result.Unavailable(fmt.Errorf("reading the worker for %s: %w. %s", target, err, staticAdvice(target, nil)))
		}
		found.whyDynamic = whyDynamic
		return found, nil
	})
}

// choosePath prefers the build that the project configures, then this binary if it needs no libraries, then
// one that was installed with it, then one made from its source, and last this binary in the hope that
// the guest has the libraries. In that last case it also returns why no other could be made.
func (b *builds) choosePath(ctx context.Context, target string) (path string, whyDynamic, err error) {
	if path := b.configured[target]; path != "" {
		return paths.Resolve(b.repoRoot, path), nil, nil
	}
	self, err := platform.Executable()
	if err != nil {
		return "", nil, err
	}
	samePlatform := target == runtime.GOOS+"-"+runtime.GOARCH
	if samePlatform && !isDynamic(self) {
		return self, nil, nil
	}
	if path := installedWorker(self, target); path != "" {
		return path, nil, nil
	}
	path, err = compileWorker(ctx, target, b.notice)
	switch {
	case err == nil:
		return path, nil, nil
	case ctx.Err() != nil:
		return "", nil, context.Cause(ctx)
	case samePlatform:
		return self, err, nil
	}
	return "", nil, result.Unavailable(fmt.Errorf("the guest is %s and this journey is %s-%s. %s", target, runtime.GOOS, runtime.GOARCH, staticAdvice(target, err)))
}

// installedWorker returns the worker that came with the binary at self, or "". An archive
// has it beside the binary, and a package in the lib folder of the same prefix.
func installedWorker(self, target string) string {
	for _, dir := range []string{".", "../lib/journey"} {
		path := filepath.Join(filepath.Dir(self), dir, "journey-"+target)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// staticAdvice says how to get a worker for a platform. cause, if not nil, is why none could be built.
func staticAdvice(target string, cause error) string {
	system, arch, _ := strings.Cut(target, "-")
	advice := fmt.Sprintf("Take journey-%s from this version's release archive, or make it in a clone with "+
		"`CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o journey-%[1]s ./cmd/journey`. "+
		"Put it beside journey, or name it under [drivers.workers]", target, system, arch)
	if cause == nil {
		return advice
	}
	return fmt.Sprintf("A worker for it could not be built: %v\n%s", cause, advice)
}

func openBuild(path, target string) (*build, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	hash := sha256.New()
	// Go's linker has hashed the binary already, and to do it again would delay every run.
	if id := goBuildID(file); id != "" {
		fmt.Fprintln(hash, id, info.Size())
	} else if _, err := io.Copy(hash, file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &build{
		file:     file,
		size:     info.Size(),
		name:     "journey-" + hex.EncodeToString(hash.Sum(nil)[:12]),
		platform: target,
		dynamic:  isDynamic(path),
	}, nil
}

// hashedBuildID matches the build id that the go command makes: four hashes, the last of the binary's content.
var hashedBuildID = lazy.Regexp(`[\w-]{20}(/[\w-]{20}){3}`)

// goBuildID returns an ELF program's Go build id. It returns "" if there is none, or if the builder set it to some text.
func goBuildID(file io.ReaderAt) string {
	binary, err := elf.NewFile(file)
	if err != nil {
		return ""
	}
	section := binary.Section(".note.go.buildid")
	if section == nil {
		return ""
	}
	note, _ := section.Data() // a damaged note does not match
	return string(hashedBuildID().Find(note))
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
	return result.Unavailable(fmt.Errorf("%w\n%s needs C libraries, which the guest may lack. %s", err, b.file.Name(), staticAdvice(b.platform, b.whyDynamic)))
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
