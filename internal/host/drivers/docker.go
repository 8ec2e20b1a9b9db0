package drivers

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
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
	trace    func() *os.File          // inherited by the calls that create something: see awaitCalls
	images   lazy.Map[string, image]  // by name
	uploaded lazy.Map[string, *build] // by uploadKey
}

// image is an image as the engine describes it.
type image struct {
	ID           string
	Os           string
	Architecture string
	Config       struct{ Entrypoint, Cmd []string }
}

func (i image) platform() string { return i.Os + "-" + i.Architecture }

func newDocker(d deps) Driver {
	config := d.config.Docker
	config.Image = cmp.Or(os.Getenv("JOURNEY_DOCKER_IMAGE"), config.Image)
	return &docker{config: config, tool: tool(cmp.Or(config.Command, "docker")), builds: d.builds, label: d.label, trace: d.trace}
}

func (d *docker) readiness(ctx context.Context) (Readiness, error) {
	if d.config.Image == "" {
		return Readiness{
			Tried:  true,
			Detail: "the engine answers; no image is named",
			Fix:    "for --driver docker, set image under [drivers.docker]",
		}, nil
	}
	if d.config.Pull { // asking for the image would pull it
		return untried(Docker, d.config.Image), nil
	}
	if _, err := d.image(ctx, ""); err != nil {
		return Readiness{}, err
	}
	return Readiness{Tried: true, Detail: "the engine answers, and has " + d.config.Image}, nil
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

// image returns the image of that name, or the configured one for an empty name.
func (d *docker) image(ctx context.Context, name string) (image, error) {
	name = cmp.Or(name, d.config.Image)
	if name == "" {
		return image{}, result.Unavailable(errors.New("no image is named: set image under [drivers.docker] in journey.toml, or JOURNEY_DOCKER_IMAGE"))
	}
	if err := rejectFlagLike("an image", name); err != nil {
		return image{}, err
	}
	return d.images.Get(ctx, name, func() (image, error) {
		text, err := d.inspectOrPull(ctx, name)
		if err != nil && ctx.Err() == nil {
			return image{}, result.Unavailable(err)
		}
		return decodeInspect[image](text, err)
	})
}

// inspectOrPull returns the engine's description of an image. It pulls a missing one only if the project allows that.
func (d *docker) inspectOrPull(ctx context.Context, name string) (string, error) {
	text, err := d.tool.run(ctx, "image", "inspect", name)
	if !isGone(err) {
		return text, err
	}
	if !d.config.Pull {
		return "", fmt.Errorf("the image %s is not here, and nothing is pulled unless asked: run `%s pull %s`, or set pull = true under [drivers.docker]", name, d.tool, name)
	}
	if _, err := d.tool.run(ctx, "pull", name); err != nil {
		return "", err
	}
	return d.tool.run(ctx, "image", "inspect", name)
}

// decodeInspect takes the results of an inspect call, and decodes the only item of the list that it printed.
func decodeInspect[T any](text string, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	var list []T
	if err := json.Unmarshal([]byte(text), &list); err != nil || len(list) == 0 {
		return value, fmt.Errorf("the container engine's answer is not understood: %.200s", text)
	}
	return list[0], nil
}

// isGone reports whether err is Docker's or Podman's message for something that does not exist.
func isGone(err error) bool {
	message, ok := errors.AsType[toolError](err)
	if !ok {
		return false
	}
	text := strings.ToLower(string(message))
	for _, phrase := range []string{"no such container", "no such image", "no such network", "no such object", "image not known"} {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return strings.Contains(text, "network") && strings.HasSuffix(text, "not found")
}

func (d *docker) Platform(ctx context.Context, name string) (string, error) {
	found, err := d.image(ctx, name)
	return strings.Join(slices.Concat([]string{Docker, found.ID, d.config.User}, d.config.Options), " "), err
}

func (d *docker) Create(ctx context.Context, spec Spec) (Guest, error) {
	img, err := d.image(ctx, spec.Image)
	if err != nil {
		return Guest{}, err
	}
	binary, err := d.builds.find(ctx, img.platform())
	if err != nil {
		return Guest{}, err
	}
	// These calls run to their end even if ctx ends, so that we know which container to remove.
	createCtx, cancel := uninterrupted(ctx)
	defer cancel()
	id, err := d.tool.runWith(createCtx, d.createArgs(spec, img, binary), nil, d.trace())
	if err != nil {
		return Guest{}, err
	}
	guest := Guest{Driver: Docker, ID: id, Dir: containerDir}
	err = d.upload(createCtx, guest, binary)
	if err == nil && ctx.Err() == nil {
		if startErr := d.Start(createCtx, guest); startErr != nil {
			err = binary.explain(ctx, startErr)
		}
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return Guest{}, errors.Join(err, d.Remove(ctx, guest))
	}
	d.uploaded.Set(uploadKey(guest), binary)
	return guest, nil
}

// createArgs returns the arguments of `docker create`. The container's first process is our binary: see hold.
func (d *docker) createArgs(spec Spec, img image, binary *build) []string {
	name := strings.TrimSuffix("journey-"+box.NewID()+"-"+spec.Lab, "-")
	args := []string{"create", "--name", name, "--label", labelKey + "=" + d.label().withRun(spec.Run).String()}
	if d.config.User != "" {
		args = append(args, "--user", d.config.User)
	}
	if spec.Network.ID != "" {
		args = append(args, "--network", spec.Network.ID, "--network-alias", spec.Lab, "--hostname", spec.Lab)
	}
	for _, mount := range spec.Mounts {
		args = append(args, "--mount", mountOption(mount))
	}
	command := spec.Command
	if command == nil && spec.Lab != "" {
		command = slices.Concat(img.Config.Entrypoint, img.Config.Cmd)
	}
	args = append(args, d.config.Options...)
	args = append(args, "--entrypoint", path.Join(containerDir, binary.name), img.ID, GuestMode, holdVerb)
	return append(args, command...)
}

// mountOption returns the value of --mount, which the engine reads as a line of CSV.
func mountOption(mount Mount) string {
	fields := []string{"type=bind", "source=" + mount.From, "target=" + mount.To}
	if !mount.Writable {
		fields = append(fields, "readonly")
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // writing to a Builder cannot fail
	return strings.TrimSuffix(line.String(), "\n")
}
