package expression

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/values"
)

// This file notices, while a check or a filter is evaluated, that a part of it could not have come out otherwise.

// sought wraps the rewritten right side of contains, or of an operator like it, so that it cannot be empty.
// The members that a predicate visits are the product's, and may be.
func (r *rewriter) sought(operator string, original, rewritten ast.Node) ast.Node {
	if r.err != nil {
		return rewritten
	}
	args := []ast.Node{rewritten, stringNode(operator + " " + original.String())}
	visitsMember := ast.Find(original, func(node ast.Node) bool {
		if name, ok := node.(*ast.IdentifierNode); ok {
			args = append(args, stringNode(name.Value))
		}
		_, isPointer := node.(*ast.PointerNode)
		return isPointer
	}) != nil
	if visitsMember {
		return rewritten
	}
	return hook("$sought", args...)
}

// checkSought returns an error if a check looks for the empty text. names are the variables that gave it.
func (e *evaluation) checkSought(value any, source string, names []any) error {
	if value != "" || !e.checking && !e.filter {
		return nil
	}
	why := fmt.Sprintf("%s looks for an empty text, so it checks nothing", source)
	if e.env.OnEmpty == nil {
		return errors.New(why)
	}
	blamed := make([]string, len(names))
	for i, name := range names {
		blamed[i] = name.(string)
	}
	return e.env.OnEmpty(blamed, why)
}

// warnIfEmpty warns of a check that asks something of all the members of a list that has none.
func (e *evaluation) warnIfEmpty(list any, source string) {
	if members, ok := normalOrSelf(list).([]any); ok && len(members) == 0 && e.checking {
		warning.Raise(e.env.Context(), warning.AlwaysTrue, "%s is empty, so all() holds of it whatever is asked: check its len() too, or write none()", source)
	}
}

// warnIfNearlyEqual warns of two unequal values that would look the same to a reader.
func (e *evaluation) warnIfNearlyEqual(operator string, a, b any) {
	if isTextOf(b, a) {
		a, b = b, a
	}
	if isTextOf(a, b) {
		warning.Raise(e.env.Context(), warning.NearlyEqual, "the two sides of %s differ only in that one is text and the other %s: write both as one type", operator, values.Kind(b))
	}
}

// warnIfTextOrder warns of two texts that are numbers, and that as numbers would not have this order.
func (e *evaluation) warnIfTextOrder(operator string, a, b any, order int) {
	x, aIsNumber := numberInText(a)
	y, bIsNumber := numberInText(b)
	if aIsNumber && bIsNumber && cmp.Compare(x, y) != order {
		warning.Raise(e.env.Context(), warning.TextOrder, `both sides of %s are text, in which "9" comes after "10": convert them with int() or float()`, operator)
	}
	if byNumber, ok := orderOfNumbersIn(a, b); ok && byNumber != order {
		warning.Raise(e.env.Context(), warning.TextOrder, `both sides of %s are text, in which "9" comes after "10": take each number out with split() or capture(), and convert it with int()`, operator)
	}
}

var (
	dottedVersion = lazy.Regexp(`^(v?)(\d+(?:\.\d+)+)$`)
	quantity      = lazy.Regexp(`^([\d.]+) ?([nuµm]?s|[mh%]|[kKMGT]i?B|B)$`)
)

// orderOfNumbersIn orders two texts by their numbers, and reports whether both are versions, or amounts of one unit.
func orderOfNumbersIn(a, b any) (int, bool) {
	aText, _ := a.(string)
	bText, _ := b.(string)
	aText, bText = strings.TrimSpace(aText), strings.TrimSpace(bText)
	if aText == bText {
		return 0, false
	}
	if x, y := quantity().FindStringSubmatch(aText), quantity().FindStringSubmatch(bText); x != nil && y != nil && x[2] == y[2] {
		first, firstOK := numberInText(x[1])
		second, secondOK := numberInText(y[1])
		return cmp.Compare(first, second), firstOK && secondOK
	}
	x, y := dottedVersion().FindStringSubmatch(aText), dottedVersion().FindStringSubmatch(bText)
	if x == nil || y == nil || x[1] != y[1] {
		return 0, false
	}
	first, second := strings.Split(x[2], "."), strings.Split(y[2], ".")
	mayBeFractions := x[1] == "" && len(first) == 2 && len(second) == 2
	return slices.CompareFunc(first, second, func(p, q string) int {
		p, q = strings.TrimLeft(p, "0"), strings.TrimLeft(q, "0")
		return cmp.Or(cmp.Compare(len(p), len(q)), strings.Compare(p, q))
	}), !mayBeFractions
}

// numberInText returns the number that a text spells in decimal digits, and reports whether it does.
func numberInText(value any) (float64, bool) {
	text, _ := value.(string)
	text = strings.TrimSpace(text)
	const exactDigits = 15
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && len(text) <= exactDigits && strings.Trim(text, "-.0123456789") == ""
}

// isIn evaluates the operator in.
func (e *evaluation) isIn(item, collection any) (bool, error) {
	found, err := contains(collection, item)
	if members, isList := collection.([]any); isList && !found {
		sought := normalOrSelf(item)
		for _, member := range members {
			e.warnIfNearlyEqual("in", sought, normalOrSelf(member))
		}
	}
	return found, err
}

