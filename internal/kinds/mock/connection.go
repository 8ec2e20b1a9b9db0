package mock

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/journey/journey/internal/kinds/web"
)

// Unread has a function for each way in which a client's request can fail to reach the handler.
// Each gets a message that is to follow the server's name.
type Unread struct {
	Protocol  func(problem string) // the client mixed up HTTP and HTTPS
	Handshake func(problem string) // needed only with TLS
	Malformed func(problem string) // net/http refused the request
}

// HTTPServer is the server of a mock or a model.
type HTTPServer struct {
	*http.Server
	// StopHolding ends the context of every request, now and later. The first one that this aborts closes the server,
	// so that a retry of it is not taken for a new request.
	StopHolding context.CancelFunc
}

// Listen serves a TCP listener in the background until the server is closed, with HTTPS unless secure is nil.
func Listen(listener net.Listener, secure *tls.Config, handler http.Handler, unread Unread) *HTTPServer {
	type key struct{}
	holding, stopHolding := context.WithCancel(context.Background())
	var server *http.Server
	server = &http.Server{
		BaseContext: func(net.Listener) context.Context { return holding },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c := r.Context().Value(key{}).(*connection)
			c.accountedFor.Store(true)
			if header := c.TakeHeader(" "+r.RequestURI+" "+r.Proto, r.Header); header != nil {
				r = r.WithContext(context.WithValue(r.Context(), sentHeaderKey{}, header))
			}
			answered := false
			defer func() {
				if !answered && holding.Err() != nil {
					server.Close()
				}
			}()
			handler.ServeHTTP(w, r)
			answered = true
		}),
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, key{}, c) },
		ConnState: func(c net.Conn, state http.ConnState) {
			if state == http.StateIdle {
				c.(*connection).accountedFor.Store(false)
				c.(*connection).Resume()
			}
		},
		ErrorLog:                     log.New(io.Discard, "", 0),
		DisableGeneralOptionsHandler: true,
	}
	go func() { _ = server.Serve(watchedListener{listener, secure, unread}) }() // It ends at Close.
	return &HTTPServer{server, stopHolding}
}

// sentHeaderKey is the key, in a request's context, of its headers as they were sent.
type sentHeaderKey struct{}

type watchedListener struct {
	net.Listener
	secure *tls.Config
	unread Unread
}

func (l watchedListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	const tlsHandshake = 0x16 // the type of a TLS client's first record
	c := &connection{tcp: accepted.(*net.TCPConn), unread: l.unread}
	c.Conn = &firstByteConn{Conn: accepted, onFirstByte: func(first byte) {
		switch speaksTLS := first == tlsHandshake; {
		case l.secure != nil && !speaksTLS:
			c.report(l.unread.Protocol, "serves HTTPS, and could not read a client that spoke without TLS: give that client an https:// URL")
			_, _ = io.WriteString(accepted, "HTTP/1.0 400 Bad Request\r\n\r\nThis server speaks HTTPS.\n") // The client may have left.
		case l.secure == nil && speaksTLS:
			c.report(l.unread.Protocol, "serves plain HTTP, and could not read a client that spoke TLS: give that client an http:// URL")
		}
	}}
	if l.secure != nil {
		c.Conn = tls.Server(c.Conn, l.secure)
	}
	return c, nil
}

// connection is a client's connection, with any TLS already taken off.
type connection struct {
	web.Recorder
	tcp    *net.TCPConn
	unread Unread
	// accountedFor is true once the current request has reached the handler, or has been reported.
	accountedFor atomic.Bool
	// sentText is true from the first byte that is not blank until the client leaves. A probe of the port may send a newline.
	sentText atomic.Bool
}

func (c *connection) report(to func(string), problem string) {
	if !c.accountedFor.Swap(true) {
		to(problem)
	}
}

func (c *connection) Read(p []byte) (int, error) {
	if secure, ok := c.Conn.(*tls.Conn); ok {
		if err := secure.Handshake(); err != nil {
			if !errors.Is(err, io.EOF) { // A probe of the port connects and leaves.
				c.report(c.unread.Handshake, "had a client that failed the TLS handshake: "+err.Error())
			}
			return 0, io.EOF
		}
	}
	n, err := c.Recorder.Read(p)
	if len(bytes.TrimSpace(p[:n])) > 0 {
		c.sentText.Store(true)
	} else if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) { // net/http ends its own reads with a deadline, while the client stays.
		c.sentText.Store(false)
	}
	return n, err
}

// Write reports an answer that is not the handler's, before the client can see it.
func (c *connection) Write(p []byte) (int, error) {
	if c.sentText.Load() && !c.accountedFor.Load() {
		line, _, _ := bytes.Cut(p, []byte("\r"))
		_, status, _ := bytes.Cut(line, []byte(" "))
		c.report(c.unread.Malformed, "got a request that is not valid HTTP, and answered "+string(status)+": correct the client's path or headers")
	}
	return c.Conn.Write(p)
}

// CloseWrite lets net/http end an answer cleanly while the client is still sending.
func (c *connection) CloseWrite() error { return c.tcp.CloseWrite() }

type firstByteConn struct {
	net.Conn
	onFirstByte func(byte) // nil once it has been called
}

func (c *firstByteConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && c.onFirstByte != nil {
		c.onFirstByte(p[0])
		c.onFirstByte = nil
	}
	return n, err
}
