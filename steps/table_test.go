package steps_test

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/steps"
)

// The loader finds a kind's keys by their tags, and its optional methods by type
// assertions. Both ignore a typo in silence, so these tests look for typos instead.

// kindRules is what the kinds of one table must keep to.
type kindRules struct {
	common   reflect.Type   // the struct with the keys that all kinds share
	run      []string       // a kind has exactly one of these methods; the compiler checks its signature
	optional []reflect.Type // the interfaces that a kind may implement
}

func stepRules() kindRules {
	return kindRules{
		common: reflect.TypeFor[catalogue.Step](),
		run:    []string{"Run", "Drive"},
		optional: []reflect.Type{
			reflect.TypeFor[steps.Validator](),
			reflect.TypeFor[steps.ProductRunner](),
			reflect.TypeFor[steps.ProductCall](),
			reflect.TypeFor[steps.ProcessStarter](),
			reflect.TypeFor[steps.Timed](),
			reflect.TypeFor[steps.LabStarter](),
			reflect.TypeFor[steps.Definer](),
			reflect.TypeFor[steps.Reader](),
			reflect.TypeFor[steps.FlowCaller](),
			reflect.TypeFor[steps.Passive](),
			reflect.TypeFor[steps.Collector](),
			reflect.TypeFor[warning.Source](),
			// Packages catalogue and checkpoints declare these privately.
			reflect.TypeFor[interface{ ForksFrom() string }](),
			reflect.TypeFor[interface{ StandsInFor() string }](),
			reflect.TypeFor[interface{ NamesStep() (key, id string) }](),
			reflect.TypeFor[interface{ RecordsRequests() }](),
			reflect.TypeFor[interface{ UseOtboxBehaviour() }](),
			reflect.TypeFor[interface{ RequestFields() []string }](),
			// The engine declares this one.
			reflect.TypeFor[interface {
				CassetteFile() (string, bool, error)
				InsertCassette([]byte, bool, map[string]string)
			}](),
		},
	}
}

func assertionRules() kindRules {
	return kindRules{
		common: reflect.TypeFor[catalogue.Assertion](),
		run:    []string{"Check"},
		optional: []reflect.Type{
			reflect.TypeFor[steps.Validator](), // The loader validates both families alike.
			reflect.TypeFor[assertions.Stepless](),
			reflect.TypeFor[assertions.ReturncodeJudge](),
			reflect.TypeFor[assertions.ChangeReader](),
			reflect.TypeFor[assertions.MemoryReader](),
			reflect.TypeFor[assertions.Reader](),
			reflect.TypeFor[interface{ CountsCallsOf() string }](),
			reflect.TypeFor[interface{ LimitsCalls() bool }](),
			reflect.TypeFor[assertions.Referrer](),
			reflect.TypeFor[assertions.Inspector](),
			reflect.TypeFor[assertions.FileReader](),
			reflect.TypeFor[assertions.Vacuous](),
			reflect.TypeFor[warning.Source](),
		},
	}
}

type tableEntry struct {
	name, help string
	kind       any
}

func TestEveryStepTypeIsWellFormed(t *testing.T) {
	var table []tableEntry
	for _, entry := range steps.Types() {
		table = append(table, tableEntry{entry.Name, entry.Help, entry.New()})
	}
	for _, problem := range stepRules().checkTable(table, privateMethods(t, "*.go")) {
		t.Error(problem)
	}
}

func TestEveryAssertionKindIsWellFormed(t *testing.T) {
	var table []tableEntry
	for _, entry := range assertions.Types() {
		table = append(table, tableEntry{entry.Name, entry.Help, entry.New()})
	}
	for _, problem := range assertionRules().checkTable(table, privateMethods(t, "../assertions/*.go")) {
		t.Error(problem)
	}
}

// privateMethods returns the unexported methods that the files declare, by receiver type.
// Reflection cannot see them.
func privateMethods(t *testing.T, glob string) map[string][]string {
	t.Helper()
	files, err := filepath.Glob(glob)
	if err != nil || len(files) == 0 {
		t.Fatalf("no files match %s: %v", glob, err)
	}
	methods := map[string][]string{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || fn.Recv == nil || fn.Name.IsExported() {
				continue
			}
			receiver := fn.Recv.List[0].Type
			if pointer, ok := receiver.(*ast.StarExpr); ok {
				receiver = pointer.X
			}
			if ident, ok := receiver.(*ast.Ident); ok {
				methods[ident.Name] = append(methods[ident.Name], fn.Name.Name)
			}
		}
	}
	return methods
}

