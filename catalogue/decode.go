package catalogue

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// read is the first pass: it decodes one file, and fills in its defaults.
func (l *loader) read(s *source) {
	s.Types, s.Lenient = l.kinds.types, l.dialect.lenient
	table := l.parse(s)
	stem := strings.TrimSuffix(filepath.Base(s.path), filepath.Ext(s.path))
	decode := func(called string) {
		if s.parsed {
			s.Structs(tomlfile.Value{Raw: table, At: s.root}, tomlfile.Table{Called: called}, s.model)
		}
	}
	switch m := s.model.(type) {
	case *Project:
		decode(projectFile)
	case *Journey:
		decode("a journey")
		m.Path, m.Name = s.shown, cmp.Or(m.Name, stem)
		m.Lane, m.TierLabel = cmp.Or(m.Lane, "core"), cmp.Or(m.TierLabel, "bronze")
		if len(l.Project.Secrets) > 0 {
			m.Definition = definition(s, table)
		}
	case *Checkpoint:
		decode("a checkpoint")
		m.Path, m.Name, m.Definition = s.shown, cmp.Or(m.Name, stem), definition(s, table)
	case *Flow:
		decode("a flow")
		m.Path, m.Name, m.Definition = s.shown, cmp.Or(m.Name, stem), definition(s, table)
	case *Scenario:
		decode("a scenario")
		m.Path, m.Name, m.Definition = s.shown, cmp.Or(m.Name, stem), definition(s, table)
		m.Capture.ArtifactDir = cmp.Or(m.Capture.ArtifactDir, m.Name)
	case *Trajectories:
		decode("trajectories.toml")
		m.Path = s.shown
	}
	s.identifySteps()
	l.dialect.complete(s)
}

func (l *loader) parse(s *source) map[string]any {
	text, problem := tomlfile.Read(s.path, s.shown)
	var doc *tomlfile.Document
	if problem == nil {
		doc, problem = tomlfile.Parse(text, s.shown)
	}
	if problem != nil {
		s.Problems = append(s.Problems, *problem)
		return nil
	}
	s.sum, s.root, s.parsed = sha256.Sum256(text), doc.Root(), true
	return doc.Table
}

// definition writes a file again in one layout, with its keys sorted.
func definition(s *source, table map[string]any) []byte {
	if len(s.Problems) > 0 {
		return nil
	}
	delete(table, "description")
	data, err := toml.Marshal(table)
	if err != nil {
		s.Fault(s.root, "encoding its definition: %v", err)
	}
	return data
}

// stepList is one list of steps in a file.
type stepList struct {
	key   string
	steps []*Step
}

// lists gives a file's lists of steps in the order in which they run.
func (s *source) lists() []stepList {
	switch m := s.model.(type) {
	case *Journey:
		return []stepList{{"setup", m.Setup}, {"steps", m.Steps}, {"cleanup", m.Cleanup}}
	case *Checkpoint:
		return []stepList{{"steps", m.Steps}, {"audit", m.Audit}}
	case *Flow:
		return []stepList{{"steps", m.Steps}}
	case *Scenario:
		return []stepList{{"setup", m.Setup}}
	}
	return nil
}

// identifySteps gives every step an id that is unique in its file. The ids of [[steps]] are
// settled first; a default id of another list that is taken gets that list's name before it.
func (s *source) identifySteps() {
	lists := s.lists()
	if i := slices.IndexFunc(lists, func(l stepList) bool { return l.key == "steps" }); i > 0 {
		lists[0], lists[i] = lists[i], lists[0]
	}
	taken := map[string]*Step{}
	for _, list := range lists {
		for i, step := range list.steps {
			if step.ID == "" {
				step.ID = step.Type + "-" + strconv.Itoa(i)
				if list.key != "steps" && taken[step.ID] != nil {
					step.ID = list.key + "-" + step.ID
				}
			}
			if first := taken[step.ID]; first != nil {
				s.Doubt(s.root.Key(list.key).Index(i).Key("id"),
					"the step on line %d already has the id %q: give each its own", first.Pos.Line, step.ID)
			}
			// Where a repeated id is only a warning, it keeps naming the first step.
			for taken[step.ID] != nil {
				step.ID += "#" + strconv.Itoa(i)
			}
			taken[step.ID] = step
			for n, effect := range step.Effects {
				if effect.Read != nil && effect.Read.ID == "" {
					effect.Read.ID = step.ID + "-effect-" + strconv.Itoa(n)
				}
			}
		}
	}
}

func customDecoders(k *kinds) map[reflect.Type]func(*tomlfile.Decoding, tomlfile.Value, any) {
	return map[reflect.Type]func(*tomlfile.Decoding, tomlfile.Value, any){
		reflect.TypeFor[Step]():        k.decodeStep,
		reflect.TypeFor[Assertion]():   k.decodeAssertion,
		reflect.TypeFor[Hints]():       decodeHints,
		reflect.TypeFor[Matrix]():      decodeMatrix,
		reflect.TypeFor[Returncodes](): decodeReturncodes,
	}
}

func decodeHints(d *tomlfile.Decoding, v tomlfile.Value, ptr any) {
	var hints keys.OneOrMany[Hint]
	if text, ok := v.Raw.(string); ok {
		hints = append(hints, Hint{Say: text})
	} else {
		d.Decode(v, &hints)
	}
	*ptr.(*Hints) = Hints(hints)
}

// WrittenAs gives the forms of hints, for the schema.
func (Hints) WrittenAs() []any { return []any{"", Hint{}, []Hint{}} }

func decodeMatrix(d *tomlfile.Decoding, v tomlfile.Value, ptr any) {
	var axes map[string][]any
	d.Decode(v, &axes)
	matrix := ptr.(*Matrix)
	inFileOrder := func(a, b string) int { return v.At.Key(a).Compare(v.At.Key(b)) }
	for _, name := range slices.SortedFunc(maps.Keys(axes), inFileOrder) {
		*matrix = append(*matrix, Axis{Name: name, Values: axes[name]})
	}
}

// WrittenAs gives the form of a matrix, for the schema.
func (Matrix) WrittenAs() []any { return []any{map[string][]any{}} }

func decodeReturncodes(d *tomlfile.Decoding, v tomlfile.Value, ptr any) {
	codes := ptr.(*Returncodes)
	members, isList := v.Raw.([]any)
	_, isNumber := v.Raw.(int64)
	switch {
	case v.Raw == "any":
		codes.Any = true
	case isNumber || isList && len(members) > 0:
		d.Decode(v, (*keys.OneOrMany[int])(&codes.Codes))
	default:
		d.Fault(v.At, `%s must be a number without quotes, a list of numbers or "any"`, v.Key)
	}
}

// WrittenAs gives the forms of return codes, for the schema.
func (Returncodes) WrittenAs() []any { return []any{0, []int{}, keys.Word("any")} }

// validate reports what a struct's own Validate method finds, each fault at its key.
func validate(d *tomlfile.Decoding, at tomlfile.Place, value any) {
	if v, ok := value.(interface{ Validate() error }); ok {
		report(d, at, v.Validate())
	}
}

func report(d *tomlfile.Decoding, at tomlfile.Place, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			report(d, at, err)
		}
	} else if err != nil {
		if keyErr, ok := errors.AsType[*keys.Error](err); ok {
			at = at.Path(keyErr.Key)
		}
		d.Fault(at, "%v", err)
	}
}

func quoted(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = fmt.Sprintf("%q", name)
	}
	return strings.Join(list, ", ")
}
