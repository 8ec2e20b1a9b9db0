package challenge

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/lang/variables"
)

// A saved value is replaced in replayed output only if its length is within these bounds.
// A shorter one would be found where it is not meant.
const (
	minSavedLength = 4
	maxSavedLength = 4096
)

// volatileValues returns what a step may print that differs between two runs of its row:
// the paths and ports of every box, the nonce, and what earlier steps saved, such as an id.
func volatileValues(ctx context.Context, call row.Call) map[string]string {
	values := map[string]string{}
	for name, value := range call.Resolver(ctx).Scope.Saved() {
		_, isBool := value.(bool)
		text := strings.TrimSpace(variables.Format(value))
		if !isBool && len(text) >= minSavedLength && len(text) <= maxSavedLength {
			values[name] = text
		}
	}
	for boxName, resolver := range call.Resolvers(ctx) {
		for name, value := range resolver.Volatile() {
			values[boxName+":"+name] = value
		}
	}
	return values
}

// replacements maps each volatile value of a recorded run to the one that it has now, if that differs.
func replacements(recorded, current map[string]string) map[string]string {
	changed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		was, now := recorded[name], current[name]
		if now != "" && now != was && changed[was] == "" {
			changed[was] = now
		}
	}
	return changed
}

// resultFor returns the recorded result as this run of the row would have had it,
// with its own paths, ports and saved values.
func (rec *recording) resultFor(ctx context.Context, call row.Call) (*result.Result, error) {
	rewriter := &rewrite.Rewriter{}
	for recorded, now := range replacements(rec.volatile, volatileValues(ctx, call)) {
		rewriter.Text(recorded, now)
	}

	res := rec.result
	res.Argv, res.Cwd = call.Argv(), call.Cwd()
	var stdoutErr, stderrErr error
	res.Stdout, stdoutErr = rec.streams[0].output(rewriter)
	res.Stderr, stderrErr = rec.streams[1].output(rewriter)
	return &res, errors.Join(stdoutErr, stderrErr)
}
