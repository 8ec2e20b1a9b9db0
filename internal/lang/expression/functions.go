package expression

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/values"
)

// function is one that we add to expr-lang's. All its arguments are text.
type function struct {
	params    []string
	needsBox  bool
	implement func(files box.Files, args []string) (any, error)
}

var functions = map[string]function{
	"exists": {[]string{"path"}, true, func(files box.Files, args []string) (any, error) {
		_, found, err := files.Stat(args[0])
		return found && args[0] != "", err
	}},
	"read": {[]string{"path"}, true, func(files box.Files, args []string) (any, error) {
		return ReadText(files, args[0])
	}},
	"glob": {[]string{"pattern"}, true, func(files box.Files, args []string) (any, error) {
		paths, err := files.Glob("", args[0], false)
		return normal(paths), err
	}},
	"sha256": {[]string{"text"}, false, func(_ box.Files, args []string) (any, error) {
		sum := sha256.Sum256([]byte(args[0]))
		return hex.EncodeToString(sum[:]), nil
	}},
	"capture": {[]string{"regex", "text"}, false, func(_ box.Files, args []string) (any, error) {
		return capture(args[0], args[1])
	}},
	// This replaces expr-lang's, which reads every number as a float.
	"fromJSON": {[]string{"text"}, false, func(_ box.Files, args []string) (any, error) {
		return result.ParseJSON(args[0])
	}},
}

func (e *evaluation) call(name string, args []any) (any, error) {
	f := functions[name]
	if f.needsBox && e.env.Files == nil {
		return nil, fmt.Errorf("%s() reads a box, and there is none here", name)
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		var ok bool
		if texts[i], ok = arg.(string); !ok {
			return nil, fmt.Errorf("%s() takes text as its %s, not %s", name, f.params[i], values.Kind(normal(arg)))
		}
	}
	value, err := f.implement(e.env.Files, texts)
	if err != nil {
		return nil, fmt.Errorf("%s(): %w", name, err)
	}
	return value, nil
}

// ReadText gives a file of a box whole, unless it is missing or longer than result.TextLimit.
func ReadText(files box.Files, path string) (string, error) {
	switch info, found, err := files.Stat(path); {
	case err != nil:
		return "", err
	case !found:
		return "", errors.New("there is no file " + path)
	case info.Size > result.TextLimit:
		return "", fmt.Errorf("%s is %d MiB, and at most %d MiB is read whole: check it with file_contains", path, info.Size>>20, result.TextLimit>>20)
	}
	var content strings.Builder
	err := files.Read(path, &content)
	return content.String(), err
}

// capture gives the first group of the first match, the whole match where there is no group, or nil.
func capture(pattern, text string) (any, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	match := re.FindStringSubmatchIndex(text)
	// Of alternatives such as (a)|(b), the first group that took part is the one meant.
	for at := min(2, len(match)-2); match != nil && at < len(match); at += 2 {
		if match[at] >= 0 {
			return text[match[at]:match[at+1]], nil
		}
	}
	return nil, nil
}
