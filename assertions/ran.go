package assertions

import (
	"context"
	"fmt"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/trace"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
)

// ran checks how often a program was started. A stub records the calls if there is one, and else the row is traced.
type ran struct {
	Program *string `toml:"program" operand:"true" help:"The program that a stub names, or else the name or path of any process's file, interpreter or script. Default: any process."`
	countKeys
	Where string `toml:"where" as:"expr" sees:"argv,cwd,stdin,returncode,path,script" help:"Count only the calls for which this is true. It sees argv, cwd, returncode and path; stdin with a stub, and script without one."`
}

func (a *ran) Validate() error {
	switch {
	case a.Program == nil && a.Where == "":
		return keys.Invalid("program", "give program or where: without either, any process would count")
	case a.Program != nil && *a.Program == "":
		return keys.Invalid("program", "program is empty: name one, or leave the key out to match any process")
	}
	return a.countKeys.Validate()
}

// CountsCallsOf returns the program as it is written, or "" for any.
func (a *ran) CountsCallsOf() string {
	if a.Program == nil {
		return ""
	}
	return *a.Program
}

// LimitsCalls reports whether one more call would make the assertion fail.
func (a *ran) LimitsCalls() bool { return a.Times != nil }

func (a *ran) Check(ctx context.Context, s Subject) error {
	what := "a process ran"
	if a.Program != nil {
		if *a.Program == "" {
			return a.Validate()
		}
		what = *a.Program + " ran"
	}
	calls, err := s.Records(ctx, "calls", a.CountsCallsOf())
	if err != nil {
		return err
	}
	if err := a.checkCount(ctx, s, what, a.Where, calls, bindCall); err != nil {
		return err
	}
	a.warnOfStub(ctx, s, calls)
	a.warnOfUnendedCalls(ctx, s, calls)
	a.warnOfUnreadInput(ctx, s, calls)
	if a.Times != nil {
		a.warnOfMissedCalls(ctx, s)
		a.warnOfLabs(ctx, s)
	}
	if a.wantsNone() {
		a.warnOfUnseenCalls(ctx, s, calls)
	}
	return nil
}

// bindCall lets an expression read each field of a call as a variable. A field that was
// not recorded is an error, or a condition on it would be false and times = 0 would hold.
func bindCall(env expression.Env, call map[string]any) expression.Env {
	return env.Over(expression.ObjectFunc(func(name string) (any, bool, error) {
		value, found := call[name]
		switch {
		case found || name != "stdin" && name != "script":
			return value, found, nil
		case name == "stdin" && call[trace.ProcessKey] == nil:
			return nil, false, result.Unavailable(fmt.Errorf("the stub could not record a call's stdin, which was over %d MiB, "+
				"a network connection, or piped to a spy on macOS: check what the program did with it instead", result.TextLimit>>20))
		case name == "stdin":
			return nil, false, fmt.Errorf("only a stub records %s: add one for the program, with passthrough = true", name)
		}
		// A journey may have a variable of this name.
		if value, found, err := env.Lookup(name); found || err != nil {
			return value, found, err
		}
		return nil, false, fmt.Errorf("a stub does not record %s: remove the program's stub", name)
	}))
}

// countOnce counts the records, but only one for each process, which may have become several programs in turn.
func countOnce(records []map[string]any) (count int64) {
	seen := map[any]bool{}
	for _, record := range records {
		if process := record[trace.ProcessKey]; process == nil || !seen[process] {
			seen[process] = true
			count++
		}
	}
	return count
}