// checkPathArgument looks at the path of exists or glob, where a check has found nothing, or only a link to nothing.
func (e *evaluation) checkPathArgument(name, path string, value any) error {
	if e.checking && value == true {
		if info, _, _ := e.env.Files.Stat(path); box.IsDanglingLink(info) {
			e.doubts.add(path, warning.DanglingLink, "exists() found only a symbolic link that leads to nothing at %s: make its target, or allow this if only the link is meant", path)
		}
	}
	matches, isList := value.([]any)
	foundNothing := value == false || isList && len(matches) == 0
	if !e.checking || !foundNothing {
		return nil
	}
	if path == "" {
		return fmt.Errorf("%s() was given an empty path, which names nothing", name)
	}
	w, found := warning.OfPath(strings.NewReplacer("*", "", "?", "").Replace(path))
	if !found && name == "exists" {
		w, found = DoubtAbsence(e.env.Files, path)
	}
	if !found && name == "glob" {
		w, found = doubtGlob(e.env.Files, path)
	}
	if !found && e.isUnderCwd(name, path) {
		w, found = warning.New(warning.LiteralPath, `%s() looks for %q under the project, and it is under the step's cwd: add that folder, or start with "./" if the project is meant`, name, path), true
	}
	if found {
		warning.Raise(e.env.Context(), w.Name, "%s", w.Message)
	}
	return nil
}

// isUnderCwd reports whether exists or glob would have found a relative path in the folder where the step ran.
func (e *evaluation) isUnderCwd(function, path string) bool {
	if e.env.Cwd == "" || !filepath.IsLocal(path) || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "~") {
		return false
	}
	if function == "glob" {
		matches, _ := e.env.Files.Glob(e.env.Cwd, path, false)
		return len(matches) > 0
	}
	_, found, _ := e.env.Files.Stat(filepath.Join(e.env.Cwd, path))
	return found
}

// doubtGlob returns a warning, and true, if a glob that found nothing seems to be miswritten.
func doubtGlob(files box.Files, pattern string) (warning.Warning, bool) {
	for name := range strings.SplitSeq(pattern, "/") {
		if name != "**" && strings.Contains(name, "**") && !strings.Contains(name, "{") {
			return warning.New(warning.LiteralPath, "in %q, ** stays in one folder as * does: give it a place of its own, as in **/*.tmp", pattern), true
		}
	}
	if strings.Contains(pattern, "[:") && strings.Contains(pattern, ":]]") {
		return warning.New(warning.LiteralPath, "in %q, a class such as [:digit:] stands only for its own letters: write a range, as in [0-9]", pattern), true
	}
	if link := linkWithMatch(files, pattern); link != "" {
		return warning.New(warning.LiteralPath, "%q would match below %s, but a wildcard does not enter a link to a folder: name that link in the pattern", pattern, link), true
	}
	folder, _ := doublestar.SplitPattern(pattern)
	missing, near := misspeltFolder(files, folder)
	return warning.New(warning.AbsentParent, "glob() found nothing because there is no folder %q%s: correct it, or write !exists() of that folder",
		missing, suggest.Hint(missing, near)), len(near) > 0
}

// linkWithMatch returns a folder below which a shell would find a match of a glob that has none, or "". That folder is a link.
func linkWithMatch(files box.Files, pattern string) string {
	// A shell's ** enters no link either. With a final slash, the files found below would be no match.
	if strings.Contains(pattern, "**") || strings.HasSuffix(pattern, "/") {
		return ""
	}
	base, rest := doublestar.SplitPattern(pattern)
	start := ""
	for strings.Contains(rest, "/") {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		start = filepath.Join(start, name)
		folders, _ := files.Glob(base, start, false) // A cut through braces gives no valid glob.
		for _, folder := range folders {
			folder = filepath.Join(base, folder)
			if matches, _ := files.Glob(folder, rest, false); len(matches) > 0 {
				return folder
			}
		}
	}
	return ""
}

// misspeltFolder returns the name of the first missing folder on a path, and those near it of the folders beside it.
// A folder that is only missing is no mistake: the product may rightly never have made it.
func misspeltFolder(files box.Files, folder string) (missing string, near []string) {
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, found, err := files.Stat(folder); found || err != nil {
			break
		}
		missing = filepath.Base(folder)
	}
	if missing == "" || strings.ContainsAny(missing, "0123456789") { // Numbered folders have like names on purpose.
		return "", nil
	}
	names, _ := files.Glob(folder, "*", false)
	return missing, slices.DeleteFunc(names, func(name string) bool {
		if suggest.Hint(missing, []string{name}) == "" {
			return true
		}
		info, _, _ := files.Stat(filepath.Join(folder, name))
		return !info.Dir
	})
}

// DoubtAbsence returns a warning, and true, if nothing is at a path only because it is taken as written.
func DoubtAbsence(files box.Files, path string) (warning.Warning, bool) {
	if path != strings.TrimSpace(path) {
		return warning.New(warning.LiteralPath, "the path %q has a blank or a line end around it: save it with trim()", path), true
	}
	if !strings.ContainsAny(path, "*?[{") {
		return warning.Warning{}, false
	}
	matches, _ := files.Glob("", path, false) // a path need not be a valid glob
	if len(matches) == 0 {
		return warning.Warning{}, false
	}
	return warning.New(warning.LiteralPath, "the path %q is one name, but as a glob it would match %s: for a pattern, use glob() in an expression", path, matches[0]), true
}
