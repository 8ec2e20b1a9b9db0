package drivers

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// containerDir holds the worker and the boxes in a container of ours.
const containerDir = "/journey"

// docker drives Docker's command line, or one that is like it. Nothing of the host is
// mounted to carry the worker, so the engine may be on another machine.
type docker struct {
	config   DockerConfig
	tool     tool
	builds   *builds
	label    func() label
	trace    func() *os.File // for the calls that make something to hold: see awaitCalls
	images   memo[image]
	uploaded memo[*build] // by container and folder
}

type image struct {
	ID           string
	Os           string
	Architecture string
	Config       struct{ Entrypoint, Cmd []string }
}

func newDocker(d deps) Driver {
	config := d.config.Docker
	config.Image = cmp.Or(os.Getenv("JOURNEY_DOCKER_IMAGE"), config.Image)
	return &docker{config: config, tool: tool(cmp.Or(config.Command, "docker")), builds: d.builds, label: d.label, trace: d.trace}
}

func (d *docker) readiness(ctx context.Context) (Readiness, error) {
	if d.config.Image == "" || d.config.Pull {
		return Readiness{Guest: d.config.Image, Tried: d.config.Image == ""}, nil
	}
	_, err := d.image(ctx, "")
	return Readiness{Guest: d.config.Image, Tried: true}, err
}

func (d *docker) check(ctx context.Context) error {
	if _, err := exec.LookPath(string(d.tool)); err != nil {
		return fmt.Errorf("%s is not on PATH: install it, or set command under [drivers.docker]", d.tool)
	}
	if _, err := d.tool.run(ctx, "version"); err != nil {
		return fmt.Errorf("the container engine does not answer: start it, or check DOCKER_HOST and your rights to it (%w)", err)
	}
	return nil
}

func (d *docker) image(ctx context.Context, name string) (image, error) {
	if name = cmp.Or(name, d.config.Image); name == "" {
		return image{}, result.Unavailable(errors.New("no image is named: set image under [drivers.docker] in journey.toml, or JOURNEY_DOCKER_IMAGE"))
	}
	if err := notAnOption("an image", name); err != nil {
		return image{}, err
	}
	return d.images.get(name, func() (image, error) {
		text, err := d.tool.run(ctx, "image", "inspect", name)
		if isGone(err) && d.config.Pull {
			if _, err = d.tool.run(ctx, "pull", name); err == nil {
				text, err = d.tool.run(ctx, "image", "inspect", name)
			}
		}
		switch {
		case isGone(err) && !d.config.Pull:
			err = fmt.Errorf("the image %s is not here, and nothing is pulled unless asked: run `%s pull %s`, or set pull = true under [drivers.docker]", name, d.tool, name)
			fallthrough
		case err != nil && ctx.Err() == nil:
			return image{}, result.Unavailable(err)
		}
		return first[image](text, err)
	})
}

// first decodes the list of one that inspect prints.
func first[T any](text string, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	var list []T
	if err := json.Unmarshal([]byte(text), &list); err != nil || len(list) == 0 {
		return value, fmt.Errorf("the container engine's answer is not understood: %.200s", text)
	}
	return list[0], nil
}

// isGone knows Docker's and Podman's words for a thing that is not there.
func isGone(err error) bool {
	var said complaint
	if !errors.As(err, &said) {
		return false
	}
	text := strings.ToLower(string(said))
	return slices.ContainsFunc([]string{"no such container", "no such image", "no such network", "no such object", "image not known"},
		func(words string) bool { return strings.Contains(text, words) }) ||
		strings.Contains(text, "network") && strings.HasSuffix(text, "not found")
}

func (d *docker) Platform(ctx context.Context, name string) (string, error) {
	found, err := d.image(ctx, name)
	return strings.Join(slices.Concat([]string{Docker, found.ID, d.config.User}, d.config.Options), " "), err
}

