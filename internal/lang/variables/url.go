package variables

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

var hostAndPort = lazy.Regexp(`^[\pL\d._:\[\]-]*$`)

func renderURL(t template, value source) (string, error) {
	return t.join(func(i int, before string) (string, error) {
		text, err := value(t.names[i])
		if err != nil || i == 0 && before == "" {
			return text, err
		}
		_, authority, _ := strings.Cut(before, "://")
		switch {
		case strings.ContainsAny(before, "?#"):
			return escapeURL(text), nil
		case strings.HasPrefix(text, "/") && !strings.HasSuffix(before, "/"):
			// As in "{base}{path}": the value is a whole path, and keeps its slashes.
			return strings.ReplaceAll(escapeURL(text), "%2F", "/"), nil
		case !strings.Contains(before, "://") || strings.Contains(authority, "/") || beforeHost(t.texts[i+1:]):
			return escapeURL(text), nil
		case !hostAndPort().MatchString(text):
			return "", fmt.Errorf("{%s} stands for a URL's host or port, and its value is neither", t.names[i])
		}
		return text, nil
	})
}

// beforeHost says whether the rest of a URL's authority has the @ that ends a user and password.
func beforeHost(rest []string) bool {
	text := strings.Join(rest, "")
	at := strings.IndexAny(text, "@/?#")
	return at >= 0 && text[at] == '@'
}

// escapeURL writes a space as %20, which means the same in every part of a URL.
func escapeURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
