package warning

// Name is what an allow key calls a warning. A released name never changes.
type Name string

// The names, in alphabetical order.
const (
	AbsentParent       Name = "absent-parent"
	AlwaysTrue         Name = "always-true"
	BraceAfterCaret    Name = "brace-after-caret"
	ChangedRead        Name = "changed-read"
	CouldNotLook       Name = "could-not-look"
	DanglingLink       Name = "dangling-link"
	EmptyValue         Name = "empty-value"
	HiddenField        Name = "hidden-field"
	HiddenText         Name = "hidden-text"
	IgnoredFailure     Name = "ignored-failure"
	EndedInCleanup     Name = "ended-in-cleanup"
	ExcusedAssertion   Name = "excused-assertion"
	IgnoredKey         Name = "ignored-key"
	IgnoredShebang     Name = "ignored-shebang"
	LastTry            Name = "last-try"
	LateStub           Name = "late-stub"
	LiteralPath        Name = "literal-path"
	LooseGolden        Name = "loose-golden"
	MisplacedAssertion Name = "misplaced-assertion"
	MissingMember      Name = "missing-member"
	MissingReference   Name = "missing-reference"
	NearlyEqual        Name = "nearly-equal"
	NeverEqual         Name = "never-equal"
	NeverRuns          Name = "never-runs"
	NeverStarted       Name = "never-started"
	NoEvents           Name = "no-events"
	NoJourneys         Name = "no-journeys"
	NothingFound       Name = "nothing-found"
	RedirectedWrite    Name = "redirected-write"
	RepeatedJSONKey    Name = "repeated-json-key"
	RepeatedName       Name = "repeated-name"
	StaleText          Name = "stale-text"
	StillRunning       Name = "still-running"
	StrayFile          Name = "stray-file"
	TextBeforeJSON     Name = "text-before-json"
	TextOrder          Name = "text-order"
	TypedKeyName       Name = "typed-key-name"
	UncheckedExit      Name = "unchecked-exit"
	UnknownKey         Name = "unknown-key"
	UnknownPlaceholder Name = "unknown-placeholder"
	UnroutedRequest    Name = "unrouted-request"
	UnusedRoute        Name = "unused-route"
	WrappedText        Name = "wrapped-text"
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
		{AbsentParent, "`stdout_json_path_absent` passed because an earlier part of its path is missing, or cannot have such a member. Or `glob()` starts in a misspelt folder. Correct the path, or end it at the part that should be absent."},
		{AlwaysTrue, "A check holds whatever the product does, as `stdout != 0`, `.*`, `all` of an empty list or a probe that another program answers do. Under `strict`, so does an effect whose `read` changes by itself. Compare the result with what it should be."},
		{BraceAfterCaret, "A regular expression has `^{name}`, where the braces stay as written. Write `^(?:{name})`."},
		{ChangedRead, "The `read` of an effect uses a variable that was saved anew between its reads, so they read different things. Save under another name."},
		{CouldNotLook, "A check took an error, or a gap in what it saw, for an answer: a script went on after a missing program or file, `ran` missed a call or its input, `tree` lacks a window, or an effect left out an oracle's `json`. Correct the command or the path, or end it with `|| true`."},
		{DanglingLink, "`path_exists` or `exists()` found only a symbolic link that leads to nothing. Make its target, or allow this if only the link is meant."},
		{EmptyValue, "An empty text or list, or a zero, from the matrix makes a check always true in this row. Skip the check there with `if`."},
		{HiddenField, "An expression names `url`, `redirects` or `header_values`, which is both a variable and a field of the step's result. It gets the variable. Rename that, or write `steps.ID.url` for the field. Or a filter seeks a variable named `path`, `stdin` or `line`, and gets the field."},
		{HiddenText, "A check passed only by text that a terminal conceals. Expect what is shown, or check `style(text).hidden`."},
		{IgnoredFailure, "A script went on after a failure that `-e` ignores: that of `! command` or `a && b` before its last line, of `&>` in `sh`, of a command in a function before `||`, or of the product in a pipe or `$(…)`. Write `! command || exit 1` and one command a line, or add `|| true`."},
		{EndedInCleanup, "A service exited with an error during `[[cleanup]]`, and no step asked it to end. If that is meant, end it with `action = \"stop\"`."},
		{ExcusedAssertion, "Every step of a `partial` row ran, and an assertion fails beside the declared failure. Give it an `if` that leaves that row out."},
		{IgnoredKey, "A key has no effect where it is, or nothing reads a flow's param or a case's variable. Correct or remove it."},
		{IgnoredShebang, "A script starts with a `#!` line, which does not choose its shell. Write `shell = \"bash\"`."},
		{LastTry, "`duration_ms_max`, `max_rss_mb` or `never` holds only of a step's last `retry`. Wait in a step of its own."},
		{LateStub, "`ran` with `times = 0` names a program whose stub was made after a step had run, so that step's calls were not seen. Move the stub to `[[setup]]`."},
		{LiteralPath, "A path has a glob, a shell variable or blanks around it, and is taken as written, or is meant to be under `cwd`. Or a wildcard stops at a link to a folder, or a variable puts `[` in a glob. Write `~/` or a placeholder, and use `glob()` for a pattern."},
		{LooseGolden, "A golden file matches only if differences are ignored: it has `***` for a secret, `{project}` for that very text, binary without its CRs, or UTF-16 for UTF-8. If the output is right, run with `--update`."},
		{MisplacedAssertion, "An assertion with no `step` stands between two steps, or reads a last step that runs no program. Assertions are checked after all the steps: name the one that is meant with `step`. One that looks for files or calls in a lab needs its `on` too."},
		{MissingMember, "A `where` with `times`, or a `never`, reads a member that none of the requests, calls or events had, or an index at the wrong place, so it could not match. Or it would have matched one that lacks a member, as `!=` does. Correct the name or the index, or write `?.name` if it may be missing."},
		{MissingReference, "A name refers to nothing: a script's variable, a field of a result, a `scrub`'s group, or an audit's variable that is nearly one of `provides`. In the otbox dialect it may be any name that the project lacks. Add it, or correct the name."},
		{NearlyEqual, "Two values differ, or a search misses, only by their form: a number and its text, a last newline or blank, colour codes, escapes or an encoding. Convert one side, as with `int()` or `trim()`."},
		{NeverEqual, "A comparison could not have found its sides equal: they have different types, or one is a colour, type, pattern, method, path, role or format that cannot occur. Or `where` missed a value that is split, joined, expanded or encoded. Correct it. For a member of a list, use `in`."},
		{NeverRuns, "An `if` is false for every value of the matrix, or looks at the box and skips the audit of `provides`. Or a here-document's indented end hides the rest of a script. Correct it."},
		{NeverStarted, "An expected failure came before the product in a script's last command, or from an interpreter that found no script: split or correct the step. A `partial` row fails at its declared step only because that step, or its program, could not start, or an operator gets a value of the wrong type. Correct the step, or declare `none`."},
		{NoEvents, "A `never` looked at nothing: the peer closed the connection with no event, or it compares `event` and none was JSON. Or it missed a match in a list, beside other text, compressed, or in an event's name. Or `await` read members of what is not JSON. Add an `await` for what must come, or compare `line`."},
		{NoJourneys, "`journey check` found no journey. Write one, or correct `catalogue` in `journey.toml`."},
		{NothingFound, "A check passed by comparing what `capture`, `first`, `find`, `indexOf` or the like gives when it finds nothing, or two missing members, or took null or nothing for a value. Correct the search, or give it a default with `??`."},
		{RedirectedWrite, "A 301 or 302 turned an `http` step's PUT, PATCH, DELETE or POST of `json` into a GET, and only that status was checked. Check `url`, or set `follow`."},
		{RepeatedJSONKey, "A check read JSON in which an object has a key twice, and saw only the last value. Print it once, or check the text."},
		{RepeatedName, "In the otbox dialect, two steps have one id, or a list names a checkpoint twice. Give each its own."},
		{StaleText, "A terminal's check found only the echo of the input, or a turn's `expect` held before its input. Wait for the answer with `expect_regex`."},
		{StillRunning, "A check passed while a program or a leftover process was still running: it read only the output so far, or a return code that did not exist yet. Check a later `logs` or `stop` step, or add `wait_exit = true`."},
		{StrayFile, "A file with steps is never read, because of its folder or its name. Move it into `journeys/`, and end its name in `.toml`."},
		{TextBeforeJSON, "A check read JSON from output that starts with other text. Print that on stderr, or use `fromJSON(capture(regex, stdout))`. The otbox dialect accepts whole lines there."},
		{TextOrder, "`<` or `>` compares two numbers, versions or amounts that are both text, and as numbers their order differs. Convert them with `int()` or `float()`."},
		{TypedKeyName, "`keys` in a `tmux` or `pty_runner` step has a word such as `Ctrl-c` or `Esc`, which tmux types as letters. Write `C-c` or `Escape`, or `text` to type it."},
		{UncheckedExit, "A program's end was not what the journey implies: a `refusal` has a stack trace or a 2xx status, or a program in a terminal or a service's script crashed or failed unseen. Name the code or status that is meant, and give a terminal `wait_exit = true`."},
		{UnknownKey, "In the otbox dialect, a table has a key that means nothing, or that only otbox can apply. Remove it, or correct its spelling."},
		{UnknownPlaceholder, "An assertion, a path or any string in the otbox dialect has `{name}`, and no variable has that name, so the braces stay. Correct the name, or allow this if the braces are meant."},
		{UnroutedRequest, "A mock or a model got a request that it does not serve or cannot read, or that a route took with a lower-case method. Add a route for it, with `status = 404` if that is meant."},
		{UnusedRoute, "A mock's route got fewer requests than its `times`, or stands behind one that takes them all. Or a `socket` step waited only to reply, and never did. Correct `times`, the order or `when`, or remove it."},
		{WrappedText, "`screen` lacks a text only because the terminal wrapped it. Check `stdout`."},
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
