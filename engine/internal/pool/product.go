package pool

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/transfer"
)

// supplyProduct sets the lease's Stage and Product, and uploads the stage to a guest that cannot see it.
func (l *Lease) supplyProduct(ctx context.Context) error {
	staged := l.pool.Product
	if staged == nil {
		return nil
	}
	l.Stage, l.Product = staged.Stage, staged.Argv
	if l.Traits.SeesHostFiles {
		return nil
	}
	if l.machine != nil { // the first lease sends it, and the others then find it there
		if err := l.machine.uploading.Lock(ctx); err != nil {
			return err
		}
		defer l.machine.uploading.Unlock()
	}
	stage, err := transfer.Stage(ctx, l.Worker, staged.Stage)
	if err != nil {
		return fmt.Errorf("uploading the product: %w", err)
	}
	l.Stage = stage
	return nil
}

// RelocateProduct replaces the host's paths in spec.Product, and in the lease's, with those of a remote box.
func (l *Lease) RelocateProduct(spec *box.Spec) {
	staged := l.pool.Product
	if l.Traits.SeesHostFiles || staged == nil || !slices.Equal(spec.Product, staged.Argv) {
		return
	}
	var moved rewrite.Rewriter
	moved.Path(staged.Stage, l.Stage)
	moved.Path(l.pool.repoRoot, spec.Paths(l.Worker.Hello.Boxes).RepoRoot)
	spec.Product = slices.Clone(spec.Product)
	for i, arg := range spec.Product {
		spec.Product[i] = moved.String(arg)
	}
	l.Product = spec.Product
}

// installedProgram returns the product's program if each guest has its own copy of it,
// and "" if it comes from the stage or the repository.
func (p *Pool) installedProgram() string {
	if p.Product == nil || len(p.Product.Argv) == 0 {
		return ""
	}
	program := p.Product.Argv[0]
	if paths.Contains(p.repoRoot, program) {
		return ""
	}
	if _, err := os.Stat(filepath.Join(p.Product.Stage, program)); err == nil {
		return ""
	}
	return program
}

// hostInfo is what the first remote guest of a site said about itself.
type hostInfo struct {
	platform string
	program  transfer.Program // set if the product is installed there, not staged
}

func (p *Pool) hostAt(site Site) (hostInfo, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	info, known := p.hosts[site]
	return info, known
}

// inspectHost fills in a remote site's hostInfo, once.
func (p *Pool) inspectHost(ctx context.Context, site Site, lease *Lease) error {
	if _, known := p.hostAt(site); known || lease.Traits.SeesHostFiles {
		return nil
	}
	info := hostInfo{platform: lease.Worker.Hello.OS + "/" + lease.Worker.Hello.Arch}
	if name := p.installedProgram(); name != "" {
		program, err := transfer.Installed(ctx, lease.Worker, name)
		if err != nil {
			return err
		}
		info.program = program
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hosts[site] = info
	return nil
}

// RemotePlatform returns the system and architecture of a site's guests, if any remote one has been used.
func (p *Pool) RemotePlatform(site Site) (platform string, known bool) {
	info, known := p.hostAt(site)
	return info.platform, known
}

// GuestSystem returns the system and the architecture of a site's boxes, as Go names them.
// It may be called before the product is built.
func (p *Pool) GuestSystem(ctx context.Context, site Site) (system, arch string, err error) {
	if drivers.TraitsOf(site.Driver).SeesHostFiles {
		return runtime.GOOS, runtime.GOARCH, nil
	}
	driver, err := p.drivers.Get(ctx, site.Driver)
	if err != nil {
		return "", "", err
	}
	if inspector, ok := driver.(drivers.ImageInspector); ok {
		platform, err := inspector.ImagePlatform(ctx, site.Image)
		system, arch, _ = strings.Cut(platform, "-")
		return system, arch, err
	}
	lease, err := p.newLease(ctx, site)
	if err != nil {
		return "", "", err
	}
	hello := lease.Worker.Hello
	return hello.OS, hello.Arch, lease.Release(ctx, Discard)
}

// RemoteProduct returns the product that ran at a site, if that was a program installed in its guests.
func (p *Pool) RemoteProduct(site Site) (program transfer.Program, installed bool) {
	info, known := p.hostAt(site)
	if !known || p.installedProgram() == "" {
		return program, false
	}
	isScript := paths.Contains(p.repoRoot, p.Product.Path) // only its interpreter is installed
	return info.program, !isScript
}

// Platform returns the part of a checkpoint's key that says what a site's boxes run on.
func (p *Pool) Platform(ctx context.Context, site Site) (string, error) {
	platform, err := p.driverPlatform(ctx, site)
	if err != nil {
		return "", err
	}
	traits := drivers.TraitsOf(site.Driver)
	if !traits.SeesHostFiles && len(p.guestEnv) > 0 {
		platform += fmt.Sprintf(" guest_env %q", p.guestEnv)
	}
	// The product's digest covers a program on the host, and an image's id covers one in the image.
	if traits.SeesHostFiles || traits.GuestPerBox || p.installedProgram() == "" {
		return platform, nil
	}
	if _, known := p.hostAt(site); !known {
		lease, err := p.Acquire(ctx, site)
		if err != nil {
			return "", err
		}
		if err := lease.Release(ctx, Discard); err != nil {
			return "", err
		}
	}
	info, _ := p.hostAt(site)
	return platform + " " + info.program.SHA256, nil
}

func (p *Pool) driverPlatform(ctx context.Context, site Site) (string, error) {
	driver, err := p.drivers.Get(ctx, site.Driver)
	if err != nil {
		return "", err
	}
	return driver.Platform(ctx, site.Image)
}

// CheckSite returns an error if a site's driver or image is missing. It makes nothing.
func (p *Pool) CheckSite(ctx context.Context, site Site) error {
	_, err := p.driverPlatform(ctx, site)
	return err
}
