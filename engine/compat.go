package engine

import "os"

// The names in this file are kept for code that was written against a release. They are not for new use.

// Serve makes this process a worker, until its standard input closes. Main does that, and more.
func Serve() error { return serve(os.Args[min(2, len(os.Args)):]) }
