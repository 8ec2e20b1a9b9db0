// Package scaffold writes a user's first files, for `journey init` and `journey new`.
//
// [Recognise] finds the program in a Go, Cargo, npm or Python project, and [Given] takes it from a
// command line. Both return a [Project], which can be written as journey.toml.
//
// [Journey.Of] writes a journey from one observed run of the product. The journey must also pass in
// another box on another day, so the run's output is split into segments: literal text, values of
// variables such as {project}, and text such as times and hashes that becomes a pattern.
package scaffold
