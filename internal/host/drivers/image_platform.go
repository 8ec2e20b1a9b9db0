package drivers

import "context"

// ImageInspector is a driver that can tell what an image runs on without making a guest.
type ImageInspector interface {
	// ImagePlatform returns a platform such as linux-arm64. An empty image means the configured one.
	ImagePlatform(ctx context.Context, image string) (string, error)
}

func (d *docker) ImagePlatform(ctx context.Context, name string) (string, error) {
	found, err := d.image(ctx, name)
	if err != nil {
		return "", err
	}
	return found.platform(), nil
}
