package web

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func TestABodyIsDecodedAsItsHeadersDeclare(t *testing.T) {
	pack := func(text string, open func(io.Writer) io.WriteCloser) string {
		var packed bytes.Buffer
		w := open(&packed)
		if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
			t.Fatal("cannot compress")
		}
		return packed.String()
	}
	withGzip := func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }
	withBrotli := func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }
	const failure = "(an error)"
	for _, c := range []struct{ encoding, contentType, body, want string }{
		{"GZIP", "", pack("é", withGzip), "é"},
		{"gzip, br", "text/html; charset=ISO-8859-1", pack(pack("\xe9", withGzip), withBrotli), "é"},
		{"deflate", "", pack("é", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }), "é"},
		{"deflate", "", pack("é", func(w io.Writer) io.WriteCloser { z, _ := flate.NewWriter(w, 1); return z }), "é"},
		{"zstd", "", pack("é", func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }), "é"},
		{"gzip", "", "", ""},
		{"gzip", "", "plain text, and no gzip", failure},
		{"gzip", "", pack("é", withGzip)[:15], failure},
		{"snappy", "", "x", failure},
		{"", "application/json; charset=utf-16", "\xfe\xff\x00a", "a"},
		{"", "text/plain; charset=UTF-16LE", "a\x00", "a"},
		{"", "text/plain; charset=utf-32le", "a\x00\x00\x00", "a"},
		{"", `text/plain; charset="shift_jis"`, "\x82\xa0", "あ"},
		{"", "text/plain; charset=utf-8", "\xef\xbb\xbf\xff", "\xef\xbb\xbf\xff"},
		{"", "image/png; charset=iso-8859-1", "\x89PNG", "\x89PNG"},
		{"", "text/plain; charset=utf8mb4", "é", "é"},
		{"", "text/plain; charset=cp037", "\x81\x82", failure},
	} {
		var got []byte
		body, err := Decode(http.Header{"Content-Encoding": {c.encoding}, "Content-Type": {c.contentType}}, strings.NewReader(c.body))
		if err == nil {
			got, err = io.ReadAll(body)
		}
		if err != nil {
			got = []byte(failure)
		}
		if string(got) != c.want {
			t.Errorf("%q, %q: got %q (%v), want %q", c.encoding, c.contentType, got, err, c.want)
		}
	}
}

func TestBytesAfterADeflatedBodyAreAnError(t *testing.T) {
	var body bytes.Buffer
	z := zlib.NewWriter(&body)
	_, _ = z.Write([]byte("ok"))
	z.Close()
	body.WriteString("leak")
	decoded, err := Decode(http.Header{"Content-Encoding": {"deflate"}}, &body)
	if err == nil {
		_, err = io.ReadAll(decoded)
	}
	if err == nil {
		t.Error("they were dropped")
	}
}
