package catalogue

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// Options says what to load.
type Options struct {
	Dir string // where the command runs; "" is the current folder
	// Paths are journeys given by path, which need no journey.toml. Plain names among them are passed over.
	Paths []string
	Vars  []string // the names that --var gives
	// Product says that the command line gives the product, so journey.toml need not.
	Product bool
}

// Problem is a fault, or a warning, at a file and line.
type Problem = tomlfile.Problem

// InvalidError lists every problem of every file, in order of file and line.
type InvalidError struct {
	Problems []Problem
	Warnings []string // each starts with file:line
}

func (e *InvalidError) Error() string { return strings.Join(lines(e.Problems), "\n") }

// source is one file on its way through the loader. One goroutine at a time works on it.
type source struct {
	tomlfile.Decoding
	path   string // absolute
	shown  string // as messages give it
	sum    [sha256.Size]byte
	root   tomlfile.Place
	parsed bool
	// given says that the file is outside the catalogue, and was named by its path.
	given bool
	// model is a *Project, *Journey, *Checkpoint, *Flow, *Scenario or *Trajectories.
	model any
}

// loader is one call of Load.
type loader struct {
	*Catalogue
	options Options
	kinds   *kinds
	dialect dialect
	sources []*source

	// The rest is set between the two passes, and only read in the second.
	byModel map[any]*source
	// incomplete says that a file which others lean on could not be read, so a name may exist unseen.
	incomplete bool
	// faultyProject says that journey.toml did not decode, so what it seems to lack may only be mistyped.
	faultyProject bool
	provided      map[string][]any // every value that a key of provides has
	callers       map[*Flow][]*source
}

// Load reads and validates a whole project. Its error is ErrNoProject, an
// *InvalidError, or says why the files could not be listed.
func Load(o Options) (*Catalogue, error) {
	for _, name := range o.Vars {
		if fault := nameFault(name); fault != "" {
			return nil, fmt.Errorf("--var: %s", fault)
		}
	}
	l := &loader{options: o, kinds: newKinds(), dialect: dialectOf(new(Project)), Catalogue: &Catalogue{
		Checkpoints: map[string]*Checkpoint{}, Flows: map[string]*Flow{}, Scenarios: map[string]*Scenario{},
		Expressions: expression.NewCache(),
	}}
	given, err := l.locate()
	if err != nil {
		return nil, err
	}
	l.dialect = dialectOf(&l.Project)
	l.Names = l.dialect.builtins
	read := len(l.sources)
	// Without journey.toml's dialect and folder, all else that is said could be wrong.
	if read == 0 || l.sources[0].parsed {
		if err := l.list(given); err != nil {
			return nil, err
		}
		inParallel(l.sources[read:], l.read)
		l.link()
		inParallel(l.sources, l.check)
	}
	return l.finish()
}

func (l *loader) finish() (*Catalogue, error) {
	var problems, warnings []Problem
	digest := sha256.New()
	for _, s := range l.sources {
		problems, warnings = append(problems, s.Problems...), append(warnings, s.Warnings...)
		fmt.Fprintf(digest, "%s\x00%s", s.shown, s.sum[:])
	}
	l.Warnings = lines(inOrder(warnings))
	if len(problems) > 0 {
		return nil, &InvalidError{inOrder(problems), l.Warnings}
	}
	l.Digest = hex.EncodeToString(digest.Sum(nil))
	return l.Catalogue, nil
}

func inOrder(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

func lines(problems []Problem) []string {
	var list []string
	for _, p := range problems {
		list = append(list, p.Error())
	}
	return list
}

func inParallel(sources []*source, work func(*source)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(sources)) {
		group.Go(func() {
			for i := next.Add(1); int(i) <= len(sources); i = next.Add(1) {
				work(sources[i-1])
			}
		})
	}
	group.Wait()
}
