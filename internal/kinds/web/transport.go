// Package web has the dialling, TLS, cookie, header and body code that the HTTP, mock, service and socket steps share.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// Transport returns a transport that does not ask for compression and never reuses a connection, since a
// service may restart between requests. If unixSocket is set, every request goes to that socket. Requests to
// this machine bypass any proxy.
func Transport(unixSocket string) *http.Transport {
	t := &http.Transport{DisableKeepAlives: true, DisableCompression: true, ForceAttemptHTTP2: true, DialContext: dialOnce}
	if unixSocket != "" {
		t.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return Dial(ctx, "unix", unixSocket) }
		return t
	}
	t.Proxy = func(request *http.Request) (*url.URL, error) {
		if isLoopback(request.URL.Hostname()) {
			return nil, nil
		}
		return http.ProxyFromEnvironment(request)
	}
	return t
}

// isLoopback reports whether host names this machine: a loopback or unspecified address, localhost, or a name
// below it.
func isLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().IsLoopback() || address.IsUnspecified()
	}
	return isLocalhost(host)
}

func isLocalhost(host string) bool {
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// dialOnce connects to an address. Like browsers and curl, it asks no name server about localhost
// or a name below it (RFC 6761).
func dialOnce(ctx context.Context, network, address string) (net.Conn, error) {
	var dialer net.Dialer
	host, port, _ := net.SplitHostPort(address) // the dialer reports a malformed address
	if network == "unix" || !isLocalhost(host) {
		return dialer.DialContext(ctx, network, address)
	}
	conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		if conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("::1", port)); err == nil {
			return conn, nil
		}
	}
	return conn, err
}

// Dial connects to an address. If nothing listens there, it retries for a second, because a socket's file
// appears before its server listens.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	limit := len(syscall.RawSockaddrUnix{}.Path) - 1
	if network == "unix" && len(address) > limit {
		return nil, fmt.Errorf("%s has %d bytes, and a socket's path holds %d: shorten it, or set JOURNEY_BOXES to a shorter folder", address, len(address), limit)
	}
	began := time.Now()
	for {
		conn, err := dialOnce(ctx, network, address)
		notListening := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EAGAIN)
		if !notListening || time.Since(began) > time.Second {
			return conn, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
