package socket

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"strings"

	"github.com/journey/journey/internal/kinds/stream"
	"github.com/journey/journey/internal/kinds/web"
)

const eventStream = "text/event-stream"

// ssePeer is a URL that gives server-sent events. A GET subscribes to it. Such a stream has only one
// direction, so a message is sent as a POST, and the answer to that joins the events.
type ssePeer struct{ *httpPeer }

func (p ssePeer) dial(ctx context.Context, sends bool) error {
	if sends {
		return nil
	}
	return p.request(ctx, http.MethodGet, http.Header{"Accept": {eventStream}}, "")
}

func (p ssePeer) send(ctx context.Context, text string) error {
	header := http.Header{"Accept": {eventStream + ", application/json"}, "Content-Type": {"text/plain; charset=utf-8"}}
	if json.Valid([]byte(text)) {
		header.Set("Content-Type", "application/json")
	}
	if err := p.request(ctx, http.MethodPost, header, text); err != nil {
		return fmt.Errorf("cannot send: %w", err)
	}
	return nil
}

// request waits for a response as long as ctx lasts, and then reads its body in the background.
func (p ssePeer) request(ctx context.Context, method string, header http.Header, body string) error {
	life, end := context.WithCancel(p.life)
	defer context.AfterFunc(ctx, end)()
	request, err := http.NewRequestWithContext(life, method, p.url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = p.requestHeader(header)
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := p.client.Do(request)
	if err != nil {
		return fmt.Errorf("no response came: %w", cmp.Or(errors.Unwrap(err), err))
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // An invalid one is no event stream.
	switch {
	case response.StatusCode/100 != 2:
		err = fmt.Errorf("the server answered %s", response.Status)
	case method == http.MethodGet && mediaType != eventStream:
		err = fmt.Errorf("the server answered with the Content-Type %q, and not %s", mediaType, eventStream)
	}
	if err != nil {
		response.Body.Close()
		return err
	}
	p.status, p.answer = response.StatusCode, response.Header
	p.follow(func() error {
		defer end()
		defer response.Body.Close()
		decoded, err := web.Decode(response.Header, response.Body)
		switch {
		case err != nil:
			return fmt.Errorf("the stream cannot be read: %w", err)
		case mediaType == eventStream:
			return readEvents(decoded, p.messages.Add)
		}
		return p.readWhole(decoded)
	})
	return nil
}

// readWhole adds a body that is no event stream as one message, unless it is empty.
func (p ssePeer) readWhole(body io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(body, stream.LineLimit+1))
	switch {
	case err != nil:
		return fmt.Errorf("the answer broke off: %w", err)
	case len(text) > stream.LineLimit:
		return stream.ErrMessageTooLong
	case len(text) > 0:
		p.messages.Add(string(text), "", "")
	}
	return nil
}

// readEvents calls add for each event that a browser would get from a stream.
func readEvents(body io.Reader, add func(data, name, id string)) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, stream.LineLimit+len("data: \r\n"))
	lines.Split(splitEventLines())
	var data strings.Builder // each line of it with a line feed
	var name, id string
	for first := true; lines.Scan(); first = false {
		line := lines.Text()
		if first {
			line = strings.TrimPrefix(line, "\uFEFF")
		}
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if data.Len() > 0 {
				add(strings.TrimSuffix(data.String(), "\n"), cmp.Or(name, "message"), id)
			}
			data.Reset()
			name = ""
		case field == "data" && data.Len()+len(value) > stream.LineLimit:
			return stream.ErrMessageTooLong
		case field == "data":
			data.WriteString(value + "\n")
		case field == "event":
			name = value
		case field == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	err := lines.Err()
	_, broken := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return stream.ErrMessageTooLong
	case data.Len() > 0:
		return errors.New("the stream ended in the middle of an event: an empty line must follow each")
	case err != nil && !broken && !errors.Is(err, io.ErrUnexpectedEOF): // A server may stop between two events.
		return fmt.Errorf("the stream cannot be read: %w", err)
	}
	return nil
}

// splitEventLines returns a function that splits at LF, CRLF or CR. A line that ends in CR does not wait for
// the next byte, which may be long in coming.
func splitEventLines() bufio.SplitFunc {
	afterCR := false
	searched := 0 // how much of the current line is known to hold no line break
	return func(data []byte, atEOF bool) (int, []byte, error) {
		start := 0
		if afterCR && bytes.HasPrefix(data, []byte("\n")) {
			start = 1
		}
		from := max(start, searched)
		length := bytes.IndexAny(data[from:], "\r\n")
		switch {
		case length >= 0:
			end := from + length
			afterCR, searched = data[end] == '\r', 0
			return end + 1, data[start:end], nil
		case atEOF && len(data) > start:
			searched = 0
			return len(data), data[start:], nil
		}
		searched = len(data)
		return 0, nil, nil
	}
}
