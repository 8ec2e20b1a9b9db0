package assertions

import (
	"context"
	"maps"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/warning"
)

// This file warns where requested with times = 0 missed a request only because of the form of a value.

var urlEscape = lazy.Regexp(`%[0-9A-Fa-f]{2}|\+`)

// requestForm is another form of one member of a request. A filter is looking for that form if it matches value and
// not control, which is like value but means nothing. A filter with != matches both.
type requestForm struct {
	member         string
	value, control any
	why            string
}

func (a *requested) warnOfOtherForms(ctx context.Context, s Subject, requests []map[string]any) {
	where, err := s.Compile(a.Where)
	if err != nil {
		return
	}
	env := quietEnv(s)
	for _, request := range requests[:min(len(requests), maxRespelt)] {
		matches := func(member string, value any) bool {
			changed := maps.Clone(request)
			changed[member] = value
			ok, _ := where.Matches(bindRequest(env, changed)) // An error is no match.
			return ok
		}
		for _, form := range slices.Concat(singleValues(request), decodedForm(request), escapedPaths(request)) {
			if matches(form.member, form.value) && !matches(form.member, form.control) {
				warning.Raise(ctx, warning.NeverEqual, "where missed a request only because %s", form.why)
				return
			}
		}
	}
}

// singleValues returns a request's headers and query with each value of a repeated name by itself.
func singleValues(request map[string]any) (forms []requestForm) {
	add := func(member, lists, why string, spellings func(name string) []string) {
		table, _ := request[member].(map[string]any)
		with := func(name, value string) any {
			changed := maps.Clone(table)
			for _, spelling := range spellings(name) {
				changed[spelling] = value
			}
			return changed
		}
		byName, _ := request[lists].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			list, _ := byName[name].([]any)
			if len(list) < 2 {
				continue
			}
			for _, value := range list[:min(len(list), maxRespelt)] {
				text, _ := value.(string)
				forms = append(forms, requestForm{member, with(name, text), with(name, strings.Repeat("_", len(text))), name + why})
			}
		}
	}
	add("headers", "header_values", " came more than once, and headers joins its values: use in with request.header_values",
		func(name string) []string {
			return []string{strings.ToLower(name), textproto.CanonicalMIMEHeaderKey(name)}
		})
	add("query", "query", " came more than once in the query, and so is a list: use in", func(name string) []string { return []string{name} })
	return forms
}

// decodedForm returns the body of a form without its escapes.
func decodedForm(request map[string]any) []requestForm {
	headers, _ := request["headers"].(map[string]any)
	mediaType, _ := headers["content-type"].(string)
	body, _ := request["body"].(string)
	decoded, err := url.QueryUnescape(body)
	// curl gives JSON that type too.
	if !strings.HasPrefix(strings.ToLower(mediaType), "application/x-www-form-urlencoded") || request["json"] != nil || err != nil || decoded == body {
		return nil
	}
	// A filter that finds the escaped characters by themselves checks that they were escaped.
	characters, _ := url.QueryUnescape(escapesIn(body)) // The whole body could be decoded.
	others := urlEscape().ReplaceAllString(body, "_")
	return []requestForm{{"body", decoded, others + "_" + characters + "_" + others, "the body of a form is URL-encoded: write the text as it is sent, as in a%40b for a@b"}}
}

// escapesIn returns the escapes of a text, without what is between them.
func escapesIn(text string) string { return strings.Join(urlEscape().FindAllString(text, -1), "") }

// escapedPaths returns a request's path as a client may have sent it.
func escapedPaths(request map[string]any) (forms []requestForm) {
	path, _ := request["path"].(string)
	for _, escaped := range []string{(&url.URL{Path: path}).EscapedPath(), strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(path))} {
		if escaped != path {
			// A filter that finds the escapes by themselves checks that the path was not escaped twice.
			forms = append(forms, requestForm{"path", escaped, path + escapesIn(escaped) + path, "request.path is decoded: write it without its % escapes"})
		}
	}
	return forms
}
