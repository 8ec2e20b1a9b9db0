package transfer

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/untar"
	"github.com/journey/journey/internal/host/worker"
)

// Place is a path in a worker's open box, or on the host if Worker is nil.
type Place struct {
	Worker *worker.Client
	Path   string
}

// Copy describes the copy of one file or folder into a box.
type Copy struct {
	From, To Place
	// Replace allows the copy to overwrite files, or with MergeKeys, members of the object.
	Replace bool
	// MergeKeys, if set, copies only these members of a JSON object into the object at To.
	MergeKeys []string
	// OnSecret, if set, makes the copy sensitive. It is called with each value that must be masked.
	OnSecret func(value string)
	// RestoreOnClose undoes a sensitive copy outside the box's folders when the box closes. It is for a guest that outlives its box.
	RestoreOnClose bool
	// Stays leaves the files of a sensitive copy in a box that is kept, and lists them there for Logins.
	Stays bool
	// OnLinkOut, if set, is called for each symlink that is copied as one, and leads out of what was copied.
	OnLinkOut func(name, target string)
}

// Refusal is the error for a copy that the files in a box do not allow, such as one onto an existing file.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Run makes the copy. It reads and checks the whole source before it writes anything.
func (c Copy) Run(ctx context.Context) error {
	source, err := newSpool(c.OnSecret != nil)
	if err != nil {
		return err
	}
	defer source.close()
	if err := c.read(ctx, source); err != nil {
		return err
	}
	request := putRequest{
		To:             c.To.Path,
		Name:           filepath.Base(c.From.Path),
		Sensitive:      c.OnSecret != nil,
		RestoreOnClose: c.RestoreOnClose,
		Stays:          c.Stays,
		Replace:        c.Replace,
		MergeKeys:      c.MergeKeys,
	}
	stream := source.reader()
	if len(c.MergeKeys) > 0 {
		chosen, mode, err := readKeys(stream, c.From.Path, c.MergeKeys)
		if err != nil {
			return Refusal(err.Error())
		}
		stream, err = chosen.stream(mode)
		if err != nil {
			return err
		}
	}
	if err := c.inspect(stream, &request); err != nil {
		return Refusal(err.Error())
	}
	if _, err := stream.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return asRefusal(putOp.Stream(ctx, c.To.Worker, request, stream, nil))
}

// read writes the stream of c.From to source.
func (c Copy) read(ctx context.Context, source *spool) error {
	if c.From.Worker == nil {
		// Dotfile managers keep a login elsewhere, and link to it. A box's links are not the user's word, and are never followed.
		return pack(ctx, source, c.From.Path, packOptions{followOut: c.OnSecret != nil})
	}
	return asRefusal(getOp.Stream(ctx, c.From.Worker, c.From.Path, nil, source))
}

// inspect checks a stream, fills in the request's Folder and Absent, and reports the secrets of a sensitive copy.
func (c Copy) inspect(stream io.Reader, request *putRequest) error {
	leavesGuest := c.From.Worker != nil && c.From.Worker.Remote && !c.To.Worker.Remote
	limit := int64(maxBytes)
	if c.OnSecret != nil {
		limit = maxSensitiveBytes
	}
	return eachEntry(stream, limit, func(entry untar.Entry) error {
		header := entry.Header
		if entry.IsDir() {
			request.Folder = true
			return nil
		}
		leadsOut := header.Typeflag == tar.TypeSymlink && !staysInside(header.Name, header.Linkname)
		if leadsOut && leavesGuest {
			return fmt.Errorf("refusing the guest's symlink %q, which leads out of what was copied, to %q", header.Name, header.Linkname)
		}
		if leadsOut && c.OnLinkOut != nil {
			c.OnLinkOut(header.Name, header.Linkname)
		}
		if !c.Replace && len(c.MergeKeys) == 0 {
			request.Absent = append(request.Absent, header.Name)
		}
		if c.OnSecret == nil {
			return nil
		}
		data, err := io.ReadAll(entry.Content)
		for _, value := range secretValues(data) {
			c.OnSecret(value)
		}
		return err
	})
}

// asRefusal turns the reply of getOp or putOp into an error.
func asRefusal(reason string, err error) error {
	if err == nil && reason != "" {
		return Refusal(reason)
	}
	return err
}

// staysInside reports whether the symlink with this name and target points below the top of its stream.
// A ".." may only begin the target, because after another symlink it could lead anywhere.
func staysInside(name, target string) bool {
	parts := strings.Split(target, "/")
	for len(parts) > 0 && parts[0] == ".." {
		parts = parts[1:]
	}
	return !path.IsAbs(target) && !slices.Contains(parts, "..") && filepath.IsLocal(path.Join(path.Dir(name), target))
}
