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
	"sync"
	"syscall"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
)

// Hello is the worker's first message, which describes its machine.
type Hello struct {
	OS, Arch string
	Home     string // of the user that it runs as
	Dir      string // where a guest keeps what it is sent; made by whoever first writes there
	Boxes    string // the folder of boxes
	Self     string // the path of the worker's executable
	Path     string // a box's PATH, before its stage
	// Sandboxed means that the runner cannot reach a box by the paths that its steps use.
	Sandboxed bool
}

// Server is the worker's state.
type Server struct {
	Box *box.Box // the open one, or nil
	Dir string   // see Hello.Dir

	host     *box.Host
	handlers map[string]Handler
	out      frameWriter
}

// ForWriting returns the path by which an op can write to a path in the host's store.
func (s *Server) ForWriting(path string) string { return s.host.ForWriting(path) }

// activeCall is the call that is being served.
type activeCall struct {
	cancel context.CancelFunc
	input  *io.PipeWriter // feeds the op's Stream
	done   chan struct{}  // closed once the reply is sent
}

// Serve answers calls on the standard streams until the input closes or a
// signal comes. It then ends all that it started, and removes its boxes. sandbox may be nil.
func Serve(sandbox box.Sandbox, handlers ...Handler) (err error) {
	// A child inherits an ignored signal, but not a handled one. So handling these
	// also restores the default behaviour for steps when journey was started with them ignored.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	syscall.Umask(0o022)
	closeInheritedOnExec()

	// Reaping must go on during the cleanup, after ctx has ended.
	reaping, stopReaping := context.WithCancel(context.Background())
	defer stopReaping()
	host, err := box.NewHost(reaping, sandbox)
	if err != nil {
		return err
	}
	s := &Server{
		Dir:      filepath.Join(host.Dir, ".data"),
		host:     host,
		handlers: map[string]Handler{},
		out:      frameWriter{w: os.Stdout},
	}
	for _, h := range slices.Concat(boxOps(), handlers) {
		s.handlers[h.name()] = h
	}
	defer func() {
		if s.Box != nil {
			s.Box.Finish(context.Background())
			err = errors.Join(err, host.Release(s.Box, box.ReleaseOptions{}))
		}
		err = errors.Join(err, host.Close())
	}()
	if err := s.greet(); err != nil {
		return err
	}
	return s.loop(ctx, pollable(os.Stdin))
}

// closeInheritedOnExec keeps steps from inheriting descriptors that journey's own parent left open.
func closeInheritedOnExec() {
	for _, fd := range platform.Descriptors() {
		if fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// pollable returns a non-blocking copy of file. Close interrupts a read of it, and a read occupies no thread.
func pollable(file *os.File) *os.File {
	fd, err := syscall.Dup(int(file.Fd()))
	if err != nil || syscall.SetNonblock(fd, true) != nil {
		return file
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), file.Name())
}

// greet sends the greeting line and the Hello.
func (s *Server) greet() error {
	home, _ := os.UserHomeDir() // only a box with a GuestHome needs it
	hello, err := Marshal(Hello{
		OS:    runtime.GOOS,
		Arch:  runtime.GOARCH,
		Home:  home,
		Dir:   s.Dir,
		Boxes: s.host.Dir,
		Self:  s.host.Self,
		Path:  box.BasePath(),

		Sandboxed: s.host.Sandbox != nil,
	})
	if err != nil {
		return err
	}
	if _, err := io.WriteString(s.out.w, "\n"+greeting+protocol+"\n"); err != nil {
		return err
	}
	return s.out.send(frameReply, []byte{0}, hello)
}

// loop reads frames and acts on them until in closes or ctx ends. It then waits for the active call.
func (s *Server) loop(ctx context.Context, in *os.File) error {
	stop := context.AfterFunc(ctx, func() { in.Close() })
	defer stop()
	frames := frameReader{r: bufio.NewReader(in)}
	// One goroutine serves every call, so that its stack grows once.
	calls := make(chan func(), 1)
	defer close(calls)
	go func() {
		for serve := range calls {
			serve()
		}
	}()
	var call *activeCall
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
			// Other frames mean nothing before the first call.
		case kind == frameData:
			_, _ = call.input.Write(data) // a call that has ended takes no more
		case kind == frameEnd:
			call.input.Close()
		case kind == frameCancel:
			call.abort()
		}
	}
}

func (c *activeCall) abort() {
	c.cancel()
	c.input.CloseWithError(context.Canceled)
}

// start queues the call in frame on calls, and returns the means to feed and cancel it.
func (s *Server) start(ctx context.Context, frame []byte, calls chan<- func()) *activeCall {
	ctx, cancel := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	call := &activeCall{cancel: cancel, input: writer, done: make(chan struct{})}
	var replying sync.RWMutex // so that no data follows the reply
	toRunner := chunkWriter(func(data []byte) error {
		replying.RLock()
		defer replying.RUnlock()
		if err := ctx.Err(); err != nil {
			return err
		}
		return s.out.send(frameData, data)
	})
	stream := struct {
		io.Reader
		io.Writer
	}{reader, toRunner}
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

// dispatch runs the op that a call frame names, and returns its encoded response.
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
	nameEnd := 1 + int(frame[0])
	name, request := frame[1:nameEnd], frame[nameEnd:]
	handler := s.handlers[string(name)]
	if handler == nil {
		return nil, fmt.Errorf("the worker does not know %q: it is of another version of journey", name)
	}
	return handler.handle(ctx, s, request, stream)
}

// reply ends a call with its response or its error. A failed write is ignored: it
// means that the runner is gone, and the input then closes too.
func (s *Server) reply(response []byte, err error) {
	var flags byte
	if s.Box != nil && s.Box.HasHooks() {
		flags |= flagHasHooks
	}
	if err == nil {
		err = s.out.send(frameReply, []byte{flags}, response)
		if !errors.Is(err, errTooLarge) {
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
