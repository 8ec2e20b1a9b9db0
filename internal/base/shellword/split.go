package shellword

import (
	"errors"
	"fmt"
	"strings"
)

// Split returns the words of a command line, with quotes and backslashes read as a shell reads them.
// Nothing is expanded, so it refuses what a shell would act on: a pipe, a redirection, a $variable.
func Split(line string) ([]string, error) {
	words := []string{}
	var word strings.Builder
	inWord := false
	var quote byte // the quote that is open, if any
	line = strings.TrimLeft(line, " \t\n")
	for i := 0; i < len(line); i++ {
		c, rest := line[i], line[i+1:]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			word.WriteByte(c)
		case c == '\\' && rest == "":
			return nil, errors.New(`it ends in a \ that escapes nothing`)
		case c == '\\' && rest[0] == '\n':
			i++
		case c == '\\' && (quote == 0 || strings.IndexByte("$`\"\\", rest[0]) >= 0):
			word.WriteByte(rest[0])
			inWord = true
			i++
		case c == '`' || c == '$' && startsExpansion(rest, quote):
			return nil, needsShell(c)
		case quote != 0:
			word.WriteByte(c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case c == '\n' && strings.TrimSpace(rest) != "":
			return nil, errors.New(`it has a second line, which a shell would take for another command: end the first in \`)
		case c == ' ' || c == '\t' || c == '\n':
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
		case strings.IndexByte("|&;<>()*", c) >= 0, !inWord && (c == '#' || c == '~'):
			return nil, needsShell(c)
		default:
			word.WriteByte(c)
			inWord = true
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c is not closed", quote)
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// startsExpansion reports whether a $ before rest is more than a dollar sign.
func startsExpansion(rest string, quote byte) bool {
	for strings.HasPrefix(rest, "\\\n") {
		rest = rest[2:]
	}
	if rest == "" {
		return false
	}
	c := rest[0]
	isName := c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	return isName || strings.IndexByte("{(@*#?$!-", c) >= 0 || quote == 0 && c == '\''
}

func needsShell(c byte) error {
	return fmt.Errorf("only a shell can act on its %c: for the character itself, put it in single quotes", c)
}
