package web

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Decode returns a reader of what a body says: without its Content-Encoding, and in UTF-8 if it is text in a
// declared charset. It waits for the body's first bytes. Where the encoding is unknown, the error is an
// *UnknownEncodingError and the reader gives the bytes as they are.
func Decode(header http.Header, body io.Reader) (io.Reader, error) {
	codings := strings.FieldsFunc(strings.ToLower(strings.Join(header.Values("Content-Encoding"), ",")), func(r rune) bool {
		return r == ',' || r == ' ' || r == '\t'
	})
	for _, coding := range slices.Backward(codings) {
		buffered := bufio.NewReader(body)
		if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
			return buffered, nil // The answer to HEAD declares an encoding too.
		}
		decoded, err := decompress(coding, buffered)
		if err != nil {
			return buffered, err
		}
		body = decoded
	}
	if charset := charsetOf(header.Get("Content-Type")); charset != nil {
		body = transform.NewReader(body, charset)
	}
	return body, nil
}

// UnknownEncodingError reports a body that is not at fault, but that Decode cannot read.
type UnknownEncodingError struct{ Name string }

func (e *UnknownEncodingError) Error() string {
	return fmt.Sprintf("its Content-Encoding is %s, and only gzip, deflate, br and zstd are decoded", e.Name)
}

func decompress(coding string, body *bufio.Reader) (io.Reader, error) {
	switch coding {
	case "identity", "none", "utf-8", "utf8": // Servers do put the last three here, and mean no encoding.
		return body, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "deflate":
		// The standard asks for zlib's wrapper, which many programs leave out.
		start, _ := body.Peek(2)
		if len(start) == 2 && start[0]&0x0f == 8 && (int(start[0])<<8|int(start[1]))%31 == 0 {
			inflated, err := zlib.NewReader(body)
			return io.MultiReader(inflated, nothingMore{body, len("\r\n")}), err
		}
		return io.MultiReader(flate.NewReader(body), nothingMore{body, adler32.Size}), nil // Some programs leave out zlib's header, but send its checksum.
	case "br":
		return brotli.NewReader(body), nil
	case "zstd":
		return zstd.NewReader(body, zstd.WithDecoderConcurrency(1)) // This starts no goroutine, so it needs no Close.
	}
	return nil, &UnknownEncodingError{coding}
}

// nothingMore is an empty reader that fails if the decompressor left more than spare bytes unread in rest.
type nothingMore struct {
	rest  *bufio.Reader
	spare int
}

func (r nothingMore) Read([]byte) (int, error) {
	if _, err := r.rest.Peek(r.spare + 1); err != nil {
		return 0, err
	}
	return 0, errors.New("there are bytes after the end of the compressed data")
}

// charsetOf returns what converts a body of this Content-Type to UTF-8, or nil if it is to stay as it is.
func charsetOf(contentType string) transform.Transformer {
	mediaType, params, _ := mime.ParseMediaType(contentType) // A type that cannot be parsed declares no charset.
	name := strings.ToLower(params["charset"])
	if !isText(mediaType) {
		return nil // Some servers add their default charset to images and archives too.
	}
	switch name {
	case "", "utf-8", "utf8", "us-ascii", "ascii", "binary":
		return nil
	case "utf-32", "utf-32be":
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewDecoder()
	case "utf-32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder()
	}
	charset, err := htmlindex.Get(name)
	if err != nil || charset == encoding.Replacement {
		return encoding.UTF8Validator // An unknown name is harmless only if the text is UTF-8 after all.
	}
	return unicode.BOMOverride(charset.NewDecoder())
}

func isText(mediaType string) bool {
	endings := []string{"json", "jsonl", "xml", "javascript", "yaml", "toml", "graphql", "x-www-form-urlencoded"}
	return strings.HasPrefix(mediaType, "text/") ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(mediaType, ending) })
}
