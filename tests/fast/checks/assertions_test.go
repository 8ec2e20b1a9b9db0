package checks_test

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/lang/keys"
)

// table is an assertion's keys, each with its value as TOML.
type table map[string]string

func (t table) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		pairs = append(pairs, name+" = "+t[name])
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

func (t table) with(name, value string) table {
	changed := maps.Clone(t)
	changed[name] = value
	return changed
}

func keysOf(kind any) []keys.Key { return keys.Of(reflect.TypeOf(kind).Elem()) }

func isText(key keys.Key) bool { return key.Type.Kind() == reflect.String }

func isData(key keys.Key) bool { return key.As == "data" }

// samples returns values for a key, of which some are true of the world and some are not.
func samples(key keys.Key) []string {
	switch {
	case key.Enum != nil:
		return []string{strconv.Quote(key.Enum[0]), strconv.Quote(key.Enum[len(key.Enum)-1])}
	case key.As == "expr":
		return []string{`'word == "word"'`, `'word == "other"'`}
	case isData(key):
		return []string{`0`, `1`, `99999`, `"word"`, `["word"]`, `["other"]`}
	case key.Name == "equals_var":
		return []string{`"word"`, `"one"`, `"many"`, `"list"`}
	case key.Name == "path":
		return []string{`"word"`, `"other"`, `"n"`, `"text"`, `"."`}
	case isText(key), key.Type == reflect.TypeFor[*string]():
		return []string{`"word"`, `"other"`, `'` + output + `'`}
	case key.Type.Kind() == reflect.Slice && key.Type.Elem().Kind() == reflect.String:
		return []string{`["word"]`, `["other"]`}
	}
	return nil
}

// candidates returns the kind with all its required keys and up to two others, in every combination of samples.
func candidates(kind assertions.Type) []table {
	byOptional := [3][]table{{{"kind": strconv.Quote(kind.Name)}}}
	for _, key := range keysOf(kind.New()) {
		var next [3][]table
		for optional, tables := range byOptional {
			if !key.Required {
				next[optional] = append(next[optional], tables...)
				optional++
			}
			for _, t := range tables {
				for _, value := range samples(key) {
					if optional < len(next) {
						next[optional] = append(next[optional], t.with(key.Name, value))
					}
				}
			}
		}
		byOptional = next
	}
	return slices.Concat(byOptional[:]...)
}

// untruth is a change to an assertion that passes, after which it must not.
type untruth struct {
	table   table
	what    string
	mayWarn bool // a file could mean it, so a warning is enough
}

func untruths(kind assertions.Kind, sound table) []untruth {
	var all []untruth
	add := func(what, key string, values ...string) {
		for _, value := range values {
			all = append(all, untruth{table: sound.with(key, value), what: what})
		}
	}
	for _, key := range keysOf(kind) {
		switch {
		case key.As == "expr":
			add("an empty operand", key.Name, `""`)
			if sound[key.Name] != "" {
				add("an empty operand", key.Name, `'word contains empty'`, `'word startsWith ""'`)
			}
		case key.Operand && isText(key):
			add("an empty operand", key.Name, `""`, `"{empty}"`)
		case isData(key):
			add("an empty operand", key.Name, `""`, `"{empty}"`, `[]`)
		}
		add("a value of the wrong type", key.Name, `{ wrong = true }`)
		if key.Name == "path" && key.As != "path" {
			add("a path in another syntax", key.Name, `"word[0]"`, `"$.word"`, `".word"`, `"word.*"`, `"/word/0"`)
			all = append(all, untruth{sound.with(key.Name, `"wrod.0"`), "a missing member", true})
		}
	}
	inspector, ok := kind.(assertions.Inspector)
	if !ok || sound["path"] != "" && implements[assertions.FileReader](kind) {
		return all
	}
	add("a step that never ran", "step", `"skipped"`)
	switch field, _ := inspector.Inspects(); {
	case field == "stderr" || sound["stream"] == `"stderr"`:
		add("a stream that was not collected", "step", `"silent"`, `"cut"`)
	case field == "stdout" || field == "json":
		add("a stream that was not collected", "step", `"silent"`)
		add("output that was cut", "step", `"cut"`)
		all = append(all, untruth{sound.with("step", `"running"`), "the output so far of a service", true})
	case field == "returncode":
		add("a return code that there is not yet", "step", `"running"`)
	}
	return all
}

func implements[T any](kind any) bool {
	_, ok := kind.(T)
	return ok
}

func TestNoAssertionKindPassesWithoutLooking(t *testing.T) {
	t.Parallel()
	var texts []string
	for _, kind := range assertions.Types() {
		for _, candidate := range candidates(kind) {
			texts = append(texts, candidate.String())
		}
	}
	outcomes := try(t, texts)

	var changes []untruth
	for _, kind := range assertions.Types() {
		sound := slices.DeleteFunc(candidates(kind), func(c table) bool { return outcomes[c.String()] != passed })
		if len(sound) == 0 {
			t.Errorf("no %s assertion passes with the values in samples: add one that is true of world, or add to world what it looks for", kind.Name)
		}
		triedKeys := map[string]bool{}
		for _, candidate := range sound {
			wantEveryKeyToCount(t, kind.New(), candidate, outcomes)
			if names := strings.Join(slices.Sorted(maps.Keys(candidate)), " "); !triedKeys[names] {
				triedKeys[names] = true
				changes = append(changes, untruths(kind.New(), candidate)...)
			}
		}
	}

	texts = nil
	for _, change := range changes {
		texts = append(texts, change.table.String())
	}
	outcomes = try(t, texts)
	for _, change := range changes {
		if got := outcomes[change.table.String()]; got == passed || got == warned && !change.mayWarn {
			t.Errorf("%s %s, with %s", change.table, got, change.what)
		}
	}
}

// wantEveryKeyToCount requires that each operand of an assertion that passes has a value with which it does not.
func wantEveryKeyToCount(t *testing.T, kind assertions.Kind, sound table, outcomes map[string]outcome) {
	t.Helper()
	if sound["where"] == `'word == "other"'` {
		return // nothing is left for the other keys to tell apart
	}
	for _, key := range keysOf(kind) {
		if sound[key.Name] == "" || !key.Operand && !key.Required && !isData(key) {
			continue
		}
		saysOtherwise := func(value string) bool { return outcomes[sound.with(key.Name, value).String()] != passed }
		if !slices.ContainsFunc(samples(key), saysOtherwise) {
			t.Errorf("%s passes whatever its %s is: apply that key, or refuse it in Validate", sound, key.Name)
		}
	}
}