func (d *docker) Create(ctx context.Context, spec Spec) (Guest, error) {
	found, err := d.image(ctx, spec.Image)
	if err != nil {
		return Guest{}, err
	}
	binary, err := d.builds.find(found.Os + "-" + found.Architecture)
	if err != nil {
		return Guest{}, err
	}
	creating, cancel := settled(ctx)
	defer cancel()
	id, err := d.tool.call(creating, d.createArgs(spec, found, binary), nil, d.trace())
	if err != nil {
		return Guest{}, err
	}
	guest := Guest{Driver: Docker, ID: id, Dir: containerDir}
	if err = d.upload(creating, guest, binary); err == nil && ctx.Err() == nil {
		if err = d.Start(creating, guest); err != nil {
			err = binary.explain(ctx, err)
		}
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return Guest{}, errors.Join(err, d.Remove(ctx, guest))
	}
	_, err = d.uploaded.get(guest.ID+guest.Dir, func() (*build, error) { return binary, nil })
	return guest, err
}

func (d *docker) createArgs(spec Spec, found image, binary *build) []string {
	args := []string{"create", "--name", strings.TrimSuffix("journey-"+box.NewID()+"-"+spec.Lab, "-"), "--label", labelKey + "=" + d.label().of(spec.Run).String()}
	if d.config.User != "" {
		args = append(args, "--user", d.config.User)
	}
	if spec.Network.ID != "" {
		args = append(args, "--network", spec.Network.ID, "--network-alias", spec.Lab, "--hostname", spec.Lab)
	}
	for _, mount := range spec.Mounts {
		fields := []string{"type=bind", "source=" + mount.From, "target=" + mount.To}
		if !mount.Writable {
			fields = append(fields, "readonly")
		}
		var line strings.Builder
		_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // a Builder takes everything
		args = append(args, "--mount", strings.TrimSuffix(line.String(), "\n"))
	}
	command := spec.Command
	if command == nil && spec.Lab != "" {
		command = slices.Concat(found.Config.Entrypoint, found.Config.Cmd)
	}
	return slices.Concat(args, d.config.Options, []string{"--entrypoint", path.Join(containerDir, binary.name), found.ID, guestMode, holdVerb}, command)
}

// upload needs nothing in the container, not even that it runs.
func (d *docker) upload(ctx context.Context, guest Guest, binary *build) error {
	var head strings.Builder
	archive := tar.NewWriter(&head)
	err := errors.Join(
		archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: guest.Dir[1:] + "/", Mode: 0o1777}),
		archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: path.Join(guest.Dir[1:], binary.name), Mode: 0o755, Size: binary.size}))
	if err != nil {
		return err
	}
	const block = 512 // the content is padded to one, and two empty ones end the archive
	tail := strings.Repeat("\x00", int(-binary.size&(block-1))+2*block)
	_, err = d.tool.call(ctx, []string{"cp", "-", guest.ID + ":/"}, io.MultiReader(strings.NewReader(head.String()), binary.content(), strings.NewReader(tail)))
	return err
}

// binary gives the worker of a container that an earlier run, or someone else, may have made.
func (d *docker) binary(ctx context.Context, guest Guest) (*build, error) {
	return d.uploaded.get(guest.ID+guest.Dir, func() (*build, error) {
		found, err := d.inspect(ctx, guest.ID)
		if err != nil {
			return nil, err
		}
		of, err := first[image](d.tool.run(ctx, "image", "inspect", found.Image))
		if err != nil {
			return nil, err
		}
		binary, err := d.builds.find(of.Os + "-" + of.Architecture)
		if err != nil || found.Path == path.Join(guest.Dir, binary.name) {
			return binary, err
		}
		if !guest.Foreign {
			if _, err := d.tool.run(ctx, "exec", guest.ID, path.Join(guest.Dir, binary.name), guestMode, presentVerb); err == nil {
				return binary, nil
			}
		}
		return binary, d.upload(ctx, guest, binary)
	})
}

func (d *docker) execArgv(guest Guest, binary *build, flags string, args ...string) []string {
	argv := []string{string(d.tool), "exec", flags, "--env", "JOURNEY_BOXES=" + path.Join(guest.Dir, "boxes")}
	if guest.User != "" {
		argv = append(argv, "--user", guest.User)
	}
	return slices.Concat(argv, []string{guest.ID, path.Join(guest.Dir, binary.name)}, args)
}

func (d *docker) Worker(ctx context.Context, guest Guest) (*worker.Client, error) {
	binary, err := d.binary(ctx, guest)
	if err != nil {
		return nil, err
	}
	return binary.connect(ctx, d.execArgv(guest, binary, "-i", workerMode))
}

func (d *docker) Command(ctx context.Context, guest Guest, terminal bool, args ...string) (*exec.Cmd, error) {
	binary, err := d.binary(ctx, guest)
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
