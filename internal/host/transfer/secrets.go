package transfer

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

var (
	secretName = lazy.Regexp(`(?i)(token|secret|key|password|passwd|pass|passphrase|credentials?|auth|cookie|session)$`)
	assignment = lazy.Regexp(`^(?:export\s+)?([^\s=]+?)\s*(?:=|:\s)\s*(.+)$`)
	urlSecret  = lazy.Regexp(`://[^/:@\s]*:([^@\s]{4,})@`)
)

// shortestSecret keeps a stray "1" or "yes" from being masked in all output.
const shortestSecret = 4

// secretValues gives the texts of a credential file that must be masked: all of it,
// and the values in it that a program might print alone. Short plain words, such as
// a region or a plan's name, are left out, since they turn up in innocent output.
func secretValues(data []byte) []string {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) < shortestSecret {
		return nil
	}
	values := []string{string(data)}
	consider := func(name, value string) {
		random := !strings.ContainsAny(value, " \t") && (len(value) >= 16 || len(value) >= 8 && strings.ContainsAny(value, "0123456789"))
		if random || len(value) >= shortestSecret && secretName().MatchString(name) {
			values = append(values, value)
		}
		if match := urlSecret().FindStringSubmatch(value); match != nil {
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
		if match := assignment().FindStringSubmatch(line); match != nil {
			consider(match[1], strings.Trim(match[2], `"'`))
		}
		name := "" // .netrc has "password VALUE"
		for word := range strings.FieldsSeq(line) {
			consider(name, word)
			if name = ""; word == "password" {
				name = word
			}
		}
	}
	return values
}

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
