package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine"
)

// exitError is an error with its own exit code. If err is nil, the command has already printed all there is to say.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

// exitCode prints err and returns the code to exit with. An exitError has its own code.
// Otherwise it is 1 for engine.ErrFailed, and 2 for anything else, such as bad usage or an invalid file.
func exitCode(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	exit, hasCode := errors.AsType[exitError](err)
	if !hasCode {
		exit = exitError{code: 2, err: err}
		if errors.Is(err, engine.ErrFailed) {
			exit.code = 1
		}
	}
	if _, isInvalid := errors.AsType[*catalogue.InvalidError](exit.err); isInvalid {
		fmt.Fprintln(w, exit.err) // each line starts with file:line, for editors
	} else if exit.err != nil {
		fmt.Fprintln(w, "journey:", exit.err)
	}
	return exit.code
}
