package transfer

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

var (
	secretNamePattern  = lazy.Regexp(`(?i)(token|secret|key|password|passwd|pass|passphrase|credentials?|auth|cookie|session)$`)
	assignmentPattern  = lazy.Regexp(`^(?:export\s+)?([^\s=]+?)\s*(?:=|:\s)\s*(.+)$`)
	plainWordPattern   = lazy.Regexp(`^[A-Za-z]{1,15}$`)
	urlPasswordPattern = lazy.Regexp(`://[^/:@\s]*:([^@\s]{4,})@`)
)

// minSecretLength keeps a stray "1" or "yes" from being masked in all output.
const minSecretLength = 4

// secretValuesOf is secretValues for the file of that name. A folder has settings beside its login, so
// there a file with one short plain word is a secret only if it is named like one.
func secretValuesOf(name string, data []byte, inFolder bool) []string {
	isNamedSecret := secretNamePattern().MatchString(name) || secretNamePattern().MatchString(strings.TrimSuffix(name, path.Ext(name)))
	if inFolder && !isNamedSecret && plainWordPattern().Match(bytes.TrimSpace(data)) {
		return nil
	}
	return secretValues(data)
}

// secretValues returns the texts of a credential file that must be masked: all of it,
// and the values in it that a program might print alone. Short plain words, such as
// a region or a plan's name, are left out, since they turn up in innocent output.
func secretValues(data []byte) []string {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) < minSecretLength {
		return nil
	}
	values := []string{string(data)}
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
	for line := range strings.Lines(string(data)) {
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
