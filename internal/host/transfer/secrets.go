package transfer

import (
	"bytes"
	"encoding/json"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/journey/journey/internal/base/lazy"
)

var (
	secretNamePattern  = lazy.Regexp(`(?i)(token|secret|key|password|passwd|pass|passphrase|credentials?|auth|cookie|session)$`)
	assignmentPattern  = lazy.Regexp(`^(?:export\s+)?([^\s=]+?)\s*(?:=|:\s)\s*(.+)$`)
	quotedPattern      = lazy.Regexp(`([\w.-]+)["']?\s*[:=]\s*("(?:[^"\\\r\n]|\\.)*"|'[^'\r\n]*')`)
	urlPasswordPattern = lazy.Regexp(`://[^/:@\s]*:([^@\s]{4,})@`)

	// settingPattern matches the usual one-word settings beside a login. Any other word may be a password.
	settingPattern = lazy.Regexp(`(?i)^(true|false|null|none|auto|enabled|disabled|main|stable|latest|json|yaml|text|dark|light)$`)
	// publicPattern matches what a login says about its account, and other files say too.
	publicPattern = lazy.Regexp(`^(` + strings.Join([]string{
		`([\w.+-]+@)?[a-z-]+(\.[a-z-]+)+:?`,                // a host, or an email address
		`https?://[a-z0-9.-]+(:\d+)?(/[a-z0-9._-]{0,15})*`, // a URL with no room for a token
		`(/[A-Za-z._-]{1,15})+`,                            // a path
		`\d{4}-\d\d-\d\d[\dT:.+Z-]*`,                       // a time
	}, "|") + `)$`)
)

// minSecretLength keeps a stray "1" or "yes" from being masked in all output.
const minSecretLength = 4

// isTelling reports whether a file that contains one of secretValues must have it from the login.
func isTelling(value string) bool { return len(value) >= 8 && !publicPattern().MatchString(value) }

// secretValues returns the texts of a credential file that must be masked: all of it,
// and the values in it that a program might print alone. Short plain words, such as
// a region or a plan's name, are left out, since they turn up in innocent output.
func secretValues(data []byte) []string {
	saved := bytes.TrimSpace(data)
	if text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data); err == nil {
		data = text
	}
	data = bytes.TrimSpace(data)
	if len(data) < minSecretLength || settingPattern().Match(data) {
		return nil
	}
	values := []string{string(data)}
	if !bytes.Equal(saved, data) { // cat prints UTF-16 as it is
		values = append(values, string(saved))
	}
	consider := func(name, value string) {
		hasSecretName := len(value) >= minSecretLength && secretNamePattern().MatchString(name)
		if hasSecretName || looksRandom(value) {
			values = append(values, value)
		}
		if match := urlPasswordPattern().FindStringSubmatch(value); match != nil {
			values = append(values, match[1])
		}
	}
	var document any
	if json.Unmarshal(data, &document) == nil {
		eachString("", document, consider)
		return values
	}
	// JSON with comments, and TOML or a script with more on the line, quote their values.
	for _, match := range quotedPattern().FindAllStringSubmatch(string(data), -1) {
		var value string
		if json.Unmarshal([]byte(match[2]), &value) != nil {
			value = match[2][1 : len(match[2])-1]
		}
		consider(match[1], value)
	}
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if match := assignmentPattern().FindStringSubmatch(line); match != nil {
			consider(match[1], strings.Trim(match[2], `"'`))
		}
		// In a .netrc file, the word after "password" is the password.
		name := ""
		for word := range strings.FieldsSeq(line) {
			consider(name, word)
			name = ""
			if word == "password" {
				name = word
			}
		}
	}
	return values
}

// looksRandom reports whether value could be a generated token: one long word, or a shorter one with a digit.
func looksRandom(value string) bool {
	if strings.ContainsAny(value, " \t") {
		return false
	}
	return len(value) >= 16 || len(value) >= 8 && strings.ContainsAny(value, "0123456789")
}

// eachString calls visit for each string in a JSON value, with the key of the nearest object member around it.
func eachString(name string, value any, visit func(name, value string)) {
	switch v := value.(type) {
	case string:
		visit(name, v)
	case []any:
		for _, member := range v {
			eachString(name, member, visit)
		}
	case map[string]any:
		for key, member := range v {
			eachString(key, member, visit)
		}
	}
}
