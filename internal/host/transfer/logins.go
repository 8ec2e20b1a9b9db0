package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// A login that stays in a box must be masked by every later command. The box lists where its
// logins are, and each command reads the values from there, so that it finds renewed ones.

// maxLoginSize bounds the files that are taken for a login without having been named.
const maxLoginSize = 256 << 10

var loginsOp = worker.InBox("copy.logins", serveLogins)

// Logins returns the values to mask of the logins that stay in w's box. If one of the known values is no
// longer in them, as after a login was moved, it stays a secret for as long as another file holds it.
func Logins(ctx context.Context, w *worker.Client, known []string) ([]string, error) {
	return loginsOp.Call(ctx, w, known)
}

// LoginFiles is for the worker's side. It returns the paths of the logins that b has now, relative to
// the root if they are below that, and adds to set the values by which to know a copy of one.
func LoginFiles(b *box.Box, set *secrets.Set) (files []string, err error) {
	list, err := readLoginList(b)
	found := list.read(b)
	for _, path := range slices.Sorted(maps.Keys(found)) {
		name := "of a login"
		if len(list[path].Holds) == 0 {
			name = "of " + path
			files = append(files, path)
		}
		for _, value := range found[path] {
			if isTelling(value) {
				set.Add(name, value)
			}
		}
	}
	return files, err
}

// loginList is the content of box.LoginList, by path.
type loginList map[string]loginFile

type loginFile struct {
	// Holds is empty for a login. For any other file, it is the values that it has of a login that is gone.
	// The rest of such a file is the user's work, which is neither masked nor left out of a snapshot.
	Holds []string `json:"holds,omitempty"`
	// Folder is set for a folder that a copy made. What a program adds to it, such as a token cache, is a login too.
	Folder bool `json:"folder,omitempty"`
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
	for name, file := range maps.Clone(list) {
		if file.Folder {
			list.addFilesIn(b, name)
		}
	}
	return list, nil
}

// add lists the file or folder at an absolute path.
func (l loginList) add(b *box.Box, path string, as loginFile) {
	if rel, isInside := paths.Below(b.Root, path); isInside {
		path = rel
	}
	l[path] = as
}

// addFilesIn lists the small files that a folder has now.
func (l loginList) addFilesIn(b *box.Box, folder string) {
	_ = filepath.WalkDir(paths.Resolve(b.Root, folder), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what we cannot read, a command cannot print
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= maxLoginSize {
			l.add(b, path, loginFile{})
		}
		return nil
	})
}

// editLoginList changes a box's list, under a lock, since several commands may run in one box.
func editLoginList(b *box.Box, edit func(loginList)) error {
	root, err := os.Open(b.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = syscall.Flock(int(root.Fd()), syscall.LOCK_EX) // NFS cannot lock a folder, and the list must be written even there.
	list, err := readLoginList(b)
	if err != nil {
		return err
	}
	edit(list)
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	return durable.WriteFile(b.Root, filepath.Join(b.Root, box.LoginList), data)
}

// addLogins adds files and folders, by their absolute paths, to a box's list.
func addLogins(b *box.Box, added map[string]loginFile) error {
	return editLoginList(b, func(list loginList) {
		for path, file := range added {
			// What a symlink leads to, such as a program, is a login only if it was copied too.
			if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
				list.add(b, path, file)
			}
		}
	})
}

// read returns the values of each file that is still there.
func (l loginList) read(b *box.Box) map[string][]string {
	found := map[string][]string{}
	for name, file := range l {
		data, isThere := readUpTo(paths.Resolve(b.Root, name), maxSensitiveBytes)
		if isThere && len(file.Holds) == 0 {
			found[name] = secretValues(data)
		} else if held := valuesIn(data, file.Holds); len(held) > 0 {
			found[name] = held
		}
	}
	return found
}

func (l loginList) values(b *box.Box) []string {
	return slices.Concat(slices.Collect(maps.Values(l.read(b)))...)
}

func serveLogins(ctx context.Context, b *box.Box, known []string) ([]string, error) {
	list, err := readLoginList(b)
	if err != nil {
		return nil, err
	}
	values := list.values(b)
	lost := slices.DeleteFunc(known, func(value string) bool { return slices.Contains(values, value) })
	if len(lost) == 0 {
		return values, nil
	}
	holders, err := filesHolding(ctx, b, lost)
	if err != nil || len(list)+len(holders) == 0 {
		return values, err
	}
	err = editLoginList(b, func(list loginList) {
		found := list.read(b)
		maps.DeleteFunc(list, func(name string, file loginFile) bool { return len(file.Holds) > 0 && found[name] == nil })
		for name, file := range holders {
			if old, isListed := list[name]; isListed && len(old.Holds) == 0 {
				continue
			}
			if len(file.Holds) > 0 {
				file.Holds = append(file.Holds, found[name]...)
			}
			list[name] = file
		}
	})
	return append(values, holders.values(b)...), err
}

// filesHolding returns the small files of a box that hold some of the values, except those that go when it closes.
// A file that is nothing but one of them is a login in a new place.
func filesHolding(ctx context.Context, b *box.Box, values []string) (loginList, error) {
	telling := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !isTelling(value) })
	set := setOf(telling...)
	found := loginList{}
	temporary := b.Sensitive()
	err := filepath.WalkDir(b.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what we cannot read, a command cannot print
		}
		rel, _ := paths.Below(b.Root, path)
		isOurs := box.IsReservedName(rel) || rel == box.LoginList
		if isOurs && entry.IsDir() {
			return filepath.SkipDir
		}
		if !entry.Type().IsRegular() || isOurs || slices.Contains(temporary, rel) {
			return ctx.Err()
		}
		data, _ := readUpTo(path, maxLoginSize)
		if text := string(bytes.TrimSpace(data)); slices.Contains(values, text) && !publicPattern().MatchString(text) {
			found[rel] = loginFile{}
		} else if holds(data, set) {
			found[rel] = loginFile{Holds: valuesIn(data, telling)}
		}
		return ctx.Err()
	})
	return found, err
}

// readUpTo returns the content of a regular file, or nothing if it has more than limit bytes.
func readUpTo(path string, limit int64) (data []byte, isFile bool) {
	info, err := os.Stat(path)
	isFile = err == nil && info.Mode().IsRegular()
	if isFile && info.Size() <= limit {
		data, _ = os.ReadFile(path) // what we cannot read, a command cannot print
	}
	return data, isFile
}

// valuesIn returns those of the values that data holds, in any of the spellings that are masked.
func valuesIn(data []byte, values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !holds(data, setOf(value)) })
}

func setOf(values ...string) *secrets.Set {
	set := secrets.NewSet()
	for _, value := range values {
		set.Add("login", value)
	}
	return set
}

func holds(data []byte, set *secrets.Set) bool {
	_, found, _ := set.Find(bytes.NewReader(data)) // reading memory cannot fail
	return found
}
