package expression

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/values"
)

// function is a function that this package adds to expr-lang's. All its arguments are strings.
type function struct {
	params   []string // the parameters' names, for messages
	needsBox bool
	run      func(env Env, args []string) (any, error)
	help     string // what it returns, for the manual
}

var functions = map[string]function{
	"exists":        {params: []string{"path"}, needsBox: true, run: existsFunc, help: "Whether the box has that file or folder."},
	"read":          {params: []string{"path"}, needsBox: true, run: readFunc, help: "The text of a file in the box."},
	"glob":          {params: []string{"pattern"}, needsBox: true, run: globFunc, help: "The matching paths in the box. A wildcard does not enter a link to a folder."},
	"sha256":        {params: []string{"text"}, run: sha256Func, help: "The digest, in hex."},
	"capture":       {params: []string{"regex", "text"}, run: captureFunc, help: "The first match, or its first group. With no match, nil."},
	"count_matches": {params: []string{"regex", "text"}, run: countMatchesFunc, help: "The number of matches, without overlaps."},
	"style":         {params: []string{"text"}, run: styleFunc, help: "How that text is drawn on a terminal step's screen."},
	// This replaces expr-lang's fromJSON, which reads every number as a float.
	"fromJSON": {params: []string{"text"}, run: fromJSONFunc, help: "The parsed value, with exact integers."},
}

func existsFunc(env Env, args []string) (any, error) {
	info, found, err := env.Files.Stat(args[0])
	return found && args[0] != "" && (info.Dir || !strings.HasSuffix(args[0], "/")), err
}

func readFunc(env Env, args []string) (any, error) { return ReadText(env.Files, args[0]) }

func globFunc(env Env, args []string) (any, error) {
	paths, err := env.Files.Glob("", args[0], false)
	if strings.HasSuffix(args[0], "/") {
		paths = slices.DeleteFunc(paths, func(path string) bool {
			info, _, statErr := env.Files.Stat(path)
			err = cmp.Or(err, statErr)
			return !info.Dir
		})
	}
	return normalOrSelf(paths), err
}

func sha256Func(_ Env, args []string) (any, error) {
	sum := sha256.Sum256([]byte(args[0]))
	return hex.EncodeToString(sum[:]), nil
}

// captureFunc returns the first group of the first match, or the whole match if the
// pattern has no group. It returns nil if nothing matches.
func captureFunc(_ Env, args []string) (any, error) {
	pattern, text := args[0], args[1]
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	match := re.FindStringSubmatchIndex(text)
	if match == nil {
		return nil, nil
	}
	if re.NumSubexp() == 0 {
		return text[match[0]:match[1]], nil
	}
	// With alternatives such as (a)|(b), take the first group that took part in the match.
	for group := 1; group <= re.NumSubexp(); group++ {
		start, end := match[2*group], match[2*group+1]
		if start >= 0 {
			return text[start:end], nil
		}
	}
	return nil, nil
}

// countMatchesFunc returns how many matches there are that do not overlap.
func countMatchesFunc(env Env, args []string) (any, error) {
	re, err := regexp.Compile(args[0])
	if err != nil {
		return nil, err
	}
	matches := re.FindAllStringIndex(args[1], -1)
	foundText := slices.ContainsFunc(matches, func(match []int) bool { return match[0] < match[1] })
	// A pattern with an anchor or a boundary may be meant to count places, such as the starts of lines.
	if len(matches) > 0 && !foundText && !strings.ContainsAny(args[0], "^$") && re.MatchString("") {
		warning.Raise(env.Context(), warning.AlwaysTrue, "count_matches() counted only empty matches, which any text has: make the pattern ask for at least one character")
	}
	return int64(len(matches)), nil
}

func styleFunc(env Env, args []string) (any, error) {
	value, _, err := env.lookup(picture.Variable)
	screen, _ := value.(*picture.Picture)
	if err != nil || screen == nil {
		return nil, cmp.Or(err, errors.New("it reads the screen of a terminal step, and there is none here"))
	}
	return screen.StyleOf(args[0])
}

func fromJSONFunc(env Env, args []string) (any, error) {
	return result.ReadJSON(env.Context(), args[0])
}

// call checks the arguments of one of the functions above, and runs it.
func (e *evaluation) call(name string, args []any) (any, error) {
	f := functions[name]
	if f.needsBox && e.env.Files == nil {
		return nil, fmt.Errorf("%s() reads a box, and there is none here", name)
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		text, ok := arg.(string)
		if !ok {
			err := fmt.Errorf("%s() takes text as its %s, not %s", name, f.params[i], values.Kind(normalOrSelf(arg)))
			if arg == nil {
				err = contentError{err}
			}
			return nil, err
		}
		texts[i] = text
	}
	value, err := f.run(e.env, texts)
	if err != nil {
		if f.params[0] != "regex" {
			err = contentError{err}
		}
		return nil, fmt.Errorf("%s(): %w", name, err)
	}
	if name == "exists" || name == "glob" {
		return value, e.checkPathArgument(name, texts[0], value)
	}
	return value, nil
}

// ReadText returns the content of a box's file. It refuses a file longer than result.TextLimit.
func ReadText(files box.Files, path string) (string, error) {
	info, found, err := files.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !found:
		return "", errors.New("there is no file " + path)
	case info.Size > result.TextLimit:
		return "", fmt.Errorf("%s is %d MiB, and at most %d MiB is read whole: check it with file_contains", path, info.Size>>20, result.TextLimit>>20)
	}
	var content strings.Builder
	err = files.Read(path, &content)
	return content.String(), err
}
