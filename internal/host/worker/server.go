package worker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
)

// Hello is what a worker says of itself.
type Hello struct {
	OS, Arch string
	Home     string // of the user that it runs as
	Dir      string // where a guest keeps what it is sent; made by whoever first writes there
	Boxes    string
	Self     string
	Path     string // a box's PATH, before its stage
}

// Server is the worker's state.
type Server struct {
	Box *box.Box // the open one, or nil
	Dir string

	host     *box.Host
	handlers map[string]Handler
	out      frameWriter
}

// running is the call that is being served.
type running struct {
	cancel context.CancelFunc
	input  *io.PipeWriter
	done   chan struct{}
}

// Serve answers calls on the standard streams until the input closes or a
// signal comes. It then ends all that it started, and removes its boxes.
func Serve(handlers ...Handler) (err error) {
	// Handling these, also where they came to us ignored, gives steps the default dispositions.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	syscall.Umask(0o022)
	hideInherited()

	reaping, stopReaping := context.WithCancel(context.Background())
	defer stopReaping()
	defer process.CalmMonitor()()
	host, err := box.NewHost(reaping)
	if err != nil {
		return err
	}
	s := &Server{Dir: filepath.Join(host.Dir, ".data"), host: host, handlers: map[string]Handler{}, out: frameWriter{w: os.Stdout}}
	for _, h := range slices.Concat(boxOps(), handlers) {
		s.handlers[h.name()] = h
	}
	defer func() {
		if s.Box != nil {
			s.Box.Finish(context.Background())
			err = errors.Join(err, host.Release(s.Box, box.Fate{}))
		}
		err = errors.Join(err, host.Close())
	}()
	if err := s.greet(); err != nil {
		return err
	}
	return s.loop(ctx, pollable(os.Stdin))
}

// hideInherited keeps from steps the descriptors that whoever started journey left open.
func hideInherited() {
	entries, _ := os.ReadDir("/dev/fd") // a guest without it has no caller that leaks any
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// pollable lets a read of the file be interrupted, and spares it a thread.
func pollable(file *os.File) *os.File {
	fd, err := syscall.Dup(int(file.Fd()))
	if err != nil || syscall.SetNonblock(fd, true) != nil {
		return file
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), file.Name())
}

func (s *Server) greet() error {
	home, _ := os.UserHomeDir() // only attach needs it
	hello, err := Marshal(Hello{runtime.GOOS, runtime.GOARCH, home, s.Dir, s.host.Dir, s.host.Self, box.BasePath()})
	if err != nil {
		return err
	}
	if _, err := io.WriteString(s.out.w, "\n"+greeting+protocol+"\n"); err != nil {
		return err
	}
	return s.out.send(frameReply, []byte{0}, hello)
}

func (s *Server) loop(ctx context.Context, in *os.File) error {
	defer context.AfterFunc(ctx, func() { in.Close() })()
	frames := frameReader{r: bufio.NewReader(in)}
	// One goroutine serves every call, so that its stack grows once.
	calls := make(chan func(), 1)
	defer close(calls)
	go func() {
		for serve := range calls {
			serve()
		}
	}()
	var call *running
	defer func() {
		if call != nil {
			call.abort()
			<-call.done
		}
	}()
	for {
		kind, data, err := frames.next()
		switch {
		case ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil
		case err != nil:
			return err
		case kind == frameCall:
			if call != nil {
				<-call.done
			}
			call = s.start(ctx, slices.Clone(data), calls)
		case call == nil:
		case kind == frameData:
			_, _ = call.input.Write(data) // a call that has ended takes no more
		case kind == frameEnd:
			call.input.Close()
		case kind == frameCancel:
			call.abort()
		}
	}
}

func (r *running) abort() {
	r.cancel()
	r.input.CloseWithError(context.Canceled)
}

func (s *Server) start(ctx context.Context, frame []byte, calls chan<- func()) *running {
	ctx, cancel := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	call := &running{cancel: cancel, input: writer, done: make(chan struct{})}
	var replying sync.RWMutex // so that no data follows the reply
	stream := struct {
		io.Reader
		io.Writer
	}{reader, chunker(func(data []byte) error {
		replying.RLock()
		defer replying.RUnlock()
		if err := ctx.Err(); err != nil {
			return err
		}
		return s.out.send(frameData, data)
	})}
	calls <- func() {
		defer close(call.done)
		response, err := s.dispatch(ctx, frame, stream)
		reader.Close()
		cancel()
		replying.Lock()
		defer replying.Unlock()
		s.reply(response, err)
	}
	return call
}

func (s *Server) dispatch(ctx context.Context, frame []byte, stream Stream) (response []byte, err error) {
	// The worker must live to end the row's processes, whatever went wrong in one op.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal fault in the worker: %v", cause)
		}
	}()
	if len(frame) == 0 || len(frame) <= int(frame[0]) {
		return nil, errors.New("a call has no name")
	}
	name, request := frame[1:1+int(frame[0])], frame[1+int(frame[0]):]
	handler := s.handlers[string(name)]
	if handler == nil {
		return nil, fmt.Errorf("the worker does not know %q: it is of another version of journey", name)
	}
	return handler.handle(ctx, s, request, stream)
}

// reply ignores a failure to write, which means that the runner is gone: the input then closes too.
func (s *Server) reply(response []byte, err error) {
	var flags byte
	if s.Box != nil && s.Box.Watched() {
		flags |= flagWatched
	}
	if err == nil {
		if err = s.out.send(frameReply, []byte{flags}, response); !errors.Is(err, errTooLarge) {
			return
		}
	}
	if errors.Is(err, result.ErrUnavailable) {
		flags |= flagUnavailable
	}
	if errors.Is(err, fs.ErrNotExist) {
		flags |= flagNotExist
	}
	_ = s.out.send(frameFailure, []byte{flags}, []byte(err.Error()))
}
