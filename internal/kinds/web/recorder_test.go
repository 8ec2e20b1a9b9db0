package web

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"
)

// get returns the headers of a server's response, and its version of HTTP.
func get(t *testing.T, server *httptest.Server, header http.Header) (http.Header, int) {
	t.Helper()
	defer server.Close()
	transport := Transport("")
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	request.Header = header
	response, err := WithSentHeaders(transport).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.Header, response.ProtoMajor
}

func TestAResponseHasTheHeadersThatWereSent(t *testing.T) {
	raw := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 103 Early Hints\r\nLink: <a>\r\n\r\nHTTP/1.1 200 OK\r\n"+
			"Pragma: no-cache\r\nConnection: close\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok")
	})
	want := http.Header{"Pragma": {"no-cache"}, "Connection": {"close"}, "Content-Length": {"2", "2"}}
	for _, server := range []*httptest.Server{httptest.NewServer(raw), httptest.NewTLSServer(raw)} {
		if got, _ := get(t, server, http.Header{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", server.URL, got, want)
		}
	}
}

func TestOnlyAnUpgradeKeepsARequestOffHTTP2(t *testing.T) {
	for want, header := range map[int]http.Header{2: {}, 1: {"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}} {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.EnableHTTP2 = true
		server.StartTLS()
		if _, got := get(t, server, header); got != want {
			t.Errorf("%v went by HTTP/%d, want %d", header, got, want)
		}
	}
}
