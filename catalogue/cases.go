package catalogue

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// A file with [[cases]] is split before it is decoded. Each case becomes a source of its own, whose
// table is that of an ordinary journey, put together from the file's keys and the case's.

// casesKey is the key that makes a file many journeys.
type casesKey struct {
	Cases caseList `toml:"cases" help:"Many journeys, named FILE/CASE, for which the file's keys are defaults. Each has a name and the keys of a journey, or of one cli or shell step in place of steps."`
}

// caseList is never decoded. It describes cases to the schema.
type caseList []any

// WrittenAs returns the form of a list of cases.
func (caseList) WrittenAs() []any {
	kinds := newKindDecoder().steps
	types := []reflect.Type{
		reflect.TypeFor[struct {
			Name string `toml:"name" required:"true" help:"What follows the file's name and a slash."`
			Type string `toml:"type" enum:"cli,shell" help:"The type of its one step. Default: shell if it has run, and else cli."`
		}](),
		reflect.TypeFor[Journey](), reflect.TypeFor[filesKey](), reflect.TypeFor[Step](),
		reflect.TypeOf(kinds["cli"].create()).Elem(), reflect.TypeOf(kinds["shell"].create()).Elem(),
	}
	var fields []reflect.StructField
	taken := map[string]bool{}
	for _, t := range types {
		for _, key := range keys.Of(t) {
			if !taken[key.Name] {
				taken[key.Name] = true
				fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(len(fields)), Type: key.Type, Tag: t.FieldByIndex(key.Index).Tag})
			}
		}
	}
	return []any{reflect.Zero(reflect.SliceOf(reflect.StructOf(fields))).Interface()}
}

// splitCases decodes each case of a file into a source of its own. The file itself is then no journey.
func (l *loader) splitCases(s *source, file tomlfile.Value) {
	s.model = nil
	defaults, _ := file.Members()
	cases, isList := defaults["cases"].Items()
	if !isList || len(cases) == 0 {
		s.Errorf(s.root.Key("cases"), "cases must be a list of one or more tables: write each header as [[cases]]")
		return
	}
	delete(defaults, "cases")
	unused := []string{"setup", "steps", "assertions", "cleanup"} // those that every case so far replaces
	lines := map[string]int{}
	for _, written := range cases {
		own, _ := written.Members()
		name, _ := own["name"].Raw.(string)
		at := written.At.Key("name")
		switch {
		case name == "":
			s.Errorf(at, `a case needs a name: add name = "…"`)
			continue
		case !isPlainName(name) || isTOML(name):
			s.Errorf(at, "%q cannot be a case's name: %s, and not end in .toml", name, plainNameRule)
			continue
		case lines[name] != 0:
			s.Errorf(at, "the case on line %d is already named %q", lines[name], name)
			continue
		}
		lines[name] = at.Pos().Line
		delete(own, "name")

		view := tomlfile.NewView(written.At)
		own = journeyKeysOf(s, view, written.At, own)
		unused = slices.DeleteFunc(unused, func(key string) bool { return own[key].Raw == nil || defaults[key].Raw == nil })
		root := view.Root(withDefaults(view, own, defaults))
		j := &Journey{Case: name}
		one := &source{path: s.path, displayPath: s.displayPath, sum: s.sum, root: root.At, parsed: true, outside: s.outside, model: j}
		vars, _ := own["vars"].Raw.(map[string]any)
		one.caseVars = slices.Collect(maps.Keys(vars))
		table, _ := root.Raw.(map[string]any)
		l.decodeTable(one, table)
		s.cases = append(s.cases, one)
	}
	if len(s.cases) < len(cases) {
		return
	}
	for _, key := range unused {
		s.Errorf(defaults[key].At, "every case has its own %s, so the file's would never be used: remove it, or move it into the cases", key)
	}
}

// journeyKeysOf returns the keys of a case as a journey has them: those of a step are moved into steps.
func journeyKeysOf(s *source, view tomlfile.View, at tomlfile.Location, written map[string]tomlfile.Value) map[string]tomlfile.Value {
	journey, step := map[string]tomlfile.Value{}, map[string]tomlfile.Value{}
	for key, value := range written {
		if key == "files" || hasKey(reflect.TypeFor[Journey](), key) {
			journey[key] = value
		} else {
			step[key] = value
		}
	}
	if len(step) == 0 {
		return journey
	}
	if _, hasSteps := journey["steps"]; hasSteps {
		for key, value := range step {
			s.Errorf(value.At, "unknown key %q in a case with steps of its own%s", key,
				cmp.Or(suggestKey(key, reflect.TypeFor[Journey]()), ": the keys of a step go in that step"))
		}
		return journey
	}
	if kind, named := step["type"].Raw.(string); named && kind != "cli" && kind != "shell" {
		s.Errorf(step["type"].At, "a case can only be a cli or a shell step: put a %s step under [[cases.steps]]", kind)
	}
	if script, hasScript := step["run"]; hasScript && step["type"].Raw == nil {
		step["type"] = tomlfile.Value{Raw: "shell", At: script.At}
	}
	// A journey's reason goes with its disposition, and a step's with challenge.
	if reason, given := journey["reason"]; given && step["challenge"].Raw != nil {
		step["reason"] = reason
	}
	journey["steps"] = view.ListOf(view.Table(at, step))
	return journey
}

// isMerged reports whether a case adds to the file's table of that name. Any other key it replaces.
func isMerged(key string) bool { return slices.Contains([]string{"files", "env", "vars"}, key) }

// withDefaults returns the keys of a case, and those of the file that it does not replace.
func withDefaults(view tomlfile.View, own, defaults map[string]tomlfile.Value) map[string]tomlfile.Value {
	all := maps.Clone(defaults)
	// These are two ways to say one thing.
	if own["seed"].Raw != nil || own["from_checkpoints"].Raw != nil {
		delete(all, "seed")
		delete(all, "from_checkpoints")
	}
	for key, value := range own {
		inherited, given := all[key]
		all[key] = value
		if !given || !isMerged(key) {
			continue
		}
		merged, isTable := inherited.Members()
		if !isTable {
			all[key] = inherited // so that its mistake is reported
		} else if added, ok := value.Members(); ok {
			maps.Copy(merged, added)
			all[key] = view.Table(value.At, merged)
		}
	}
	return all
}

// withCases returns the sources, each followed by its cases.
func withCases(sources []*source) []*source {
	all := make([]*source, 0, len(sources))
	for _, s := range sources {
		all = append(append(all, s), s.cases...)
	}
	return all
}
