package challenge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/standin"
	"github.com/journey/journey/internal/report"
)

// Command is a test runner to challenge. It must find the product on PATH.
type Command struct {
	Argv []string
	Dir  string // where it starts; an absolute path
	// Programs are the product's programs, as names on PATH or as paths. With none, the product is a session's.
	Programs []string
	// Each, if set, is a glob. The command then runs once for each file, which replaces {} in Argv.
	Each string
	// Jobs is how many of those files are challenged at once. The runs of one file never overlap.
	Jobs     int
	Observer report.Observer // may be nil
}

// fileMark stands for the file in the words of a command.
const fileMark = "{}"

// commandRunner holds the state of one call of RunCommand.
type commandRunner struct {
	Command
	options  Options
	pool     *pool.Pool
	spec     box.Spec // of the box of each run
	paths    []string // of Programs
	mask     func(string) string
	progress *progress
}

// suite is one command line, with all that has been found out about it.
type suite struct {
	argv        []string
	asFunctions bool            // see standin.Command
	honest      standin.Outcome // the later of its two honest runs
	lies        []*callLie
	rows        []*report.ChallengedRow
}

// RunCommand runs a test runner's command honestly twice, and then once for each lie about a call of the product.
// A lie is caught when the command then fails. s may be nil if c names the programs.
// An error means that it was refused, and nothing ran.
func RunCommand(ctx context.Context, s *run.Session, c Command, o Options) (_ *report.Challenge, err error) {
	began := time.Now()
	r := &commandRunner{Command: c, options: o, mask: func(text string) string { return text }, progress: &progress{observer: c.Observer}}
	suites, err := r.suites()
	if err != nil {
		return nil, err
	}
	if err := r.findProduct(ctx, s); err != nil {
		return nil, err
	}
	r.pool = pool.New(pool.Config{RepoRoot: c.Dir, Notice: r.progress.notice})
	defer func() { err = errors.Join(err, r.pool.Close()) }()

	r.progress.begin(len(suites))
	r.forEach(ctx, suites, r.runHonestly)
	r.progress.beginLies(r.estimate(suites))
	r.forEach(ctx, suites, r.runLies)

	doc := &report.Challenge{Schema: report.Schema, MinScore: o.MinScore, Deep: o.Deep, Interrupted: ctx.Err() != nil, Rows: []*report.ChallengedRow{}}
	for _, word := range c.Argv {
		doc.Command = append(doc.Command, r.mask(word))
	}
	for _, one := range suites {
		doc.Rows = append(doc.Rows, one.rows...)
	}
	if s != nil {
		if doc.Product, err = s.VerifyProduct(); err != nil {
			doc.Reason = s.Mask(err.Error())
		}
	}
	wasCalled := slices.ContainsFunc(suites, func(one *suite) bool { return len(one.honest.Calls) > 0 || one.honest.Code != 0 })
	if !wasCalled && !doc.Interrupted {
		doc.Reason = "the product was never called: the tests must start it by its name, with the PATH that they are given"
	}
	doc.DurationS = row.Seconds(time.Since(began))
	doc.Tally()
	return doc, nil
}

// suites returns the command, or with Each one for each file.
func (r *commandRunner) suites() ([]*suite, error) {
	if len(r.Argv) == 0 {
		return nil, errors.New("there is no command to challenge: give it after --")
	}
	hasMark := slices.ContainsFunc(r.Argv, func(word string) bool { return strings.Contains(word, fileMark) })
	if !strings.Contains(r.Argv[0], fileMark) {
		if _, err := r.lookPath(r.Argv[0]); err != nil {
			return nil, fmt.Errorf("%q is neither a journey nor a program that can be run", r.Argv[0])
		}
	}
	if r.Each == "" {
		return []*suite{{argv: r.Argv}}, nil
	}
	if !hasMark {
		return nil, errors.New("--each needs {} in the command, where the file goes")
	}
	base, pattern := doublestar.SplitPattern(filepath.Clean(r.Each))
	files, err := doublestar.Glob(os.DirFS(paths.Resolve(r.Dir, base)), pattern, doublestar.WithFilesOnly())
	if err != nil {
		return nil, fmt.Errorf("--each %s: %w", r.Each, err)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("--each %s matches no file", r.Each)
	}
	slices.Sort(files)
	var suites []*suite
	for _, file := range files {
		file = filepath.Join(base, file)
		argv := slices.Clone(r.Argv)
		for i, word := range argv {
			if shellword.Join(file) != file && isScriptWithMark(r.Argv, i) {
				return nil, fmt.Errorf(`--each: a shell would misread the name %q inside %q: make {} a word of its own, as in sh -c 'bats "$1"' sh {}`, file, word)
			}
			argv[i] = strings.ReplaceAll(word, fileMark, file)
		}
		if r.Argv[0] == fileMark {
			argv[0] = paths.Resolve(r.Dir, file) // A bare name would be looked for on PATH.
		}
		suites = append(suites, &suite{argv: argv})
	}
	return suites, nil
}

