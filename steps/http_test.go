package steps

import (
	"fmt"
	"io"
	"testing"
)

func TestTheRequestIsBuiltFromTheKeys(t *testing.T) {
	for keys, want := range map[string]string{
		`url = "http://a/b"`: "GET http://a/b host=a type= body=",
		`url = "http://a/?x=1 2", query = {k = [1, "a&b"]}`:                  "GET http://a/?x=1%202&k=1&k=a%26b host=a type= body=",
		`url = "/b", unix_socket = "s", headers = {host = ["c"]}`:            "GET http://localhost/b host=c type= body=",
		`url = "http://a", json = {n = 1}`:                                   `POST http://a host=a type=application/json body={"n":1}`,
		`url = "http://a", form = {k = "a b"}, method = "put"`:               "PUT http://a host=a type=application/x-www-form-urlencoded body=k=a+b",
		`url = "http://a", body = "", headers = {content-type = ["text/x"]}`: "POST http://a host=a type=text/x body=",
	} {
		request, err := decode(t, "http", keys).(*httpStep).request(t.Context(), nil)
		if err != nil {
			t.Fatalf("%s: %v", keys, err)
		}
		body, err := io.ReadAll(request.Body)
		got := fmt.Sprintf("%s %s host=%s type=%s body=%s", request.Method, request.URL, request.Host, request.Header.Get("Content-Type"), body)
		if err != nil || got != want {
			t.Errorf("%s:\n got %s (%v)\nwant %s", keys, got, err, want)
		}
	}
}

func TestAStatusMatchesItselfItsClassAndAny(t *testing.T) {
	for pattern, want := range map[string]bool{"404": true, "4xx": true, "any": true, "400": false, "5xx": false} {
		if got := statusMatches(pattern, 404); got != want {
			t.Errorf("statusMatches(%q, 404) = %v", pattern, got)
		}
	}
}

func TestRedirectsAreFollowedUnlessOneIsExpected(t *testing.T) {
	for _, c := range []struct {
		follow   *bool
		accepted string
		want     bool
	}{
		{nil, "2xx", true},
		{nil, "302", false},
		{new(true), "3xx", true},
		{new(false), "any", false},
	} {
		if got := (&httpStep{Follow: c.follow}).followsRedirects([]string{c.accepted}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
