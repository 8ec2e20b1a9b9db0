package snapshots

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

// createMissing makes the missing entries: folders, then files, then hard links. Each system call
// that it uses fails if the name is taken, so nothing is ever written through a symlink.
func (f *fork) createMissing(ctx context.Context) error {
	var files, links []int
	for i, missing := range f.missing {
		if !missing {
			continue
		}
		if err := f.makeWritable(f.entries[i].Parent); err != nil {
			return err
		}
		switch f.entries[i].Kind {
		case folder:
			if err := os.Mkdir(f.abs(i), 0o700); err != nil {
				return err
			}
			f.writable[i] = true
		case hardLink:
			links = append(links, i)
		default:
			files = append(files, i)
		}
	}
	create := func(i int, buf *buffers) error { return f.createFile(ctx, i, buf) }
	if err := inParallel(ctx, files, create); err != nil {
		return err
	}
	for _, i := range links {
		source := f.entries[i].Link
		path := f.abs(i)
		if err := unix.Linkat(unix.AT_FDCWD, f.abs(source), unix.AT_FDCWD, path, 0); err != nil {
			return pathError("link", path, err)
		}
		// A new link changes the ctime of the file.
		if err := f.updateStat(source, path); err != nil {
			return err
		}
	}
	return nil
}

// createFile makes entry i, which is a file, a symlink or a pipe.
func (f *fork) createFile(ctx context.Context, i int, buf *buffers) (err error) {
	e, path := &f.entries[i], f.abs(i)
	switch {
	case e.Kind == symlink && e.Rewrite:
		err = os.Symlink(f.contentRewriter.String(e.Target), path)
	case e.Kind == symlink:
		err = os.Symlink(e.Target, path)
	case e.Kind == pipe:
		err = pathError("mkfifo", path, unix.Mkfifo(path, 0o600))
	default:
		err = f.writeFile(ctx, path, e, buf)
	}
	if err != nil {
		return err
	}
	if err := setMetadata(path, e); err != nil {
		return err
	}
	return f.updateStat(i, path)
}

// writeFile creates a regular file with the content of e.
func (f *fork) writeFile(ctx context.Context, path string, e *entry, buf *buffers) error {
	// os.OpenFile would offer each file to the poller, which costs more system calls than writing it.
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return pathError("create", path, err)
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	if e.Rewrite {
		err = f.writeRewritten(ctx, file, e, buf)
	} else {
		err = f.writeUnchanged(ctx, file, fd, e, buf)
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// writeRewritten writes the content of e with its roots rewritten.
func (f *fork) writeRewritten(ctx context.Context, file *os.File, e *entry, buf *buffers) error {
	out := f.contentRewriter.Writer(file)
	for n, number := range e.Chunks {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		data, err := f.readChunk(number, e.chunkLength(n), buf)
		if err != nil {
			return err
		}
		if _, err := out.Write(data); err != nil {
			return err
		}
	}
	return out.Close()
}

// writeUnchanged writes the content of e as it is. It leaves holes unwritten, and clones chunks where it can.
func (f *fork) writeUnchanged(ctx context.Context, file *os.File, fd int, e *entry, buf *buffers) error {
	needsTruncate := false // A hole can leave the file too short, and a clone too long.
	for n, number := range e.Chunks {
		offset := int64(n) * chunkSize
		size := e.chunkLength(n)
		read := func() ([]byte, error) { return f.readChunk(number, size, buf) }
		request := cloneRequest{dir: f.root, chunk: number, size: size, read: read, fd: fd, offset: offset}
		if number == hole || f.clones.clone(request) {
			needsTruncate = true
			continue
		}
		data, err := read()
		if err != nil {
			return err
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if _, err := file.WriteAt(data, offset); err != nil {
			return err
		}
	}
	if needsTruncate {
		return file.Truncate(e.Size)
	}
	return nil
}
