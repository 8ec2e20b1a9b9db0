package result

import "errors"

// Read is one part of a result that a check looks at.
type Read struct {
	Step  string // the id of the step, or "" for the check's own
	Field string // as expressions name it, such as "stdout"
	// Finds is true if the check only asks that something be there, so that more output could not change its answer.
	Finds bool
	// Lacks is true if the check asks that something not be there.
	Lacks bool
}

// errStillRunning is the error for reading the return code of a service that has not ended.
var errStillRunning = errors.New(`the program is still running, so it has no return code: check running, or the result of a later step with action = "wait" or "stop"`)

// Code returns the return code, or an error if there is none yet.
func (r *Result) Code() (int, error) {
	if r.NoReturncode && r.Returncode == 0 {
		return 0, errStillRunning
	}
	return r.Returncode, nil
}
