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
	"sync/atomic"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// containerDir holds the worker and the boxes in a container of ours.
const containerDir = "/journey"

// mountsContainerDir matches the value of an option that mounts something there already.
var mountsContainerDir = lazy.Regexp(`(^|[:=])` + containerDir + `($|[:,])`)

// docker drives Docker's command line, or one that is like it. It needs nothing
// of the host to be mounted, so the engine may be on another machine.
type docker struct {
	config   DockerConfig
	tool     tool
	builds   *builds
	label    func() label
	trace    func() *os.File          // inherited by the calls that create something: see awaitCalls
	images   lazy.Map[string, image]  // by name
	uploaded lazy.Map[string, *build] // by uploadKey
	made     lazy.Map[string, bool]   // the ids of the containers that this process created

	attached        lazy.Map[string, *worker.Client] // by container id: see takeAttached
	shortcutsFailed atomic.Bool                      // a container could be made only in the plain way
}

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
	// A run needs its image next, and an answer about that shows as well that the engine is there.
	if !d.config.Pull {
		if _, err := d.image(ctx, ""); err == nil {
			return nil
		}
	}
	if _, err := d.tool.run(ctx, "version"); err != nil {
		return fmt.Errorf("the container engine does not answer: start it, or check DOCKER_HOST and your rights to it (%w)", err)
	}
	return nil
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
	if d.shortcutsFailed.Load() {
		return d.create(ctx, spec, img, binary, shortcuts{})
	}
	short := shortcuts{mountFrom: d.mountSource(ctx, binary), attached: d.canStartAttached(spec, img)}
	guest, err := d.create(ctx, spec, img, binary, short)
	if err == nil || short == (shortcuts{}) || ctx.Err() != nil || errors.Is(err, ErrNotRemoved) {
		return guest, err
	}
	// Only by trying do we learn whether the engine sees our files: it may be in a virtual machine, or we in a container.
	guest, err = d.create(ctx, spec, img, binary, shortcuts{})
	if err == nil {
		d.shortcutsFailed.Store(true)
	}
	return guest, err
}

// shortcuts are what makes a new container quicker than the plain way, which is to upload
// the worker and to run it with `docker exec`.
type shortcuts struct {
	mountFrom string // the file to mount as the worker: see docker_mount.go
	attached  bool   // see docker_attached.go
}

// create makes a container and starts it.
func (d *docker) create(ctx context.Context, spec Spec, img image, binary *build, short shortcuts) (Guest, error) {
	// These calls run to their end even if ctx ends, so that we know which container to remove.
	createCtx, cancel := uninterrupted(ctx)
	defer cancel()
	id, err := d.tool.runWith(createCtx, d.createArgs(spec, img, binary, short), nil, d.trace())
	if err != nil {
		return Guest{}, err
	}
	d.made.Set(id, true)
	guest := Guest{Driver: Docker, ID: id, Dir: containerDir}
	switch {
	case short.mountFrom == "":
		err = d.upload(createCtx, guest, binary)
	case !d.runsAsRoot(img):
		err = d.shareDir(createCtx, guest)
	}
	if err == nil && ctx.Err() == nil {
		if short.attached {
			err = d.startAttached(createCtx, guest, binary)
		} else if _, startErr := d.tool.run(createCtx, "start", id); startErr != nil {
			err = binary.explain(ctx, startErr)
		}
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return Guest{}, errors.Join(explainLimit(err), d.Remove(ctx, guest))
	}
	d.uploaded.Set(uploadKey(guest), binary)
	return guest, nil
}

// explainLimit adds the way out to a failure to set a container's resource limit. Podman's defaults are above what many hosts allow.
func explainLimit(err error) error {
	if !strings.Contains(err.Error(), "rlimit") {
		return err
	}
	const options = `options = ["--ulimit", "nofile=1024:1024", "--ulimit", "nproc=4096:4096"]`
	return fmt.Errorf("%w\nthe container's limits may be above this machine's: lower them under [drivers.docker], as in %s", err, options)
}

// createArgs returns the arguments of `docker create`. The container's first process is our binary: see hold.
func (d *docker) createArgs(spec Spec, img image, binary *build, short shortcuts) []string {
	entrypoint := path.Join(containerDir, binary.name)
	name := strings.TrimSuffix("journey-"+box.NewID()+"-"+spec.Lab, "-")
	args := []string{"create", "--name", name, "--label", labelKey + "=" + d.label().withRun(spec.Run).String()}
	// A volume is faster than the container's own layer, to copy the worker into and to work in.
	if !d.hasOwnVolume() {
		args = append(args, "--mount", "type=volume,target="+containerDir)
	}
	if short.mountFrom != "" {
		args = append(args, "--mount", mountOption(Mount{From: short.mountFrom, To: entrypoint}))
	}
	if short.attached {
		args = append(args, attachedArgs...)
	}
	if img.foreign {
		args = append(args, "--platform", img.Os+"/"+img.Architecture)
	}
	if d.config.User != "" {
		args = append(args, "--user", d.config.User)
	}
	if spec.Network.ID != "" {
		args = append(args, "--network", spec.Network.ID, "--network-alias", spec.Lab, "--hostname", spec.Lab)
	} else if img.fromPodman() && optionValue(d.config.Options, "--network", "--net") == "" {
		// On its default network, a container of rootless Podman could not join that of its labs.
		args = append(args, "--network", "bridge")
	}
	for _, port := range spec.Publish {
		args = append(args, "--publish", fmt.Sprintf("127.0.0.1::%d", port))
	}
	for _, mount := range spec.Mounts {
		args = append(args, "--mount", mountOption(mount))
	}
	command := spec.Command
	if command == nil && spec.Lab != "" {
		command = slices.Concat(img.Config.Entrypoint, img.Config.Cmd)
	}
	args = append(args, d.config.Options...)
	args = append(args, "--entrypoint", entrypoint, img.ID, GuestMode, holdVerb)
	if name := cmp.Or(optionValue(d.config.Options, "--stop-signal"), img.Config.StopSignal); name != "" {
		args = append(args, stopSignalFlag+name)
	}
	if short.attached {
		return append(args, workerFlag)
	}
	return append(args, command...)
}

// hasOwnVolume reports whether the project's options mount something at containerDir.
func (d *docker) hasOwnVolume() bool {
	return slices.ContainsFunc(d.config.Options, mountsContainerDir().MatchString)
}

// optionValue returns the last value that options give to a flag with one of those names, or "".
func optionValue(options []string, names ...string) (value string) {
	for i, option := range options {
		name, rest, joined := strings.Cut(option, "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			value = rest
		case i+1 < len(options):
			value = options[i+1]
		}
	}
	return value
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
