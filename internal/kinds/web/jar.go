package web

import (
	"cmp"
	"encoding/hex"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/box"
)

// WithJar returns a transport that keeps cookies in the row's jar of that name, and sends them back.
func WithJar(b *box.Box, name string, next http.RoundTripper) http.RoundTripper {
	jar := box.State(b, "cookies "+name, func() *cookiejar.Jar {
		jar, _ := cookiejar.New(nil) // New never returns an error.
		return jar
	})
	return cookieTransport{jar, next}
}

// cookieTransport sends each cookie back as it came, as a browser does. An http.Client would put a value with
// a comma in quotes, and drop one with a quote. So the jar holds names and values in hex, and only decides where
// a cookie goes and when it expires.
type cookieTransport struct {
	jar  *cookiejar.Jar
	next http.RoundTripper
}

func (t cookieTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	site := &url.URL{Scheme: request.URL.Scheme, Host: cmp.Or(request.Host, request.URL.Host), Path: request.URL.Path}
	cookies := ownCookies(request)
	for _, cookie := range t.jar.Cookies(site) {
		name, _ := hex.DecodeString(cookie.Name) // The jar holds only what is encoded below.
		value, _ := hex.DecodeString(cookie.Value)
		cookies = append(cookies, string(name)+"="+string(value))
	}
	request = request.Clone(request.Context())
	request.Header.Del("Cookie")
	if len(cookies) > 0 {
		request.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	for _, line := range response.Header.Values("Set-Cookie") {
		name, value, attributes := splitCookie(line)
		cookie, err := http.ParseSetCookie(hex.EncodeToString([]byte(name)) + "=" + hex.EncodeToString([]byte(value)) + ";" + attributes)
		if err == nil {
			t.jar.SetCookies(site, []*http.Cookie{cookie})
		}
	}
	return response, nil
}

// ownCookies returns the cookies in a request's own header, except those that a redirect has since replaced.
func ownCookies(request *http.Request) []string {
	cookies := slices.Clone(request.Header.Values("Cookie"))
	if request.Response == nil || len(cookies) == 0 {
		return cookies
	}
	cookies = strings.Split(strings.Join(cookies, "; "), "; ")
	for redirect := request.Response; redirect != nil; redirect = redirect.Request.Response {
		for _, line := range redirect.Header.Values("Set-Cookie") {
			name, _, _ := splitCookie(line)
			cookies = slices.DeleteFunc(cookies, func(cookie string) bool { return strings.HasPrefix(cookie, name+"=") })
		}
	}
	return cookies
}

// splitCookie returns the parts of a Set-Cookie header. The name is empty if it has none.
func splitCookie(line string) (name, value, attributes string) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name = ""
	}
	return strings.Trim(name, " \t"), strings.Trim(value, " \t"), attributes
}
