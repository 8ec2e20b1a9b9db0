package warning

// Name is what an allow key calls a warning. A released name never changes.
type Name string

// The names, in alphabetical order.
const (
	BraceAfterCaret  Name = "brace-after-caret"
	IgnoredKey       Name = "ignored-key"
	LooseGolden      Name = "loose-golden"
	MissingReference Name = "missing-reference"
	RepeatedJSONKey  Name = "repeated-json-key"
	RepeatedName     Name = "repeated-name"
	TextBeforeJSON   Name = "text-before-json"
	UnknownKey       Name = "unknown-key"
)

// Entry is a warning's row in the manual.
type Entry struct {
	Name Name
	// Help says when it is raised, and then what to write instead.
	Help string
}

// Table returns every warning.
func Table() []Entry {
	return []Entry{
		{BraceAfterCaret, "A regular expression has `^{name}`, where the braces stay as written. Write `^(?:{name})`."},
		{IgnoredKey, "A key has no effect where it is. Remove it."},
		{LooseGolden, "A golden file matches only if differences are ignored: it has `***` for a secret, `{project}` for that very text, binary without its CRs, or UTF-16 for UTF-8. If the output is right, run with `--update`."},
		{MissingReference, "In the otbox dialect, a file names a checkpoint, precondition, template, variable or product that the project lacks. Add it, or correct the name."},
		{RepeatedJSONKey, "A check read JSON in which an object has a key twice, and saw only the last value. Print it once, or check the text."},
		{RepeatedName, "In the otbox dialect, two steps have one id, or a list names a checkpoint twice. Give each its own."},
		{TextBeforeJSON, "A check read JSON from output that starts with other text. Print that on stderr, or use `fromJSON(capture(regex, stdout))`. The otbox dialect accepts whole lines there."},
		{UnknownKey, "In the otbox dialect, a table has a key that means nothing. Remove it, or correct its spelling."},
	}
}

// Names returns the name of every warning.
func Names() []string {
	var names []string
	for _, entry := range Table() {
		names = append(names, string(entry.Name))
	}
	return names
}
