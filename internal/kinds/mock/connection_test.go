package mock

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func TestAClientThatSpeaksTLSToAPlainMockIsWarnedOf(t *testing.T) {
	listener := listen(t)
	server := Serve("m", listener, nil, nil, nil)
	defer server.Close()
	if conn, err := tls.Dial("tcp", listener.Addr().String(), nil); err == nil {
		conn.Close()
		t.Fatal("a plain mock completed a handshake")
	}
	if got := server.Warnings(); len(got) != 1 || !strings.Contains(got[0].Message, "spoke TLS") {
		t.Errorf("the warnings are %v", got)
	}
}

// eachProtocol calls test for HTTP and for HTTPS, with a mock that answers everything, and a function that
// sends a request on one connection to it and returns the status.
func eachProtocol(t *testing.T, test func(t *testing.T, server *Server, send func(request string) int)) {
	t.Helper()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	for name, secure := range map[string]*tls.Config{"http": nil, "https": certified.TLS} {
		t.Run(name, func(t *testing.T) {
			listener := listen(t)
			server := Serve("m", listener, secure, []Route{{}}, nil)
			defer server.Close()
			conn, err := net.Dial("tcp", listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			if secure != nil {
				conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true})
			}
			answers := bufio.NewReader(conn)
			test(t, server, func(request string) int {
				_, _ = io.WriteString(conn, strings.ReplaceAll(request, "\n", "\r\n")) // Reading fails too.
				response, err := http.ReadResponse(answers, nil)
				if err != nil {
					t.Fatal(err)
				}
				defer response.Body.Close()
				return response.StatusCode
			})
		})
	}
}

func TestARequestThatIsNotValidHTTPIsWarnedOf(t *testing.T) {
	const sound = "GET / HTTP/1.1\nHost: a\n\n"
	for _, malformed := range []string{
		"GET /50%off HTTP/1.1\nHost: a\n\n",
		"GET /a b HTTP/1.1\nHost: a\n\n",
		"GET / HTTP/1.1\n\n",
		"GET / HTTP/1.1\nHost: a\nBad Name: b\n\n",
		"GET / HTTP/1.1\nHost: a\nExpect: more\n\n",
	} {
		for earlier := range 2 {
			eachProtocol(t, func(t *testing.T, server *Server, send func(string) int) {
				for range earlier {
					send(sound)
				}
				if got := server.Warnings(); len(got) != 0 {
					t.Errorf("a sound client got the warnings %v", got)
				}
				want := fmt.Sprint("not valid HTTP, and answered ", send(malformed))
				if got := server.Warnings(); len(got) != 1 || !strings.Contains(got[0].Message, want) {
					t.Errorf("%q got the warnings %v, want %q", malformed, got, want)
				}
			})
		}
	}
}

func TestARequestHasTheHeadersThatWereSent(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *Server, send func(string) int) {
		send("POST / HTTP/1.1\nHost: a\nPragma: no-cache\nContent-Length: 2\nContent-Length: 2\n\nhi")
		send("POST / HTTP/1.1\nHost: b\nPragma: no-cache\nCache-Control: no-cache\nTransfer-Encoding: chunked\n\n0\n\n")
		requests, _ := server.Requests()
		var got []any
		for _, request := range requests {
			header := request["headers"].(map[string]any)
			got = append(got, header["host"], header["cache-control"], header["content-length"], header["transfer-encoding"])
		}
		if want := []any{"a", nil, "2, 2", nil, "b", "no-cache", nil, "chunked"}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestPipelinedRequestsKeepTheirOwnHeaders(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *Server, send func(string) int) {
		const count = 20
		var all strings.Builder
		for i := range count {
			fmt.Fprintf(&all, "GET /a HTTP/1.1\nHost: a\nX-N: %d\nPadding: %500d\n\n", i, 0)
		}
		send(all.String())
		for range count - 1 {
			send("")
		}
		requests, _ := server.Requests()
		for i := range count {
			if got := requests[i]["headers"].(map[string]any)["x-n"]; got != fmt.Sprint(i) {
				t.Errorf("request %d has the headers of request %v", i, got)
			}
		}
	})
}

func TestAProbeOrAClientThatLeavesIsNotWarnedOf(t *testing.T) {
	for _, sent := range []string{"", "\n", "GET / HTTP/1.1\r\nHo"} {
		listener := listen(t)
		server := Serve("m", listener, nil, nil, nil)
		conn, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, sent)
		_ = conn.CloseWrite()
		_, _ = io.ReadAll(conn)
		conn.Close()
		server.Close()
		if got := server.Warnings(); len(got) != 0 {
			t.Errorf("%q got the warnings %v", sent, got)
		}
	}
}
