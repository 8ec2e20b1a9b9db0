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

// Program is one that a guest has installed. It is empty where the guest has none.
type Program struct{ Path, SHA256 string }

// Installed looks a program up on a guest's PATH.
func Installed(ctx context.Context, w *worker.Client, name string) (Program, error) {
	return programOp.Call(ctx, w, name)
}

var programOp = worker.Op[string, Program]{Name: "program", Serve: func(_ context.Context, _ *worker.Server, name string, _ worker.Stream) (Program, error) {
	path, err := process.LookPath(name, []string{"PATH=" + box.BasePath()}, "/")
	if err != nil {
		return Program{}, nil // the step that runs it says so
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Program{}, nil
	}
	if err != nil {
		return Program{Path: path}, nil // it may be run, but not read
	}
	defer file.Close()
	digest, err := digestOf(file)
	return Program{path, digest}, err
}}

func digestOf(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}
