package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/worker"
)

// Program is a program that a guest has installed. The zero value means that the guest has none.
type Program struct{ Path, SHA256 string }

// Installed looks a program up on a guest's PATH.
func Installed(ctx context.Context, w *worker.Client, name string) (Program, error) {
	return programOp.Call(ctx, w, name)
}

var programOp = worker.Op[string, Program]{Name: "program", Serve: serveProgram}

func serveProgram(_ context.Context, _ *worker.Server, name string, _ worker.Stream) (Program, error) {
	path, err := process.LookPath(name, []string{"PATH=" + box.BasePath()}, "/")
	if err != nil {
		return Program{}, nil // The step that runs it reports that it is missing.
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Program{}, nil
	}
	if err != nil {
		return Program{Path: path}, nil // A program can be executable without being readable.
	}
	defer file.Close()
	digest, err := digestOf(file)
	return Program{Path: path, SHA256: digest}, err
}

// digestOf returns the SHA-256 of content, in hex.
func digestOf(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}
