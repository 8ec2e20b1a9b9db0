package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/internal/report"
)

// survey is what the first guest of a site told of itself.
type survey struct {
	platform string
	program  transfer.Program // where the product is installed rather than staged
}

// supplied brings the session's product to a guest for a new box. On an error the guest is given up.
func (s *Session) supplied(ctx context.Context, g *guest) (*guest, error) {
	if err := s.supply(ctx, g); err != nil {
		return nil, errors.Join(err, s.vacate(ctx, g, boxGone))
	}
	return g, nil
}

func (s *Session) supply(ctx context.Context, g *guest) (err error) {
	if g.via == nil {
		g.repoRoot = s.cat.Root
	} else if g.handle, err = json.Marshal(g.at); err != nil {
		return err
	}
	if s.product == nil {
		return nil
	}
	if g.stage, g.product = s.product.Stage, s.product.Argv; g.via == nil {
		return nil
	}
	if g.machine != nil { // so that it is sent once, not once a job slot
		g.machine.staging.Lock()
		defer g.machine.staging.Unlock()
	}
	if g.stage, err = transfer.Stage(ctx, g.worker, s.product.Stage); err != nil {
		return fmt.Errorf("uploading the product: %w", err)
	}
	return nil
}

// relocate moves the host's paths in the product's argv to where a remote box has them.
func (s *Session) relocate(g *guest, spec *box.Spec) {
	if g.via == nil || s.product == nil || !slices.Equal(spec.Product, s.product.Argv) {
		return
	}
	var moved rewrite.Rewriter
	moved.Path(s.product.Stage, g.stage)
	moved.Path(s.cat.Root, spec.Paths(g.worker.Hello.Boxes).RepoRoot)
	spec.Product = slices.Clone(spec.Product)
	for i, arg := range spec.Product {
		spec.Product[i] = moved.String(arg)
	}
	g.product = spec.Product
}

// installedProgram gives the product's program where each guest has its own, and else nothing.
func (s *Session) installedProgram() string {
	if s.product == nil || len(s.product.Argv) == 0 || within(s.cat.Root, s.product.Argv[0]) {
		return ""
	}
	if _, err := os.Stat(filepath.Join(s.product.Stage, s.product.Argv[0])); err == nil {
		return ""
	}
	return s.product.Argv[0]
}

func (g *guests) surveyOf(where site) (survey, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	found, known := g.surveys[where]
	return found, known
}

// takeSurvey asks a site's guest, unless another has been asked.
func (s *Session) takeSurvey(ctx context.Context, where site, g *guest) (err error) {
	if _, known := s.guests.surveyOf(where); known || g.via == nil {
		return nil
	}
	found := survey{platform: g.worker.Hello.OS + "/" + g.worker.Hello.Arch}
	if name := s.installedProgram(); name != "" {
		if found.program, err = transfer.Installed(ctx, g.worker, name); err != nil {
			return err
		}
	}
	s.guests.mu.Lock()
	defer s.guests.mu.Unlock()
	if s.guests.surveys == nil {
		s.guests.surveys = map[site]survey{}
	}
	s.guests.surveys[where] = found
	return nil
}

// describeGuests corrects what a finished run's report says of the platform and the product, where its boxes were not local.
func (s *Session) describeGuests(doc *report.Document) {
	found, known := s.guests.surveyOf(site{driver: s.opts.Driver})
	if !known {
		return
	}
	doc.Platform = found.platform
	if s.installedProgram() != "" && !within(s.cat.Root, s.product.Path) { // else the product is an interpreter's script
		doc.Product.Path, doc.Product.SHA256 = found.program.Path, found.program.SHA256
	}
}

// platform names what a driver's boxes run on, for a checkpoint's key.
func (s *Session) platform(ctx context.Context, driver string) (string, error) {
	return s.platformAt(ctx, site{driver: driver})
}

func (s *Session) platformAt(ctx context.Context, where site) (string, error) {
	if where.driver == drivers.Local {
		return runtime.GOOS + "/" + runtime.GOARCH, nil
	}
	via, err := s.drivers().Get(ctx, where.driver)
	if err != nil {
		return "", err
	}
	platform, err := via.Platform(ctx, where.image)
	if err != nil || where.driver == drivers.Docker || s.installedProgram() == "" { // an image's id covers what is in it
		return platform, err
	}
	if _, known := s.guests.surveyOf(where); !known {
		g, err := s.acquireAt(ctx, where)
		if err == nil {
			err = s.vacate(ctx, g, boxGone)
		}
		if err != nil {
			return "", err
		}
	}
	found, _ := s.guests.surveyOf(where)
	return platform + " " + found.program.SHA256, nil
}
