package web

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"slices"
	"sync"
)

// Recorder is a connection that keeps the head of an HTTP/1 message. net/http does not give headers as they
// were sent: it drops Connection: close and a second Content-Length, and makes up a Cache-Control from Pragma.
type Recorder struct {
	net.Conn

	mu     sync.Mutex
	data   []byte
	paused bool
}

func (r *Recorder) Read(p []byte) (int, error) {
	n, err := r.Conn.Read(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.paused && len(r.data) < http.DefaultMaxHeaderBytes {
		r.data = append(r.data, p[:n]...)
	}
	return n, err
}

// TakeHeader returns the headers after the first line that contains start, and records no more until Resume.
// parsed is what net/http made of them. It returns nil if it has not seen that head, as when a client
// sends a request before the last one is answered.
func (r *Recorder) TakeHeader(start string, parsed http.Header) http.Header {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, rest, _ := bytes.Cut(r.data, []byte(start))
	_, rest, _ = bytes.Cut(rest, []byte("\n"))
	r.data, r.paused = nil, true
	header, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(rest))).ReadMIMEHeader()
	if err != nil || !maps.EqualFunc(withoutRewritten(http.Header(header)), withoutRewritten(parsed), slices.Equal) {
		return nil
	}
	return http.Header(header)
}

// withoutRewritten returns the headers that net/http leaves alone.
func withoutRewritten(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range []string{"Cache-Control", "Connection", "Content-Length", "Host", "Trailer", "Transfer-Encoding"} {
		delete(header, name)
	}
	return header
}

// Resume starts to record the next message.
func (r *Recorder) Resume() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.paused = false
}

// WithSentHeaders changes a Transport, which needs a TLSClientConfig, so that its responses have the headers that the server sent.
// HTTPS through a proxy is left as it is, since only net/http sees its plain text.
func WithSentHeaders(t *http.Transport) http.RoundTripper {
	dial := t.DialContext
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &Recorder{Conn: conn}, nil
	}
	t.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		config := t.TLSClientConfig.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address) // It has just been dialled.
		if ctx.Value(upgradeKey{}) != nil {
			config.NextProtos = nil
		}
		secure := tls.Client(conn, config)
		if err := secure.HandshakeContext(ctx); err != nil {
			conn.Close()
			return nil, err
		}
		if secure.ConnectionState().NegotiatedProtocol == "h2" {
			return secure, nil
		}
		return &Recorder{Conn: secure}, nil
	}
	return sentHeaders{t}
}

// upgradeKey marks the context of a request for an upgrade, which HTTP/2 cannot carry.
type upgradeKey struct{}

type sentHeaders struct{ next http.RoundTripper }

func (s sentHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	var recorder *Recorder
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		recorder, _ = info.Conn.(*Recorder)
	}})
	if request.Header.Get("Upgrade") != "" {
		ctx = context.WithValue(ctx, upgradeKey{}, true)
	}
	response, err := s.next.RoundTrip(request.WithContext(ctx))
	if err == nil && recorder != nil {
		if header := recorder.TakeHeader(fmt.Sprint(response.Proto, " ", response.StatusCode), response.Header); header != nil {
			response.Header = header
		}
	}
	return response, err
}
