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

	"github.com/journey/journey/internal/kinds/service"
	"github.com/journey/journey/internal/kinds/stream"
	"github.com/journey/journey/internal/kinds/web"
)

// netPeer is a Unix socket or a TCP port.
type netPeer struct {
	network, target string
	framing         string
	log             *stream.Log
	conn            net.Conn
}

func (p *netPeer) dial(ctx context.Context, _ bool) error {
	conn, err := web.Dial(ctx, p.network, p.target)
	if err != nil {
		return err
	}
	p.conn = conn
	return p.log.Follow(conn.(stream.Source))
}

func (p *netPeer) send(ctx context.Context, text string) error {
	return writeFramed(ctx, p.conn, p.framing, text)
}

func (p *netPeer) close() { p.log.Close() }

// servicePeer is a service's standard input and output, which the service opens and closes.
type servicePeer struct {
	service *service.Service
	framing string
}

func (servicePeer) dial(context.Context, bool) error { return nil }

func (p servicePeer) send(ctx context.Context, text string) error {
	stdin, err := p.service.Input()
	if err != nil {
		return fmt.Errorf("cannot send: %w", err)
	}
	return writeFramed(ctx, stdin, p.framing, text)
}

func (servicePeer) close() {}

type deadlineWriter interface {
	io.Writer
	SetWriteDeadline(time.Time) error
}

// writeFramed writes text after a Content-Length header, or as a line.
func writeFramed(ctx context.Context, w deadlineWriter, framing, text string) error {
	if framing == ContentLength {
		text = fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(text), text)
	} else if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_ = w.SetWriteDeadline(time.Time{}) // the write reports a closed file
	defer context.AfterFunc(ctx, func() { _ = w.SetWriteDeadline(time.Now()) })()
	_, err := io.WriteString(w, text)
	return sendError(err)
}

// sendError explains why a write failed. It returns nil for nil.
func sendError(err error) error {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return errors.New("the peer does not read what is sent")
	case err != nil:
		return fmt.Errorf("cannot send, since the peer closed the connection: %w", err)
	}
	return nil
}
