package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/product"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// maxBuildOutput is how much of the end of a failed build's output is shown.
const maxBuildOutput = 16 << 10

// stageProduct builds the program under test, or takes the one that --product names, and sets Pool.Product.
func (s *Session) stageProduct(ctx context.Context, covered bool) (err error) {
	cli := s.Catalogue.Project.CLI
	what := "the product"
	if covered {
		what += " with coverage"
	}
	if len(cli.Build) > 0 && s.Options.Product == "" {
		done := s.Events.Building(what)
		defer func() { done(err) }()
	}
	guest := sync.OnceValue(func() map[string]string { return s.guestVariables(ctx) })
	staged, err := product.Stage(ctx, product.Config{
		Root:     s.Catalogue.Root,
		Dir:      s.StateDir("stage"),
		Inputs:   cli.Inputs,
		Prebuilt: s.Options.Product,
		Path:     s.projectSearchPath(),
		Build:    s.buildProduct,
		Expand: func(stage string) (argv, build []string, err error) {
			placeholders := s.Project.Placeholders(stage)
			if argv, err = placeholders.Argv(cli.Argv); err != nil {
				return nil, nil, err
			}
			build, err = withGuest(placeholders, guest).Argv(s.buildArgv(covered))
			return argv, build, err
		},
	})
	if err != nil {
		return err
	}
	s.Pool.Product = staged
	if want := strings.ToLower(s.Options.ProductSHA256); want != "" && !covered && want != staged.SHA256 {
		return fmt.Errorf("--product-sha256 asks for %s, but the product %s has %s",
			want, cmp.Or(staged.Path, "is not there, and"), cmp.Or(staged.SHA256, "none"))
	}
	return nil
}

// The variables that tell the build where the product will run.
const (
	guestOS   = "guest_os"
	guestArch = "guest_arch"
)

// guestVariables returns the values of those variables for the run's driver.
func (s *Session) guestVariables(ctx context.Context) map[string]string {
	system, arch, err := s.Pool.GuestSystem(ctx, s.Site())
	if err != nil { // each row reports a guest that cannot be reached
		system, arch = runtime.GOOS, runtime.GOARCH
	}
	return map[string]string{guestOS: system, guestArch: arch}
}

// withGuest adds those variables to a scope, unless the project has its own by those names.
// guest is called only if one is used, since it may have to start a machine.
func withGuest(scope variables.Scope, guest func() map[string]string) variables.Scope {
	return variables.Scope{
		Known: scope.Known.With(guestOS, guestArch),
		Lookup: func(name string) (any, bool, error) {
			value, found, err := scope.Lookup(name)
			if !found && err == nil && (name == guestOS || name == guestArch) {
				return guest()[name], true, nil
			}
			return value, found, err
		},
	}
}

// projectSearchPath returns the PATH that the project's [env] gives a local box, without the folders inside the box.
func (s *Session) projectSearchPath() string {
	written, isSet := s.Catalogue.Project.Env["PATH"]
	if !isSet {
		return box.BasePath()
	}
	var folders []string
	for _, folder := range filepath.SplitList(written) {
		if expanded, err := s.Project.Placeholders("").Text(folder); err == nil {
			folders = append(folders, expanded)
		}
	}
	return strings.Join(folders, ":")
}

type buildRequest struct {
	Argv []string
	Dir  string
}

var buildOp = worker.Op[buildRequest, int]{Name: "build", Serve: func(ctx context.Context, _ *worker.Server, req buildRequest, output worker.Stream) (int, error) {
	exit, err := process.Run(ctx, process.Spec{Argv: req.Argv, Env: os.Environ(), Dir: req.Dir}, nil, output, output)
	return exit.Code, err
}}

// Ops returns the calls that a worker must serve for this package.
func Ops() []worker.Handler { return []worker.Handler{shellOp, buildOp} }

// buildProduct runs the build under a worker of its own, which ends all its processes if the run is killed.
// A build that finishes keeps its daemons, as it would when run by hand.
func (s *Session) buildProduct(ctx context.Context, argv []string) error {
	client, err := s.Pool.HostWorker(ctx)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	code, err := buildOp.Stream(ctx, client, buildRequest{argv, s.Catalogue.Root}, nil, &output)
	err = errors.Join(err, client.Close())
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err == nil && code != 0 {
		text := strings.TrimSpace(s.Mask(output.String()))
		err = fmt.Errorf("it exited %d\n%s", code, text[max(0, len(text)-maxBuildOutput):])
	}
	if err != nil {
		return fmt.Errorf("the build failed: %s: %w", shellword.Join(argv...), err)
	}
	return nil
}

// VerifyProduct returns what a report says of the product that ran, and an error if it changed meanwhile.
func (s *Session) VerifyProduct() (report.Product, error) {
	staged := s.Pool.Product
	if staged == nil {
		return report.Product{}, nil
	}
	described := report.Product{SHA256: staged.SHA256, Digest: staged.Digest, Path: staged.Path}
	if program, installed := s.Pool.RemoteProduct(s.Site()); installed {
		described.Path, described.SHA256 = program.Path, program.SHA256
	}
	return described, staged.Verify()
}

// RemoveUnusedStages removes the staged products that no live run and no box uses.
func (s *Session) RemoveUnusedStages() error {
	return product.Collect(s.StateDir("stage"), sync.OnceValue(func() (stages []string) {
		records, _ := s.Pool.Records.All() // a box whose record is unreadable cannot be opened either
		for _, record := range records {
			stages = append(stages, record.HostStage)
		}
		return stages
	}))
}
