package guests

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// testerID is the user id and group id of User.
const testerID = 1000

// rootArchive returns the files of an image as a tar archive: busybox, two users, and the given programs.
func rootArchive(programs []string) (io.Reader, error) {
	tree := &rootTree{added: map[string]bool{}}
	tree.archive = tar.NewWriter(&tree.data)
	tree.add(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp", Mode: 0o1777}, nil)
	tree.add(&tar.Header{Typeflag: tar.TypeDir, Name: "root", Mode: 0o700}, nil)
	tree.add(&tar.Header{Typeflag: tar.TypeDir, Name: "home/" + User, Mode: 0o755, Uid: testerID, Gid: testerID}, nil)
	tree.add(&tar.Header{Typeflag: tar.TypeDir, Name: "usr/share/git-core/templates", Mode: 0o755}, nil)
	passwd := fmt.Appendf(nil, "root:x:0:0::/root:/bin/sh\n%s:x:%d:%[2]d::/home/%[1]s:/bin/sh\n", User, testerID)
	tree.add(&tar.Header{Name: "etc/passwd", Mode: 0o644}, passwd)
	tree.add(&tar.Header{Name: "etc/group", Mode: 0o644}, fmt.Appendf(nil, "root:x:0:\n%s:x:%d:\n", User, testerID))
	tree.addBusybox()
	for _, program := range programs {
		tree.addProgram(program)
	}
	return &tree.data, errors.Join(tree.err, tree.archive.Close())
}

// rootTree writes an image's files to a tar archive. Its methods collect their errors in err.
type rootTree struct {
	data    bytes.Buffer
	archive *tar.Writer
	added   map[string]bool
	err     error
}

// add adds an entry, unless the archive has one of that name: programs share libraries.
func (t *rootTree) add(header *tar.Header, content []byte) {
	header.Name = strings.TrimPrefix(header.Name, "/")
	if t.added[header.Name] {
		return
	}
	t.added[header.Name] = true
	header.Size = int64(len(content))
	t.err = errors.Join(t.err, t.archive.WriteHeader(header))
	_, err := t.archive.Write(content)
	t.err = errors.Join(t.err, err)
}

func (t *rootTree) addFile(from, to string) {
	content, err := os.ReadFile(from)
	t.err = errors.Join(t.err, err)
	t.add(&tar.Header{Name: to, Mode: 0o755}, content)
}

func (t *rootTree) addBusybox() {
	cmd := exec.Command("busybox", "--list")
	applets, err := output(cmd)
	t.err = errors.Join(t.err, err)
	t.addFile(cmd.Path, "bin/busybox")
	for applet := range strings.FieldsSeq(applets) {
		t.add(&tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + applet, Linkname: "busybox"}, nil)
	}
}

// libraryPath matches the path of a library in the output of ldd.
var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

// addProgram adds a program of this machine, with its shared libraries.
func (t *rootTree) addProgram(name string) {
	path, err := exec.LookPath(name)
	if err != nil {
		t.err = errors.Join(t.err, err)
		return
	}
	t.addFile(path, "usr/bin/"+name)
	libraries, err := output(exec.Command("ldd", path))
	t.err = errors.Join(t.err, err)
	for _, match := range libraryPath.FindAllStringSubmatch(libraries, -1) {
		t.addFile(match[1], match[1])
	}
	// A terminal program also needs a locale and descriptions of terminals.
	for _, pattern := range []string{"/usr/lib/locale/C.utf8/LC_CTYPE", "/lib/terminfo/[stx]/*"} {
		files, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, file := range files {
			t.addFile(file, file)
		}
	}
}
