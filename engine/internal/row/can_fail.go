package row

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// This file keeps a check from passing without having looked, for all kinds at once.

// markUncollected makes the streams that a step's type does not collect unreadable, so that they do not pass for empty.
// A stream in which the step explains its own failure stays readable.
func markUncollected(run *StepRun, kind steps.Kind) {
	var stdout, stderr bool
	if collector, ok := kind.(steps.Collector); ok {
		stdout, stderr = collector.Collects()
	}
	res := run.Result
	mark := func(out *result.Output, name string) {
		// A terminal that lost scrollback says so on stderr, which is no failure of the step.
		if out.Size == 0 || res.Stdout.Cut {
			out.Uncollected = fmt.Sprintf("the %s step %q collects no %s, so that cannot be checked", run.Step.Type, run.Step.ID, name)
		}
	}
	if !stdout {
		mark(&res.Stdout, "stdout")
	}
	if !stderr {
		mark(&res.Stderr, "stderr")
	}
}

// checkOperands returns an error if replacing the placeholders of written has made its check always true.
// resolved is the kind after that. A matrix may mean such a value for some of its rows, so that only warns.
func (f *callFrame) checkOperands(ctx context.Context, placeholders variables.Scope, written, resolved any) error {
	for field := range variables.Fields(written) {
		if !field.IsOperand() {
			continue
		}
		used := f.names.Used(field)
		if len(used) == 0 {
			continue
		}
		if isVacuous(placeholders, field) {
			why := fmt.Sprintf("%s = %q has an empty value in this row, so it checks nothing", field.Key, field.Text)
			if err := f.refuseVacuous(ctx, used, why); err != nil {
				return err
			}
		}
	}
	kind, ok := resolved.(assertions.Vacuous)
	if !ok {
		return nil
	}
	key, why := kind.AlwaysHolds()
	if key == "" {
		return nil
	}
	var blamed []string
	for field := range variables.Fields(written) {
		if field.Key == key {
			blamed = f.names.Used(field)
		}
	}
	return f.refuseVacuous(ctx, blamed, why)
}

// isVacuous reports whether an operand's placeholders make it empty, or make it match anything.
func isVacuous(placeholders variables.Scope, field variables.Field) bool {
	if field.As == "regexp" {
		pattern, err := placeholders.Regexp(field.Text)
		return err == nil && keys.MatchesAnything(pattern) && !keys.MatchesAnything(field.Text)
	}
	text, err := placeholders.Text(field.Text)
	namesOnlyItsFolder := field.As == "path" && strings.HasSuffix(text, "/") && endsInEmptyValue(placeholders, field.Text)
	return err == nil && (text == "" || namesOnlyItsFolder)
}

// endsInEmptyValue reports whether the last part of a path, as it is written, is a placeholder with an empty value.
func endsInEmptyValue(placeholders variables.Scope, path string) bool {
	last := path[strings.LastIndexByte(path, '/')+1:]
	text, err := placeholders.Text(last)
	return err == nil && last != "" && text == ""
}

// refuseVacuous returns why as an error, unless the variables that are to blame all come from the matrix.
func (f *callFrame) refuseVacuous(ctx context.Context, blamed []string, why string) error {
	if !f.allFromMatrix(blamed) {
		return &result.Mismatch{Message: why}
	}
	warning.Raise(ctx, warning.EmptyValue, "%s: skip it for this row with if", why)
	return nil
}

// allFromMatrix reports whether there are names, and each is an axis or a flow's parameter that was given one.
func (f *callFrame) allFromMatrix(names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !f.isFromMatrix(name) })
}

func (f *callFrame) isFromMatrix(name string) bool {
	if _, isParam := f.params[name]; !isParam {
		_, isAxis := f.exec.axes[name]
		return isAxis
	}
	written, given := f.with[name]
	if !given {
		return f.parent.isFromMatrix(name)
	}
	text, _ := written.(string)
	return f.parent.allFromMatrix(f.parent.names.Used(variables.Field{Text: text}))
}

