package catalogue

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/steps"
)

const defaultStepType = "cli"

// kinds decodes steps and assertions, whose keys depend on their type or kind.
type kinds struct {
	types      *tomlfile.Types
	steps      family
	assertions family
	// owners gives, for a key, the step types that have it. Only a mistake needs it.
	owners func() map[string][]string
}

// family is the step types, or the assertion kinds, by name.
type family map[string]kind

type kind struct {
	create func() any
	table  tomlfile.Table
}

func newKinds() *kinds {
	k := &kinds{steps: family{}, assertions: family{}}
	k.owners = sync.OnceValue(k.keyOwners)
	k.types = &tomlfile.Types{Custom: customDecoders(k)}
	for _, t := range steps.Types() {
		k.steps[t.Name] = kind{func() any { return t.New() }, tomlfile.Table{Called: "this " + t.Name + " step", Advice: k.stepAdvice}}
	}
	for _, t := range assertions.Types() {
		k.assertions[t.Name] = kind{func() any { return t.New() }, tomlfile.Table{Called: "this " + t.Name + " assertion", Advice: topLevelAdvice}}
	}
	return k
}

// decode fills common, and the kind that the table's key selector names. It gives that kind, or nil.
func (f family) decode(d *tomlfile.Decoding, v tomlfile.Value, common any, noun, selector, fallback string) any {
	table, _ := v.Raw.(map[string]any)
	given, isText := table[selector].(string)
	chosen, known := f[cmp.Or(given, fallback)]
	if !known || !isText && table[selector] != nil {
		if isText {
			names := slices.Sorted(maps.Keys(f))
			d.Fault(v.At.Key(selector), "unknown %s %s %q%s", noun, selector, given,
				cmp.Or(suggest.Hint(given, names), ": it is one of "+strings.Join(names, ", ")))
		}
		d.Structs(v, tomlfile.Table{Called: "this " + noun, Open: true}, common)
		return nil
	}
	value := chosen.create()
	faults, choices := len(d.Problems), len(d.Choices)
	d.Structs(v, chosen.table, common, value)
	// Rules between keys would only say again that one of them is wrong, or is not known yet.
	if len(d.Problems) == faults && len(d.Choices) == choices {
		validate(d, v.At, value)
	}
	return value
}

func (k *kinds) decodeStep(d *tomlfile.Decoding, v tomlfile.Value, ptr any) {
	step := ptr.(*Step)
	step.Kind = k.steps.decode(d, v, step, "step", "type", defaultStepType)
	step.Type = cmp.Or(step.Type, defaultStepType)
	table, _ := v.Raw.(map[string]any)
	if timeout := table["timeout"]; timeout == int64(0) || timeout == 0.0 {
		d.Fault(v.At.Key("timeout"), "timeout cannot be 0: give the most that the step may take, or leave it out")
	}
}

func (k *kinds) decodeAssertion(d *tomlfile.Decoding, v tomlfile.Value, ptr any) {
	assertion := ptr.(*Assertion)
	assertion.Check, _ = k.assertions.decode(d, v, assertion, "assertion", "kind", "").(assertions.Kind)
}

// stepAdvice names the step types that have a key, since forgetting type is the commonest slip.
func (k *kinds) stepAdvice(key string) string {
	types := k.owners()[key]
	if len(types) == 0 {
		return topLevelAdvice(key)
	}
	return fmt.Sprintf("it belongs to a step whose type is %s", strings.ReplaceAll(quoted(types), ", ", " or "))
}

func (k *kinds) keyOwners() map[string][]string {
	owners := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(k.steps)) {
		for _, key := range keys.Of(reflect.TypeOf(k.steps[name].create()).Elem()) {
			owners[key.Name] = append(owners[key.Name], name)
		}
	}
	return owners
}

func topLevelAdvice(key string) string {
	if hasKey(reflect.TypeFor[Journey](), key) {
		return "a key of the whole file goes above its first [header]"
	}
	return ""
}

func hasKey(t reflect.Type, name string) bool {
	return slices.ContainsFunc(keys.Of(t), func(k keys.Key) bool { return k.Name == name })
}
