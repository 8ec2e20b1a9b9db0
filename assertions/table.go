package assertions

// Types lists the assertion kinds.
func Types() []Type {
	return []Type{
		{"returncode", "The step's return code is a number.", func() Kind { return &returncode{} }},
		{"stdout_contains", "Standard output contains a text.", func() Kind { return &contains{stream: "stdout"} }},
		{"stdout_not_contains", "Standard output does not contain a text.", func() Kind { return &contains{stream: "stdout", negated: true} }},
		{"stderr_contains", "Standard error contains a text.", func() Kind { return &contains{stream: "stderr"} }},
		{"stderr_not_contains", "Standard error does not contain a text.", func() Kind { return &contains{stream: "stderr", negated: true} }},
		{"stdout_regex", "A regular expression matches in standard output.", func() Kind { return &matches{stream: "stdout"} }},
		{"stderr_regex", "A regular expression matches in standard error.", func() Kind { return &matches{stream: "stderr"} }},
		{"stdout_json", "A value in the step's JSON is equal to another or, with none given, is there and not null.", func() Kind { return &jsonValue{} }},
		{"stdout_json_equals_var", "A value in the step's JSON is equal to a variable, or to a value in another step's JSON.", func() Kind { return &jsonEqualsVar{} }},
		{"stdout_json_array_equals", "A list in the step's JSON is equal to another, in order.", func() Kind { return &jsonArray{} }},
		{"stdout_json_set_contains", "A list of scalars in the step's JSON has every member of another.", func() Kind { return &jsonSet{} }},
		{"stdout_json_length_equals", "A list or object in the step's JSON has a length.", func() Kind { return &jsonLength{} }},
		{"stdout_json_path_absent", "The step gave JSON, and a path is not in it.", func() Kind { return &jsonAbsent{} }},
		{"stdout_json_greater_equal", "A number in the step's JSON is at least another.", func() Kind { return &jsonAtLeast{} }},
		{"stdout_json_contains", "A text in the step's JSON, or the JSON text of any other value, contains a text.", func() Kind { return &jsonContains{} }},
		{"duration_ms_max", "The step took at most so many milliseconds.", func() Kind { return &maxDuration{} }},
		{"max_rss_mb", "The step's peak resident memory was at most so many megabytes.", func() Kind { return &maxMemory{} }},
		{"path_exists", "A file or folder is there.", func() Kind { return &pathExists{} }},
		{"path_not_exists", "A file or folder is not there.", func() Kind { return &pathExists{negated: true} }},
		{"file_count_min", "At least so many files under a folder match a glob.", func() Kind { return &fileCount{} }},
		{"file_contains", "A file contains a text.", func() Kind { return &fileContains{} }},
		{"files_changed", "The step changed these files of the project, and no others.", func() Kind { return &filesChanged{} }},
		{"golden", "The step's output, or a file, is equal to a file under golden/.", func() Kind { return &golden{} }},
		{"expr", "An expression is true.", func() Kind { return &expr{} }},
		{"ran", "A stubbed program was called.", func() Kind { return &ran{} }},
		{"requested", "A mock got a request.", func() Kind { return &requested{} }},
	}
}
