package challenge

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/standin"
)

// headSize is how much of a stream is searched for a line to suggest.
const headSize = 2 << 10

// streamNames are the names of a recording's streams, in their order there.
var streamNames = [2]string{"stdout", "stderr"}

// recording is what a target did in an honest run. Of a step that was retried,
// it has the last result and the changes of all attempts.
type recording struct {
	target
	result    result.Result     // without its output
	streams   [2]recordedStream // the whole output, if it may be replayed
	heads     [2]string         // the first headSize bytes of the output
	sensitive bool
	prints    bool // an output lie would change its output

	changes             []box.Change
	changedProjectCache bool // it also wrote to a cache in the project, which changes leaves out
	leftOnlyEmptyFiles  bool // it failed, after it had opened its output files

	volatile     map[string]string // see volatileValues
	placeholders *placeholderWriter
	flowParams   map[string]any
}

// acts reports whether doing nothing in the step's place would be a lie. For a refusal it would be the truth.
func (rec *recording) acts() bool {
	expectsChange := slices.ContainsFunc(rec.step.Effects, func(e *catalogue.Effect) bool { return !e.Unchanged })
	return rec.step.Refusal == "" && (expectsChange || len(rec.changes) > 0)
}

// recorder is the interceptor of an honest run. It passes every call on, and records those of its targets.
type recorder struct {
	targets    []target
	spool      *spool // nil if no output will be replayed
	recordings map[target]*recording

	// The attempts of one step share a mark, so that its changes add up.
	markedRun *row.StepRun
	mark      int
}

func newRecorder(targets []target, to *spool) *recorder {
	return &recorder{targets: targets, spool: to, recordings: map[target]*recording{}}
}

// inOrder returns the recordings of the targets that ran, in the order of the journey.
func (r *recorder) inOrder() []*recording {
	var ordered []*recording
	for _, t := range r.targets {
		if rec := r.recordings[t]; rec != nil {
			ordered = append(ordered, rec)
		}
	}
	return ordered
}

// Intercept calls the product, and records the result and the changed files if the call is a target.
func (r *recorder) Intercept(ctx context.Context, call row.Call, next func() (*result.Result, error)) (*result.Result, error) {
	if !slices.Contains(r.targets, targetOf(call)) {
		return next()
	}
	isRetry := r.markedRun == call.Run()
	if !isRetry {
		mark, err := call.Box().Mark(ctx)
		if err != nil {
			return nil, err
		}
		r.markedRun, r.mark = call.Run(), mark
	}
	res, err := next()
	if err != nil {
		return res, err
	}
	changes, err := call.Box().Changes(ctx, r.mark)
	if err != nil {
		return res, err
	}

	rec := newRecording(ctx, call, res, changes)
	earlier := r.recordings[rec.target]
	if earlier != nil && !isRetry && len(rec.changes) == 0 {
		rec.changes = earlier.changes // Its flow is being retried, and an earlier try did the work.
	}
	r.recordings[rec.target] = rec
	if r.spool == nil || !rec.acts() {
		return res, nil
	}
	for i, output := range []result.Output{res.Stdout, res.Stderr} {
		output.Fetch = call.Box().Fetch(ctx)
		if rec.streams[i], err = r.spool.store(output); err != nil {
			return res, fmt.Errorf("recording its output: %w", err)
		}
	}
	return res, nil
}

// newRecording returns the recording of a call, except for its streams.
func newRecording(ctx context.Context, call row.Call, res *result.Result, changes []box.Change) *recording {
	resolver := call.Resolver(ctx)
	rec := &recording{
		target:       targetOf(call),
		result:       *res,
		heads:        [2]string{head(res.Stdout), head(res.Stderr)},
		sensitive:    call.Run().Sensitive(),
		volatile:     volatileValues(ctx, call),
		placeholders: newPlaceholderWriter(resolver.Volatile()),
		flowParams:   resolver.Params,
	}
	rec.result.Stdout, rec.result.Stderr = result.Output{}, result.Output{}
	rec.changes, rec.changedProjectCache = significantChanges(changes, movedCacheFolders(call))
	rec.prints = standin.CanGarble(res.Stdout.Data) || standin.CanGarble(res.Stderr.Data)
	rec.leftOnlyEmptyFiles = res.Returncode != 0 && len(rec.changes) > 0 && !slices.ContainsFunc(rec.changes, func(change box.Change) bool {
		info, found, _ := call.Box().Files(ctx).Stat(path.Join(call.Box().Paths().Root, change.Path))
		return change.Kind != "created" || !found || info.Dir || info.Size > 0
	})
	return rec
}

func head(output result.Output) string { return string(output.Data[:min(len(output.Data), headSize)]) }

// cachePath matches a path in a folder that tools fill as they please.
var cachePath = lazy.Regexp(`(^|/)(\.cache|__pycache__|\.\w+_cache)/|^(tmp|run|home/Library/Caches|home/\.npm)/`)

// movedCacheFolders returns the cache and temporary folders that [env] sets inside the box.
// Each is relative to the box's root, and ends in a slash.
func movedCacheFolders(call row.Call) []string {
	var folders []string
	for _, variable := range []string{"XDG_CACHE_HOME", "TMPDIR"} {
		folder, inBox := strings.CutPrefix(path.Clean(call.BoxEnv()[variable]), call.Box().Paths().Root+"/")
		if inBox && strings.Contains(folder, "/") { // The whole of the project or the home is never a cache.
			folders = append(folders, folder+"/")
		}
	}
	return folders
}

// significantChanges returns the changes that a journey should check. It leaves out caches, and
// the folders that came or went with their files. It also reports whether a cache in the project changed.
func significantChanges(changes []box.Change, cacheFolders []string) (kept []box.Change, changedProjectCache bool) {
	hasChangedChild := map[string]bool{}
	for _, change := range changes {
		hasChangedChild[path.Dir(change.Path)] = true
	}
	for _, change := range changes {
		name := change.Path
		if change.Dir {
			name += "/"
		}
		inMovedCache := slices.ContainsFunc(cacheFolders, func(folder string) bool { return strings.HasPrefix(name, folder) })
		if inMovedCache || cachePath().MatchString(name) {
			changedProjectCache = changedProjectCache || inProject(name)
			continue
		}
		implied := change.Dir && change.Kind != "modified" && hasChangedChild[change.Path]
		if !implied {
			kept = append(kept, change)
		}
	}
	return kept, changedProjectCache
}

// inProject reports whether a path from the box's root is inside the project.
func inProject(name string) bool { return strings.HasPrefix(name, "project/") }