// isScriptWithMark reports whether argv[i] has the file's place in what may be a shell's script: a text of several
// words, or one that follows -c. Whether a name must be quoted there cannot be told.
func isScriptWithMark(argv []string, i int) bool {
	if argv[i] == fileMark || !strings.Contains(argv[i], fileMark) {
		return false
	}
	return strings.ContainsAny(argv[i], " \t\n") || i > 0 && scriptFlag().MatchString(argv[i-1])
}

var scriptFlag = lazy.Regexp(`^-[a-z]*c$`)

// lookPath returns the absolute path of a program that can be run.
func (r *commandRunner) lookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		name = paths.Resolve(r.Dir, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// findProduct looks the programs up, or has the session build its product.
func (r *commandRunner) findProduct(ctx context.Context, s *run.Session) error {
	for _, name := range r.Programs {
		path, err := r.lookPath(name)
		if err != nil {
			return fmt.Errorf("--program %s: there is no such program: give a name that is on PATH, or the path of an executable file", name)
		}
		r.paths = append(r.paths, path)
	}
	if s == nil {
		return nil
	}
	if err := s.Prepare(ctx); err != nil {
		return err
	}
	if len(s.Pool.Product.Argv)+len(r.paths) == 0 {
		return errors.New("there is no product: name it with --program, or as argv under [cli] in journey.toml")
	}
	r.spec, r.mask = box.Spec{Stage: s.Pool.Product.Stage, Product: s.Pool.Product.Argv}, s.Mask
	return nil
}

// forEach calls do for each suite, Jobs at a time.
func (r *commandRunner) forEach(ctx context.Context, suites []*suite, do func(context.Context, *suite)) {
	slots := make(chan struct{}, max(1, r.Jobs))
	var running sync.WaitGroup
	for _, one := range suites {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			do(ctx, one)
		})
	}
	running.Wait()
}

// run runs a suite once, under a worker that ends all that it starts, however this process ends.
func (r *commandRunner) run(ctx context.Context, s *suite, order standin.Order, timeout time.Duration) (standin.Outcome, error) {
	if ctx.Err() != nil {
		return standin.Outcome{}, context.Cause(ctx)
	}
	w, err := r.pool.HostWorker(ctx)
	if err != nil {
		return standin.Outcome{}, err
	}
	out, err := standin.RunCommand(ctx, w, r.spec, standin.Command{Argv: s.argv, Dir: r.Dir, Programs: r.paths, AsFunctions: s.asFunctions, Order: order, Timeout: timeout})
	return out, cmp.Or(context.Cause(ctx), errors.Join(err, w.Close()))
}

func (r *commandRunner) nameOf(s *suite) string { return r.mask(shellword.Join(s.argv...)) }

// addSuiteRow gives a suite a row about the whole of it, which has no lies.
func (r *commandRunner) addSuiteRow(s *suite, honest report.Verdict, reason string) *report.ChallengedRow {
	out := newTestRow(r.nameOf(s), "")
	out.Honest, out.Reason = honest, r.mask(reason)
	s.rows = append(s.rows, out)
	return out
}

