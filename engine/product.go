package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/product"
	"github.com/journey/journey/internal/host/worker"
)

func (s *Session) stage(ctx context.Context) (err error) {
	cli := s.cat.Project.CLI
	if len(cli.Build) > 0 && s.opts.Product == "" {
		defer s.observer.building("the product")(&err)
	}
	s.product, err = product.Stage(ctx, product.Config{
		Root: s.cat.Root, Dir: s.stateDir("stage"), Inputs: cli.Inputs, Prebuilt: s.opts.Product, Path: s.projectPath(), Build: s.buildProduct,
		Expand: func(stage string) (argv, build []string, err error) {
			scope := s.hostScope(nil, stage)
			if argv, err = scope.Argv(cli.Argv); err == nil {
				build, err = scope.Argv(cli.Build)
			}
			return argv, build, err
		},
	})
	if err != nil {
		return err
	}
	if want := strings.ToLower(s.opts.ProductSHA256); want != "" && want != s.product.SHA256 {
		return fmt.Errorf("--product-sha256 asks for %s, but the product %s has %s",
			want, cmp.Or(s.product.Path, "is not there, and"), cmp.Or(s.product.SHA256, "none"))
	}
	return nil
}

// projectPath gives the PATH that the project's [env] gives a local box. A folder inside the box is not known yet.
func (s *Session) projectPath() string {
	written, isSet := s.cat.Project.Env["PATH"]
	if !isSet {
		return box.BasePath()
	}
	var folders []string
	for _, folder := range filepath.SplitList(written) {
		if folder, err := s.hostScope(nil, "").Text(folder); err == nil {
			folders = append(folders, folder)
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

// buildProduct runs the build under a worker of its own, which ends all of it however this run ends.
// A build that finishes keeps its daemons, as it would when run by hand.
func (s *Session) buildProduct(ctx context.Context, argv []string) error {
	host := &guest{}
	if err := host.connect(ctx); err != nil {
		return err
	}
	var output bytes.Buffer
	code, err := buildOp.Stream(ctx, host.worker, buildRequest{argv, s.cat.Root}, nil, &output)
	if err = errors.Join(err, host.worker.Close()); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err == nil && code != 0 {
		text := strings.TrimSpace(s.Mask(output.String()))
		err = fmt.Errorf("it exited %d\n%s", code, text[max(0, len(text)-16<<10):])
	}
	if err != nil {
		return fmt.Errorf("the build failed: %s: %w", shellLine(argv), err)
	}
	return nil
}

// collectStages removes the staged products that no live run and no box uses.
func (s *Session) collectStages() error {
	return product.Collect(s.stateDir("stage"), sync.OnceValue(func() (stages []string) {
		records, _ := s.boxRecords() // one that cannot be read cannot be opened either
		for _, record := range records {
			stages = append(stages, record.HostStage)
		}
		return stages
	}))
}
