package model

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestARateLimitAndACancelAreRecordedAsTurns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var requests atomic.Int64
	released := make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) > 1 {
			cancel()
			<-released
			return
		}
		w.Header().Set("Retry-After", "2")
		http.Error(w, `{"error": {"message": "Slow down."}}`, http.StatusTooManyRequests)
	}))
	defer upstream.Close()
	defer close(released)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	scrubber := &Scrubber{Mask: strings.Clone, Volatile: func() map[string]string { return map[string]string{} }}
	server := Serve(listener, Config{Upstream: upstream.URL, Scrubber: scrubber})
	defer server.Close()
	if _, err := server.Cassette(); err == nil {
		t.Error("a cassette with no turn was made")
	}

	ask := func() (retryAfter string) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+listener.Addr().String()+"/v1/responses", strings.NewReader(`{"model": "m", "input": "Hi"}`))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return ""
		}
		defer response.Body.Close()
		return response.Header.Get("Retry-After")
	}
	if got := ask(); got != "2" {
		t.Errorf("the agent was told to wait %q", got)
	}
	ask()
	// The server learns a little later that the agent has left.
	for failures, _ := server.Findings(); len(failures) > 0; failures, _ = server.Findings() {
		if !strings.Contains(failures[0], "still waiting for its upstream") {
			t.Fatal(failures)
		}
		time.Sleep(time.Millisecond)
	}
	const request = "\n[[turns]]\nrequest.model = \"m\"\nrequest.messages = 1\nrequest.user = [\"Hi\"]\n"
	const want = request + "status = 429\nretry_after = \"2s\"\nsay = \"Slow down.\"\n" + request + "then = \"hang\"\n"
	if text, err := server.Cassette(); err != nil || !strings.HasSuffix(text, want) {
		t.Errorf("got %v and\n%s", err, text)
	}
}
