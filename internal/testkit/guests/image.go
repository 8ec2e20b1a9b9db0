// Package guests makes real guests for tests and benchmarks, from what this machine
// has installed: a container image, a private sshd, and a stand-in limactl in front of it.
package guests

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/journey/journey/internal/host/box"
)

// User is the image's user besides root. Its home is /home/tester.
const User = "tester"

const testerID = 1000

// Image is a container image that is the caller's to remove.
type Image struct {
	Name string
	lock *os.File // see Alone
}

// ImageSpec says what an image has beyond a static busybox.
type ImageSpec struct {
	Programs []string // of this machine, copied with their libraries
	Changes  []string // Dockerfile instructions, such as CMD ["httpd", "-f"]
}

// MakeImage imports an image, so that no registry is needed.
func MakeImage(spec ImageSpec) (*Image, error) {
	tree := &rootTree{has: map[string]bool{}}
	tree.archive = tar.NewWriter(&tree.data)
	tree.add(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp", Mode: 0o1777}, nil)
	tree.add(&tar.Header{Typeflag: tar.TypeDir, Name: "root", Mode: 0o700}, nil)
	tree.add(&tar.Header{Typeflag: tar.TypeDir, Name: "home/" + User, Mode: 0o755, Uid: testerID, Gid: testerID}, nil)
	tree.add(&tar.Header{Typeflag: tar.TypeDir, Name: "usr/share/git-core/templates", Mode: 0o755}, nil)
	tree.add(&tar.Header{Name: "etc/passwd", Mode: 0o644}, fmt.Appendf(nil, "root:x:0:0::/root:/bin/sh\n%s:x:%d:%[2]d::/home/%[1]s:/bin/sh\n", User, testerID))
	tree.add(&tar.Header{Name: "etc/group", Mode: 0o644}, fmt.Appendf(nil, "root:x:0:\n%s:x:%d:\n", User, testerID))
	tree.busybox()
	for _, program := range spec.Programs {
		tree.program(program)
	}
	if err := errors.Join(tree.err, tree.archive.Close()); err != nil {
		return nil, fmt.Errorf("making an image: %w", err)
	}
	lock, err := lockEngine(syscall.LOCK_SH)
	if err != nil {
		return nil, err
	}
	image := &Image{Name: "journey-test:" + box.NewID(), lock: lock}
	args := []string{"import", "--change", "ENV PATH=/usr/bin:/bin", "--message", image.Name}
	for _, change := range spec.Changes {
		args = append(args, "--change", change)
	}
	cmd := exec.Command("docker", append(args, "-", image.Name)...)
	cmd.Stdin = &tree.data
	if _, err := run(cmd); err != nil {
		image.unlock()
		return nil, err
	}
	return image, nil
}

// Remove removes the image. It fails while a container of it is left.
func (i *Image) Remove() error {
	defer i.unlock()
	_, err := Docker("rmi", i.Name)
	return err
}

// Docker runs docker, and gives what it printed.
func Docker(args ...string) (string, error) { return run(exec.Command("docker", args...)) }

func run(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// rootTree is an image's files. It keeps its errors until the end.
type rootTree struct {
	data    bytes.Buffer
	archive *tar.Writer
	has     map[string]bool
	err     error
}

func (t *rootTree) add(header *tar.Header, content []byte) {
	if header.Name = strings.TrimPrefix(header.Name, "/"); t.has[header.Name] {
		return
	}
	t.has[header.Name], header.Size = true, int64(len(content))
	t.err = errors.Join(t.err, t.archive.WriteHeader(header))
	_, err := t.archive.Write(content)
	t.err = errors.Join(t.err, err)
}

func (t *rootTree) copy(from, to string) {
	content, err := os.ReadFile(from)
	t.err = errors.Join(t.err, err)
	t.add(&tar.Header{Name: to, Mode: 0o755}, content)
}

func (t *rootTree) busybox() {
	cmd := exec.Command("busybox", "--list")
	applets, err := run(cmd)
	t.err = errors.Join(t.err, err)
	t.copy(cmd.Path, "bin/busybox")
	for applet := range strings.FieldsSeq(applets) {
		t.add(&tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + applet, Linkname: "busybox"}, nil)
	}
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

func (t *rootTree) program(name string) {
	path, err := exec.LookPath(name)
	if err != nil {
		t.err = errors.Join(t.err, err)
		return
	}
	t.copy(path, "usr/bin/"+name)
	libraries, err := run(exec.Command("ldd", path))
	t.err = errors.Join(t.err, err)
	for _, match := range libraryPath.FindAllStringSubmatch(libraries, -1) {
		t.copy(match[1], match[1])
	}
	// What a terminal program reads as it starts.
	for _, pattern := range []string{"/usr/lib/locale/C.utf8/LC_CTYPE", "/lib/terminfo/[stx]/*"} {
		files, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, file := range files {
			t.copy(file, file)
		}
	}
}
