// Package stub fakes programs and spies on real ones.
//
// A stub is a hard link to the running binary, named after the program, in a folder
// that comes first on the box's PATH. It is not a script or a symbolic link, so it
// needs no shell, keeps the caller's argv[0], and finds its Behaviour from its own
// path, whatever the caller does to the environment. The binary may have any name,
// and must call Main before it reads its arguments.
//
// A fake prints a fixed output and exits. A spy runs the real program, and passes on
// its input, signals and exit status. Both record each call, which Dir.Calls returns.
//
// Under a spy the program keeps its argv[0], environment, open files, terminal and process group,
// and input that it does not read stays for the next reader. What still differs:
//
//   - The pid that the caller knows is the spy's. SIGSTOP to it stops only the spy, and PIPE, SEGV
//     and real-time signals to it are not passed on.
//   - Of the signals that a caller ignores, only HUP, INT and those of job control stay ignored.
//   - A child that outlives the program finds the end of a piped input.
//   - On macOS a spy does not record piped input, and a fake consumes its input.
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

// binDirName is the name of the folder that holds the stubs. A binary that is started from such a folder acts
// as a stub.
const binDirName = "journey-stubs.v1"

// Behaviour is what a stub does when it is called.
type Behaviour struct {
	Stdout, Stderr string
	Returncode     int
	// Passthrough makes the stub a spy, which runs the real program.
	Passthrough bool
	// DrainStdin makes a fake read its input to the end, however long that takes.
	DrainStdin bool
}

// Dir is the folder that holds one box's stubs and their calls.
type Dir string

// Bin returns the folder to put on PATH.
func (d Dir) Bin() string { return filepath.Join(string(d), binDirName) }

func (d Dir) callsDir(program string) string {
	return filepath.Join(string(d), "calls", program)
}

func (d Dir) behaviourFile(program string) string {
	return filepath.Join(string(d), "behaviours", program)
}

// Install creates a stub for program from the binary at self. Installing it again changes its behaviour and
// keeps its calls. After the first Install in a Dir, self is no longer needed.
func (d Dir) Install(self, program string, b Behaviour) error {
	for _, dir := range []string{d.Bin(), d.callsDir(program), filepath.Dir(d.behaviourFile(program))} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if err := writeGob(d.behaviourFile(program), b); err != nil {
		return err
	}
	return Link(self, string(d), filepath.Join(d.Bin(), program))
}

// Link makes path a hard link to the binary at self, unless it exists. Hard links
// cannot cross file systems, so dir gets at most one copy, and path links to that.
func Link(self, dir, path string) error {
	binary := filepath.Join(dir, "binary")
	if _, err := os.Stat(binary); err != nil {
		if err := linkOrCopy(self, binary); err != nil {
			return err
		}
	}
	err := os.Link(binary, path)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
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

// IsAt reports whether the program at path is a stub.
func IsAt(path string) bool { return filepath.Base(filepath.Dir(path)) == binDirName }

// Main runs the stub if this binary was started as one. It returns the exit code, and reports whether it was.
func Main() (code int, isStub bool) {
	if len(os.Args) > 0 && os.Args[0] == witnessName {
		return runWitness(), true
	}
	self, err := os.Executable()
	if err != nil || !IsAt(self) {
		return 0, false
	}
	code, err = runStub(self)
	if err != nil {
		fmt.Fprintf(os.Stderr, "journey: the stub %s: %v\n", filepath.Base(self), err)
	}
	return code, true
}

// cannotRunCode is the shell's exit code for a program that exists but cannot be run.
const cannotRunCode = 126

// runStub behaves as the stub at the path self, and returns its exit code.
func runStub(self string) (int, error) {
	dir := Dir(filepath.Dir(filepath.Dir(self)))
	program := filepath.Base(self)
	var b Behaviour
	if err := readGob(dir.behaviourFile(program), &b); err != nil {
		return cannotRunCode, err
	}
	if b.Passthrough {
		return spy(self, dir.callsDir(program))
	}
	call, err := beginCall(dir.callsDir(program), self)
	if err != nil {
		return cannotRunCode, err
	}
	if b.DrainStdin {
		_, _ = io.Copy(call, os.Stdin)
	} else {
		call.InputOpen = !peekStdin(call)
	}
	if err := call.end(b.Returncode); err != nil {
		return cannotRunCode, err
	}
	_, _ = os.Stdout.WriteString(b.Stdout)
	_, _ = os.Stderr.WriteString(b.Stderr)
	return b.Returncode, nil
}

// writeGob replaces a file atomically, so that a concurrent reader never sees half of it.
func writeGob(path string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func readGob(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}
