// Package socket exchanges lines with a Unix socket, a TCP port or a service's standard streams.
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

// ParseAddress splits an address into unix, tcp or service, and the rest.
func ParseAddress(address string) (network, target string, err error) {
	network, target, _ = strings.Cut(address, ":")
	switch network {
	case "tcp":
		if _, port, err := net.SplitHostPort(target); err == nil && port != "" {
			return network, target, nil
		}
	case "unix", "service":
		if target != "" {
			return network, target, nil
		}
	}
	return "", "", fmt.Errorf("%q is not an address: write unix:PATH, tcp:HOST:PORT or service:ID", address)
}

type writer interface {
	io.Writer
	SetWriteDeadline(time.Time) error
}

// Conn is the row's connection to one address. Its lines outlast a reconnection.
type Conn struct {
	box             *box.Box
	network, target string
	service         *service.Service // for service:ID
	conn            net.Conn         // otherwise
	starts          int              // of the row's services, when conn was made
	log             *stream.Log
	transcript      *transcript

	lastSend        int64          // where the last step that sent began
	taken, answered map[int64]bool // lines, by where they start
}

// Open gives the row's connection to an address. It connects at the first Exchange.
func Open(b *box.Box, address string) (*Conn, error) {
	network, target, err := ParseAddress(address)
	if err != nil {
		return nil, err
	}
	var s *service.Service
	key := network + ":" + target
	switch network {
	case "unix":
		if !strings.HasPrefix(target, "@") { // Linux's abstract names
			target = b.Path(target)
		}
		key = "unix:" + target
	case "service":
		if s, err = service.Of(b).Find(target); err != nil {
			return nil, err
		}
		key = fmt.Sprintf("service:%p", s)
	}
	return box.State(b, "socket "+key, func() *Conn {
		c := &Conn{box: b, network: network, target: target, service: s, taken: map[int64]bool{}, answered: map[int64]bool{}}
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

// Evidence names the file that holds the whole exchange.
func (c *Conn) Evidence() string { return c.transcript.name }

// connect dials the first time. After the peer has closed, it dials again only for a step that
// sends or when a service has started since: a step that just waits must learn of the closing.
func (c *Conn) connect(ctx context.Context, sends bool) error {
	if c.service != nil {
		return nil
	}
	c.log.Flush()
	_, ended, _ := c.log.State()
	starts := service.Of(c.box).Starts
	if c.conn != nil && (!ended || !sends && starts == c.starts) {
		return nil
	}
	conn, err := web.Dial(ctx, c.network, c.target)
	switch {
	case err != nil && c.conn == nil:
		return fmt.Errorf("cannot connect: %w", err)
	case err != nil && sends:
		return fmt.Errorf("the peer closed the connection, and takes no new one: %w", err)
	case err != nil:
		return nil // what is awaited may have come before the end
	case c.conn != nil:
		c.transcript.note("the peer had closed the connection")
	}
	c.transcript.note("connected")
	c.conn, c.starts = conn, starts
	return c.log.Follow(conn.(stream.Source))
}

func (c *Conn) send(ctx context.Context, text string) error {
	var w writer = c.conn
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
	c.transcript.sent(text)
	_ = w.SetWriteDeadline(time.Time{}) // the write reports a closed file
	defer context.AfterFunc(ctx, func() { _ = w.SetWriteDeadline(time.Now()) })()
	switch _, err := io.WriteString(w, text); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("the peer does not read what is sent")
	case err != nil:
		return fmt.Errorf("cannot send, since the peer closed the connection: %w", err)
	}
	return nil
}
