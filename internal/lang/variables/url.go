package variables

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

var hostAndPort = lazy.Regexp(`^[\pL\d._:\[\]-]*$`)

// renderURL fills in a URL, and escapes each value for the part that it is in.
// A value at the very start is a base URL, and is left as it is.
func renderURL(t template, value valueFunc) (string, error) {
	return t.join(func(i int, before string) (string, error) {
		text, err := value(t.names[i])
		if err != nil || (i == 0 && before == "") {
			return text, err
		}
		_, authority, hasScheme := strings.Cut(before, "://")
		inHost := hasScheme && !strings.Contains(authority, "/") && !inUserInfo(t.texts[i+1:])
		switch {
		case strings.ContainsAny(before, "?#"):
			return escapeURL(text), nil
		case strings.HasPrefix(text, "/") && !strings.HasSuffix(before, "/"):
			// As in "{base}{path}": the value is a whole path, and keeps its slashes.
			return strings.ReplaceAll(escapeURL(text), "%2F", "/"), nil
		case !inHost:
			return escapeURL(text), nil
		case !hostAndPort().MatchString(text):
			return "", fmt.Errorf("{%s} stands for a URL's host or port, and its value is neither", t.names[i])
		}
		return text, nil
	})
}

// renderAddress fills in the address of a socket step, which is a URL or plain text, depending on how it begins.
func renderAddress(t template, value valueFunc) (string, error) {
	plain, err := t.join(func(i int, _ string) (string, error) { return value(t.names[i]) })
	network, _, _ := strings.Cut(plain, ":")
	if err != nil || !slices.Contains([]string{"sse", "ws", "wss"}, network) {
		return plain, err
	}
	if t.texts[0] != "sse:" {
		return renderURL(t, value)
	}
	t.texts = append([]string{""}, t.texts[1:]...) // The value after the prefix is a base URL.
	address, err := renderURL(t, value)
	return "sse:" + address, err
}

// inUserInfo reports whether a placeholder is in a URL's user name or password, given the texts that follow it.
func inUserInfo(rest []string) bool {
	text := strings.Join(rest, "")
	at := strings.IndexAny(text, "@/?#")
	return at >= 0 && text[at] == '@'
}

// escapeURL writes a space as %20, which means the same in every part of a URL.
func escapeURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
