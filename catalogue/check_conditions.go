package catalogue

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// checkCondition warns of an `if` of a journey that its matrix alone makes false in every row.
// Any other variable may differ in another run. fields are the names that hide an axis there.
func (c *checker) checkCondition(at tomlfile.Location, source string, fields []string) {
	j, isJourney := c.model.(*Journey)
	if !isJourney || source == "" || j.Disposition != "" || strings.Contains(source, "now(") {
		return
	}
	program, err := c.Expressions.Compile(source)
	if err != nil {
		return
	}
	var axes []Axis
	rows := 1
	for _, axis := range j.Matrix {
		hasPlaceholder := func(value any) bool { return strings.Contains(fmt.Sprint(value), "{") }
		if slices.Contains(program.Names(), axis.Name) && !slices.Contains(fields, axis.Name) &&
			!slices.ContainsFunc(axis.Values, hasPlaceholder) && !c.saves(axis.Name) {
			axes = append(axes, axis)
			rows = min(rows*len(axis.Values), maxRows+1)
		}
	}
	unknown := expression.Env{Lookup: func(string) (any, bool, error) { return nil, false, errors.New("only a run knows it") }}
	if rows > 0 && rows <= maxRows && isAlwaysFalse(program, unknown, axes) {
		c.Warnf(at, warning.NeverRuns, "%s is false in every row, so this never runs: correct the condition or the matrix, or remove it", source)
	}
}

func (c *checker) saves(variable string) bool {
	for step := range c.Walk(c.allSteps()...) {
		if _, found := step.Save[variable]; found {
			return true
		}
	}
	return false
}

// isAlwaysFalse reports whether a program is false for every combination of the axes' values.
func isAlwaysFalse(program *expression.Program, env expression.Env, axes []Axis) bool {
	if len(axes) == 0 {
		value, err := program.Value(env)
		return err == nil && value == false
	}
	return !slices.ContainsFunc(axes[0].Values, func(value any) bool {
		return !isAlwaysFalse(program, env.With(axes[0].Name, value), axes[1:])
	})
}