// runHonestly records two honest runs of a suite, and plans its lies if they agree and pass.
func (r *commandRunner) runHonestly(ctx context.Context, s *suite) {
	defer r.progress.start(r.nameOf(s))(true)
	first, err := r.run(ctx, s, standin.Order{Mode: standin.Record}, 0)
	if err == nil && len(first.Calls) == 0 { // A bats file often puts the product's folder first on PATH.
		s.asFunctions = true
		first, err = r.run(ctx, s, standin.Order{Mode: standin.Record}, 0)
	}
	if err == nil {
		s.honest, err = r.run(ctx, s, standin.Order{Mode: standin.Record}, 0)
	}
	second := s.honest
	const mustAgree = ": a challenge needs tests that go the same way each time"
	switch {
	case err != nil:
		r.addSuiteRow(s, report.Error, err.Error())
	case first.Code != second.Code:
		r.addSuiteRow(s, report.Error, fmt.Sprintf("two honest runs exited %d and %d", first.Code, second.Code)+mustAgree)
	case len(first.Calls) != len(second.Calls):
		r.addSuiteRow(s, report.Error, fmt.Sprintf("two honest runs called the product %d and %d times", len(first.Calls), len(second.Calls))+mustAgree)
	case second.Code != 0:
		r.addSuiteRow(s, report.Error, fmt.Sprintf("it does not pass honestly: it exited %d", second.Code)).Output = r.mask(second.Output)
	case len(second.Calls) == 0:
		r.addSuiteRow(s, report.Pass, "it never called the product")
	default:
		r.planLies(s, first)
	}
}

// longRun is the length from which a run gets an estimate.
const longRun = 10 * time.Second

const notIsolated = "the tests run in your real folder while the product lies: one that trusts its output can change or remove your files"

// estimate returns the number of lies, and the line to say before them: their risk, and their time if that is long.
func (r *commandRunner) estimate(suites []*suite) (lies int, notice string) {
	var total, longest time.Duration
	for _, s := range suites {
		lies += len(s.lies)
		if len(s.lies) > 0 {
			took := time.Duration(len(s.lies)+1) * s.honest.Duration
			total, longest = total+took, max(longest, took)
		}
	}
	total = max(longest, total/time.Duration(max(1, r.Jobs)))
	if lies == 0 {
		return 0, ""
	}
	if total < longRun {
		return lies, notIsolated
	}
	notice = fmt.Sprintf("%s. %d lies to tell, each in a run of its own: about %s", notIsolated, lies, total.Round(time.Second))
	if r.Each == "" {
		notice += ". With --each GLOB, a lie costs the run of one file only"
	}
	return lies, notice
}

// runLies runs a suite against each of its lies, and then honestly once more. The runs share
// the user's folder, so one that left it broken would make all later lies look caught.
func (r *commandRunner) runLies(ctx context.Context, s *suite) {
	if len(s.lies) == 0 {
		return
	}
	for _, l := range s.lies {
		done := r.progress.start(fmt.Sprintf("%s (%s #%d)", l.row.ID, l.out.Kind, l.out.Call))
		began := time.Now()
		l.out.Outcome, l.out.Reason = r.runLie(ctx, s, l)
		l.out.DurationS = row.Seconds(time.Since(began))
		if l.out.Outcome == report.OutcomeFooled {
			r.describe(s, l)
		}
		done(l.out.Outcome == report.OutcomeCaught)
	}
	last, err := r.run(ctx, s, standin.Order{}, 0)
	if ctx.Err() == nil && err != nil {
		r.addSuiteRow(s, report.Error, err.Error())
	} else if ctx.Err() == nil && last.Code != 0 {
		const reason = "after the lies it no longer passes honestly, so its catches prove nothing: it is flaky, or a run that fails leaves files that break the next"
		r.addSuiteRow(s, report.Error, reason).Output = r.mask(last.Output)
	}
}

// runLie runs a suite against a lie, and returns how that ended.
func (r *commandRunner) runLie(ctx context.Context, s *suite, l *callLie) (outcome, reason string) {
	limit := max(r.options.MinTimeout, waitFactor*s.honest.Duration)
	out, err := r.run(ctx, s, standin.Order{Mode: modeOf(l.out.Kind), Targets: l.calls}, limit)
	switch {
	case err != nil:
		return report.OutcomeError, r.mask(err.Error())
	case !out.Lied:
		return report.OutcomeError, "the tests are flaky, and did not make this call again"
	case out.TimedOut:
		control, err := r.run(ctx, s, standin.Order{}, limit/safetyFactor)
		if err != nil || control.TimedOut || control.Code != 0 {
			return report.OutcomeError, "it ran out of time, and an honest run then did not pass in a third of it: raise --min-timeout"
		}
		return report.OutcomeCaught, "it still ran after " + limit.Round(time.Second).String()
	case out.Code != 0:
		return report.OutcomeCaught, fmt.Sprintf("it exited %d", out.Code)
	}
	return report.OutcomeFooled, ""
}
