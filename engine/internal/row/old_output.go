package row

import (
	"context"
	"slices"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/variables"
)

// This file finds the checks of a service's signal or restart that its earlier output satisfies.

// warnOfOldOutput warns if a check that passed only looks for something in the output, and would have found it before
// the action. holds runs the check again, on another result.
func warnOfOldOutput(ctx context.Context, res *result.Result, reads []result.Read, holds func(context.Context, *result.Result) bool) {
	reads = slices.DeleteFunc(slices.Clone(reads), func(read result.Read) bool {
		return read.Step != "" || read.Field != "stdout" && read.Field != "stderr"
	})
	if len(reads) == 0 || slices.ContainsFunc(reads, func(read result.Read) bool { return !read.Finds }) {
		return
	}
	old := *res
	old.Stdout, old.Stderr = startOf(res.Stdout, res.BeforeAction.Stdout), startOf(res.Stderr, res.BeforeAction.Stderr)
	if holds(warning.Muted(ctx), &old) {
		warning.Raise(ctx, warning.AlwaysTrue, "the service had written this before its signal or restart: look for a new text, or compare count_matches() in a logs step")
	}
}

// startOf returns the first size bytes of a stream, or as many of those as are in memory.
func startOf(out result.Output, size int64) result.Output {
	return result.Bytes(out.Data[:min(size, int64(len(out.Data)))])
}

// warnOfOldOutputIn is warnOfOldOutput for an expression. res may be nil.
func (f *callFrame) warnOfOldOutputIn(ctx context.Context, b *openBox, res *result.Result, source string) {
	if res == nil || res.BeforeAction == nil {
		return
	}
	if program, err := f.compile(source); err == nil {
		warnOfOldOutput(ctx, res, program.Inspection().Reads, func(ctx context.Context, old *result.Result) bool {
			return program.Check(f.env(ctx, b, old)) == nil
		})
	}
}

// warnOfOldOutput is the function of that name for an assertion.
func (s *subject) warnOfOldOutput(kind assertions.Kind) {
	own, _ := s.Result("") // an assertion need not have a step
	if own == nil || own.BeforeAction == nil {
		return
	}
	if inspector, ok := kind.(assertions.Inspector); ok {
		field, finds := inspector.Inspects()
		warnOfOldOutput(s.ctx, own, []result.Read{{Field: field, Finds: finds}}, func(ctx context.Context, old *result.Result) bool {
			earlier := *s
			earlier.ctx, earlier.instead = ctx, old
			return kind.Check(ctx, &earlier) == nil
		})
	}
	for field := range variables.Fields(kind) {
		if field.As == "expr" {
			s.frame.warnOfOldOutputIn(s.ctx, s.box, own, field.Text)
		}
	}
}
