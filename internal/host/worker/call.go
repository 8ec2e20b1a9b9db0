package worker

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/result"
)

// call runs the op of that name, and decodes its reply into response. It sends
// in to the op and copies the op's data to out. Either may be nil.
func (c *Client) call(ctx context.Context, name string, request []byte, in io.Reader, out io.Writer, response any) error {
	if err := c.calling.Lock(ctx); err != nil {
		return err
	}
	defer c.calling.Unlock()
	if c.Lost() {
		return ErrLost
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := c.out.send(frameCall, []byte{byte(len(name))}, []byte(name), request)
	if errors.Is(err, errTooLarge) {
		return err // nothing was sent, so the worker is still usable
	}
	if err != nil {
		return c.markLost(err)
	}
	sender := &callSender{client: c}
	if in != nil {
		go sender.upload(in)
	}
	if ctx.Done() != nil {
		stop := context.AfterFunc(ctx, func() { sender.cancel(nil) })
		defer stop()
	}
	// The cancel needs a goroutine: the worker may be blocked on writing until we read on.
	err = c.receive(out, response, func() { go sender.cancel(nil) })
	if uploadErr := sender.finish(); uploadErr != nil {
		return uploadErr
	}
	return err
}

// receive copies data frames to out until the reply comes. If a write to out
// fails, it calls onWriteError once and discards the rest of the data.
func (c *Client) receive(out io.Writer, response any, onWriteError func()) error {
	var writeErr error
	for {
		kind, data, err := c.frames.next()
		if err != nil {
			return c.markLost(err)
		}
		if kind == frameData {
			if out == nil || writeErr != nil {
				continue
			}
			if _, writeErr = out.Write(data); writeErr != nil {
				onWriteError()
			}
			continue
		}
		endsCall := kind == frameReply || kind == frameFailure
		if !endsCall || len(data) == 0 {
			return c.markLost(errors.New("it broke the protocol"))
		}
		flags, body := data[0], data[1:]
		c.hasHooks.Store(flags&flagHasHooks != 0)
		if writeErr != nil {
			return writeErr
		}
		if kind == frameFailure {
			return remoteError{text: string(body), flags: flags}
		}
		return Unmarshal(body, response)
	}
}

// callSender sends the data and cancel frames of one call, from any goroutine.
// It sends nothing once the call is over, since the next call would receive it.
type callSender struct {
	client *Client

	mu          sync.Mutex
	finished    bool
	uploadErr   error       // from reading the data to upload
	hangUpTimer *time.Timer // set by the first cancel
}

func (s *callSender) send(kind frameType, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished {
		return io.ErrClosedPipe
	}
	return s.client.out.send(kind, data)
}

// cancel asks the worker to end the call, and hangs up if no reply comes within cancelTimeout.
func (s *callSender) cancel(uploadErr error) {
	// The timer starts before the lock is taken, because a blocked write may hold the lock.
	timer := time.AfterFunc(cancelTimeout, s.client.hangUp)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished || s.hangUpTimer != nil {
		timer.Stop()
		return
	}
	s.hangUpTimer = timer
	s.uploadErr = uploadErr
	_ = s.client.out.send(frameCancel) // receive reports a lost worker
}

// finish ends the call, and returns the error that stopped its upload, if any.
func (s *callSender) finish() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished = true
	if s.hangUpTimer != nil {
		s.hangUpTimer.Stop()
	}
	return s.uploadErr
}

// upload sends in as data frames. If in cannot be read, it cancels the call.
func (s *callSender) upload(in io.Reader) {
	var sendErr error
	frames := chunkWriter(func(data []byte) error {
		sendErr = s.send(frameData, data)
		return sendErr
	})
	_, err := io.CopyBuffer(frames, in, make([]byte, dataChunk))
	if err == nil {
		_ = s.send(frameEnd, nil) // receive reports a lost worker
	} else if sendErr == nil {
		s.cancel(err)
	}
}

// remoteError is an error that an op returned. Its flags keep errors.Is working for the errors that callers test for.
type remoteError struct {
	text  string
	flags byte
}

func (e remoteError) Error() string { return e.text }

func (e remoteError) Is(target error) bool {
	unavailable := target == result.ErrUnavailable && e.flags&flagUnavailable != 0
	notExist := target == fs.ErrNotExist && e.flags&flagNotExist != 0
	return unavailable || notExist
}
