// Package socket exchanges messages with a Unix socket, a TCP port, a service's standard streams, a WebSocket
// or a stream of server-sent events.
//
// Open returns the Conn for an address, which the steps of a row share. Each step is one
// Exchange: it may send a message, wait for a matching one, answer others, and watch
// for those that must never arrive. A received message is an Event. All are kept, so
// a step can match one that arrived before it began, and are written to a transcript.
package socket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/service"
	"github.com/journey/journey/internal/kinds/stream"
	"github.com/journey/journey/internal/kinds/web"
)

// ParseAddress splits an address into its network (unix, tcp, service, sse or ws) and its target. The target of
// the last two is a URL.
func ParseAddress(address string) (network, target string, err error) {
	network, target, _ = strings.Cut(address, ":")
	switch network {
	case "tcp":
		_, port, err := net.SplitHostPort(target)
		if err == nil && port != "" {
			return network, target, nil
		}
	case "unix", "service":
		if target != "" {
			return network, target, nil
		}
	case "sse":
		scheme, rest, _ := strings.Cut(target, "://")
		if (scheme == "http" || scheme == "https") && rest != "" {
			return network, target, nil
		}
	case "ws", "wss":
		if strings.HasPrefix(target, "//") && target != "//" {
			return "ws", address, nil
		}
	}
	return "", "", fmt.Errorf("%q is not an address: write unix:PATH, tcp:HOST:PORT, service:ID, sse:URL, ws://… or wss://…", address)
}

// OverHTTP reports whether an address is one of server-sent events or of a WebSocket.
func OverHTTP(address string) bool {
	network, _, _ := strings.Cut(address, ":")
	return network == "sse" || network == "ws" || network == "wss"
}

// The ways in which a stream of bytes is divided into messages.
const (
	Lines         = "lines"
	ContentLength = "content-length"
)

// Options say how to connect.
type Options struct {
	Framing string // if empty, as before at this address, or else Lines

	// These are for an address over HTTP. Steps with the same Client share a connection. One with no Client uses
	// the connection that was last used at the address.
	Client    string
	Header    web.Header
	Transport http.RoundTripper
}

// peer is the other end of a Conn.
type peer interface {
	// dial connects, and records what arrives from then on. sends says whether a message is about to be sent.
	dial(ctx context.Context, sends bool) error
	send(ctx context.Context, text string) error
	close()
}

// Conn is a row's connection to one address. It keeps the messages that it has received when it reconnects.
type Conn struct {
	box        *box.Box
	peer       peer
	service    *service.Service // for service:ID
	http       *httpPeer        // for an address over HTTP
	framing    string
	dialled    bool
	starts     int // service.Set.Starts at the last dial
	log        *stream.Log
	messages   *stream.Messages // nil where the messages are lines
	transcript *transcript

	lastSend int64 // the size of the log just before the latest step that sent
	// These hold the log offsets of the messages that a step has awaited, and that a Reply has answered.
	consumed, answered map[int64]bool
}

// connections holds a row's connections to one address.
type connections struct {
	byClient map[string]*Conn
	last     *Conn
}

// Open returns the row's connection to an address. It connects at the first Exchange.
func Open(b *box.Box, address string, o Options) (*Conn, error) {
	network, target, err := ParseAddress(address)
	if err != nil {
		return nil, err
	}
	var s *service.Service
	key := network + ":" + target
	switch network {
	case "unix":
		if !strings.HasPrefix(target, "@") { // a leading @ is a name in Linux's abstract namespace
			target = b.Path(target)
		}
		key = "unix:" + target
	case "service":
		s, err = service.Of(b).Find(target)
		if err != nil {
			return nil, err
		}
		key = fmt.Sprintf("service:%p", s)
	}
	all := box.State(b, "socket "+key, func() *connections { return &connections{byClient: map[string]*Conn{}} })
	c := all.last
	if o.Client != "" {
		c = all.byClient[o.Client]
	}
	if c == nil {
		c = &Conn{box: b, service: s, framing: cmp.Or(o.Framing, Lines), consumed: map[int64]bool{}, answered: map[int64]bool{}}
		c.choosePeer(network, target, o)
		c.transcript = newTranscript(b, address, c.log, c.from(0))
		b.OnClose(func(context.Context) {
			c.peer.close()
			c.transcript.close()
		})
		all.byClient[o.Client] = c
	}
	all.last = c
	if o.Framing != "" && o.Framing != c.framing {
		return nil, fmt.Errorf("an earlier step opened %s with framing = %q: give the framing in the first step", address, c.framing)
	}
	return c, nil
}

