package mock

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/expression"
)

// ReadRequest returns a request as expressions see it, or nil if its body is over the limit.
func ReadRequest(r *http.Request) map[string]any {
	raw, readErr := io.ReadAll(io.LimitReader(r.Body, result.TextLimit+1))
	body, decodeErr := decodeBody(r.Header, raw)
	if len(raw) > result.TextLimit || len(body) > result.TextLimit {
		return nil
	}
	header := sentHeader(r)
	request := map[string]any{
		"method":        r.Method,
		"path":          r.URL.Path,
		"query":         parseQuery(r.URL.RawQuery),
		"headers":       web.Headers(header),
		"header_values": web.HeaderValues(header),
		"body":          string(body),
		"status":        nil,
		"aborted":       readErr != nil,
	}
	request["json"], _ = result.ParseJSON(string(body)) // nil for a body that is not JSON
	if decodeErr != nil {
		expression.MarkUnreadable(request, "the body cannot be decoded: "+decodeErr.Error())
	}
	return request
}

// sentHeader returns a request's headers as they were sent, or else as net/http has left them.
func sentHeader(r *http.Request) http.Header {
	header, seen := r.Context().Value(sentHeaderKey{}).(http.Header)
	if seen {
		return header
	}
	header = r.Header.Clone()
	header.Set("Host", r.Host)
	if len(r.TransferEncoding) > 0 {
		header["Transfer-Encoding"] = r.TransferEncoding
	}
	return header
}

// decodeBody returns what a body says, up to one byte over the limit.
func decodeBody(header http.Header, raw []byte) ([]byte, error) {
	decoded, err := web.Decode(header, bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(decoded, result.TextLimit+1))
}

// parseQuery returns the parameters of a query. A repeated one becomes a list. Unlike url.ParseQuery, it keeps
// a parameter that has a semicolon or a stray percent sign.
func parseQuery(raw string) map[string]any {
	query := map[string]any{}
	for pair := range strings.FieldsFuncSeq(raw, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		name, value = unescape(name), unescape(value)
		switch earlier := query[name].(type) {
		case string:
			query[name] = []any{earlier, value}
		case []any:
			query[name] = append(earlier, value)
		default:
			query[name] = value
		}
	}
	return query
}

// unescape decodes a part of a query. A percent sign that begins no escape stays as it is.
func unescape(text string) string {
	var plain strings.Builder
	parts := strings.Split(strings.ReplaceAll(text, "+", " "), "%")
	plain.WriteString(parts[0])
	for _, part := range parts[1:] {
		decoded, err := url.PathUnescape("%" + part)
		if err != nil {
			decoded = "%" + part
		}
		plain.WriteString(decoded)
	}
	return plain.String()
}
