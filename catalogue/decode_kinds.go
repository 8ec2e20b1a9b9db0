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

// kindDecoder decodes steps and assertions, whose keys depend on their type or kind.
type kindDecoder struct {
	types      *tomlfile.Types
	steps      kindsByName
	assertions kindsByName
	// typesByKey returns the step types that have each key. It is computed lazily, because only error messages need it.
	typesByKey func() map[string][]string
}

// kindsByName holds the step types, or the assertion kinds.
type kindsByName map[string]kind

// kind is one step type or assertion kind.
type kind struct {
	create func() any
	table  tomlfile.TableOptions
}

func newKindDecoder() *kindDecoder {
	k := &kindDecoder{steps: kindsByName{}, assertions: kindsByName{}}
	k.typesByKey = sync.OnceValue(k.findTypesByKey)
	k.types = &tomlfile.Types{Custom: customDecoders(k)}
	for _, t := range steps.Types() {
		k.steps[t.Name] = kind{func() any { return t.New() }, tomlfile.TableOptions{Name: "this " + t.Name + " step", Advice: k.stepAdvice}}
	}
	for _, t := range assertions.Types() {
		k.assertions[t.Name] = kind{func() any { return t.New() }, tomlfile.TableOptions{Name: "this " + t.Name + " assertion", Advice: topLevelAdvice}}
	}
	return k
}

// decode decodes a step or an assertion, which messages call noun. The keys that all of them have go into
// common. The key selector names the kind, or if it is absent fallback does. decode returns a new
// struct of that kind with the other keys, or nil if the kind is unknown.
func (f kindsByName) decode(d *tomlfile.Decoder, v tomlfile.Value, common any, noun, selector, fallback string) any {
	table, _ := v.Raw.(map[string]any)
	name, isText := table[selector].(string)
	chosen, known := f[cmp.Or(name, fallback)]
	wrongType := !isText && table[selector] != nil
	if !known || wrongType {
		if isText {
			names := slices.Sorted(maps.Keys(f))
			d.Errorf(v.At.Key(selector), "unknown %s %s %q%s", noun, selector, name,
				cmp.Or(suggest.Hint(name, names), ": it is one of "+strings.Join(names, ", ")))
		}
		d.DecodeTable(v, tomlfile.TableOptions{Name: "this " + noun, AllowUnknown: true}, common)
		return nil
	}
	value := chosen.create()
	problemsBefore, pendingBefore := len(d.Problems), len(d.PendingEnums)
	d.DecodeTable(v, chosen.table, common, value)
	// Validate checks keys against each other, which is pointless if one is wrong or has no value yet.
	if len(d.Problems) == problemsBefore && len(d.PendingEnums) == pendingBefore {
		validate(d, v.At, value)
	}
	if len(d.Problems) == problemsBefore {
		recordKindWarnings(d, v.At, value)
	}
	return value
}

func (k *kindDecoder) decodeStep(d *tomlfile.Decoder, v tomlfile.Value, ptr any) {
	step := ptr.(*Step)
	v = k.expandCmd(d, v)
	step.Kind = k.steps.decode(d, v, step, "step", "type", defaultStepType)
	step.Type = cmp.Or(step.Type, defaultStepType)
	applyAllow(d, v.At, step.Allow)
	table, _ := v.Raw.(map[string]any)
	if timeout := table["timeout"]; timeout == int64(0) || timeout == 0.0 {
		d.Errorf(v.At.Key("timeout"), "timeout cannot be 0: give the most that the step may take, or leave it out")
	}
}

func (k *kindDecoder) decodeAssertion(d *tomlfile.Decoder, v tomlfile.Value, ptr any) {
	assertion := ptr.(*Assertion)
	assertion.Check, _ = k.assertions.decode(d, v, assertion, "assertion", "kind", "").(assertions.Kind)
	applyAllow(d, v.At, assertion.Allow)
}

// stepAdvice returns a hint that names the step types which have key, because forgetting type is the most common mistake.
func (k *kindDecoder) stepAdvice(key string) string {
	meant, types := shortKeyAdvice(key), k.typesByKey()[key]
	if len(types) == 0 {
		return cmp.Or(meant, topLevelAdvice(key))
	}
	elsewhere := fmt.Sprintf("it belongs to a step whose type is %s", strings.ReplaceAll(quoteAll(types), ", ", " or "))
	if meant != "" {
		return meant + "; as written, " + elsewhere
	}
	return elsewhere
}

func (k *kindDecoder) findTypesByKey() map[string][]string {
	typesByKey := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(k.steps)) {
		for _, key := range keys.Of(reflect.TypeOf(k.steps[name].create()).Elem()) {
			typesByKey[key.Name] = append(typesByKey[key.Name], name)
		}
	}
	return typesByKey
}

// topLevelAdvice returns a hint for a key of a journey that was written below a table header, or "".
func topLevelAdvice(key string) string {
	if hasKey(reflect.TypeFor[Journey](), key) {
		return "a key of the whole file goes above its first [header]"
	}
	return ""
}

func hasKey(t reflect.Type, name string) bool {
	return slices.ContainsFunc(keys.Of(t), func(k keys.Key) bool { return k.Name == name })
}
