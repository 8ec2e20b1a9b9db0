package assertions

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/lang/variables"
)

// goldenText is an output in the form that a golden file stores.
type goldenText struct {
	text  string
	exact bool // line ends and a byte order mark count too
}

// matches reports whether a golden file with this content holds the text.
func (t goldenText) matches(content string) bool { return t.text == t.comparable(content) }

// comparable returns a golden file's content without what does not count.
func (t goldenText) comparable(content string) string {
	if t.exact {
		return content
	}
	return normalizeText(content)
}

// isBinary reports whether data is anything but text in UTF-8.
func isBinary(data string) bool { return strings.Contains(data, "\x00") || !utf8.ValidString(data) }

// secretHolder is a Subject that can tell its secrets apart, as the engine's can.
type secretHolder interface{ Secrets() *secrets.Set }

// tokenize replaces the secrets in text with their tokens, and passes the rest through escape.
func tokenize(s Subject, text string, escape func(string) string) string {
	if holder, ok := s.(secretHolder); ok {
		return holder.Secrets().Tokenize(text, escape)
	}
	return escape(s.Mask(text))
}

// storedForm returns an output as a golden file stores it, with tokens for what cannot be committed.
func (a *golden) storedForm(s Subject, output string) (goldenText, error) {
	form := goldenText{exact: a.Exact || isBinary(output)}
	text := scrubVolatile(tokenize(s, form.comparable(output), escapeTokens), s.Volatile())
	scrubbed, err := a.scrub(text)
	if scrubbed != text {
		// A replacement can introduce a secret or a CRLF.
		scrubbed = form.comparable(tokenize(s, scrubbed, strings.Clone))
	}
	form.text = scrubbed
	return form, err
}

func (a *golden) scrub(text string) (string, error) {
	for _, rule := range a.Scrub {
		re, err := regexp.Compile(rule.Match)
		if err != nil {
			return "", err
		}
		text = re.ReplaceAllString(text, rule.With)
	}
	return text, nil
}

// tokenShape matches what may be a token, also one that is escaped already. Its group is the first word.
var tokenShape = lazy.Regexp(`\{(?:literal:)*(\w+)(?:\.[\w.:-]+)?\}`)

// escapeTokens marks the tokens that the product itself printed, so that the text {project}
// does not pass for the project's path.
func escapeTokens(text string) string {
	return tokenShape().ReplaceAllStringFunc(text, func(token string) string {
		word := tokenShape().FindStringSubmatch(token)[1]
		if word != "secret" && word != "port" && !isBuiltin(word) {
			return token
		}
		return "{literal:" + token[1:]
	})
}

func isBuiltin(name string) bool {
	for _, variable := range variables.Builtins() {
		if variable.Name == name {
			return true
		}
	}
	return false
}

// matchesLoosely reports whether a golden file holds the output in the form that the first release
// compared. That form loses facts: every secret is ***, the product's own {project} is not marked,
// binary has no CR before LF, and the file may be in UTF-16.
func (a *golden) matchesLoosely(s Subject, output, content string) bool {
	if a.Exact || strings.Contains(content, "{secret.") {
		return false
	}
	text, err := a.scrub(scrubVolatile(normalizeText(s.Mask(output)), s.Volatile()))
	if err != nil {
		return false
	}
	if !isBinary(output) {
		content = normalizeText(decodeByMark(content))
	}
	return content == normalizeText(s.Mask(text))
}

// decodeByMark returns content in UTF-8, if a byte order mark says that it is in UTF-16.
func decodeByMark(content string) string {
	text, _, err := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	if err != nil {
		return content
	}
	return text
}
