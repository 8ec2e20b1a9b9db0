package row

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/expression"
)

// expectAll returns an error unless every expression is true. The error shows all those that are false.
func (f *callFrame) expectAll(env expression.Env, sources []string) error {
	var all *result.Mismatch
	for _, source := range sources {
		err := f.expect(env, source)
		one, isFalse := err.(*result.Mismatch) //nolint:errorlint // One that is wrapped could not be evaluated.
		switch {
		case err == nil:
		case !isFalse && all == nil:
			return err
		case !isFalse:
			// It may rely on an earlier expression, which is the one to show.
		case all == nil:
			all = one
		default:
			all.Message += "\n" + one.Message
			all.Expected += "\n" + one.Expected
			all.Diff += one.Diff
			for _, operand := range one.Operands {
				if !slices.Contains(all.Operands, operand) {
					all.Operands = append(all.Operands, operand)
				}
			}
		}
	}
	if all == nil {
		return nil
	}
	return all
}

func scriptLineName(number int) string { return "line " + strconv.Itoa(number) }

// explainFailure adds to the report of a failed step the line at which its script stopped, and advice if it has no hint.
func explainFailure(run *StepRun, err error) {
	res, check := run.Result, &run.report.Check
	// Our own words reveal nothing that a sensitive step read.
	if run.redacted && is[result.OwnError](err) {
		run.redacted = false
	}
	if run.redacted && res != nil && res.OwnError != "" {
		check.Mismatch, check.Message, run.redacted = result.Mismatch{}, res.OwnError, false
	}
	if res == nil || run.redacted || len(run.children) > 0 {
		return
	}
	endedBadly := res.TimedOut || res.NotFound || strings.HasPrefix(check.Actual, "returncode ")
	lines := strings.Split(res.Command, "\n")
	if endedBadly && res.ScriptLine > 0 && res.ScriptLine <= len(lines) {
		check.Operands = append(check.Operands, result.Operand{Name: scriptLineName(res.ScriptLine), Value: strings.TrimSpace(lines[res.ScriptLine-1])})
	}
	if check.Hint == "" && res.Returncode != 0 {
		check.Hint = cmp.Or(literalPathHint(res, run.Step.Env, run.box.env), isolationHint(string(res.Stderr.Data)))
	}
}

var (
	unsetVariable = lazy.Regexp(`(?m)\b([A-Z][A-Z0-9_]*): (?:parameter not set|unbound variable)$`)
	shimError     = lazy.Regexp(`rustup could not choose a version|no default toolchain configured|No version is set for command|(?:pyenv|rbenv|nodenv): .*(?:command not found|is not installed)`)
)

// isolationHint returns advice if a program's error output shows that it missed the host's home or variables, or else "".
func isolationHint(stderr string) string {
	if match := unsetVariable().FindStringSubmatch(stderr); match != nil {
		return fmt.Sprintf("a box has its own variables: set %s under [env], or let yours in with pass_env = [%[1]q] in journey.toml", match[1])
	}
	if shimError().MatchString(stderr) {
		return "a box has its own home, where a version manager finds nothing installed: have build link the real program into {stage}, " +
			`or export the manager's folder and let it in, as with pass_env = ["RUSTUP_HOME", "CARGO_HOME"] in journey.toml`
	}
	return ""
}

// literalPathHint returns advice if a program was not found, and PATH is set to a text with $PATH in it, or else "".
func literalPathHint(res *result.Result, envs ...map[string]string) string {
	if res.Returncode != result.NotFoundCode {
		return ""
	}
	for _, env := range envs {
		if strings.Contains(env["PATH"], "$PATH") || strings.Contains(env["PATH"], "${PATH}") {
			return "a box has its own variables, and no shell reads the values of env, so $PATH stays as it is written: " +
				"list the folders in full, or have build put your programs in {stage}, which is first on PATH"
		}
	}
	return ""
}
