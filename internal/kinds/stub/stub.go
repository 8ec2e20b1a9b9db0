// Package stub fakes programs and spies on real ones.
//
// A stub is this binary under the program's name, in a folder that is first on
// the box's PATH. It is a file of its own, not a script or a symbolic link, so it
// needs no shell, keeps the caller's argv[0], and finds its behaviour from where
// it lies, whatever the caller does to the environment.
package stub

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// binName is the folder whose name tells this binary that it runs as a stub.
const binName = "journey-stubs.v1"

// Behaviour is what a stub does when it is called.
type Behaviour struct {
	Stdout, Stderr string
	Returncode     int
	Passthrough    bool
	// DrainStdin makes a fake read its input to the end, however long that takes.
	DrainStdin bool
}

// Dir is the folder that holds one box's stubs and their calls.
type Dir string

// Bin is the folder to put on PATH.
func (d Dir) Bin() string { return filepath.Join(string(d), binName) }

func (d Dir) calls(program string) string {
	return filepath.Join(string(d), "calls", program)
}

func (d Dir) behaviour(program string) string {
	return filepath.Join(string(d), "behaviours", program)
}

// Install makes program a stub, from the binary self. Installing it again
// changes what it does and keeps its calls.
func (d Dir) Install(self, program string, b Behaviour) error {
	for _, dir := range []string{d.Bin(), d.calls(program), filepath.Dir(d.behaviour(program))} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if err := store(d.behaviour(program), b); err != nil {
		return err
	}
	// Links cannot cross file systems, so the box gets at most one copy, and its stubs link to that.
	binary := filepath.Join(string(d), "binary")
	if _, err := os.Stat(binary); err != nil {
		if err := linkOrCopy(self, binary); err != nil {
			return err
		}
	}
	if err := os.Link(binary, filepath.Join(d.Bin(), program)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func linkOrCopy(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	if os.Link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// Main acts as the stub when this binary was started as one, and says whether it was.
func Main() (code int, isStub bool) {
	self, err := os.Executable()
	if err != nil || filepath.Base(filepath.Dir(self)) != binName {
		return 0, false
	}
	if os.Args[0] == witnessName {
		return runWitness(), true
	}
	code, err = act(self)
	if err != nil {
		fmt.Fprintf(os.Stderr, "journey: the stub %s: %v\n", filepath.Base(self), err)
	}
	return code, true
}

// cannotRun is the shell's code for a program that is there and does not start.
const cannotRun = 126

func act(self string) (int, error) {
	dir, program := Dir(filepath.Dir(filepath.Dir(self))), filepath.Base(self)
	var b Behaviour
	if err := load(dir.behaviour(program), &b); err != nil {
		return cannotRun, err
	}
	if b.Passthrough {
		return spy(self, dir.calls(program))
	}
	call, err := begin(dir.calls(program), self)
	if err != nil {
		return cannotRun, err
	}
	if b.DrainStdin {
		_, _ = io.Copy(call, os.Stdin)
	} else {
		glanceAtStdin(call)
	}
	if err := call.end(b.Returncode); err != nil {
		return cannotRun, err
	}
	_, _ = os.Stdout.WriteString(b.Stdout)
	_, _ = os.Stderr.WriteString(b.Stderr)
	return b.Returncode, nil
}

// store replaces a file at once, so that a concurrent reader never sees half of it.
func store(path string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func load(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}
