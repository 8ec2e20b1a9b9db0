package engine

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// target is a cli step that may be lied about. A flow's step is a target for each call of the flow.
type target struct {
	path string // as a frame has it
	step *catalogue.Step
}

func (s *target) name() string { return s.path + s.step.ID }

// findTargets lists the cli steps and the exemptions. An exempt flow step covers all that it runs.
func (k *contender) findTargets(cat *catalogue.Catalogue, list []*catalogue.Step, path string) {
	for _, step := range list {
		_, isProduct := step.Kind.(steps.ProductCall)
		caller, isFlow := step.Kind.(steps.FlowCaller)
		switch {
		case step.Challenge != nil && !*step.Challenge:
			k.out.Exempt = append(k.out.Exempt, report.Exemption{Step: path + step.ID, Pos: step.Pos, Reason: step.Reason})
		case isProduct:
			k.targets = append(k.targets, &target{path, step})
		case isFlow:
			name, _ := caller.Calls()
			k.findTargets(cat, cat.Flows[name].Steps, path+step.ID+"/")
		}
	}
}

// among gives the target of a call, or nil for one that is exempt.
func (c productCall) among(targets []*target) *target {
	if at := slices.IndexFunc(targets, func(s *target) bool { return *s == target{c.frame.path, c.run.step} }); at >= 0 {
		return targets[at]
	}
	return nil
}

// take is what a target did in an honest run. Of a step that was retried, it has the last result and all the changes.
type take struct {
	*target
	result    result.Result // without its output
	streams   [2]tape       // stdout and stderr, whole where the step acts
	heads     [2]string     // their first lines
	changes   []box.Change
	scratch   bool              // it also changed a cache in the project
	values    map[string]string // see productCall.values
	own       map[string]string // those of them that the step's placeholders give
	params    map[string]any    // its flow's
	sensitive bool
}

// acts says whether doing nothing in the step's place would be a lie. For a refusal it would be the truth.
func (t *take) acts() bool {
	asksChange := slices.ContainsFunc(t.step.Effects, func(e *catalogue.Effect) bool { return !e.Unchanged })
	return t.step.Refusal == "" && (asksChange || len(t.changes) > 0)
}

// recorder is the liar of an honest run: it tells the truth, and notes it.
type recorder struct {
	targets []*target
	spool   *spool // nil where no output will be replayed
	takes   map[*target]*take

	marked *stepRun // the attempts of one step share a mark
	mark   int
}

func newRecorder(targets []*target, to *spool) *recorder {
	return &recorder{targets: targets, spool: to, takes: map[*target]*take{}}
}

func (r *recorder) answer(ctx context.Context, c productCall, honest func() (*result.Result, error)) (res *result.Result, err error) {
	at, w := c.among(r.targets), c.run.box.worker
	if at == nil {
		return honest()
	}
	retried := r.marked == c.run
	if !retried {
		if r.mark, err = w.Mark(ctx); err != nil {
			return nil, err
		}
		r.marked = c.run
	}
	if res, err = honest(); err != nil {
		return res, err
	}
	changes, err := w.Changes(ctx, r.mark)
	if err != nil {
		return res, err
	}
	t := &take{
		target: at, result: *res, values: c.values(ctx),
		own: c.frame.view(ctx, c.run.box).volatile(), params: c.frame.params, sensitive: c.run.report.Sensitive,
	}
	t.changes, t.scratch = lasting(changes, c.run.box)
	if earlier := r.takes[at]; earlier != nil && !retried && len(t.changes) == 0 {
		t.changes = earlier.changes // its flow is retried, and an earlier try did the work
	}
	t.result.Stdout, t.result.Stderr, r.takes[at] = result.Output{}, result.Output{}, t
	for i, out := range []result.Output{res.Stdout, res.Stderr} {
		t.heads[i] = string(out.Data[:min(len(out.Data), headSize)])
		if r.spool == nil || !t.acts() {
			continue
		}
		out.Fetch = w.Fetch(ctx)
		if t.streams[i], err = r.spool.store(out); err != nil {
			return res, fmt.Errorf("recording its output: %w", err)
		}
	}
	return res, nil
}

// headSize is how much of a stream is searched for a line to suggest.
const headSize = 2 << 10

// cacheFolder matches a path in a folder that tools fill as they please.
var cacheFolder = regexp.MustCompile(`(^|/)(\.cache|__pycache__|\.\w+_cache)/|^(tmp|run|home/Library/Caches|home/\.npm)/`)

// lasting drops the changes that no journey should have to check, and the folders that came or went with their files.
func lasting(changes []box.Change, b *openBox) (kept []box.Change, scratchInProject bool) {
	implied := map[string]bool{}
	for _, change := range changes {
		implied[path.Dir(change.Path)] = true
	}
	moved := func(name string) bool {
		return slices.ContainsFunc([]string{"XDG_CACHE_HOME", "TMPDIR"}, func(variable string) bool {
			dir, inBox := strings.CutPrefix(path.Clean(b.env[variable]), b.worker.Box.Root+"/")
			return inBox && strings.Contains(dir, "/") && strings.HasPrefix(name, dir+"/") // never all of the project or the home
		})
	}
	for _, change := range changes {
		name := change.Path
		if change.Dir {
			name += "/"
		}
		if cacheFolder.MatchString(name) || moved(name) {
			scratchInProject = scratchInProject || strings.HasPrefix(name, "project/")
		} else if !change.Dir || change.Kind == "modified" || !implied[change.Path] {
			kept = append(kept, change)
		}
	}
	return kept, scratchInProject
}
