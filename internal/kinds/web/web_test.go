package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyThisMachineBypassesTheProxy(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost.": true, "app.localhost": true,
		"127.0.0.1": true, "::1": true, "::ffff:127.0.0.1": true, "0.0.0.0": true,
		"notlocalhost": false, "localhost.example": false, "192.0.2.1": false, "": false,
	} {
		if got := isLoopback(host); got != want {
			t.Errorf("%q: got %v, want %v", host, got, want)
		}
	}
}

func TestANameBelowLocalhostReachesThisMachine(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.Header().Set("Asked", r.Host) }))
	defer server.Close()
	address := strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "app.localhost", 1)
	response, err := (&http.Client{Transport: Transport("")}).Get("http://" + address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got := response.Header.Get("Asked"); got != address {
		t.Errorf("the server was asked for %q", got)
	}
}
