package row

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/ansi"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/variables"
)

// returncodes returns the codes that the step accepts in this row.
func (r *StepRun) returncodes() catalogue.Returncodes {
	if r.rowCodes != nil {
		return *r.rowCodes
	}
	return r.Step.ExpectReturncode
}

// resolveReturncodes reads the variable that a step's expect_returncode names, if it names one.
func resolveReturncodes(run *StepRun, placeholders variables.Scope) error {
	written := run.Step.ExpectReturncode.Placeholder
	if written == "" {
		return nil
	}
	words, err := placeholders.Argv([]string{written})
	if err != nil {
		return err
	}
	codes := &catalogue.Returncodes{Any: slices.Equal(words, []string{"any"}), Nonzero: slices.Equal(words, []string{"nonzero"})}
	for _, word := range words {
		if code, err := strconv.Atoi(word); err == nil {
			codes.Codes = append(codes.Codes, code)
		}
	}
	if !codes.Any && !codes.Nonzero && (len(words) == 0 || len(codes.Codes) < len(words)) {
		return AsError(fmt.Errorf(`expect_returncode: %s is %q in this row, and must be a number, a list of numbers, "nonzero" or "any"`, written, words))
	}
	run.rowCodes = codes
	return nil
}

// javaCrash matches what Java prints when its main thread dies of an exception.
var javaCrash = lazy.Regexp(`(?m)^Exception in thread "main" .*\n(?:.*\n)*?\tat `)

// shellSyntaxError matches what dash, bash and BusyBox print when they cannot parse a script.
var shellSyntaxError = lazy.Regexp(`(?m)^.*: (\d+: Syntax error: |(line \d+: )?syntax error: (unexpected|unterminated|missing)|line \d+: (syntax error near unexpected token|unexpected EOF while looking))`)

// shellNotFound matches what dash, bash and BusyBox print when a program is missing.
var shellNotFound = lazy.Regexp(`(?m)^(.*: ((line )?\d+: .*: not found|line \d+: .*: command not found)|(\S*/)?sh: \S+: not found)$`)

// callsTimeout matches a script that runs timeout(1).
var callsTimeout = lazy.Regexp(`(?:^|[\s;&|(/])timeout\s`)

// wrappers are the programs that exit 125 when they fail themselves.
const wrappers = `(env|nice|nohup|stdbuf|timeout)`

var (
	callsWrapper = lazy.Regexp(`(?:^|[\s;&|(/])` + wrappers + `\s`)
	wrapperError = lazy.Regexp(`(?m)^` + wrappers + `: `)
)

// printed reports whether either stream matches pattern, in whatever colours. A terminal, or 2>&1, puts errors on stdout.
func printed(res *result.Result, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc([][]byte{res.Stderr.Data, res.Stderr.Tail, res.Stdout.Data, res.Stdout.Tail}, func(text []byte) bool {
		return pattern.Match(text) || bytes.Contains(text, []byte("\x1b[")) && pattern.MatchString(ansi.Strip(string(text)))
	})
}

// diedOfSignal reports whether a signal ended a program, or the one that it waited for.
func diedOfSignal(res *result.Result) bool {
	// A shell, or a wrapper script, reports its child's signal as 128 and the signal's number.
	fatal := []syscall.Signal{syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGKILL, syscall.SIGSEGV}
	return res.Killed || slices.Contains(fatal, syscall.Signal(res.Returncode-128))
}

// checkNonzero requires that a program ended by itself, with an error.
func checkNonzero(res *result.Result) error {
	why := ""
	switch code := res.Returncode; {
	case code == 0:
		why = "returncode 0, expected a failure"
	case res.Fields["status"] == int64(code) && code < http.StatusBadRequest:
		why = fmt.Sprintf("status %d, expected a failure", code)
	case diedOfSignal(res):
		why = fmt.Sprintf("signal %d ended it, which is a crash and not a failure: if that is meant, write expect_returncode = %d", code-128, code)
	case code == 126 || code == result.NotFoundCode:
		why = fmt.Sprintf("returncode %d says that a program could not be run: if that is meant, write expect_returncode = %[1]d", code)
	case code == result.TimedOutCode && callsTimeout().MatchString(res.Command):
		why = "returncode 124 says that timeout ended a program: if that is meant, write expect_returncode = 124"
	case code == 125 && callsWrapper().MatchString(strings.Join(res.Argv, " ")) && printed(res, wrapperError()):
		why = "returncode 125 says that a wrapper could not start its program: if that is meant, write expect_returncode = 125"
	case code == 2 && res.Command != "" && printed(res, shellSyntaxError()):
		why = "the shell could not parse a script: if that is meant, write expect_returncode = 2"
	case printed(res, result.RuntimeCrash()):
		why = fmt.Sprintf("it printed a stack trace, which is a crash and not a failure: if that is meant, write expect_returncode = %d", code)
	default:
		return nil
	}
	return &result.Mismatch{Message: why, Expected: "a failure: a returncode other than 0, and no crash", Actual: "returncode " + strconv.Itoa(res.Returncode)}
}
