// Package web holds what the steps that speak HTTP, or dial a socket, share.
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

// Transport sends each request as it is written, on a connection of its own,
// since a service may have restarted in between. With a unixSocket it dials only that.
func Transport(unixSocket string) *http.Transport {
	t := &http.Transport{DisableKeepAlives: true, DisableCompression: true, ForceAttemptHTTP2: true}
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

func isLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().IsLoopback() || address.IsUnspecified()
	}
	return strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(host), "."), ".localhost")
}

// Dial connects. It tries for a second while nobody listens, because a socket's file is there before that.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if limit := len(syscall.RawSockaddrUnix{}.Path) - 1; network == "unix" && len(address) > limit {
		return nil, fmt.Errorf("%s has %d bytes, and a socket's path holds %d: shorten it, or set JOURNEY_BOXES to a shorter folder", address, len(address), limit)
	}
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		early := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EAGAIN)
		if !early || time.Since(began) > time.Second {
			return conn, err
		}
	}
}
