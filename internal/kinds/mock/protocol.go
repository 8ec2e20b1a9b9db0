package mock

import "net"

// WatchProtocol returns a TCP listener that calls report for each client that speaks TLS to a plain server, or plain
// text to one with TLS. No request of such a client is recorded. The call comes before the client gets any answer.
func WatchProtocol(listener net.Listener, hasTLS bool, report func(problem string)) net.Listener {
	const tlsHandshake = 0x16 // the type of a TLS client's first record
	return watchedListener{listener, func(first byte) {
		switch speaksTLS := first == tlsHandshake; {
		case hasTLS && !speaksTLS:
			report("serves HTTPS, and could not read a client that spoke without TLS: give that client an https:// URL")
		case !hasTLS && speaksTLS:
			report("serves plain HTTP, and could not read a client that spoke TLS: give that client an http:// URL")
		}
	}}
}

type watchedListener struct {
	net.Listener
	onFirstByte func(byte)
}

func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &watchedConn{TCPConn: conn.(*net.TCPConn), onFirstByte: l.onFirstByte}, nil
}

type watchedConn struct {
	*net.TCPConn
	onFirstByte func(byte) // nil once it has been called
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if n > 0 && c.onFirstByte != nil {
		c.onFirstByte(p[0])
		c.onFirstByte = nil
	}
	return n, err
}