// warnOfUnfinished warns of each read of something that a program which still runs could yet change,
// or that cannot have come.
// own is the result that a read with no step means, and may be nil.
func (f *callFrame) warnOfUnfinished(ctx context.Context, own *result.Result, reads ...result.Read) {
	for _, read := range reads {
		res := own
		if read.Step != "" {
			run, err := f.find(read.Step)
			if err != nil {
				continue
			}
			res = run.Result
		}
		if read.Field == "exit_code" && res != nil && hidesErrorExit(res) {
			f.exec.checkedExits = append(f.exec.checkedExits, res)
		}
		switch {
		case res == nil:
		case res.LeftOpen && !read.Finds && (read.Field == "stdout" || read.Field == "stderr"):
			raise := func(w warning.Warning) { warning.Raise(ctx, w.Name, "%s", w.Message) }
			f.exec.wholeReads = append(f.exec.wholeReads, wholeRead{res, read.Field, raise})
		case res.Omits != "" && !read.Finds && (read.Field == "stdout" || read.Field == "json"):
			warning.Raise(ctx, warning.CouldNotLook, "%s", res.Omits)
		case read.Field == "stdout" && res.AnswersHEAD:
			warning.Raise(ctx, warning.AlwaysTrue, "the answer to HEAD has no body, so stdout is always empty: use GET, or check the headers")
		case read.Field == "stdout" && res.DroppedBody:
			warning.Raise(ctx, warning.AlwaysTrue, "the server declared a body, but status 204 allows none, so stdout is empty: correct the server")
		case read.Field == "returncode" && res.CodeIsStandIn:
			warning.Raise(ctx, warning.StillRunning, "the program in the terminal had not exited, so its returncode is only a stand-in: add wait_exit = true")
		case read.Field == "returncode" && hidesErrorExit(res):
			warnOfHiddenExit(ctx, res)
		case read.Field == "screen" && res.InSession: // Each step of a session looks at one moment.
		case read.Lacks && res.CodeIsStandIn && !res.StreamsApart && slices.Contains([]string{"stdout", "screen", "exit_code"}, read.Field):
			warning.Raise(ctx, warning.StillRunning, "the program in the terminal had not exited, so its %s may yet get what it must not have: "+
				"add wait_exit = true, or for this moment only, use gone or expect in a turn", read.Field)
		case res.OutputSoFar && !read.Finds && slices.Contains([]string{"stdout", "stderr", "json"}, read.Field):
			message := `this reads only the %s that the service had written when it got ready: check a later step with action = "logs" or "stop"`
			if res.IsScreen {
				message = "the program in the terminal had not exited, so this reads only its %s so far: add wait_exit = true"
			}
			warning.Raise(ctx, warning.StillRunning, message, read.Field)
		}
	}
}

// warnOfUnfinishedIn is warnOfUnfinished for all that an expression reads.
func (f *callFrame) warnOfUnfinishedIn(ctx context.Context, own *result.Result, source string) {
	isUnfinished := func(res *result.Result) bool {
		return res != nil && (res.CodeIsStandIn || res.OutputSoFar || res.LeftOpen || res.AnswersHEAD || res.DroppedBody || res.Omits != "" || hidesErrorExit(res))
	}
	if !isUnfinished(own) && !f.anyStep(func(run *StepRun) bool { return isUnfinished(run.Result) }) {
		return
	}
	if program, err := f.compile(source); err == nil {
		f.warnOfUnfinished(ctx, own, program.Inspection().Reads...)
	}
}

// warnOfUnfinished warns of what the assertion has read too early.
func (s *subject) warnOfUnfinished(kind assertions.Kind) {
	own, _ := s.Result("") // an assertion need not have a step
	if _, readsChanges := kind.(assertions.ChangeReader); readsChanges && own != nil && own.NoReturncode {
		warning.Raise(s.ctx, warning.StillRunning, "the service was still running when its step ended, so this misses what it changed later: check the files after it has stopped, with glob() or path_not_exists")
	}
	if inspector, ok := kind.(assertions.Inspector); ok {
		field, finds := inspector.Inspects()
		s.frame.warnOfUnfinished(s.ctx, own, result.Read{Field: field, Finds: finds, Lacks: strings.HasSuffix(s.assertion.Kind, "_not_contains")})
	}
	for field := range variables.Fields(kind) {
		if field.As == "expr" {
			s.frame.warnOfUnfinishedIn(s.ctx, own, field.Text)
		}
	}
}

// warnOfListedCode warns of an expect_returncode = 0 that a program met only by not having exited.
func warnOfListedCode(ctx context.Context, run *StepRun) {
	res := run.Result
	hasNone := (res.NoReturncode || res.CodeIsStandIn) && res.Returncode == 0
	if hasNone && slices.Equal(run.returncodes().Codes, []int{0}) {
		warning.Raise(ctx, warning.StillRunning, "the program had not exited, so expect_returncode checked nothing: wait for its end, or remove that key")
	}
	if hidesErrorExit(res) && slices.Equal(run.returncodes().Codes, []int{0}) {
		warnOfHiddenExit(ctx, res)
	}
}

// hidesErrorExit reports whether a terminal's return code is 0 although its program exited with another.
func hidesErrorExit(res *result.Result) bool {
	code := res.Fields["exit_code"]
	return res.IsScreen && res.Returncode == 0 && code != nil && variables.Format(code) != "0"
}

func warnOfHiddenExit(ctx context.Context, res *result.Result) {
	warning.Raise(ctx, warning.UncheckedExit, "returncode says only that every turn matched, and the program exited with code %v: add wait_exit = true, or check exit_code", res.Fields["exit_code"])
}

