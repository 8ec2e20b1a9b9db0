package web

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/journey/journey/internal/base/lazy"
)

// DroppedBody is the empty body of a 204 or a 304 whose server did send one.
type DroppedBody struct{ io.ReadCloser }

var bodilessStatus = lazy.Regexp(`^HTTP/1\.\d [23]04`)

// responseConn is a client's connection for one response. It looks for a body where net/http reads none.
type responseConn struct {
	net.Conn
	begun     bool
	strayBody atomic.Bool
}

func (c *responseConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	isFirst := !c.begun
	c.begun = true
	if !isFirst || !bodilessStatus().Match(p[:n]) {
		return n, err
	}
	// The request asks the server to close, so few servers make this wait.
	_ = c.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	for more := 0; ; n += more {
		_, body, _ := bytes.Cut(p[:n], []byte("\r\n\r\n"))
		c.strayBody.Store(!bytes.HasPrefix([]byte("0\r\n\r\n"), body)) // That is an empty body in chunks.
		if c.strayBody.Load() || err != nil || n == len(p) {
			return n, nil // The next read meets any lasting error again.
		}
		more, err = c.Conn.Read(p[n:])
	}
}
