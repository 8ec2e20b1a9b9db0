package assertions

// Types returns the assertion kinds, in the order of the reference.
func Types() []Type {
	return []Type{
		kindOf("returncode", "The step's return code equals a number.", returncode{}),
		kindOf("stdout_contains", "Standard output contains a text.", contains{stream: "stdout"}),
		kindOf("stdout_not_contains", "Standard output does not contain a text.", contains{stream: "stdout", negated: true}),
		kindOf("stderr_contains", "Standard error contains a text.", contains{stream: "stderr"}),
		kindOf("stderr_not_contains", "Standard error does not contain a text.", contains{stream: "stderr", negated: true}),
		kindOf("stdout_regex", "A regular expression matches in standard output.", matches{stream: "stdout"}),
		kindOf("stderr_regex", "A regular expression matches in standard error.", matches{stream: "stderr"}),
		kindOf("stdout_json", "A value in the step's JSON equals the expected one. With no expected value, it must exist and not be null.", jsonValue{}),
		kindOf("stdout_json_equals_var", "A value in the step's JSON is equal to a variable, or to a value in another step's JSON.", jsonEqualsVar{}),
		kindOf("stdout_json_array_equals", "A list in the step's JSON is equal to another, in order.", jsonArray{}),
		kindOf("stdout_json_set_contains", "A list of scalars in the step's JSON has every member of another.", jsonSet{}),
		kindOf("stdout_json_length_equals", "A list or object in the step's JSON has a length.", jsonLength{}),
		kindOf("stdout_json_path_absent", "The step gave JSON, and a path is not in it.", jsonAbsent{}),
		kindOf("stdout_json_greater_equal", "A number in the step's JSON, or a text that spells one, is at least another.", jsonAtLeast{}),
		kindOf("stdout_json_contains", "A text in the step's JSON, or the JSON text of any other value, contains a text.", jsonContains{}),
		kindOf("duration_ms_max", "The step took at most so many milliseconds.", maxDuration{}),
		kindOf("max_rss_mb", "The step's largest process had at most so many megabytes resident. Processes are not added up, and a detached one is missed. So is one that nothing waits for, except in a service on Linux. A service is measured since its last restart. It never measures less than the worker that starts the step, about 20 MiB.", maxMemory{}),
		kindOf("path_exists", "A file or folder is there.", pathExists{}),
		kindOf("path_not_exists", "A file or folder is not there.", pathExists{negated: true}),
		kindOf("file_count_min", "At least so many files under a folder match a glob.", fileCount{}),
		kindOf("file_contains", "A file contains a text.", fileContains{}),
		kindOf("files_changed", "The step changed these files of the project, and no others.", filesChanged{}),
		kindOf("golden", "The step's output, or a file, is equal to a file under golden/.", golden{}),
		kindOf("expr", "An expression is true.", expr{}),
		kindOf("ran", "A program was started, as its stub or a trace of the row shows.", ran{}),
		kindOf("requested", "A mock got a request.", requested{}),
	}
}

// kindOf returns a table entry whose New returns a copy of initial. Its unexported fields
// let one struct serve several kinds. It does not compile unless *T has the right Check method.
func kindOf[T any, P interface {
	*T
	Kind
}](name, help string, initial T) Type {
	return Type{Name: name, Help: help, New: func() Kind {
		kind := initial
		return P(&kind)
	}}
}
