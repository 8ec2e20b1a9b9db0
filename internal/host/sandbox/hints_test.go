package sandbox

import (
	"strings"
	"testing"
)

func TestAHintNamesTheKeyThatOpensTheWall(t *testing.T) {
	for text, want := range map[string]string{
		"OSError: [Errno 30] Read-only file system: 'x'":                 "writable",
		"Error: EROFS: read-only file system, open 'x'":                  "writable",
		"curl: (6) Could not resolve host: example.invalid":              "no network",
		"dial tcp 192.0.2.1:443: connect: network is unreachable":        "no network",
		"dial tcp: lookup example.invalid on 192.0.2.53:53: dial udp":    "no network",
		"Error: getaddrinfo EAI_AGAIN example.invalid":                   "no network",
		"ConnectionRefusedError: [Errno 111] Connection refused":         "if that server runs outside the box",
		"cat: /no/such/file: No such file or directory\nexit status 1\n": "",
	} {
		if got := new(Plan).Hint(text); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: want %q, got %q", text, want, got)
		}
		if got := (&Plan{HostNetwork: true}).Hint(text); strings.Contains(got, "network") {
			t.Errorf("%s: the network is open, but got %q", text, got)
		}
	}
}