// warnOfHiddenCrashes warns of each crash behind a return code that says only that every turn matched, unless a check
// has read its exit_code.
func (e *Execution) warnOfHiddenCrashes(ctx context.Context, runs []*StepRun) {
	for _, run := range runs {
		switch res := run.Result; {
		case res == nil || slices.Contains(e.checkedExits, res):
		case len(run.children) > 0:
			e.warnOfHiddenCrashes(ctx, run.children)
		case hidesErrorExit(res) && !run.failed():
			code, _ := strconv.Atoi(variables.Format(res.Fields["exit_code"]))
			if _, crashed := (process.Exit{Code: code}).Fault(); crashed {
				warnOfHiddenExit(warning.WithReceiver(ctx, run.warnings.add), res)
			}
		}
	}
}

// checksResult reports whether a step has a key that says what its result must be.
func checksResult(step *catalogue.Step) bool {
	return len(step.Expect)+len(step.Effects)+len(step.ExpectReturncode.Codes)+len(step.Texts) > 0 ||
		step.ExpectReturncode.Nonzero || step.ExpectReturncode.Placeholder != ""
}

// warnOfMissingProgram warns of a refusal that is only a shell's complaint of a missing program.
func warnOfMissingProgram(ctx context.Context, run *StepRun) {
	res := run.Result
	if run.Step.Refusal != "" && res.Returncode == result.NotFoundCode && len(run.returncodes().Codes) == 0 && printed(res, shellNotFound()) {
		warning.Raise(ctx, warning.CouldNotLook, "this refusal is a shell's report of a missing program: correct the command, or write expect_returncode = %d", res.Returncode)
	}
}

// warnOfCrashedRefusal warns of a refusal by an error that the program did not handle. Some programs do refuse that way.
func warnOfCrashedRefusal(ctx context.Context, run *StepRun) {
	res := run.Result
	if run.Step.Refusal != "" && len(res.Argv) > 0 && len(run.returncodes().Codes) == 0 && (printed(res, result.RuntimeCrash()) || printed(res, javaCrash())) {
		warning.Raise(ctx, warning.UncheckedExit, "this refusal has a stack trace, as a crash does: if that is meant, write expect_returncode = %d", res.Returncode)
	}
}

// warnOfUnshownRefusal warns of a refusal whose text a terminal has only as an echo, or concealed.
func warnOfUnshownRefusal(ctx context.Context, run *StepRun, refusal string) {
	search, shown := result.Search{Sought: refusal, In: run.Result, Field: "stdout"}, run.Result.Stdout.Data
	if search.Sought == "" || !run.Result.IsScreen || !search.Finds(string(shown)) {
		return
	}
	if w, doubted := search.DoubtFound(string(shown)); doubted {
		warning.Raise(ctx, w.Name, "refusal: %s", w.Message)
	}
}

// warnOfEarlyFailure warns of an expected failure that is not that of the step's main command.
func warnOfEarlyFailure(ctx context.Context, run *StepRun) {
	res, want := run.Result, run.returncodes()
	if res.FailedEarly == "" || res.TimedOut || res.NotFound || run.anyCode || slices.Contains(want.Codes, 0) {
		return
	}
	checksCode := run.Step.Lenient || slices.ContainsFunc(run.Step.Expect, func(source string) bool { return strings.Contains(source, "returncode") })
	if !want.Any || checksCode {
		warning.Raise(ctx, warning.NeverStarted, "the step failed as expected, but %s", res.FailedEarly)
	}
}

// warnOfLastTry warns of a limit on time or memory that a step kept only in its last try.
func (s *subject) warnOfLastTry(kind assertions.Kind) {
	_, measures := kind.(assertions.MemoryReader)
	if inspector, ok := kind.(assertions.Inspector); ok && !measures {
		field, _ := inspector.Inspects()
		measures = field == "duration_ms"
	}
	run, err := s.frame.find(s.assertion.Step)
	if !measures || err != nil || run.report.Attempts < 2 {
		return
	}
	whole := *s
	whole.allTries = true
	if err := kind.Check(s.ctx, &whole); err != nil {
		warning.Raise(s.ctx, warning.LastTry, "this holds only of the last of %d tries, and over all of them %v: wait in a step of its own", run.report.Attempts, err)
	}
}

// StepBeforeStub returns the id of one of [[steps]] that started a program before this program's stub was made, or "".
func (s *subject) StepBeforeStub(program string) string {
	first := ""
	reachesStub := anyLeaf(s.frame.exec.finished, func(run *StepRun) bool {
		if run.box.name != s.box.name {
			return false
		}
		if first == "" && run.report.Phase == string(PhaseSteps) && len(run.Result.Argv) > 0 {
			first = run.Step.ID
		}
		stub, ok := run.Step.Kind.(interface{ StandsInFor() string })
		return ok && stub.StandsInFor() == program
	})
	if !reachesStub {
		return ""
	}
	return first
}
