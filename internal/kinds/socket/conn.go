// Package socket exchanges lines with a Unix socket, a TCP port or a service's standard streams.
//
// Open returns the Conn for an address, which all steps of a row share. Each step is one
// Exchange: it may send a line, wait for a matching line, answer other lines, and watch
// for lines that must never arrive. A received line is an Event. All lines are kept, so
// a step can match one that arrived before it began, and are written to a transcript.
package socket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/service"
	"github.com/journey/journey/internal/kinds/stream"
	"github.com/journey/journey/internal/kinds/web"
)

// ParseAddress splits an address into its network (unix, tcp or service) and its target.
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
	}
	return "", "", fmt.Errorf("%q is not an address: write unix:PATH, tcp:HOST:PORT or service:ID", address)
}

type deadlineWriter interface {
	io.Writer
	SetWriteDeadline(time.Time) error
}

// Conn is a row's connection to one address. It keeps the lines that it has received when it reconnects.
type Conn struct {
	box             *box.Box
	network, target string
	service         *service.Service // for service:ID
	conn            net.Conn         // for unix and tcp; nil until the first exchange
	starts          int              // service.Set.Starts when conn was dialled
	log             *stream.Log
	transcript      *transcript

	lastSend int64 // the size of the log just before the latest step that sent
	// These hold the log offsets of the lines that a step has awaited, and that a Reply has answered.
	consumed, answered map[int64]bool
}

// Open returns the row's connection to an address. It connects at the first Exchange.
func Open(b *box.Box, address string) (*Conn, error) {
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
	return box.State(b, "socket "+key, func() *Conn {
		c := &Conn{box: b, network: network, target: target, service: s, consumed: map[int64]bool{}, answered: map[int64]bool{}}
		if s != nil {
			c.log = s.Stdout
		} else {
			c.log = stream.NewLog(b)
		}
		c.transcript = newTranscript(b, address, c.log)
		b.OnClose(func(context.Context) {
			if s == nil {
				c.log.Close()
			}
			c.transcript.close()
		})
		return c
	}), nil
}

// Evidence returns the name of the transcript file.
func (c *Conn) Evidence() string { return c.transcript.name }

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
	if c.conn != nil && !redial {
		return nil
	}
	conn, err := web.Dial(ctx, c.network, c.target)
	switch {
	case err != nil && c.conn == nil:
		return fmt.Errorf("cannot connect: %w", err)
	case err != nil && sends:
		return fmt.Errorf("the peer closed the connection, and takes no new one: %w", err)
	case err != nil:
		return nil // the awaited line may have arrived before the connection closed
	case c.conn != nil:
		c.transcript.writeNote("the peer had closed the connection")
	}
	c.transcript.writeNote("connected")
	c.conn = conn
	c.starts = starts
	return c.log.Follow(conn.(stream.Source))
}

// send writes text, adding a final newline if it has none.
func (c *Conn) send(ctx context.Context, text string) error {
	var w deadlineWriter = c.conn
	if c.service != nil {
		stdin, err := c.service.Input()
		if err != nil {
			return fmt.Errorf("cannot send: %w", err)
		}
		w = stdin
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	c.transcript.writeSent(text)
	_ = w.SetWriteDeadline(time.Time{}) // the write reports a closed file
	defer context.AfterFunc(ctx, func() { _ = w.SetWriteDeadline(time.Now()) })()
	_, err := io.WriteString(w, text)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("the peer does not read what is sent")
	case err != nil:
		return fmt.Errorf("cannot send, since the peer closed the connection: %w", err)
	}
	return nil
}
