package result

import "github.com/journey/journey/internal/base/lazy"

// RuntimeCrash matches what Go, Python, Rust and Node print when a program dies of an error that it did not handle.
var RuntimeCrash = lazy.Regexp(`(?m)^(goroutine \d+ .*\[running.*\]:$|Traceback \(most recent call last\):$|thread '.*'.* panicked at |` +
	`.*Traceback \(most recent call last\):\r?\n  (?:\|   )?File "|` +
	`[^\s>|#].*Traceback \(most recent call last\):\r?\n\S.*  File "|(?:Type|Reference|Range)Error: .*\r?\n    at .*\.[cm]?[jt]s:\d+:\d+|` +
	`  File ".*", line \d+\n(?: .*\n)*(?:Syntax|Indentation|Tab)Error: |` +
	`(?:    at .*|\}|\(Use .node --trace-uncaught.*)\r?\n\r?\nNode\.js v\d)`)
