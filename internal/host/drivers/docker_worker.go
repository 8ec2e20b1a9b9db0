package drivers

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/worker"
)

// uploadKey identifies one upload. Each attachment to a container has a folder of its own.
func uploadKey(guest Guest) string { return guest.ID + guest.Dir }

// binaryPath returns where binary is in a container.
func binaryPath(guest Guest, binary *build) string { return path.Join(guest.Dir, binary.name) }

// upload copies binary into a container with `docker cp`, which needs no tools there and works before it starts.
func (d *docker) upload(ctx context.Context, guest Guest, binary *build) error {
	// The tar archive is put together from its parts, so that the binary is streamed.
	dir := dirHeader(guest)
	var headers strings.Builder
	archive := tar.NewWriter(&headers)
	err := errors.Join(
		archive.WriteHeader(dir),
		archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: path.Join(dir.Name, binary.name), Mode: 0o755, Size: binary.size}))
	if err != nil {
		return err
	}
	// The content is padded to a whole block, and two empty blocks end the archive.
	const block = 512
	padding := (block - int(binary.size%block)) % block
	trailer := strings.Repeat("\x00", padding+2*block)
	stream := io.MultiReader(strings.NewReader(headers.String()), binary.content(), strings.NewReader(trailer))
	_, err = d.tool.runWith(ctx, []string{"cp", "-", guest.ID + ":/"}, stream)
	return err
}

// shareDir lets every user write to the guest's folder, as upload does besides.
func (d *docker) shareDir(ctx context.Context, guest Guest) error {
	var stream bytes.Buffer
	archive := tar.NewWriter(&stream)
	if err := errors.Join(archive.WriteHeader(dirHeader(guest)), archive.Close()); err != nil {
		return err
	}
	_, err := d.tool.runWith(ctx, []string{"cp", "-", guest.ID + ":/"}, &stream)
	return err
}

func dirHeader(guest Guest) *tar.Header {
	return &tar.Header{Typeflag: tar.TypeDir, Name: strings.TrimPrefix(guest.Dir, "/") + "/", Mode: 0o1777}
}

// binaryFor returns the journey binary that an existing container can run.
func (d *docker) binaryFor(ctx context.Context, container inspected) (*build, error) {
	img, err := decodeInspect[image](d.tool.run(ctx, "image", "inspect", container.Image))
	if err != nil {
		return nil, err
	}
	if img, err = d.withPlatform(ctx, img); err != nil {
		return nil, err
	}
	return d.builds.find(ctx, img.platform())
}

// ensureBinary returns the journey binary for a container, and uploads it if the container lacks it.
// That happens when another version of journey, or someone else, made the container.
func (d *docker) ensureBinary(ctx context.Context, guest Guest) (*build, error) {
	return d.uploaded.Get(ctx, uploadKey(guest), func() (*build, error) {
		container, err := d.inspect(ctx, guest.ID)
		if err != nil {
			return nil, err
		}
		binary, err := d.binaryFor(ctx, container)
		if err != nil {
			return nil, err
		}
		isEntrypoint := container.Path == binaryPath(guest, binary)
		if isEntrypoint || d.uploadedEarlier(ctx, guest, binary) {
			return binary, nil
		}
		d.restoreMount(ctx, container)
		return binary, d.upload(ctx, guest, binary)
	})
}

// uploadedEarlier reports whether an earlier run has put binary into a container of ours.
func (d *docker) uploadedEarlier(ctx context.Context, guest Guest, binary *build) bool {
	if guest.Foreign {
		return false
	}
	_, err := d.tool.run(ctx, "exec", guest.ID, binaryPath(guest, binary), GuestMode, presentVerb)
	return err == nil
}

// boxesVariable returns the entry of a worker's environment that puts its boxes in dir.
func boxesVariable(dir string) string { return "JOURNEY_BOXES=" + path.Join(dir, "boxes") }

// execArgv returns the `docker exec` command that runs binary with args.
func (d *docker) execArgv(guest Guest, binary *build, flags string, args ...string) []string {
	argv := []string{string(d.tool), "exec", flags, "--env", boxesVariable(guest.Dir)}
	if guest.User != "" {
		argv = append(argv, "--user", guest.User)
	}
	return slices.Concat(argv, []string{guest.ID, binaryPath(guest, binary)}, args)
}

func (d *docker) Worker(ctx context.Context, guest Guest) (*worker.Client, error) {
	if client := d.takeAttached(guest); client != nil {
		return client, nil
	}
	binary, err := d.ensureBinary(ctx, guest)
	if err != nil {
		return nil, err
	}
	return binary.connect(ctx, d.execArgv(guest, binary, "-i", WorkerMode))
}

func (d *docker) Command(ctx context.Context, guest Guest, terminal bool, args ...string) (*exec.Cmd, error) {
	binary, err := d.ensureBinary(ctx, guest)
	if err != nil {
		return nil, err
	}
	flags := "-i"
	if terminal {
		flags = "-it"
	}
	argv := d.execArgv(guest, binary, flags, args...)
	return exec.Command(argv[0], argv[1:]...), nil
}