// checkTable returns the mistakes in a table of kinds.
func (rules kindRules) checkTable(table []tableEntry, private map[string][]string) []string {
	var all []string
	seen := map[string]bool{}
	for _, entry := range table {
		kind := reflect.TypeOf(entry.kind)
		problems := slices.Concat(rules.checkMethods(kind, private[kind.Elem().Name()]), checkKeys(kind.Elem()))
		for _, key := range keys.Of(kind.Elem()) {
			if slices.ContainsFunc(keys.Of(rules.common), func(common keys.Key) bool { return common.Name == key.Name }) {
				problems = append(problems, fmt.Sprintf("key %s clashes with a key of %s", key.Name, rules.common))
			}
		}
		if entry.help == "" {
			problems = append(problems, "the kind has no help")
		}
		if seen[entry.name] {
			problems = append(problems, "the name is in the table twice")
		}
		seen[entry.name] = true
		for _, problem := range problems {
			all = append(all, entry.name+": "+problem)
		}
	}
	return all
}

// checkMethods returns the methods of kind that the catalogue and the engine would never call.
func (rules kindRules) checkMethods(kind reflect.Type, private []string) []string {
	var problems []string
	interfaceOf := map[string]reflect.Type{}
	for _, optional := range rules.optional {
		for method := range optional.Methods() {
			interfaceOf[method.Name] = optional
		}
	}
	has := func(name string) bool {
		_, found := kind.MethodByName(name)
		return found
	}
	runMethods := 0
	for method := range kind.Methods() {
		optional := interfaceOf[method.Name]
		switch {
		case slices.Contains(rules.run, method.Name):
			runMethods++
		case optional == nil:
			problems = append(problems, fmt.Sprintf("method %s is in no optional interface: correct its name, unexport it, or add its interface to this test", method.Name))
		case !kind.Implements(optional):
			problems = append(problems, fmt.Sprintf("method %s does not have the signature in %s", method.Name, optional))
		}
	}
	if runMethods != 1 {
		problems = append(problems, fmt.Sprintf("the kind needs exactly one of the methods %v", rules.run))
	}
	for _, name := range slices.Sorted(maps.Keys(interfaceOf)) {
		if has(name) {
			continue
		}
		if slices.ContainsFunc(private, func(other string) bool { return strings.EqualFold(other, name) }) {
			problems = append(problems, fmt.Sprintf("method %s must be exported", name))
		}
		// Go drops a method that two embedded structs both have.
		for field := range kind.Elem().Fields() {
			if field.Anonymous && reflect.PointerTo(field.Type).Implements(interfaceOf[name]) {
				problems = append(problems, fmt.Sprintf("method %s of the embedded %s is hidden", name, field.Name))
			}
		}
	}
	return problems
}

var (
	tagPair  = regexp.MustCompile(`(\w+):"(?:[^"\\]|\\.)*"(?: |$)`)
	nameList = `[a-z][a-z0-9_-]*(,[a-z][a-z0-9_-]*)*`
	// tagValues has the tags that a key may have, and the values that each may take.
	tagValues = map[string]*regexp.Regexp{
		"toml":     regexp.MustCompile(`^(-|[a-z][a-z0-9_]*)$`),
		"help":     regexp.MustCompile(`.*`),
		"required": regexp.MustCompile(`^true$`),
		"operand":  regexp.MustCompile(`^(true|false)$`),
		"enum":     regexp.MustCompile(`^` + nameList + `$`),
		"sees":     regexp.MustCompile(`^` + nameList + `$`),
		"as":       regexp.MustCompile(`^(address|argv|data|expr|glob|literal|nested|path|regexp|script|step|url)$`),
	}
)

// checkKeys returns the mistakes in the keys of a struct, and of the tables inside it.
func checkKeys(table reflect.Type) []string {
	problems := checkFields(table)
	seen := map[string]bool{}
	for _, key := range keys.Of(table) {
		if seen[key.Name] {
			problems = append(problems, fmt.Sprintf("key %s is declared twice", key.Name))
		}
		seen[key.Name] = true
		if strings.TrimSpace(key.Help) == "" {
			problems = append(problems, fmt.Sprintf("key %s has no help", key.Name))
		}
		inner := key.Type
		for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, inner.Kind()) {
			inner = inner.Elem()
		}
		decodesItself := reflect.PointerTo(inner).Implements(reflect.TypeFor[keys.Unmarshaler]())
		if inner.Kind() == reflect.Struct && !decodesItself && key.As != "nested" {
			problems = append(problems, checkKeys(inner)...)
		}
	}
	return problems
}

// checkFields returns the mistakes in the tags of a struct, and of the structs that it embeds.
func checkFields(table reflect.Type) []string {
	var problems []string
	for field := range table.Fields() {
		report := func(format string, args ...any) {
			problems = append(problems, "field "+field.Name+" "+fmt.Sprintf(format, args...))
		}
		switch {
		case field.Anonymous && field.Tag == "" && field.Type.Kind() == reflect.Struct:
			problems = append(problems, checkFields(field.Type)...)
		case !field.IsExported() && field.Tag != "":
			report("has tags, but is not exported")
		case field.IsExported() && field.Tag.Get("toml") == "":
			report("has no toml tag")
		}
		if rest := tagPair.ReplaceAllString(string(field.Tag), ""); rest != "" {
			report("has a malformed tag: %s", rest)
		}
		seen := map[string]bool{}
		for _, pair := range tagPair.FindAllStringSubmatch(string(field.Tag), -1) {
			name := pair[1]
			switch {
			case tagValues[name] == nil:
				report("has the unknown tag %s", name)
			case seen[name]:
				report("has the tag %s twice", name)
			case !tagValues[name].MatchString(field.Tag.Get(name)):
				report("has a bad value for %s", name)
			}
			seen[name] = true
		}
		if seen["sees"] && field.Tag.Get("as") != "expr" {
			report("has sees, but is not an expression")
		}
	}
	return problems
}

