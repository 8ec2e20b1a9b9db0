package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// A login that stays in a box must be masked by every later command. The box lists only where
// its logins are, and each command reads the values from there, so that no second copy is stored.

// maxFollowedSize bounds the files to which a login is followed. All their long words get masked too.
const maxFollowedSize = 64 << 10

var loginsOp = worker.InBox("copy.logins", serveLogins)

// Logins returns the values to mask of the logins that stay in w's box. If one of the known values is no
// longer in them, as after a login was moved, the files that hold it count as logins from now on.
func Logins(ctx context.Context, w *worker.Client, known []string) ([]string, error) {
	return loginsOp.Call(ctx, w, known)
}

// LoginsIn is for the worker's side. It returns the values to mask of each login that b has now,
// by its path, which is relative to the root if it is below that.
func LoginsIn(b *box.Box) (map[string][]string, error) {
	list, err := readLoginList(b)
	return list.read(b), err
}

// loginList is the content of box.LoginList, by path.
type loginList map[string]loginFile

type loginFile struct {
	InFolder bool `json:"in_folder,omitempty"` // see secretValuesOf
}

func readLoginList(b *box.Box) (loginList, error) {
	list := loginList{}
	path := filepath.Join(b.Root, box.LoginList)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return list, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if err != nil {
		return nil, fmt.Errorf("the box's logins cannot be masked: remove %s, and copy them again: %w", path, err)
	}
	return list, nil
}

// addLogins adds the files at some absolute paths to a box's list.
func addLogins(b *box.Box, files []string, as loginFile) error {
	old, err := readLoginList(b)
	if err != nil || len(files) == 0 {
		return err
	}
	list := loginList{}
	for _, path := range files {
		if rel, isInside := paths.Below(b.Root, path); isInside {
			path = rel
		}
		list[path] = as
	}
	maps.Copy(list, old)
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	return durable.WriteFile(b.Root, filepath.Join(b.Root, box.LoginList), data)
}

// read returns the values of each file that is still there.
func (l loginList) read(b *box.Box) map[string][]string {
	found := map[string][]string{}
	for name, file := range l {
		path := paths.Resolve(b.Root, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxSensitiveBytes {
			data, _ := os.ReadFile(path) // what we cannot read, a command cannot print
			found[name] = secretValuesOf(name, data, file.InFolder)
		}
	}
	return found
}

func serveLogins(ctx context.Context, b *box.Box, known []string) ([]string, error) {
	logins, err := LoginsIn(b)
	if err != nil {
		return nil, err
	}
	values := slices.Concat(slices.Collect(maps.Values(logins))...)
	lost := secrets.NewSet()
	for _, value := range known {
		if !slices.Contains(values, value) {
			lost.Add("login", value)
		}
	}
	if lost.Empty() {
		return values, nil
	}
	holders, err := filesHolding(ctx, b, lost)
	return values, errors.Join(err, addLogins(b, holders, loginFile{}))
}

// filesHolding returns the small files of a box that hold a secret, except those that go when it closes.
func filesHolding(ctx context.Context, b *box.Box, set *secrets.Set) (found []string, err error) {
	temporary := b.Sensitive()
	err = filepath.WalkDir(b.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what we cannot read, a command cannot print
		}
		rel, _ := paths.Below(b.Root, path)
		isOurs := box.IsReservedName(rel) || rel == box.LoginList
		if isOurs && entry.IsDir() {
			return filepath.SkipDir
		}
		if entry.Type().IsRegular() && !isOurs && !slices.Contains(temporary, rel) && isSmallAndHolds(path, set) {
			found = append(found, path)
		}
		return ctx.Err()
	})
	return found, err
}

func isSmallAndHolds(path string, set *secrets.Set) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() > maxFollowedSize {
		return false
	}
	_, found, _ := set.Find(file)
	return found
}