// choosePeer sets the peer, and the log that it writes to.
func (c *Conn) choosePeer(network, target string, o Options) {
	if c.service != nil {
		c.log = c.service.Stdout
	} else {
		c.log = stream.NewLog(c.box)
	}
	if OverHTTP(network) {
		c.messages = stream.Added(c.log)
		c.http = newHTTPPeer(target, o, c.messages)
	} else if c.framing == ContentLength {
		c.messages = stream.Framed(c.log)
	}
	switch network {
	case "service":
		c.peer = servicePeer{c.service, c.framing}
	case "sse":
		c.peer = ssePeer{c.http}
	case "ws":
		c.peer = &webSocketPeer{httpPeer: c.http}
	default:
		c.peer = &netPeer{network: network, target: target, framing: c.framing, log: c.log}
	}
}

// from returns a reader of the messages that begin at offset or later.
func (c *Conn) from(offset int64) stream.Reader {
	if c.messages != nil {
		return c.messages.From(offset)
	}
	return c.log.Lines(offset)
}

// Evidence returns the name of the transcript file.
func (c *Conn) Evidence() string { return c.transcript.name }

// Fields returns what an address over HTTP adds to a step's result: the status and the headers of its latest
// response, and the name and the id of an awaited server-sent event. event may be nil.
func (c *Conn) Fields(event *Event) map[string]any {
	if c.http == nil || c.http.status == 0 {
		return nil
	}
	fields := map[string]any{"status": int64(c.http.status), "headers": web.Headers(c.http.answer), "header_values": web.HeaderValues(c.http.answer)}
	if _, isSSE := c.peer.(ssePeer); isSSE && event != nil {
		fields["sse_event"], fields["sse_id"] = event.Name, event.ID
	}
	return fields
}

// connect dials on first use. After the peer has closed the connection, it dials again only if the step sends
// or a service has started since. A step that only waits must see that the peer closed it.
func (c *Conn) connect(ctx context.Context, sends bool) error {
	if c.service != nil {
		return nil
	}
	c.log.Flush()
	_, ended, _ := c.log.State()
	starts := service.Of(c.box).Starts
	redial := ended && (sends || starts != c.starts)
	if c.dialled && !redial {
		return nil
	}
	c.transcript.writeReceived()
	began := time.Now()
	err := c.peer.dial(ctx, sends)
	switch {
	case err != nil && !c.dialled:
		return fmt.Errorf("cannot connect: %w", err)
	case err != nil && sends:
		return fmt.Errorf("the peer closed the connection, and takes no new one: %w", err)
	case err != nil:
		return nil // the awaited message may have arrived before the connection closed
	case c.dialled:
		c.transcript.write(began, "#", "the peer had closed the connection")
	}
	c.transcript.write(began, "#", "connected")
	c.dialled = true
	c.starts = starts
	return nil
}

func (c *Conn) send(ctx context.Context, text string) error {
	c.transcript.writeSent(text)
	return c.peer.send(ctx, text)
}

// closedError returns the error of a step that still waited for something when the peer closed the connection.
func (c *Conn) closedError(awaited string) error {
	reason := ""
	if ws, ok := c.peer.(*webSocketPeer); ok && !c.transcript.sensitiveStep {
		reason = ws.closeReason()
	}
	return errors.New("the peer closed the connection" + reason + " while the step waited for " + awaited)
}
