package drivers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/journey/journey/internal/base/result"
)

// image is an image as the engine describes it.
type image struct {
	ID           string
	Os           string
	Architecture string
	ManifestType string // only Podman gives it
	Config       struct {
		Entrypoint, Cmd []string
		StopSignal      string
		User            string
	}

	foreign bool // the engine finds it only when it is told the platform
}

func (i image) platform() string { return i.Os + "-" + i.Architecture }

func (i image) fromPodman() bool { return i.ManifestType != "" }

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
		img, err := decodeInspect[image](text, err)
		if err != nil {
			return image{}, err
		}
		return d.withPlatform(ctx, img)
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

// withPlatform completes the description of an image that was built for another processor.
// Docker's containerd store describes such an image only when it is asked for that very platform.
func (d *docker) withPlatform(ctx context.Context, img image) (image, error) {
	if img.Architecture != "" {
		return img, nil
	}
	for _, platform := range []string{"linux/amd64", "linux/arm64"} {
		found, err := decodeInspect[image](d.tool.run(ctx, "image", "inspect", "--platform", platform, img.ID))
		if err == nil {
			found.ID = img.ID // the answer has the id of one manifest, by which no container can be made
			found.foreign = true
			return found, nil
		}
	}
	unknown := fmt.Errorf("the engine gives no platform for the image %s: it must be here for linux/amd64 or linux/arm64", img.ID)
	return img, cmp.Or(context.Cause(ctx), result.Unavailable(unknown))
}
