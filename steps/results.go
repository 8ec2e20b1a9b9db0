package steps

import (
	"encoding/json"

	"github.com/journey/journey/internal/base/result"
)

// jsonResult returns a result whose standard output is value as one line of JSON.
func jsonResult(command string, value any) (*result.Result, error) {
	text, err := json.Marshal(value)
	return &result.Result{Command: command, Stdout: result.Bytes(append(text, '\n'))}, err
}

// setExitError makes r look like a command that printed err and exited with code.
// Unlike an error or a Failure, that is an outcome that a journey can expect.
func setExitError(r *result.Result, code int, err error) {
	r.Returncode = code
	r.Stderr = result.Text(err.Error() + "\n")
}

// setNotFound records in r that the program could not be started, as a shell would.
func setNotFound(r *result.Result, err error) {
	r.NotFound = true
	setExitError(r, result.NotFoundCode, err)
}
