package socket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/journey/journey/internal/kinds/stream"
)

// webSocketPeer is a ws:// or wss:// address.
type webSocketPeer struct {
	*httpPeer
	conn     *websocket.Conn
	farewell atomic.Pointer[websocket.CloseError] // how the peer closed conn, if it said
}

func (p *webSocketPeer) dial(ctx context.Context, _ bool) error {
	header := p.requestHeader(http.Header{})
	protocols := strings.FieldsFunc(strings.Join(header.Values("Sec-WebSocket-Protocol"), ","), func(r rune) bool { return r == ',' || r == ' ' })
	options := &websocket.DialOptions{HTTPClient: p.client, HTTPHeader: header, Host: header.Get("Host"), Subprotocols: protocols}
	conn, response, err := websocket.Dial(ctx, p.url, options) //nolint:bodyclose // The library closes it.
	if err != nil && response != nil && response.StatusCode != http.StatusSwitchingProtocols {
		return fmt.Errorf("the server answered %s, and opened no WebSocket", response.Status)
	}
	if err != nil {
		return err
	}
	conn.SetReadLimit(stream.LineLimit)
	p.conn, p.status, p.answer = conn, response.StatusCode, response.Header
	p.farewell.Store(nil)
	p.follow(func() error { return p.read(conn) })
	return nil
}

// read adds messages until the connection ends. That is a fault only if the peer broke the protocol or the limit.
func (p *webSocketPeer) read(conn *websocket.Conn) error {
	defer func() { _ = conn.CloseNow() }() // It fails if the peer has closed it already.
	for {
		_, data, err := conn.Read(p.life)
		closed, saidSo := errors.AsType[websocket.CloseError](err)
		_, broken := errors.AsType[*net.OpError](err)
		switch {
		case err == nil:
			p.messages.Add(string(data), "", "")
		case saidSo:
			p.farewell.Store(&closed)
			return nil
		case errors.Is(err, websocket.ErrMessageTooBig):
			return stream.ErrMessageTooLong
		case len(data) > 0:
			return errors.New("the connection ended in the middle of a message")
		case broken, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil
		default:
			return fmt.Errorf("the peer broke the WebSocket protocol: %w", err)
		}
	}
}

func (p *webSocketPeer) send(ctx context.Context, text string) error {
	return sendError(p.conn.Write(ctx, websocket.MessageText, []byte(text)))
}

// closeReason returns the code and the reason with which the peer closed the connection, to follow a message.
func (p *webSocketPeer) closeReason() string {
	closed := p.farewell.Load()
	if closed == nil {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf(" with code %d %s", closed.Code, closed.Reason), " ")
}