// These kinds have one mistake each, to show that the checks can fail.
type (
	runs struct{}

	wrongValidate  struct{ runs }
	wrongReads     struct{ runs }
	wrongDefines   struct{ runs }
	wrongTimeout   struct{ runs }
	misspeltMethod struct{ runs }
	privateMethod  struct{ runs }
	runsAndDrives  struct{ runs }
	firstRule      struct{}
	secondRule     struct{}
	hiddenMethod   struct {
		runs
		firstRule
		secondRule
	}
)

func (runs) Run()                                     {}
func (*wrongValidate) Validate() []error              { return nil }
func (*wrongReads) Reads() string                     { return "" }
func (*wrongDefines) Defines() (vars, names []string) { return nil, nil }
func (*wrongTimeout) DefaultTimeout() keys.Duration   { return 0 }
func (*misspeltMethod) DefaultTimeOut() time.Duration { return 0 }
func (*privateMethod) validate() error                { return nil }
func (*runsAndDrives) Drive(context.Context)          {}
func (firstRule) Validate() error                     { return nil }
func (secondRule) Validate() error                    { return nil }

// Only reflection looks at these, so the linter would call them unused.
var _ = []any{(*privateMethod).validate, hiddenMethod{}.firstRule.Validate, hiddenMethod{}.secondRule.Validate}

func TestAMistakeInAMethodIsFound(t *testing.T) {
	private := privateMethods(t, "table_test.go")
	for want, kind := range map[string]any{
		"Validate does not have the signature":         new(wrongValidate),
		"Reads does not have the signature":            new(wrongReads),
		"Defines does not have the signature":          new(wrongDefines),
		"DefaultTimeout does not have the signature":   new(wrongTimeout),
		"DefaultTimeOut is in no optional interface":   new(misspeltMethod),
		"Validate must be exported":                    new(privateMethod),
		"exactly one of the methods":                   new(runsAndDrives),
		"Validate of the embedded firstRule is hidden": new(hiddenMethod),
	} {
		wantProblem(t, stepRules().checkTable([]tableEntry{{"bad", "Help.", kind}}, private), want)
	}
}

func TestAMistakeInATagIsFound(t *testing.T) {
	for tag, want := range map[reflect.StructTag]string{
		`toml:"a" help:"A." requird:"true"`:       "unknown tag requird",
		`toml:"a" help:"A." required:"yes"`:       "bad value for required",
		`toml:"a" help:"A." as:"regex"`:           "bad value for as",
		`toml:"a" help:"A." enum:"x, y"`:          "bad value for enum",
		`toml:"a" help:"A." as:"expr" sees:""`:    "bad value for sees",
		`toml:"A,omitempty" help:"A."`:            "bad value for toml",
		`toml:"a" help:"A." as:"url" as:"script"`: "the tag as twice",
		`toml:"a" help:"A." sees:"event"`:         "is not an expression",
		`toml:"a" help:"A." as: "url"`:            "malformed tag",
		`toml:"a" help:"Say "hi"."`:               "malformed tag",
		`toml:"a"`:                                "key a has no help",
		`help:"A."`:                               "has no toml tag",
	} {
		table := reflect.StructOf([]reflect.StructField{{Name: "A", Type: reflect.TypeFor[string](), Tag: tag}})
		wantProblem(t, checkKeys(table), want)
		inList := reflect.StructOf([]reflect.StructField{{Name: "List", Type: reflect.SliceOf(table), Tag: `toml:"list" help:"A list."`}})
		wantProblem(t, checkKeys(inList), want)
	}
}

func TestAClashOfNamesIsFound(t *testing.T) {
	type shared struct {
		Limit string `toml:"timeout" help:"A limit."`
		Owner string `toml:"step" help:"An owner."`
	}
	type clashing struct {
		runs
		shared
		Again string `toml:"timeout" help:"A limit."`
	}
	table := []tableEntry{{"bad", "Help.", &clashing{runs: runs{}, shared: shared{}}}, {"bad", "", new(runs)}}
	for _, want := range []string{"key timeout clashes", "key timeout is declared twice", "in the table twice", "the kind has no help"} {
		wantProblem(t, stepRules().checkTable(table, nil), want)
	}
	wantProblem(t, assertionRules().checkTable(table, nil), "key step clashes")
}

func wantProblem(t *testing.T, problems []string, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(problems, "\n"), want) {
		t.Errorf("the problems are %q, want one with %q", problems, want)
	}
}
