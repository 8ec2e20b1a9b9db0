package socket

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/journey/journey/internal/kinds/stream"
	"github.com/journey/journey/internal/kinds/web"
)

// httpPeer is what server-sent events and WebSockets have in common.
type httpPeer struct {
	url      string
	header   web.Header
	client   *http.Client
	messages *stream.Messages

	// These are of the latest response.
	status int
	answer http.Header

	life    context.Context // ends at close
	end     context.CancelFunc
	readers sync.WaitGroup
}

func newHTTPPeer(url string, o Options, messages *stream.Messages) *httpPeer {
	// A raw space would end the URL in the request line.
	p := &httpPeer{url: strings.ReplaceAll(url, " ", "%20"), header: o.Header, client: &http.Client{Transport: o.Transport}, messages: messages}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// requestHeader returns the given defaults, overridden by the step's headers.
func (p *httpPeer) requestHeader(defaults http.Header) http.Header {
	defaults.Set("User-Agent", "journey")
	p.header.SetIn(defaults)
	return defaults
}

// follow runs read in the background. An error that it returns is a fault of the stream.
func (p *httpPeer) follow(read func() error) {
	done := p.messages.Open()
	p.readers.Go(func() {
		defer done()
		if err := read(); err != nil && p.life.Err() == nil {
			p.messages.Fail(err)
		}
	})
}

func (p *httpPeer) close() {
	p.end()
	p.readers.Wait()
}
