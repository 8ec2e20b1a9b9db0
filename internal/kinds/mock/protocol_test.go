package mock

import (
	"crypto/tls"
	"net"
	"strings"
	"testing"
)

func TestAClientThatSpeaksTLSToAPlainMockIsWarnedOf(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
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
