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

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// Options says what to load.
type Options struct {
	Dir string // where the command runs; "" is the current folder
	// Paths are journeys given by path, which need no journey.toml. Entries that are plain names are ignored.
	Paths []string
	Vars  []string // the names that --var gives
	// Product is true if the command line names the product, so that journey.toml need not.
	Product bool
	// Strict makes every warning a problem, whatever journey.toml says.
	Strict bool
	// OnlyNeeded accepts broken files if Paths names journeys that need none of them. Catalogue.Ignored then has the problems.
	OnlyNeeded bool
	// WantJourneys warns of a catalogue that has none.
	WantJourneys bool
}

// Problem is an error or a warning at a file and line.
type Problem = tomlfile.Problem

// InvalidError lists every problem of every file, in order of file and line.
type InvalidError struct {
	Problems []Problem
	Warnings []string // each starts with file:line
}

func (e *InvalidError) Error() string { return strings.Join(formatProblems(e.Problems), "\n") }

// source is one file while it is being loaded. Only one goroutine at a time works on it.
type source struct {
	tomlfile.Decoder                   // holds the file's problems and warnings
	path             string            // absolute
	displayPath      string            // as messages show it
	sum              [sha256.Size]byte // of its text
	root             tomlfile.Location
	parsed           bool // false if it could not be read, or is not valid TOML
	outside          bool // it is not in the catalogue, and was named by its path
	// model is a *Project, *Journey, *Checkpoint, *Flow, *Scenario, *Trajectories or *otboxQuarantine.
	// It is nil for a file with [[cases]], each of which is a source of its own.
	model     any
	cases     []*source
	caseVars  []string // for a case, the variables that it sets itself
	fileSteps []fileStep
}

// loader holds the state of one call of Load.
type loader struct {
	*Catalogue
	options Options
	kinds   *kindDecoder
	dialect dialect
	sources []*source
	leftOut []string // the paths of broken files that are not read
	// fileWarnings are about whole files, which may not be among the sources.
	fileWarnings []warning.Warning

	// The rest is set by link, and is read-only while files are checked.
	byModel map[any]*source
	// namesIncomplete is true if a checkpoint or flow did not parse, so an unknown name may be defined there.
	namesIncomplete bool
	// projectInvalid is true if journey.toml has errors, so what it seems to lack may only be mistyped.
	projectInvalid bool
	provided       map[string][]any    // every value that a key of provides has
	callers        map[*Flow][]*source // the files that call each flow, directly or not
}

// Load reads and validates a whole project. Its error is ErrNoProject, an
// *InvalidError, or says why the files could not be listed.
func Load(o Options) (*Catalogue, error) {
	for _, name := range o.Vars {
		if err := validateVariableName(name); err != nil {
			return nil, fmt.Errorf("--var: %w", err)
		}
	}
	return newLoader(o).load()
}

func (l *loader) load() (*Catalogue, error) {
	namedFiles, err := l.locate()
	if err != nil {
		return nil, err
	}
	// So far the only source is journey.toml, if there is one.
	alreadyDecoded := len(l.sources)
	if alreadyDecoded > 0 && !l.sources[0].parsed {
		// Without its dialect and folder, anything said about the other files could be wrong.
		return l.finish()
	}
	l.dialect = dialectOf(&l.Project)
	l.Names = l.dialect.builtins
	if err := l.listFiles(namedFiles); err != nil {
		return nil, err
	}
	l.sources = slices.DeleteFunc(l.sources, func(s *source) bool { return slices.Contains(l.leftOut, s.path) })
	inParallel(l.sources[alreadyDecoded:], l.decodeFile)
	l.sources = withCases(l.sources)
	l.link()
	inParallel(l.sources, l.checkFile)
	inParallel(l.sources, l.checkUnread)
	for _, s := range l.sources {
		s.putFilesFirst()
	}
	return l.finish()
}

func newLoader(o Options) *loader {
	return &loader{
		Catalogue: &Catalogue{
			Checkpoints: map[string]*Checkpoint{},
			Flows:       map[string]*Flow{},
			Scenarios:   map[string]*Scenario{},
			Expressions: expression.NewCache(),
		},
		options:  o,
		kinds:    newKindDecoder(),
		dialect:  dialectOf(new(Project)), // journey.toml itself is always read strictly.
		byModel:  map[any]*source{},
		provided: map[string][]any{},
		callers:  map[*Flow][]*source{},
	}
}

// finish returns the catalogue, or the problems of all its files.
func (l *loader) finish() (*Catalogue, error) {
	var problems []Problem
	warnings := l.fileWarnings
	digest := sha256.New()
	for _, s := range l.sources {
		problems = append(problems, s.Problems...)
		warnings = append(warnings, s.Warnings()...)
		fmt.Fprintf(digest, "%s\x00%s", s.displayPath, s.sum[:])
	}
	problems = append(problems, l.settleWarnings(warnings)...)
	l.Digest = hex.EncodeToString(digest.Sum(nil))
	if len(problems) == 0 {
		return l.Catalogue, nil
	}
	problems = sortProblems(problems)
	if l.options.OnlyNeeded && len(l.options.Paths) > 0 {
		if cat := l.loadNeeded(problems); cat != nil {
			return cat, nil
		}
	}
	return nil, &InvalidError{problems, l.Warnings}
}

// sortProblems sorts by file and line, and removes duplicates.
func sortProblems(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

func formatProblems(problems []Problem) []string {
	var list []string
	for _, p := range problems {
		list = append(list, p.Error())
	}
	return list
}

// inParallel calls work for every source, on one goroutine per CPU, and waits for all the calls.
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
